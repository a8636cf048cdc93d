package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/operator"
)

func init() { register(groupDecide, resolveCommand) }

func resolveCommand(a *app) *cobra.Command {
	var resolution operator.Resolution
	cmd := &cobra.Command{
		Use:   "resolve WORKFLOW ID --keep|--redo|--undone --note TEXT",
		Short: "End the review of an effect that differs from what was meant",
		Long:  "Ends the review of an effect that stands at the target, but is not what the workflow would send.",
		Example: `  reprise resolve crm c-42 --keep --note "sales edited the contact; theirs is right"
  reprise resolve invoices INV-7 --redo --note "booked with the old total"`,
	}
	flags := cmd.Flags()
	choices := map[operator.Choice]*bool{
		operator.Keep:   flags.Bool("keep", false, "accept what the target has"),
		operator.Redo:   flags.Bool("redo", false, "undo the effect now; the replay sends it again"),
		operator.Undone: flags.Bool("undone", false, "you undid it yourself; the replay sends it again"),
	}
	flags.StringVar(&resolution.Note, "note", "", "why, as `TEXT` for the history (required)")
	flags.StringVar(&resolution.Step, "step", "", "only this `EFFECT`, if several are in review")
	cmd.MarkFlagsMutuallyExclusive("keep", "redo", "undone")
	return a.decides(cmd, decision{
		verb: "Resolve", done: "resolved", next: a.thenApprove,
		action: operator.ActionResolve,
		prepare: func(_ *operator.Target, filter *operation.Filter) (action, error) {
			resolution.Choice, filter.Step = chosen(choices), cmp.Or(filter.Step, resolution.Step)
			return func(ctx context.Context, t operator.Target) (*operator.Result, error) {
				return a.operator.Resolve(ctx, t, resolution)
			}, cmp.Or(refuseEmpty(cmd, "step"), resolution.Check())
		},
	})
}
