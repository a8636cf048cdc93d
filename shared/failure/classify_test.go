package failure_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/reprise/reprise/shared/failure"
)

var effect = failure.Classifier{Effect: true}

func respond(status int, body string) error {
	return failure.FromResponse(&http.Response{StatusCode: status}, []byte(body))
}

type cycle struct{}

func (c cycle) Error() string { return "round" }
func (c cycle) Unwrap() error { return c }

func TestErrorChains(t *testing.T) {
	business := failure.Business("frozen", "the ledger is frozen")
	for name, tc := range map[string]struct {
		err  error
		want string
	}{
		"nil":                   {nil, "none"},
		"wrapped typed":         {fmt.Errorf("timed out: %w", business), "business/frozen"},
		"outermost typed":       {failure.Temporary("mine", "%w", failure.Unknown("inner", "x")), "temporary/mine"},
		"typed in a join":       {errors.Join(errors.New("cleanup"), business), "business/frozen"},
		"unknown in a join":     {errors.Join(business, failure.Unknown("lost", "x")), "unknown/lost"},
		"timeout in a join":     {errors.Join(business, context.DeadlineExceeded), "unknown/timeout"},
		"mystery in a join":     {errors.Join(respond(429, ""), errors.New("boom")), "unknown/unclassified"},
		"no family":             {&failure.Error{Code: "odd"}, "unknown/odd"},
		"nil typed":             {(*failure.Error)(nil), "unknown/unclassified"},
		"nil pointer":           {(*url.Error)(nil), "unknown/unclassified"},
		"cycle":                 {cycle{}, "unknown/unclassified"},
		"wrapper's words":       {fmt.Errorf("card declined, timed out: %w", respond(404, "")), "permanent/not_found"},
		"name not resolved":     {&url.Error{Op: "Post", Err: &net.DNSError{IsTimeout: true}}, "temporary/connection_failed"},
		"body cut short":        {fmt.Errorf("unauthorized: %w", io.ErrUnexpectedEOF), "unknown/connection_lost"},
		"refusal under a 200":   {respond(200, `{"ok":false,"error":"invalid_auth"}`), "permanent/unauthenticated"},
		"success is no failure": {respond(200, `{"id":1}`), "none"},
	} {
		if got := label(effect.Error(tc.err)); got != tc.want {
			t.Errorf("%s: got %s, want %s", name, got, tc.want)
		}
	}
}

func TestErrorReturnsACopy(t *testing.T) {
	typed := failure.Insufficient("total")
	got := effect.Error(typed)
	got.Code, got.Missing[0] = "changed", "changed"
	if typed.Code != failure.CodeSourceInsufficient || typed.Missing[0] != "total" {
		t.Errorf("the original changed: %#v", typed)
	}
}

func TestRealConnections(t *testing.T) {
	hangUp := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer hangUp.Close()
	closed := httptest.NewServer(nil)
	closed.Close()
	for target, want := range map[string]string{hangUp.URL: "unknown/connection_lost", closed.URL: "temporary/connection_failed"} {
		resp, err := http.Post(target, "text/plain", strings.NewReader("x"))
		if err == nil {
			_ = resp.Body.Close()
		}
		if got := label(effect.Error(err)); got != want {
			t.Errorf("%v: got %s, want %s", err, got, want)
		}
	}
}

func TestMessages(t *testing.T) {
	for _, tc := range []struct {
		err           error
		message, code string
	}{
		{respond(400, `{"error":{"message":"Bad JSON","code":"json_validate_failed","failed_generation":"PRIVATE"}}`), "Bad JSON", "json_validate_failed"},
		{errors.New(`400 {'error': {'message': 'Bad JSON', 'failed_generation': 'PRIVATE'}}`), "400 Bad JSON", ""},
		{errors.New(`no good: failed_generation="PRIVATE`), "no good:  failed_generation", ""},
		{errors.New(`Could not parse LLM output: PRIVATE`), "Could not parse LLM output", ""},
		{respond(200, `{"choices":[{"message":{"refusal":"PRIVATE"}}]}`), "the model refused the request", "refusal"},
		{respond(502, `<html><title>Bad &amp; gone</title><p>PRIVATE</p></html>`), "Bad & gone", ""},
		{respond(422, `{"detail":[{"loc":["body","total"],"msg":"Field required","input":"PRIVATE"}]}`), "total: Field required", ""},
		{respond(400, `{"echo":"PRIVATE","code":"two words@"}`), "two words@", ""},
		{respond(400, `{"echo":"PRIVATE"}`), "HTTP 400 Bad Request", ""},
	} {
		got := failure.Classifier{}.Error(tc.err)
		if got.Message != tc.message || got.ProviderCode != tc.code {
			t.Errorf("got %q and %q, want %q and %q", got.Message, got.ProviderCode, tc.message, tc.code)
		}
	}
	if text := respond(200, `{"ok":false,"error":"PRIVATE"}`).Error(); strings.Contains(text, "PRIVATE") {
		t.Errorf("the text holds the body: %s", text)
	}
}

func TestWaits(t *testing.T) {
	c := failure.Classifier{Now: time.Unix(1_800_000_000, 0)} // 2027-01-15 08:00:00 UTC
	for _, tc := range []struct {
		headers, body string
		want          time.Duration
	}{
		{"retry-after=7", "", 7 * time.Second},
		{"Retry-After=1|retry-after-ms=250", "", 250 * time.Millisecond},
		{"Retry-After=Fri, 15 Jan 2027 08:02:00 GMT", "", 2 * time.Minute},
		{"Retry-After=Fri, 15 Jan 2027 07:00:00 GMT", "", 0},
		{"Retry-After=NaN", "", 0},
		{"Retry-After=-5", "", 0},
		{"Retry-After=1e300", "", 366 * 24 * time.Hour},
		{"x-ratelimit-remaining=0|x-ratelimit-reset=1800000090", "", 90 * time.Second},
		{"x-ratelimit-reset=1800000001500", "", 1500 * time.Millisecond},
		{"x-ratelimit-reset-requests=6m0s|x-ratelimit-remaining-requests=9|x-ratelimit-reset-tokens=2s", "", 2 * time.Second},
		{"anthropic-ratelimit-tokens-reset=2027-01-15T08:00:30Z", "", 30 * time.Second},
		{`RateLimit="default";r=0;t=12`, "", 12 * time.Second},
		{"", `{"parameters":{"retry_after":14}}`, 14 * time.Second},
		{"", `{"error":{"details":[{"retryDelay":"3.5s"}]}}`, 3500 * time.Millisecond},
		{"", `{"retry_after_ms":40}`, 40 * time.Millisecond},
		{"", "Please try again in 1m2.5s.", 62500 * time.Millisecond},
		{"", "Please try again in 820ms.", 820 * time.Millisecond},
		{"", "Retry after 2 minutes and 5 seconds", 125 * time.Second},
		{"", "Retry after 2027-01-15T08:10:00.000Z", 10 * time.Minute},
	} {
		headers := http.Header{}
		for pair := range strings.SplitSeq(tc.headers, "|") {
			name, value, _ := strings.Cut(pair, "=")
			headers[name] = []string{value}
		}
		if got := c.Observe(failure.Observation{Status: 429, Headers: headers, Body: tc.body}).RetryAfter; got != tc.want {
			t.Errorf("%s%s: got %s, want %s", tc.headers, tc.body, got, tc.want)
		}
	}
	incidental := failure.Observation{Status: 502, Headers: http.Header{"X-Ratelimit-Reset": {"60"}}}
	if got := c.Observe(incidental).RetryAfter; got != 0 {
		t.Errorf("a 502 waits %s for a rate limit", got)
	}
}

func TestUserRules(t *testing.T) {
	c := failure.Classifier{Effect: true, Rules: []failure.Rule{
		{Match: "(", Family: failure.FamilyBusiness, Code: "broken"},
		{Name: "closed", Status: []int{500}, Match: "(?i)period closed", Family: failure.FamilyBusiness, Code: "closed"},
		{ProviderCode: "e42", Family: failure.FamilyTemporary, Code: "busy"},
		{Status: []int{200}, Match: `"result":"NOK"`, Family: failure.FamilyPermanent, Code: "nok"},
	}}
	for _, tc := range []struct {
		o          failure.Observation
		want, rule string
	}{
		{failure.Observation{Status: 500, Body: "Period closed"}, "business/closed", "closed"},
		{failure.Observation{Status: 502, Body: "Period closed"}, "unknown/server_error", "status"},
		{failure.Observation{Status: 400, Body: `{"code":"E42"}`}, "temporary/busy", "rules[2]"},
		{failure.Observation{Status: 200, Body: `{"code":"E42","id":1}`}, "temporary/busy", "rules[2]"},
		{failure.Observation{Error: "ledger: E42: busy"}, "temporary/busy", "rules[2]"},
		{failure.Observation{Status: 200, Body: `{"result":"NOK"}`}, "permanent/nok", "rules[3]"},
		{failure.Observation{Status: 200, Body: `{"result":"OK"}`}, "none", ""},
	} {
		if got := c.Observe(tc.o); label(got) != tc.want || got != nil && got.Rule != tc.rule {
			t.Errorf("%+v: got %#v, want %s by %s", tc.o, got, tc.want, tc.rule)
		}
	}
}

func TestValidate(t *testing.T) {
	for want, rule := range map[string]failure.Rule{
		`family "fatal"`:     {Family: "fatal", Code: "x", Match: "x"},
		"code is missing":    {Family: failure.FamilyBusiness, Match: "x"},
		`code "a b"`:         {Family: failure.FamilyBusiness, Code: "a b", Match: "x"},
		"no condition":       {Family: failure.FamilyBusiness, Code: "x"},
		"status 42":          {Family: failure.FamilyBusiness, Code: "x", Status: []int{42}},
		"use match":          {Family: failure.FamilyBusiness, Code: "x", ProviderCode: "a b"},
		"regular expression": {Family: failure.FamilyBusiness, Code: "x", Match: "("},
	} {
		if err := rule.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func BenchmarkFromResponseOnSuccess(b *testing.B) {
	resp := &http.Response{StatusCode: http.StatusOK}
	body := []byte(`{"id":"c","object":"chat.completion","choices":[{"message":{"content":"` + strings.Repeat("word ", 200) + `"},"finish_reason":"stop"}]}`)
	for b.Loop() {
		if err := failure.FromResponse(resp, body); err != nil {
			b.Fatal(err)
		}
	}
}
