package console_test

import (
	"testing"
	"time"

	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/engine/redrive"
	"github.com/reprise/reprise/internal/operator"
	"github.com/reprise/reprise/internal/testkit/consolerig"
)

// replay runs a redrive of those ids, or of everything, until it stops.
func replay(s *consolerig.Stack, maxFailureRate float64, ids ...string) string {
	s.T.Helper()
	request := redrive.Request{Fixed: "the key has its scope again", Filter: operation.Filter{Workflow: "invoices", IDs: ids}}
	request.Settings.MaxFailureRate = &maxFailureRate
	run, err := s.Operator.StartRedrive(s.T.Context(), request)
	s.Must(err)
	s.Pass(15 * time.Second)
	return run.RunID
}

func TestARunShowsItsOwnFailuresForGood(t *testing.T) {
	s := consolerig.New(t)
	s.Fail("invoices", consolerig.Troubled("denied"), "a&b", "c", "other")
	first := replay(s, 1, "a&b", "c")
	run := s.Get("run?id="+first).Want(200, "All failed", "Failed again 2", "workflow invoices", "What was fixed: the key has its scope again").Without("badge completed")
	failed := run.Follow("Its members").Follow("Failed again").Want(200, "a&b", "2 members on this page").Without("other")
	failed.Follow("Act on 2 open dossiers").Want(200, "a&b", "2 dossiers on this page")

	s.Refusal = nil
	second := replay(s, 1)
	s.Get("members?outcome=failed_again&id="+first).Want(200, "a&b invoices Failed again permission_denied Completed Taken by run "+second).Without("Act on")
	s.Get("members?outcome=green&id="+first).Want(400, "no outcome")
	s.Get("members?id=none").Want(404, "no such run")
}

func TestTheOverviewTiesARunToItsOwnMembers(t *testing.T) {
	s := consolerig.New(t)
	s.Fail("invoices", consolerig.Troubled("denied"), "a", "b", "c")
	_, err := s.Operator.Assign(t.Context(), operator.Target{Workflow: "invoices", ID: "c"}, "legal")
	s.Must(err)
	halted := replay(s, 0.1, "a", "b")
	s.Get("").Want(200, "finance-ops Redrive halted", "legal Mend, then redrive")
	s.Fail("invoices", consolerig.Troubled("denied"), "later")
	s.Get("").Want(200, "finance-ops Mend, then redrive Some are in a halted redrive")

	empty := s.Get("run?id="+replay(s, 0.1, "a", "b")).Want(200, "Empty", "2 held by").Without("badge completed")
	empty.Follow("redrive "+halted).Want(200, "Its error: the ledger refused the key").Follow("Cancel").Press("Cancel the redrive").
		Want(200, "cancelled by operator", "It had halted", "the ledger refused the key")
}

func TestAnApprovedGroupNoLongerAsksForApproval(t *testing.T) {
	s := consolerig.New(t)
	ids := []string{"a", "b"}
	s.Fail("payouts", consolerig.WrongCurrency, ids...)
	for _, id := range ids {
		s.CorrectAs("colleague", "payouts", id)
	}
	s.Get("").Want(200, "treasury Approve").Without("approved")
	for i, want := range []string{"treasury Approve Redrive the 1 approved", "treasury Redrive"} {
		_, err := s.Operator.Approve(t.Context(), operator.Target{Workflow: "payouts", ID: ids[i]})
		s.Must(err)
		s.Get("").Want(200, want)
	}
	status, err := s.Operator.Status(t.Context(), "")
	s.Must(err)
	if g := status.Groups[0]; g.NextAction.String() != "replay with `reprise redrive start --workflow payouts --cause "+g.Cause+"`" {
		t.Errorf("the status advises: %s", g.NextAction)
	}
}

func TestTheListOfRunsHasPages(t *testing.T) {
	s := consolerig.New(t)
	var ids []string
	for range 26 {
		run, err := s.Operator.StartRedrive(t.Context(), redrive.Request{})
		s.Must(err)
		ids = append(ids, run.RunID)
		s.Clock.Advance(time.Second)
	}
	s.Pass(time.Second)
	s.Get("runs").Want(200, ids[1]).Without(ids[0]).Follow("Next page").Want(200, ids[0], "1 redrive on this page").Without("Next page")
	s.Get("runs?before=purged").Want(200, "No earlier redrive")
}
