package workflow_test

import (
	"context"
	"testing"

	"github.com/reprise/reprise/shared/failure"
	"github.com/reprise/reprise/shared/workflow"
	"github.com/reprise/reprise/shared/workflowtest"
)

func payIfPlausible(ctx context.Context, order Order) (Payment, error) {
	attributes, err := workflow.Attributes(ctx)
	if err != nil {
		return Payment{}, err
	}
	workflow.Logger(ctx).Info("reading an invoice", "tenant", attributes["tenant"])

	invoice, err := workflow.Step(ctx, "extract", order.Document, model.Extract)
	if err != nil {
		return Payment{}, err
	}
	if invoice.Cents > 1_000_000 {
		return Payment{}, workflow.Blame(ctx, "extract", failure.Business("implausible", "the total is too high"))
	}
	return charge.Run(ctx, invoice)
}

func TestABlamedStepIsTheOneThatFailed(t *testing.T) {
	spec := workflow.Spec{Name: "plausible", Version: "1", Effects: []workflow.AnyEffect{charge}}
	kit := workflowtest.New[Order](t, workflowtest.Defaults(), workflow.New(spec, payIfPlausible))
	if result := kit.Send("inv-1", Order{Document: "Total: 12005000"}); result.FailedStep != "extract" || result.Failure.Code != "implausible" {
		t.Error(result)
	}
}
