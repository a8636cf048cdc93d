package console_test

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reprise/reprise/internal/testkit/consolerig"
)

var rowID = regexp.MustCompile(`data-row href="dossier\?[^"]*"><bdi>(.*?)</bdi>`)

func listed(p consolerig.Page) (ids []string) {
	for _, m := range rowID.FindAllStringSubmatch(p.Body, -1) {
		ids = append(ids, m[1])
	}
	slices.Sort(ids)
	return ids
}

func TestFindTakesWhatPeoplePaste(t *testing.T) {
	s := consolerig.New(t)
	s.Fail("invoices", consolerig.WrongCurrency, "INV-1", "INV-10", "INV-22", "two words", "closed-22")
	ended(s.Get("select?do=abandon&id=closed-22").Press("Abandon 1", "reason", "a test", "confirm", "on"))
	find := func(text string) consolerig.Page { return s.Get("dossiers?find=" + url.QueryEscape(text)) }
	for text, want := range map[string][]string{
		"INV-1":               {"INV-1"},
		" \tINV-1\u00a0":      {"INV-1"},
		"inv-1":               {"INV-1", "INV-10"},
		"22":                  {"INV-22", "closed-22"},
		" two words ":         {"two words"},
		"INV-1, INV-22;INV-1": {"INV-1", "INV-22"},
		"INV-10\r\nclosed":    {"INV-10", "closed-22"},
		"two words, INV-22":   {"INV-22", "two words"},
		"nobody":              nil,
		" ":                   nil,
	} {
		if got := listed(find(text).Want(200)); !slices.Equal(got, want) {
			t.Errorf("%q finds %q, want %q", text, got, want)
		}
	}
	find("INV-1 nobody").Want(200, "No id has nobody in it")
	find("nobody").Want(200, "No dossier or run has that id", "Look in invoices")
	find(strings.Repeat("x ", 501)).Want(400, "up to 500 ids")
	find("inv-1").Press("Assign…", "scope", "all").Want(200, "Assign 2 dossiers")

	run := strings.TrimPrefix(startRun(s), "run?id=")
	find(" "+run+" ").Want(200, "Running", run).Without(`id="rows"`)
}

func TestADateInUntilIncludesThatDay(t *testing.T) {
	s := consolerig.New(t)
	s.Clock.Advance(24*time.Hour - time.Second)
	failInOrder(s, "invoices", consolerig.WrongCurrency, "evening", "midnight")
	for query, want := range map[string][]string{
		"until=2030-01-01":                  {"evening"},
		"until=yesterday":                   {"evening"},
		"since=2030-01-02&until=2+Jan+2030": {"midnight"},
		"until=2030-01-01T00:00:00Z":        nil,
	} {
		if got := listed(s.Get("dossiers?" + query).Want(200)); !slices.Equal(got, want) {
			t.Errorf("%s lists %q, want %q", query, got, want)
		}
	}
}
