package cli

import (
	"github.com/spf13/cobra"

	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/operator"
)

func init() { register(groupDecide, approveCommand) }

func approveCommand(a *app) *cobra.Command {
	return a.decides(&cobra.Command{
		Use:     "approve WORKFLOW ID",
		Short:   "Allow the replay of what someone else corrected",
		Long:    "Allows one replay, in a workflow with require_approval. Whoever corrected it may not approve it.\nTo see what you approve, run payload with --changes, and give the revision that it prints.",
		Example: "  reprise approve invoices INV-4 --revision 6\n  reprise approve invoices --cause 3fa2c1d0",
	}, decision{
		verb: "Approve", done: "approved", next: thenRedrive,
		action:  operator.ActionApprove,
		prepare: func(*operator.Target, *operation.Filter) (action, error) { return a.operator.Approve, nil },
	})
}
