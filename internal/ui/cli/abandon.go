package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/reprise/reprise/internal/core/advice"
	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/operator"
)

func init() { register(groupDecide, abandonCommand) }

func abandonCommand(a *app) *cobra.Command {
	var how operator.Abandonment
	cmd := &cobra.Command{
		Use:   "abandon WORKFLOW ID --reason TEXT",
		Short: "Give an operation up, with a reason",
		Long:  "Closes an operation for good. The dossier keeps the reason, the owner and who decided.",
		Example: `  reprise abandon invoices INV-9 --reason "sent twice by the supplier" --superseded-by INV-10
  reprise abandon orders o-17 --undo --reason "the customer cancelled"
  reprise abandon --workflow digest --older-than 7d --reason "stale news"`,
	}
	cmd.Flags().StringVar(&how.Reason, "reason", "", "why, as `TEXT` for the dossier (required)")
	cmd.Flags().StringVar(&how.SupersededBy, "superseded-by", "", "the `ID` of the operation that takes its place")
	cmd.Flags().BoolVar(&how.Undo, "undo", false, "first undo the effects that stand, latest first")
	return a.decides(cmd, decision{
		verb: "Abandon", done: "abandoned",
		prepare: func(*operator.Target, *operation.Filter) (action, error) {
			how.SupersededBy = advice.ParseArgument(how.SupersededBy)
			return func(ctx context.Context, t operator.Target) (*operator.Result, error) {
				return a.operator.Abandon(ctx, t, how)
			}, how.Check()
		},
	})
}
