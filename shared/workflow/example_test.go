package workflow_test

import (
	"context"
	"time"

	"github.com/reprise/reprise/shared/worker"
	"github.com/reprise/reprise/shared/workflow"
)

var charge = &workflow.Effect[Invoice, Payment]{
	Name:   "charge",
	Do:     payments.Charge, // func(ctx, key, Invoice) (Payment, error)
	Lookup: payments.Find,   // asked after a lost reply: did it happen?
	Settle: 30 * time.Second,
}

var invoices = workflow.New(
	workflow.Spec{Name: "invoices", Version: "1", Effects: []workflow.AnyEffect{charge}},
	func(ctx context.Context, order Order) (Payment, error) {
		// Saved once it succeeds: no retry or replay asks the model again.
		invoice, err := workflow.Step(ctx, "extract", order.Document, model.Extract)
		if err != nil {
			return Payment{}, err
		}
		return charge.Run(ctx, invoice) // never sent twice
	},
)

func main() { worker.Main(invoices) }

// A whole worker: a model reads an invoice, and the invoice is charged once.
func Example() { main() }
