package console_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/operator"
	"github.com/reprise/reprise/internal/testkit/consolerig"
)

func readings(s *consolerig.Stack, id string) int {
	return len(slices.DeleteFunc(s.Show("invoices", id).History, func(e operation.Event) bool { return !strings.HasPrefix(e.Reason, "read ") }))
}

func wantContent(s *consolerig.Stack, id string, part operator.Part, want string) {
	s.T.Helper()
	got, _, err := s.Operator.Payload(s.T.Context(), operator.Target{Workflow: "invoices", ID: id}, part)
	if s.Must(err); !strings.Contains(string(got), want) {
		s.T.Errorf("the content is %s, and lacks %s", got, want)
	}
}

var patch = []string{"part", "input", "mode", "patch", "value", `{"currency":"EUR"}`, "note", "the order says EUR"}

func TestPatchWithoutReading(t *testing.T) {
	s := consolerig.New(t)
	s.Fail("invoices", consolerig.WrongCurrency, "INV-1")
	dossier := s.Get(consolerig.About("dossier", "invoices", "INV-1")).Want(200, "extract Done Reused", "check Failed Will run again", "Attempt 1", "Correct , or abandon").Without("Ottoline")
	reviewed := dossier.Follow("Correct").Press("Review the changes", patch...).Want(200, `currency: "EUR"`, "has not been read").Without("Ottoline", "GBP")
	s.WantState("INV-1", operation.Quarantined)
	reviewed.Press("Save the correction", patch...).Want(200, "The correction is saved", "the order says EUR", "Correction 1, of data; changes the input")
	s.WantState("INV-1", operation.ReplayReady)
	if n := readings(s, "INV-1"); n != 0 {
		t.Errorf("%d readings", n)
	}
	wantContent(s, "INV-1", operator.Part{}, `"EUR"`)
}

func TestComparingReadsOnceAndShowsTheDiff(t *testing.T) {
	s := consolerig.New(t)
	s.Fail("invoices", consolerig.WrongCurrency, "INV-1")
	p := s.Get(consolerig.About("correct", "invoices", "INV-1")).Press("Review the changes", patch...).Press("Read it and compare", patch...)
	p = p.Press("Review the changes", patch...).Want(200, "Ottoline")
	if !strings.Contains(p.Body, `<del>  &#34;currency&#34;: &#34;GBP&#34;,</del><ins>  &#34;currency&#34;: &#34;EUR&#34;,</ins>`) {
		t.Errorf("no diff in %s", p.Body)
	}
	p.Press("Save the correction", patch...).Want(200, "The correction is saved")
	if n := readings(s, "INV-1"); n != 1 {
		t.Errorf("%d readings", n)
	}
}

func TestEditAStepsOutput(t *testing.T) {
	s := consolerig.New(t)
	s.Fail("invoices", consolerig.WrongCurrency, "INV-1")
	edit := []string{"part", "step:extract", "mode", "replace", "value", `{"currency": "EUR", "n": 12345678901234567890}`, "note", "misread"}
	s.Get(consolerig.About("correct", "invoices", "INV-1")).Press("Read it and edit", "part", "step:extract").Want(200, `"customer": "Ottoline Vane"`).
		Press("Review the changes", edit...).Want(200, "Changes to the output of extract", "12345678901234567890").
		Press("Save the correction", edit...).Want(200, "The correction is saved")
	wantContent(s, "INV-1", operator.Part{Step: "extract"}, "12345678901234567890")
	wantContent(s, "INV-1", operator.Part{}, "GBP")
}

func TestOnlyWhatWasComparedIsSaved(t *testing.T) {
	s := consolerig.New(t)
	s.Fail("invoices", consolerig.WrongCurrency, "INV-1")
	form := s.Get(consolerig.About("correct", "invoices", "INV-1"))
	form.Press("Review the changes", "part", "input", "note", "kept note", "value", "{\n\"a\": }").Want(400, "2").Without("Save the correction")
	form.Press("Review the changes", "part", "input", "note", "n", "deadline", "2h").Want(400, "already passed")
	form.Press("Review the changes", patch...).
		Press("Save the correction", "part", "input", "value", `{"currency":"JPY"}`, "note", "n").Want(400, "nothing was saved", `currency: "JPY"`)
	s.WantState("INV-1", operation.Quarantined)
}

func TestARejectedCorrectionIsSavedAndExplained(t *testing.T) {
	s := consolerig.New(t)
	s.Fail("invoices", consolerig.WrongCurrency, "INV-1")
	fields := []string{"part", "input", "value", `{"currency":7}`, "note", "n", "rerun", "extract"}
	s.Get(consolerig.About("correct", "invoices", "INV-1")).Press("Review the changes", fields...).Want(200, "Will run again: extract").
		Press("Save the correction", fields...).Want(200, "the worker does not accept")
	s.WantState("INV-1", operation.Quarantined)
}

func TestACorrectedOutputIsRefusedWithItsReason(t *testing.T) {
	s := consolerig.New(t)
	s.Fail("invoices", consolerig.WrongCurrency, "INV-1")
	for _, c := range []struct {
		patch, reason string
		status        int
	}{
		{`{"currency":7}`, "field currency holds a JSON number", 409},
		{`{"curency":"EUR"}`, `no field "curency"`, 409},
		{`{"currency":"GBP"}`, "not in the currency of its order", 200},
	} {
		fields := []string{"part", "step:extract", "value", c.patch, "note", "n"}
		s.Get(consolerig.About("correct", "invoices", "INV-1")).Press("Review the changes", fields...).
			Press("Save the correction", fields...).Want(c.status, c.reason)
		s.WantState("INV-1", operation.Quarantined)
	}
}

func TestContentIsReadOnlyByAPost(t *testing.T) {
	s := consolerig.New(t)
	s.Fail("invoices", consolerig.WrongCurrency, "INV-1")
	s.Get(consolerig.About("content", "invoices", "INV-1") + "&part=input").Want(404)
	s.Get(consolerig.About("dossier", "invoices", "INV-1")).Press("Read", "part", "input").Want(200, "Ottoline Vane").
		Follow("Back").Want(200, "read the input").Without("Ottoline")
	if n := readings(s, "INV-1"); n != 1 {
		t.Errorf("%d readings", n)
	}
}

func TestReconcile(t *testing.T) {
	s := consolerig.New(t)
	s.Unknown("INV-1")
	dossier := s.Get(consolerig.About("dossier", "invoices", "INV-1")).Want(200, "You cannot correct it now Nobody knows whether an effect happened")
	s.Get(consolerig.About("correct", "invoices", "INV-1")).Want(200, "You cannot correct it now").Without("Review the changes")
	form := dossier.Follow("Reconcile")
	form.Want(200, "The target cannot be asked now No deployed version can look up effect book").Without("Ask the target")
	form = form.Press("Record the answer", "do", "ask").Want(409, "you can check the target and record what you found")
	form.Press("Record the answer", "finding", "absent", "evidence", " ").Want(400, "required")
	form.Press("Record the answer", "finding", "absent", "step", "book", "evidence", "not in the ledger").Want(200, "The answer is recorded")
	if got := s.Show("invoices", "INV-1").Reconciliation; got.Result != operation.Absent || got.Evidence != "not in the ledger" {
		t.Errorf("recorded %+v", got)
	}
}

func TestResolve(t *testing.T) {
	s := consolerig.New(t)
	s.InReview("INV-1")
	s.Get(consolerig.About("dossier", "invoices", "INV-1")).Follow("Resolve").Press("End the review", "choice", "redo", "step", "book", "note", "ours is right").Want(200, "The choice is recorded")
	if s.WantState("INV-1", operation.ReplayReady); s.Undone != 1 {
		t.Errorf("undone %d times", s.Undone)
	}
}

func TestAReviewShowsBothSidesOfWhatDiffers(t *testing.T) {
	s := consolerig.New(t)
	s.Changed("a")
	const table = `Field Sent Would be sent now customer "Ada" "Bo"`
	dossier := s.Get(consolerig.About("dossier", "invoices", "a"))
	dossier.Press("Read", "part", "differences").Want(200, table)
	form := dossier.Follow("Compare").Want(200, "They differ in customer").Without("Ada").Press("Read both sides", "note", "half a note").Want(200, table)
	if !strings.Contains(form.Body, `value="half a note"`) {
		t.Error("the note was lost")
	}
	form.Press("End the review", "choice", "keep", "note", "n").Want(200, "The choice is recorded")
}

func TestAReviewComparesTheAnswerThatAnOperatorGave(t *testing.T) {
	s := consolerig.New(t)
	s.Unknown("a")
	s.Get(consolerig.About("reconcile", "invoices", "a")).Press("Record the answer", "finding", "different", "evidence", "in pounds", "output", `{"currency":"GBP"}`).
		Follow("Resolve").Press("Read both sides").Want(200, `Field Sent At the target currency "EUR" "GBP" Both sides in full`)
}

func TestAnEffectWithNoUndoSaysSoInTheForm(t *testing.T) {
	s := consolerig.New(t)
	s.Changed("a")
	s.Unknown("b")
	for _, page := range []string{"resolve", "abandon"} {
		s.Get(consolerig.About(page, "invoices", "a")).Want(200).Without(" disabled>")
	}
	s.Get(consolerig.About("abandon", "invoices", "b")).Want(200, "Nothing can be undone until it is reconciled")
	s.Book["invoices"].Undo = nil
	for _, page := range []string{"resolve", "abandon"} {
		if p := s.Get(consolerig.About(page, "invoices", "a")).Want(200, "The workflow has no undo for book"); !strings.Contains(p.Body, " disabled>") {
			t.Errorf("%s offers to undo", page)
		}
	}
}

func TestApprove(t *testing.T) {
	s := consolerig.New(t)
	s.Fail("payouts", consolerig.WrongCurrency, "mine", "theirs")
	s.CorrectAs("operator", "payouts", "mine")
	s.CorrectAs("colleague", "payouts", "theirs")
	s.Get(consolerig.About("dossier", "payouts", "mine")).Want(200, "You cannot approve it now", "someone else must approve")
	s.Get(consolerig.About("approve", "payouts", "mine")).Want(200, "someone else must approve").Without("<button>Approve", "Read the changes")
	s.Get(consolerig.About("approve", "payouts", "theirs")).Want(200, "Correction 1, by colleague", "the order says EUR").Without("GBP").
		Press("Read the changes").Want(200, `"currency": "GBP", "currency": "EUR",`).
		Press("Approve").Want(200, "Approved by operator", "read the changes of its corrections").Follow("Redrive").Press("Preview").Want(200, "1 operation would")
	if s.Show("payouts", "mine").ReplayApproval != nil {
		t.Error("the corrector approved")
	}
}

func TestAbandonNeedsConfirmation(t *testing.T) {
	s := consolerig.New(t)
	s.InReview("INV-1")
	form := s.Get(consolerig.About("abandon", "invoices", "INV-1")).Want(200, "1 effect may stand")
	if again := form.Press("Abandon", "reason", "sent twice").Want(400, "confirm"); !strings.Contains(again.Body, `value="sent twice"`) {
		t.Error("the reason was lost")
	}
	s.WantState("INV-1", operation.Quarantined)
	form.Press("Abandon", "reason", "sent twice", "superseded_by", "INV-2", "undo", "on", "confirm", "on").Want(200, "Superseded by INV-2", "allows no action")
	if s.WantState("INV-1", operation.Abandoned); s.Undone != 1 {
		t.Errorf("undone %d times", s.Undone)
	}
	s.Get("dossiers?id=INV-1").Want(200, "1 dossier on this page")
}
