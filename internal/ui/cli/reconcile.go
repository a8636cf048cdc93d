package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/operator"
)

func init() { register(groupDecide, reconcileCommand) }

func reconcileCommand(a *app) *cobra.Command {
	var verdict operator.Verdict
	var output string
	cmd := &cobra.Command{
		Use:   "reconcile WORKFLOW ID",
		Short: "Settle whether an unknown effect happened",
		Long: `Asks the target whether an unknown effect happened. Where the workflow has no lookup, check the
target yourself and record what you found, with evidence.`,
		Example: `  reprise reconcile invoices INV-7
  reprise reconcile crm c-42 --present --evidence "contact 9913 exists"
  reprise reconcile crm --ids-from missing.txt --absent --evidence "not in today's export"`,
	}
	flags := cmd.Flags()
	findings := map[operation.Finding]*bool{
		operation.Absent:    flags.Bool("absent", false, "the effect did not happen, and may be sent again"),
		operation.Matching:  flags.Bool("present", false, "the effect happened, as it was sent"),
		operation.Different: flags.Bool("different", false, "the target holds something else, which needs a review"),
	}
	flags.StringVar(&verdict.Evidence, "evidence", "", "what you saw, as `TEXT` for the history")
	flags.StringVar(&verdict.Step, "step", "", "the `EFFECT`, if several are unknown")
	flags.StringVar(&output, "output", "", "the effect's answer, for later steps: `JSON`, or the name of a file")
	cmd.MarkFlagsMutuallyExclusive("absent", "present", "different")
	return a.decides(cmd, decision{
		verb: "Reconcile", done: "reconciled",
		action: operator.ActionReconcile,
		prepare: func(_ *operator.Target, filter *operation.Filter) (_ action, err error) {
			if err := refuseEmpty(cmd, "step", "output"); err != nil {
				return nil, err
			}
			filter.Step = cmp.Or(filter.Step, verdict.Step)
			if verdict.Finding = chosen(findings); verdict.Finding == "" && verdict.Evidence == "" && output == "" {
				return a.operator.Ask, nil
			}
			if output != "" {
				if verdict.Output, err = a.jsonOrFile("output", output); err != nil {
					return nil, err
				}
			}
			return func(ctx context.Context, t operator.Target) (*operator.Result, error) {
				return a.operator.Reconcile(ctx, t, verdict)
			}, verdict.Check()
		},
	})
}
