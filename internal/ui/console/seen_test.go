package console_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/reprise/reprise/internal/operator"
	"github.com/reprise/reprise/internal/testkit/consolerig"
)

func invoice(id string) operator.Target { return operator.Target{Workflow: "invoices", ID: id} }

func renameCustomer(s *consolerig.Stack, id, name string) {
	s.T.Helper()
	_, err := operator.New(s.Env, "colleague").Correct(s.T.Context(), invoice(id), operator.Correction{Note: "renamed", Patch: []byte(`{"currency":"EUR","customer":"` + name + `"}`)})
	s.Must(err)
}

func TestAFormStaysOnWhatItShowedUntilTheConflictIsAccepted(t *testing.T) {
	correct := func(s *consolerig.Stack) { renameCustomer(s, "a", "Ada") }
	for _, c := range []struct {
		page, button string
		fields       []string
		meanwhile    func(*consolerig.Stack)
		shows        string
	}{
		{"assign", "Assign", []string{"owner", "mine"}, func(s *consolerig.Stack) {
			_, err := s.Operator.Assign(t.Context(), invoice("a"), "theirs")
			s.Must(err)
		}, "theirs"},
		{"abandon", "Abandon", []string{"reason", "stale", "confirm", "on"}, correct, "colleague corrected it: renamed"},
		{"approve", "Approve", nil, correct, "colleague corrected it: renamed"},
	} {
		t.Run(c.page, func(t *testing.T) {
			s := consolerig.New(t)
			s.Fail("invoices", consolerig.WrongCurrency, "a")
			s.CorrectAs("colleague", "invoices", "a")
			p := s.Get(consolerig.About(c.page, "invoices", "a"))
			c.meanwhile(s)
			revision := s.Show("invoices", "a").Revision
			p.Press(c.button, append([]string{"seen", ""}, c.fields...)...).Want(400, "does not say what it showed")
			for range 3 {
				p = p.Press(c.button, c.fields...).Want(409, "changed since you looked", c.shows)
			}
			if s.Show("invoices", "a").Revision != revision {
				t.Fatal("it changed a dossier that had moved")
			}
			_, accepted, _ := strings.Cut(p.Body, `name="accepted" value="`)
			accepted, _, _ = strings.Cut(accepted, `"`)
			p.Press(c.button, append([]string{"accepted", accepted}, c.fields...)...).Want(200)
			if s.Show("invoices", "a").Revision == revision {
				t.Error("accepting the conflict did not let it through")
			}
		})
	}
}

func TestACorrectionNeverRevertsAnother(t *testing.T) {
	const mine = `{"currency":"EUR","customer":"Ottoline Vane","n":12345678901234567890}`
	for _, c := range []struct {
		name, mode, value string
		read              bool
		button, review    string
	}{
		{"an edit", "replace", mine, true, "Carry my edits over", `"customer": "Ada", "n": 12345678901234567890`},
		{"a patch with every field", "patch", mine, true, "Carry my edits over", `"customer": "Ada", "n": 12345678901234567890`},
		{"a clash", "replace", `{"currency":"EUR","customer":"Bo"}`, true, "Carry my edits over", "You both changed customer"},
		{"an unread replacement", "replace", mine, false, "Read it and compare", `"customer": "Ada" "customer": "Ottoline Vane"`},
		{"an unread patch", "patch", `{"n":1}`, false, "Go on from there", "n: 1"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := consolerig.New(t)
			s.Fail("invoices", consolerig.WrongCurrency, "a")
			p, fields := s.Get(consolerig.About("correct", "invoices", "a")), []string{"part", "input", "mode", c.mode, "note", "mine", "value"}
			if c.read {
				p = p.Press("Read it and edit", "part", "input")
			}
			renameCustomer(s, "a", "Ada")
			p = p.Press("Review the changes", append(slices.Clone(fields), `{"typo`)...).Want(400, "colleague corrected it", `{"typo`)
			fields = append(fields, c.value)
			for _, do := range []string{"review", "save", "compare", "edit"} {
				p = p.Press("Review the changes", append([]string{"do", do}, fields...)...).Want(409, "colleague corrected it", c.value).Without("Save the correction")
			}
			if shown := strings.Contains(p.Body, "Ada"); shown != c.read {
				t.Errorf("their content is shown: %t", shown)
			}
			renameCustomer(s, "a", "Al")
			renameCustomer(s, "a", "Ada")
			p = p.Press(c.button, fields...).Want(409, "changed since you looked")
			p.Press(c.button, fields...).Want(200, c.review, "Save the correction")
		})
	}
}

func TestAReadingOrANewOwnerIsNoConflictForACorrection(t *testing.T) {
	s := consolerig.New(t)
	s.Fail("invoices", consolerig.WrongCurrency, "a")
	reviewed := s.Get(consolerig.About("correct", "invoices", "a")).Press("Review the changes", patch...)
	wantContent(s, "a", operator.Part{}, "GBP")
	_, err := s.Operator.Assign(t.Context(), invoice("a"), "theirs")
	s.Must(err)
	reviewed.Press("Save the correction", patch...).Want(200, "The correction is saved")
}

func TestTextOutlivesAFormThatIsNoLongerAllowed(t *testing.T) {
	s := consolerig.New(t)
	s.Fail("invoices", consolerig.WrongCurrency, "a")
	s.Unknown("b")
	correct, reconcile := s.Get(consolerig.About("correct", "invoices", "a")), s.Get(consolerig.About("reconcile", "invoices", "b"))
	for _, id := range []string{"a", "b"} {
		_, err := s.Operator.Abandon(t.Context(), invoice(id), operator.Abandonment{Reason: "withdrawn"})
		s.Must(err)
	}
	correct.Press("Review the changes", patch...).Want(409, "You cannot correct it now", "withdrawn", `JSON {"currency":"EUR"} Note the order says EUR`)
	reconcile.Press("Record the answer", "finding", "absent", "evidence", "not in the ledger").Want(409, "Evidence not in the ledger")
}
