package workflow_test

import (
	"testing"

	"github.com/reprise/reprise/shared/failure"
	"github.com/reprise/reprise/shared/workflowtest"
)

func TestALostReplyChargesOnce(t *testing.T) {
	kit := workflowtest.New[Order](t, workflowtest.Defaults(), invoices)
	kit.FailStep("extract", 2, failure.Temporary(failure.CodeRateLimited, "slow down"))
	kit.LoseReply("charge")

	result := kit.Send("inv-1", Order{Document: "Total: 1250"})
	if result.State != workflowtest.Completed || kit.Calls("charge") != 1 {
		t.Fatalf("%v, and %d charges", result, kit.Calls("charge"))
	}
}

func TestNoCrashChargesTwice(t *testing.T) {
	workflowtest.CrashEverywhere(t, workflowtest.Defaults(), Order{Document: "Total: 1250"},
		func() workflowtest.World {
			clear(payments) // each crash gets fakes that nothing has called
			return workflowtest.World{Workflow: invoices, Counts: payments.Counts}
		})
}

func TestThePermissionFailureIsMended(t *testing.T) {
	kit := workflowtest.New[Order](t, workflowtest.Defaults(), invoices)
	result := kit.Replay(kit.Load("testdata/no-permission.json"))
	if result.State != workflowtest.Completed || kit.Calls("extract") != 0 {
		t.Fatalf("%v, and %d calls of the model", result, kit.Calls("extract"))
	}
}
