package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/reprise/reprise/internal/core/advice"
	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/operator"
)

func init() {
	register(groupDecide, moveCommand)
	register(groupDecide, collectCommand)
}

func moveCommand(a *app) *cobra.Command {
	var to string
	cmd := &cobra.Command{
		Use:   "move WORKFLOW ID --to WORKFLOW",
		Short: "Hand the work of a renamed or removed workflow to a deployed one",
		Long: `Closes an operation of a workflow that is no longer deployed, and opens it in another, with its id,
saved steps, effects and idempotency keys. Nothing runs until you redrive it there.`,
		Example: "  reprise move orders o-17 --to sales-orders\n  reprise move --workflow orders --to sales-orders",
	}
	cmd.Flags().StringVar(&to, "to", "", "the deployed `WORKFLOW` that takes it (required)")
	_ = cmd.MarkFlagRequired("to")
	_ = cmd.RegisterFlagCompletionFunc("to", a.completeWorkflow)
	return a.decides(cmd, decision{
		verb: "Move", done: "moved",
		prepare: func(one *operator.Target, filter *operation.Filter) (action, error) {
			w, err := a.workflow(to)
			if err != nil {
				return nil, err
			}
			if to = w.Name; one == nil && (filter.Workflow == "" || a.operator.Deployed(filter.Workflow)) {
				return nil, usagef("name a workflow that is no longer deployed, with --workflow")
			}
			return func(ctx context.Context, t operator.Target) (*operator.Result, error) {
				return a.operator.Move(ctx, t, to)
			}, nil
		},
		next: func(operator.Query, string, map[string][]string) advice.Text { return advice.Moved(to) },
	})
}

func collectCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "collect WORKFLOW",
		Short: "Give dossiers to the messages and waits of a renamed or removed workflow",
		Long: `Takes the messages out of the queues of a workflow that is no longer deployed, and gives each of them,
and each of its waiting operations, a dossier that you can move or abandon. It runs nothing.`,
		Example: "  reprise collect orders --stack Prod",
		Args:    arguments(1, 1), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.connected(func(_ *cobra.Command, args []string) error {
			name, err := a.operator.WorkflowNamed(a.ctx, args[0])
			if err != nil {
				return err
			}
			done, err := a.operator.Collect(a.ctx, name)
			if err != nil && done == (operator.Collected{}) {
				return err
			}
			printErr := a.print(done, func(p *printer) {
				p.line("Opened %s, from %s and %s.", count(done.Opened, "dossier"), count(done.Messages, "message"), count(done.Waits, "waiting operation"))
				if done.Opened > 0 {
					p.advice("Next: ", a.advise(advice.LeftBehind(name, false)))
				}
			})
			switch {
			case err != nil:
				return fmt.Errorf("stopped partway, and the same command goes on from there: %w", err)
			case done.Busy > 0:
				return fmt.Errorf("a worker still holds %d: run this again when its time is up", done.Busy)
			}
			return printErr
		}),
	}
}

// printGone warns of the work that no workflow will take.
func (a *app) printGone(p *printer, gone []operator.Gone) {
	for _, g := range gone {
		p.line("%s", p.paint(caution, "Workflow "+g.Name+" is no longer deployed, and has left "+g.Summary()+"."))
		p.advice("  ", advice.Words("Next: ").Add(a.advise(g.NextAction)))
	}
}
