package console_test

import (
	"context"
	"html"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/operator"
	"github.com/reprise/reprise/internal/store/port"
	"github.com/reprise/reprise/internal/testkit/consolerig"
)

var (
	tickBox = regexp.MustCompile(`name="tick" value="([^"]*)"`)
	inEuros = []string{"part", "input", "value", `{"currency":"EUR"}`, "note", "the orders say EUR"}
)

// ticks returns the form fields that tick the rows at these places.
func ticks(list consolerig.Page, rows ...int) (pairs []string) {
	boxes := tickBox.FindAllStringSubmatch(list.Body, -1)
	for _, row := range rows {
		pairs = append(pairs, "tick", html.UnescapeString(boxes[row][1]))
	}
	return pairs
}

// ended follows a job's progress to its result.
func ended(p consolerig.Page) consolerig.Page {
	for strings.Contains(p.Body, `id="progress"`) {
		p = p.Follow("Refresh")
	}
	return p
}

// failInOrder lets each id fail after the one before, so that lists show them in that order.
func failInOrder(s *consolerig.Stack, workflow, body string, ids ...string) {
	for _, id := range ids {
		s.Fail(workflow, body, id)
		s.Clock.Advance(time.Second)
	}
}

func TestTickedRowsAreCorrectedAndExactlyThoseRedriven(t *testing.T) {
	s := consolerig.New(t)
	const awkward = "a b\r\n+%20&<i>"
	failInOrder(s, "invoices", consolerig.WrongCurrency, awkward, "twin", "changes", "unticked", "ready")
	failInOrder(s, "payouts", consolerig.WrongCurrency, "twin")
	s.CorrectAs("colleague", "invoices", "ready")
	list := s.Get("dossiers")
	list.Press("Correct…").Want(200, "Tick at least one row")

	form := list.Press("Correct…", ticks(list, 0, 1, 2)...).Want(200, "Correct 3 dossiers").Without("unticked", "payouts", "<i>")
	form.Press("Correct 3", "part", "input", "value", "{", "note", "kept words").Want(400, "JSON")
	s.CorrectAs("colleague", "invoices", "changes")
	result := ended(form.Press("Correct 3", inEuros...)).Want(200, "2 corrected, 1 refused", "changes invoices It has changed since you looked")
	revision := s.Show("invoices", "twin").Revision
	ended(form.Press("Correct 3", "part", "input", "note", "again")).Want(200, "2 corrected, 1 refused")
	if s.Show("invoices", "twin").Revision != revision {
		t.Error("posting the form again changed a dossier")
	}
	result.Follow("List all 1").Want(200, "1 dossier on this page", "changes")
	result.Follow("See them").Want(200, "2 dossiers on this page").Without("payouts ·")

	result.Follow("Redrive these 2").Press("Preview").Want(200, "2 operations would be replayed").Press("Start the redrive").Want(200)
	if s.Pass(time.Minute); len(s.Booked) != 2 || len(s.Booked[awkward]) != 1 || len(s.Booked["twin"]) != 1 {
		t.Errorf("booked %v", s.Booked)
	}
	if got := s.Show("payouts", "twin").CurrentState; got != operation.Quarantined {
		t.Errorf("the other workflow's operation is %s", got)
	}
}

func TestATickStandsForTheRowAsItWasShown(t *testing.T) {
	s := consolerig.New(t)
	failInOrder(s, "invoices", consolerig.WrongCurrency, "a", "b", "c")
	list := s.Get("dossiers")
	s.CorrectAs("colleague", "invoices", "a")
	list.Press("Abandon…", ticks(list, 0, 1)...).Want(200, "Abandon 1 dossier", "1 left out , such as a : it has changed since you looked")
	list.Press("Redrive…", ticks(list, 0, 1)...).Press("Preview", fixed...).Want(200, "1 operation would be replayed", "1 left out , changed")
	list.Press("Assign…", "tick", "nonsense").Want(200, "A tick does not name")
}

func TestEachActionWorksOnAWholeFilter(t *testing.T) {
	unknown, inReview := (*consolerig.Stack).Unknown, (*consolerig.Stack).InReview
	failed := func(s *consolerig.Stack, id string) { s.Fail("invoices", consolerig.WrongCurrency, id) }
	for _, test := range []struct {
		action, button string
		prepare        func(*consolerig.Stack, string)
		wrong, form    []string
		result         string
		took           func(*operator.Detail) bool
	}{
		{"Correct", "Correct 2", failed, []string{"part", "input"}, inEuros, "2 corrected Redrive these 2",
			func(d *operator.Detail) bool { return d.CurrentState == operation.ReplayReady }},
		{"Reconcile", "Reconcile 2", unknown, []string{"finding", "matching"}, []string{"finding", "different", "evidence", "other totals", "output", `"x"`}, "2 reconciled Resolve these 2",
			func(d *operator.Detail) bool { return d.InReview() }},
		{"Resolve", "Resolve 2", inReview, []string{"note", "no choice"}, []string{"choice", "keep", "note", "agreed"}, "2 resolved Redrive these 2",
			func(d *operator.Detail) bool { return !d.InReview() }},
		{"Approve", "Approve 2", func(s *consolerig.Stack, id string) { failed(s, id); s.CorrectAs("colleague", "invoices", id) }, nil, nil, "2 approved Redrive these 2",
			func(d *operator.Detail) bool { return d.ReplayApproval != nil }},
		{"Assign", "Assign 2", failed, []string{"owner", " "}, []string{"owner", "ada"}, "2 assigned",
			func(d *operator.Detail) bool { return d.Owner == "ada" }},
		{"Abandon", "Abandon 2", failed, []string{"reason", "unconfirmed"}, []string{"reason", "tests", "confirm", "on"}, "2 abandoned",
			func(d *operator.Detail) bool { return d.AbandonReason == "tests" }},
	} {
		t.Run(test.button, func(t *testing.T) {
			s := consolerig.New(t)
			test.prepare(s, "a")
			test.prepare(s, "b")
			s.Fail("payouts", consolerig.WrongCurrency, "elsewhere")
			form := s.Get("dossiers?workflow=invoices").Press(test.action+"…", "scope", "all").Want(200, "These 2, and no others")
			test.prepare(s, "late")
			if test.wrong != nil {
				form.Press(test.button, test.wrong...).Want(400)
			}
			ended(form.Press(test.button, test.form...)).Want(200, test.result)
			for id, want := range map[string]bool{"a": true, "b": true, "late": false} {
				if got := test.took(s.Show("invoices", id)); got != want {
					t.Errorf("%s: the action took effect: %v", id, got)
				}
			}
		})
	}
}

func TestAnActionThatSuitsNoneSaysSoBeforeItsForm(t *testing.T) {
	s := consolerig.New(t)
	s.Fail("payouts", consolerig.WrongCurrency, "a", "b")
	for action, why := range map[string]string{"reconcile": "none of its effects is unknown", "resolve": "none of its effects is in review", "approve": "it is quarantined"} {
		s.Get("select?do="+action).Want(200, "You cannot "+action+" any of these", "2 left out", why).Without(`method="post"`)
	}
	s.Get("select?do=assign&workflow=invoices").Want(200, "No dossier matches")
	s.Get("select?do=erase").Want(400, "A group can be")

	ended(s.Get("select?do=correct&id=a").Press("Correct 1", inEuros...)).Want(200, "1 dossier must be approved").Without("Redrive th")
	s.Get("select?do=approve&id=a").Want(200, "You cannot approve any of these", "someone else")
	s.CorrectAs("colleague", "payouts", "b")
	s.Get("select?do=approve").Want(200, "Approve 1 dossier", "What you approve 1 the order says EUR By colleague ; changes the input").
		Follow("See the changes to b").Want(200, "Approve b")
}

func TestOldSelectionsAreForgottenWithoutAnError(t *testing.T) {
	s := consolerig.New(t)
	s.Fail("invoices", consolerig.WrongCurrency, "a")
	oldest := s.Get("select?do=assign")
	for range 50 {
		s.Get("select?do=assign")
	}
	oldest.Press("Assign 1", "owner", "ada").Want(200, "Choose them again")
	for _, path := range []string{"group?key=x", "result?key=x", "dossiers?set=x", "redrive?set=x.done", "select?do=abandon&set=x"} {
		s.Get(path).Want(200, "Choose them again")
	}
	if owner := s.Show("invoices", "a").Owner; owner == "ada" {
		t.Error("a forgotten selection was acted on")
	}
}

// gatedStore holds up each read after the first few, until it is opened.
type gatedStore struct {
	port.Store
	free    int
	waiting func()
	open    chan struct{}
}

func (g *gatedStore) Get(ctx context.Context, key port.Key) (port.Item, error) {
	if g.free--; g.free < 0 {
		g.waiting()
		<-g.open
	}
	return g.Store.Get(ctx, key)
}

func TestALongJobShowsProgressAndCanBeStopped(t *testing.T) {
	s := consolerig.New(t)
	s.Fail("invoices", consolerig.WrongCurrency, "a", "b", "c", "d", "e")
	form, waiting := s.Get("select?do=assign"), make(chan struct{})
	gate := &gatedStore{s.Env.Store, 2, sync.OnceFunc(func() { close(waiting) }), make(chan struct{})}
	s.Env.Store = gate
	progress := form.Press("Assign 5", "owner", "ada")
	<-waiting
	stopping := progress.Follow("Refresh").Want(200, "2 of 5 so far").Press("Stop").Want(200, "Stopping")
	close(gate.open)
	rest := ended(stopping).Want(200, "3 assigned, 2 not reached", "you stopped it").Follow("Go on with the other 2")
	ended(rest.Press("Assign 2", "owner", "ada")).Want(200, "2 assigned")
	s.Get("dossiers?owner=ada").Want(200, "5 dossiers on this page")
}

func TestNextGoesThroughAListWhoseRowsLeaveIt(t *testing.T) {
	s := consolerig.New(t)
	// They fail in the same instant, so that time alone cannot order them.
	s.Fail("invoices", consolerig.WrongCurrency, "n-1", "n-2", "n-3")
	s.Fail("invoices", consolerig.Troubled("denied"), "other")
	heading := regexp.MustCompile(`<h1><bdi>(.*?)</bdi>`)
	for name, list := range map[string]func() consolerig.Page{
		"filter":    func() consolerig.Page { return s.Get("dossiers?family=business&owner=finance-ops") },
		"selection": func() consolerig.Page { return s.Get("select?do=abandon&family=business") },
		"find":      func() consolerig.Page { return s.Get("dossiers?find=n-") },
	} {
		var seen []string
		for p := list().Follow("n-"); !strings.Contains(p.Body, "That was the last dossier") && len(seen) < 5; {
			seen = append(seen, heading.FindStringSubmatch(p.Body)[1])
			p = p.Follow("Assign").Press("Assign", "owner", name).Follow("Next dossier")
		}
		if slices.Sort(seen); !slices.Equal(seen, []string{"n-1", "n-2", "n-3"}) {
			t.Errorf("from a %s: went through %v", name, seen)
		}
		ended(s.Get("select?do=assign").Press("Assign 4", "owner", "finance-ops"))
	}
	s.Get(consolerig.About("dossier", "invoices", "other")).Want(200).Without("Next dossier")
}

func TestNextGoesOnAfterAClosedDossierAndATwin(t *testing.T) {
	s := consolerig.New(t)
	failInOrder(s, "invoices", consolerig.WrongCurrency, "n-1", "n-2")
	s.Fail("payouts", consolerig.WrongCurrency, "n-1")
	p := s.Get("dossiers?find=n-").Follow("n-1")
	for _, want := range []string{"payouts n-1", "invoices n-2", "That was the last dossier"} {
		p = p.Follow("Abandon").Press("Abandon", "reason", "a test", "confirm", "on").Follow("Next dossier").Want(200, want)
	}
}

func TestAGroupSaysBeforehandThatItsTargetCannotBeAsked(t *testing.T) {
	s := consolerig.New(t)
	s.Fail("invoices", consolerig.Troubled("silent"), consolerig.Numbered("INV-", 9)...)
	s.Pass(5 * time.Minute)
	s.Get("select?do=reconcile&id=INV-0001&id=INV-0002").Want(200, "It cannot be asked about any of them").Without(`value="ask"`)
	form := s.Get("select?do=reconcile").Want(200, "It cannot be asked about the first 8")
	ended(form.Press("Ask the target")).Want(200, "0 reconciled, 9 refused", "you can check the target")
}

func TestAnApproverReadsTheChangesOfAGroup(t *testing.T) {
	s := consolerig.New(t)
	ids := consolerig.Numbered("P-", 27)
	failInOrder(s, "payouts", consolerig.WrongCurrency, ids...)
	for _, id := range ids {
		s.CorrectAs("colleague", "payouts", id)
	}
	form := s.Get("select?do=approve").Want(200, "27 the order says EUR").Without("GBP")
	s.CorrectAs("another", "payouts", "P-0027")
	last := form.Press("Read the changes").Want(200, "1 to 25 of 27", `"currency": "GBP"`, `"currency": "EUR"`).
		Press("Read the next ones").Want(200, "P-0026 payouts the order says EUR", "P-0027 payouts It has changed since you looked")
	ended(last.Press("Approve 27")).Want(200, "26 approved, 1 refused")
}
