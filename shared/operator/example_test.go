package operator_test

import (
	"context"
	"fmt"
	"log"

	"github.com/reprise/reprise/shared/operator"
)

func Example() {
	ctx := context.Background()
	client, err := operator.OpenStack(ctx, "Prod") // or operator.OpenDir(".reprise", "billing-bot")
	if err != nil {
		log.Fatal(err)
	}
	run, err := billInDollars(ctx, client)
	fmt.Println(run.Status, run.Completed, run.FailedAgain, err)
	_ = client.Close()
}

func billInDollars(ctx context.Context, client *operator.Client) (operator.Run, error) {
	dossiers, err := client.Select(ctx, operator.Filter{
		Workflow: "invoices", States: []operator.State{operator.Quarantined}, Where: `.currency == "$"`,
	})
	if err != nil {
		return operator.Run{}, err
	}
	result, err := client.Decide(ctx, operator.Correct{Note: "billed in dollars", Patch: []byte(`{"currency":"USD"}`)}, dossiers...)
	if err != nil {
		return operator.Run{}, err
	}
	preview, err := client.PreviewRedrive(ctx, operator.Redrive{}, result.Decided...)
	if err != nil || preview.Eligible == 0 {
		return operator.Run{}, err
	}
	run, err := preview.Start(ctx)
	if err != nil {
		return run, err
	}
	return client.WaitRun(ctx, run.ID)
}
