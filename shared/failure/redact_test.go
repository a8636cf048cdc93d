package failure_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/reprise/reprise/shared/failure"
)

const order = `{"customer_name":"Zoë O'Brien","customer":{"city":"São Paulo","country":"BR"},"amount":1234.5,"qty":1,"kind":"a",
	"status":404,"ref":"INV-2031/77","big":90071992547,"nickname":"quetzalcoatlus","jp":"山田太郎","currency":"chf","type":"customer",
	"inner":"{\"code_word\":\"marmalade\"}",
	"document":"Dear Mr Hallworth, the request for your kidney dialysis treatment is not valid after the limit of 30 days. Policy 55512349."}`

func TestRedactRemovesSecrets(t *testing.T) {
	// Keys are put together here so that no scanner takes this file for a leak.
	for text, want := range map[string]string{
		"Incorrect API key provided: sk-" + "proj-abcDEF123456":                "Incorrect API key provided: [redacted]",
		"key AKIA" + "IOSFODNN7EXAMPLE is unknown":                             "key [redacted] is unknown",
		"signed with wJalrXUtnFEMI/K7MDENG/" + "bPxRfiCYEXAMPLEKEY":            "signed with [redacted]",
		"bad jwt eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln here":               "bad jwt [redacted] here",
		"sent Authorization: Bearer opensesame to it":                          "sent Authorization: [redacted] to it",
		`login {"password":"correct horse"} failed`:                            `login {"password":[redacted]} failed`,
		`body {\"client_secret\":\"swordfish\"}`:                               `body {"client_secret":[redacted]}`,
		"host=db password=hunter2 refused":                                     "host=db password=[redacted] refused",
		"password hunter2 is wrong":                                            "password [redacted] is wrong",
		"dial postgres://app:p%20w/d?x@db:5432/shop failed":                    "dial postgres://[redacted]@db:5432/shop failed",
		"open app:letmein@tcp(db:3306)/shop":                                   "open app:[redacted]@tcp(db:3306)/shop",
		`Post "https://api.example.com/v1/x?key=abc&q=a%20b#f": EOF`:           `Post "https://api.example.com/v1/x": EOF`,
		"with url: /search?name=bob (refused)":                                 "with url: /search (refused)",
		"POST https://hooks.example.com/services/T0/B0/abc failed":             "POST https://hooks.example.com/[redacted] failed",
		"no user ann.lee+x@example.co.uk or bob%40example.com.":                "no user [redacted] or [redacted].",
		"card 4242 4242 4242 4242 or 378282246310005 declined":                 "card [redacted] or [redacted] declined",
		"IBAN DE89 3704 0044 0532 0130 00 and gb82west12345698765432 rejected": "IBAN [redacted] and [redacted] rejected",
		"Key (email)=(x y) already exists.":                                    "Key (email)=([redacted]) already exists.",
		"token 3f786850e387550fdab836ed7e6dc881de23001b revoked":               "token [redacted] revoked",
		"\x1b[31mred\x1b[0m\r\n\tline\x00\u202e \x1b]0;title\x07\xffend%1b[2J": "red line ?end",
	} {
		if got := failure.Redact(text); got != want {
			t.Errorf("Redact(%q)\n got %q\nwant %q", text, got, want)
		}
	}
}

func TestRedactRemovesEchoes(t *testing.T) {
	for text, want := range map[string]string{
		"customer_name Zoë O'Brien is blocked":            "customer_name [redacted] is blocked",
		`no such name ZO\u00cb O\u0027BRIEN`:              "no such name [redacted]",
		"no such name Zo&euml; O&#39;Brien":               "no such name [redacted]",
		"GET /cities/S%C3%A3o+Paulo failed":               "GET /cities/[redacted] failed",
		"country BR is not served in CHF":                 "country [redacted] is not served in [redacted]",
		"amount 1,234.50 or 1.2345e+03 is too large":      "amount [redacted] or [redacted] is too large",
		"ref inv-2031/77 and 90071992547 exist":           "ref [redacted] and [redacted] exist",
		"user xquetzalcoatlusx or quetzalco... is taken":  "user x[redacted]x or [redacted]... is taken",
		"顧客山田太郎は無効":                                       "顧客[redacted]は無効",
		"code_word marmalade is wrong":                    "code_word [redacted] is wrong",
		"flagged: kidney dialysis treatment":              "flagged: [redacted]",
		"who is Hallworth? 55512349 has lapsed":           "who is [redacted]? [redacted] has lapsed",
		"kind 'a' is not a kind":                          "kind '[redacted]' is not a kind",
		"HTTP 404: a request for 1 customer is not valid": "HTTP 404: a request for 1 customer is not valid",
	} {
		if got := failure.Redact(text, []byte(order)); got != want {
			t.Errorf("Redact(%q)\n got %q\nwant %q", text, got, want)
		}
	}
}

func TestRedactReadsContentThatIsNotJSON(t *testing.T) {
	for _, content := range []string{
		"id,name\n7,wendeline\n", "name=wendeline&x=1", "<name>wendeline</name>", `{"name":"wendeline`, "\ufeff\"wendeline\"",
		strings.Repeat("[", 20000) + `"wendeline"`, `{"a":1}` + "\n" + `{"name":"wendelin\u0065"}`,
	} {
		if got := failure.Redact("wendeline is unknown", []byte(content)); got != "[redacted] is unknown" {
			t.Errorf("with content %.40q got %q", content, got)
		}
	}
}

func TestRedactKeepsWhatWentWrong(t *testing.T) {
	for _, text := range []string{
		"dial tcp 127.0.0.1:8080: connect: connection refused",
		"ProvisionedThroughputExceededException: Rate exceeded",
		"model claude-3-5-sonnet-20241022 and Llama-3.1-8B-Instruct-Turbo not found",
		"FIELD_CUSTOM_VALIDATION_EXCEPTION in billing_address.postal_code",
		"password authentication failed; Bearer token is missing; token: expired",
		"maximum context length is 8192 tokens, max_tokens: 4096",
		"Unexpected token '<' at 2026-01-15T10:00:00Z",
	} {
		if got := failure.Redact(text, []byte(order)); got != text {
			t.Errorf("got %q\nwant %q", got, text)
		}
	}
}

func TestCause(t *testing.T) {
	cause := func(message string) string { return failure.Cause("orders", "save", "invalid_input", message) }
	groups := [][]string{
		{"order 12 of cus_NffrFeUf is over by 3.50", "order 99871 of cus_9s6XKz is over by 1,200", "order [redacted] of [redacted] is over by [redacted]"},
		{`can't parse "soon" as a date`, `can't parse 'the day after' as a date`, `can't parse [redacted] as a date`},
		{"read tcp 10.0.0.1:5001->10.0.0.2:443: reset", "read tcp [::1]:61->[fe80::a]:80: reset"},
		{"dial a.example.com:443 at Mon, 02 Jan 2026 15:04:05 GMT", "dial localhost:81 at 2026-03-01T00:00:00Z"},
		{"try again in 1 second", "try again in 6m0s"},
		{"email is required"}, {"date is required"},
		{`{"message":"no stock"}`}, {`{"message":"no price"}`},
	}
	seen := map[string]string{}
	for _, group := range groups {
		want := cause(group[0])
		if other, clash := seen[want]; clash || len(want) != 8 {
			t.Errorf("%q has cause %q, as has %q", group[0], want, other)
		}
		seen[want] = group[0]
		for _, message := range group[1:] {
			if cause(message) != want {
				t.Errorf("%q and %q differ in cause", group[0], message)
			}
		}
	}
	if failure.Cause("ab", "c", "x", "") == failure.Cause("a", "bc", "x", "") {
		t.Error("workflow and step run together")
	}
}

func TestEchoedValuesShareACause(t *testing.T) {
	causes := map[string]string{}
	for _, value := range []string{"Acme", "Müller & Söhne GmbH", "The Order of the Phoenix Trading Company Ltd.", "US", "7", "a@b.example", "X-1", "山田", "O'Neil (UK)"} {
		summary := failure.Redact(fmt.Sprintf("supplier %s is not approved", value), fmt.Appendf(nil, `{"supplier":%q}`, value))
		causes[failure.Cause("w", "s", "c", summary)] = summary
	}
	if len(causes) != 1 {
		t.Errorf("got several causes: %q", causes)
	}
}

func FuzzRedact(f *testing.F) {
	f.Add("name Zoë O'Brien \x1b[1m%0a\\u001b", []byte(order))
	f.Add(strings.Repeat("é", 5000), []byte(`["\`))
	f.Add(strings.Repeat("a@b.cd x ", 600), []byte("a=%zz"))
	f.Add("https://:@?# &#27;[0m \\ud83d", []byte(`{"`))
	f.Fuzz(func(t *testing.T, text string, content []byte) {
		got := failure.Redact(text, content)
		if len(got) > 300 || !utf8.ValidString(got) || strings.ContainsFunc(got, unicode.IsControl) {
			t.Errorf("unsafe summary %q", got)
		}
		if cause := failure.Cause("w", "s", "c", text); len(cause) != 8 {
			t.Errorf("cause %q", cause)
		}
	})
}

func BenchmarkRedactWithOneMiB(b *testing.B) {
	content := []byte("[" + strings.Repeat(order+",", 1<<20/len(order)) + "0]")
	for b.Loop() {
		failure.Redact("customer_name Zoë O'Brien is not valid for amount 1234.50", content)
	}
}
