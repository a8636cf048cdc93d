package cli

import (
	"encoding/json"

	"github.com/spf13/cobra"

	"github.com/reprise/reprise/internal/core/advice"
	"github.com/reprise/reprise/internal/core/userfile"
	"github.com/reprise/reprise/internal/engine/signal"
	"github.com/reprise/reprise/internal/operator"
)

func init() { register(groupWait, signalCommand) }

func signalCommand(a *app) *cobra.Command {
	var text, file string
	cmd := &cobra.Command{
		Use:   "signal WORKFLOW ID NAME [--data JSON]",
		Short: "Give an operation the signal that it awaits",
		Long: `Sends a signal in your name. It may come before the operation reaches that wait, and only the
first counts. The exit status is 0 if this one counts, 8 if an earlier one does, and 9 if it is too late.`,
		Example: `  reprise signal invoices INV-7 validation --data '{"accept":true}'
  reprise signal invoices INV-7 validation --file answer.json`,
		Args: arguments(3, 3), ValidArgsFunction: a.workflowThen(cobra.ShellCompDirectiveNoFileComp),
		RunE: func(cmd *cobra.Command, args []string) error {
			var data json.RawMessage
			err := refuseEmpty(cmd, "data", "file")
			switch {
			case err != nil:
			case text != "":
				data, err = jsonFlag("data", text)
			case file != "":
				data, err = readFile(a, file, userfile.Document)
			}
			if err != nil {
				return err
			}
			target, err := a.target(args, 0)
			if err != nil {
				return err
			}
			receipt, err := a.operator.Signal(a.ctx, target, advice.ParseArgument(args[2]), data)
			if err != nil {
				return err
			}
			return a.reportSignal(receipt)
		},
	}
	cmd.Flags().StringVar(&text, "data", "", "what the handler receives, as `JSON` (default null)")
	cmd.Flags().StringVar(&file, "file", "", "read the data from a `FILE`; - is standard input")
	cmd.MarkFlagsMutuallyExclusive("data", "file")
	return cmd
}

func (a *app) reportSignal(r *operator.SignalReceipt) error {
	err := a.print(r, func(p *printer) { p.line("%s", r.Sentence()) })
	if len(r.Warning) > 0 {
		a.warn(r.Warning)
	}
	switch {
	case err != nil:
		return err
	case r.Result == signal.Duplicate:
		return exitStatus(exitDuplicate)
	case r.Result == signal.Late:
		return exitStatus(exitLate)
	}
	a.warnIfIdle("the operation does not go on")
	return nil
}
