package cli

import (
	"encoding/json"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/operator"
)

func init() { register(groupInspect, payloadCommand) }

func payloadCommand(a *app) *cobra.Command {
	var part operator.Part
	var erase, fixture, changes bool
	cmd := &cobra.Command{
		Use:   "payload WORKFLOW ID",
		Short: "Read or erase an operation's content",
		Long: `Prints the input that would run now: byte for byte when piped, and with control characters
spelled out on a terminal. Only this and result print content, and the history records each reading.`,
		Example: `  reprise payload invoices INV-4 --original > received.json
  reprise payload invoices INV-4 --step extract
  reprise payload invoices INV-4 --differences
  reprise payload invoices INV-4 --changes
  reprise payload invoices INV-4 --fixture > testdata/inv-4.json
  reprise payload invoices INV-4 --erase`,
		Args: arguments(2, 2), ValidArgsFunction: a.workflowThen(cobra.ShellCompDirectiveNoFileComp),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := refuseEmpty(cmd, "step"); err != nil {
				return err
			}
			target, err := a.target(args, 0)
			if err != nil {
				return err
			}
			if erase {
				return a.erase(target)
			}
			if changes {
				return a.printChanges(target)
			}
			var content []byte
			if fixture {
				content, err = a.operator.Export(a.ctx, target)
			} else {
				content, _, err = a.operator.Payload(a.ctx, target, part)
			}
			if err != nil {
				return err
			}
			return a.printContent(content)
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&part.Original, "original", false, "the input as it was received")
	flags.StringVar(&part.Step, "step", "", "this `STEP`'s saved output")
	flags.BoolVar(&part.Attributes, "attributes", false, "the message attributes")
	flags.BoolVar(&part.Differences, "differences", false, "the two sides of a review, and the fields that differ")
	flags.BoolVar(&changes, "changes", false, "what each correction changed, as a diff: read it before you approve")
	flags.BoolVar(&fixture, "fixture", false, "the input and the saved steps, as a fixture for workflowtest")
	flags.BoolVar(&erase, "erase", false, "delete all content of a closed operation, its result included, for good")
	cmd.MarkFlagsMutuallyExclusive("original", "step", "attributes", "changes", "fixture", "erase")
	cmd.MarkFlagsMutuallyExclusive("original", "differences", "attributes", "changes", "fixture", "erase")
	return cmd
}

func (a *app) printContent(content []byte) error {
	switch {
	case a.json && json.Valid(content) && utf8.Valid(content):
		return a.out.json(json.RawMessage(content))
	case a.json:
		return a.out.json(map[string][]byte{"not_json_base64": content})
	case a.out.terminal:
		a.out.write(safeExcept(strings.TrimSuffix(string(indented(content)), "\n"), "\n\t") + "\n")
	default:
		a.out.write(string(content))
	}
	return a.out.err
}

func (a *app) erase(target operator.Target) error {
	// Ask only on a terminal. A script has named a single operation, so it needs
	// no --yes.
	if isTerminal(a.Stdin) {
		if err := a.confirm("Erase the content of " + target.Workflow + " " + target.ID + " for good?"); err != nil {
			return err
		}
	}
	result, err := a.operator.Erase(a.ctx, target)
	if err != nil {
		return err
	}
	if len(result.Warning) > 0 {
		a.warn(result.Warning)
	}
	var erased any = result
	if result.Dossier == nil {
		erased = map[string]any{
			"workflow_name": target.Workflow, "operation_id": operation.ShortID(target.ID), "erased": true, "unchanged": result.Unchanged,
		}
	}
	return a.print(erased, func(p *printer) {
		if result.Dossier == nil {
			p.line("The result of %s %s is erased. Its id stays taken.", target.Workflow, target.ID)
		} else {
			p.line("The content of %s %s is erased. Its dossier and idempotency key stay.", result.WorkflowName, result.OperationID)
		}
	})
}
