package console_test

import (
	"testing"
	"time"

	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/testkit/consolerig"
	"github.com/reprise/reprise/shared/failure"
)

var fixed = []string{"fixed", "the key has its scope again"}

// startRun redrives everything through the console, and returns the run's page.
func startRun(s *consolerig.Stack) string {
	s.T.Helper()
	s.Get("redrive").Press("Preview", fixed...).Press("Start the redrive", fixed...).Want(200, "Running")
	runs, err := s.Operator.Runs(s.T.Context(), 0)
	s.Must(err)
	return "run?id=" + runs[0].RunID
}

func TestRedriveTakesOnlyWhatWasPreviewed(t *testing.T) {
	s := consolerig.New(t)
	s.Fail("invoices", consolerig.Troubled("denied"), consolerig.Numbered("INV-", 12)...)
	form := s.Get("").Follow("Mend, then redrive")
	form.Press("Preview").Want(200, "Nothing would be replayed", "12 left out , not corrected")
	form.Press("Preview", "limit", "some").Want(400, "whole number")
	form.Press("Preview", "max_rate", "NaN").Want(400)
	previewed := form.Press("Preview", fixed...).Want(200, "12 operations would be replayed", "Reuses extract, check")
	previewed.Press("Start the redrive", append([]string{"limit", "3"}, fixed...)...).Want(400, "nothing was started", "3 operations would")
	s.Get("runs").Want(200, "No redrive yet")

	s.Clock.Advance(time.Second)
	s.Fail("invoices", consolerig.Troubled("denied"), "late")
	s.Refusal = nil
	previewed.Press("Start the redrive", fixed...).Want(200, "Running")
	s.Pass(time.Minute)
	s.Get("runs").Want(200, "12 of 12 completed").Follow("2030").Want(200, "Completed 12", "#1 Canary", "Stage 2 Completed: 7").Without("Pause")
	if s.WantState("late", operation.Quarantined); len(s.Booked) != 12 {
		t.Errorf("the target has %d", len(s.Booked))
	}
}

func TestPauseResumeAndCancel(t *testing.T) {
	s := consolerig.New(t)
	s.Fail("invoices", consolerig.Troubled("denied"), consolerig.Numbered("INV-", 8)...)
	s.Refusal = nil
	run := startRun(s)
	running := s.Get(run)
	running.Press("Pause").Want(200, "Stopping")
	s.Pass(time.Minute)
	s.Get("").Want(200, "Active redrives", "paused by operator")
	s.Get(run).Want(200, "Paused").Press("Resume").Want(200, "Running").Follow("Cancel").Press("Cancel the redrive").Want(200)
	s.Pass(time.Minute)
	s.Get(run).Want(200, "cancelled by operator")
	if running.Press("Pause").Want(409, "already cancelled"); len(s.Booked) != 0 {
		t.Errorf("the target has %d", len(s.Booked))
	}
}

func TestAHaltIsExplainedAndResumed(t *testing.T) {
	s := consolerig.New(t)
	s.Fail("invoices", consolerig.Troubled("denied"), consolerig.Numbered("INV-", 20)...)
	s.Refusal = failure.Permanent("not_found", "there is no such ledger")
	run := startRun(s)
	s.Pass(time.Minute)
	halted := s.Get(run).Want(200, "Halted", "a permanent failure is new to this run", "Go on in spite of not_found")
	halted.Follow("See the dossiers that failed").Want(200, "no such ledger")
	s.Refusal = nil
	halted.Press("Resume", "fixed", "the ledger is back").Want(200, "Running")
	s.Pass(time.Minute)
	if s.Get(run).Want(200, "Completed 20"); len(s.Booked) != 20 {
		t.Errorf("the target has %d", len(s.Booked))
	}
}

func TestAPreviewStartsOneRunAndNamesTheRunThatHoldsItsSet(t *testing.T) {
	s := consolerig.New(t)
	s.Fail("invoices", consolerig.Troubled("denied"), "a", "b")
	first, second := s.Get("redrive").Press("Preview", fixed...), s.Get("redrive").Press("Preview", fixed...)
	first.Press("Start the redrive", fixed...).Want(200, "Running")
	first.Press("Start the redrive", fixed...).Want(200, "Running")
	s.Pass(time.Minute)
	second.Press("Start the redrive", fixed...).Want(409, "Another run holds these").Follow("See run").Want(200, "Halted")
	s.Get("redrive").Press("Preview", fixed...).Want(200, "Nothing would be replayed", "Another run holds these").Without("Start the redrive")
	if runs, err := s.Operator.Runs(t.Context(), 10); err != nil || len(runs) != 1 {
		t.Errorf("got %d runs, %v", len(runs), err)
	}
}

func TestAPartialPreviewStartsOnlyThoseThatItCounted(t *testing.T) {
	s := consolerig.New(t)
	s.Fail("invoices", consolerig.Troubled("denied"), consolerig.Numbered("INV-", 1010)...)
	preview := s.Get("redrive").Press("Preview", fixed...).Want(200, "The first 1,000 operations", "The run takes only these 1,000")
	preview.Press("Count them all", fixed...).Want(200, "1,010 operations would")
	preview.Press("Start the redrive", fixed...)
	s.Pass(2 * time.Second)
	if runs, err := s.Operator.Runs(t.Context(), 10); err != nil || len(runs) != 1 || runs[0].Initial != 1000 {
		t.Errorf("got %+v, %v", runs, err)
	}
}
