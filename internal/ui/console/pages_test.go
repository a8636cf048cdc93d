package console_test

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reprise/reprise/internal/store/port"
	"github.com/reprise/reprise/internal/testkit/consolerig"
)

func TestEmptyPagesSayWhatComesNext(t *testing.T) {
	s := consolerig.New(t)
	s.Get("").Want(200, "Nothing needs you", "reprise send", "payouts treasury")
	s.Get("dossiers").Want(200, "No dossier is open")
	s.Get("dossiers?id=nobody").Want(200, "No dossier has that id")
	s.Get("runs").Want(200, "No redrive yet")
	s.Get("redrive").Press("Preview").Want(200, "Nothing would be replayed").Without("Start the redrive")
}

func TestOverviewGroupsWhatNeedsSomeone(t *testing.T) {
	s := consolerig.New(t)
	s.Fail("invoices", consolerig.WrongCurrency, "oldest")
	s.Pass(3 * time.Hour)
	s.Fail("invoices", consolerig.WrongCurrency, "a", "b")
	s.Fail("invoices", consolerig.Troubled("silent"), "c")
	s.Fail("payouts", consolerig.Troubled("denied"), "d", "e")
	s.Pass(time.Minute)

	overview := s.Get("").Want(200, "Need a person 6", "Unknown effects 1", "Oldest failure 3 h oldest",
		"3 currency_mismatch business invoices › check", "treasury Mend, then correct")
	if text := consolerig.TextOf(overview.Body); strings.Index(text, "1 timeout") > strings.Index(text, "3 currency_mismatch") {
		t.Error("the unknown effect is not first")
	}
	overview.Follow("Unknown effects").Want(200, "1 dossier on this page", "timeout")
	overview.Follow("currency_mismatch").Want(200, "3 dossiers on this page", "Correct , or abandon")
	overview.Follow("Owner").Want(200, "4 finance-ops 2 causes", "2 treasury 1 cause").Follow("treasury").Want(200, "2 dossiers on this page")
	overview.Follow("payouts").Want(200, "Need a person 2").Without("currency_mismatch")
}

func TestOverviewChartsArrivalsAndShowsMetrics(t *testing.T) {
	s := consolerig.New(t)
	s.Get("").Want(200, "No dossier was opened", "Success after correction –")
	s.Fail("invoices", consolerig.WrongCurrency, "a", "b", "c")
	s.Pass(2 * time.Hour)
	s.Fail("payouts", consolerig.Troubled("denied"), "d")
	s.Get(consolerig.About("abandon", "invoices", "a")).Press("Abandon", "reason", "<i>a test</i>", "confirm", "on").Want(200)
	s.CorrectAs("colleague", "invoices", "b")
	s.Get("redrive").Press("Preview").Press("Start the redrive").Want(200)
	s.Pass(time.Minute)

	p := s.Get("").Want(200, "1 Jan, 00:00 UTC Business: 3", "1 Jan, 02:00 UTC Permanent: 1", "Success after correction 100%", "Abandoned 1 <i>a test</i> 1")
	if !regexp.MustCompile(`<rect class="permanent" [^>]* y="66.67%" height="33.33%"`).MatchString(p.Body) {
		t.Error("one arrival is not a third as tall as three")
	}
	s.Get("?workflow=payouts").Want(200, "Permanent 1 Business 0")
}

func TestListPagesThroughEveryMatchOnce(t *testing.T) {
	s := consolerig.New(t)
	want := consolerig.Numbered("INV-", 110)
	s.Fail("invoices", consolerig.WrongCurrency, want...)
	s.Fail("invoices", consolerig.Troubled("denied"), "other")
	var got []string
	p := s.Get("dossiers?family=business").Want(200, "All open 110", "Quarantined 110", "Corrected 0")
	for {
		for _, m := range regexp.MustCompile(`<bdi>(INV-\d+|other)</bdi>`).FindAllStringSubmatch(p.Body, -1) {
			got = append(got, m[1])
		}
		if !strings.Contains(p.Body, "Next page") {
			break
		}
		p = p.Follow("Next page")
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("listed %v", got)
	}
}

func TestBadAddressesNameTheirFault(t *testing.T) {
	s := consolerig.New(t)
	s.Get("dossiers?state=lost").Want(400, `no state "lost"`)
	s.Get("dossiers?since=soon").Want(400, "Since:")
	s.Get("?workflow=invoice").Want(400, "invoices")
	s.Get("?by=colour").Want(400, `no grouping "colour"`)
	s.Get(consolerig.About("dossier", "nowhere", "x")).Want(400, "nowhere")
	s.Get(consolerig.About("dossier", "invoices", "x")).Want(404, "no such operation")
	s.Get("run?id=x").Want(404, "no such run")
	s.Get("a/b").Want(404, "no such page")
}

// watchedStore counts what is read, and can fail.
type watchedStore struct {
	port.Store
	requests int
	broken   error
}

func (w *watchedStore) Query(ctx context.Context, q port.Query) ([]port.Item, error) {
	if w.requests++; w.broken != nil {
		return nil, w.broken
	}
	return w.Store.Query(ctx, q)
}

func (w *watchedStore) GetMany(ctx context.Context, keys []port.Key) (map[port.Key]port.Item, error) {
	w.requests++
	return w.Store.GetMany(ctx, keys)
}

func TestPagesCostTheSameWithALargerBacklog(t *testing.T) {
	s := consolerig.New(t)
	store := &watchedStore{Store: s.Env.Store}
	s.Env.Store = store
	costs := func() (all []int) {
		for _, path := range []string{"", "dossiers", "dossiers?family=permanent", "dossiers?state=corrected", "runs", "redrive", consolerig.About("dossier", "invoices", "rare")} {
			s.Clock.Advance(time.Minute)
			store.requests = 0
			s.Get(path).Want(200)
			all = append(all, store.requests)
		}
		return all
	}
	s.Fail("invoices", consolerig.Troubled("denied"), "rare")
	s.Fail("invoices", consolerig.WrongCurrency, consolerig.Numbered("A", 60)...)
	small := costs()
	// Enough that a walk would need a second page of each shard.
	s.Fail("invoices", consolerig.WrongCurrency, consolerig.Numbered("B", 900)...)
	if large := costs(); !slices.Equal(small, large) || small[0] == 0 {
		t.Errorf("requests went from %v to %v", small, large)
	}
}

func TestAFailingStackIsReported(t *testing.T) {
	s := consolerig.New(t)
	s.Env.Store = &watchedStore{Store: s.Env.Store, broken: errors.New("the credentials have expired")}
	s.Get("").Want(502, "the credentials have expired")
}

func TestAnyIDStaysTextAndFindsItsDossier(t *testing.T) {
	s := consolerig.New(t)
	const markup = `<script>alert(1)</script>"'><img src=x>`
	for _, id := range []string{markup, "../a/b?c=d&e#f%2F+", "..", " padded ", "請求書-٤٢-🧾", "a\u202eb\r\nc", strings.Repeat("長", 400)} {
		s.Fail("invoices", consolerig.Troubled("markup"), id)
		dossier := s.Get(consolerig.About("dossiers", "invoices", id)).Want(200, "1 dossier on this page").Without("<script>alert", "<img src=x")
		_, row, _ := strings.Cut(dossier.Body, "data-row")
		dossier = consolerig.Page{Stack: s, Body: "<main><a " + row}.Follow("").Want(200, "onerror=alert(1)")
		dossier = dossier.Follow("Assign").Press("Assign", "owner", markup).Want(200, "The owner is changed", markup)
		fields := []string{"part", "input", "note", markup, "value", `{"customer":"</textarea><script>alert(1)</script>"}`}
		reviewed := dossier.Follow("Correct").Press("Review the changes", fields...).Without("<script>alert")
		reviewed.Press("Save the correction", fields...).Want(200, "The correction is saved").Without("<script>alert", "<img src=x", "\u202e")
		if got := s.Show("invoices", id).Owner; got != markup {
			t.Errorf("%q has the owner %q", id, got)
		}
	}
	for _, path := range []string{"", "?by=owner", "dossiers"} {
		s.Get(path).Want(200).Without("<script>alert", "<img src=x", "\u202e")
	}
}
