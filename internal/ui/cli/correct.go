package cli

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/reprise/reprise/internal/core/config"
	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/core/userfile"
	"github.com/reprise/reprise/internal/operator"
)

func init() { register(groupDecide, correctCommand) }

type correctFlags struct {
	operator.Correction
	patch, file, replace, from, deadline string
	edit                                 bool
}

func correctCommand(a *app) *cobra.Command {
	var f correctFlags
	cmd := &cobra.Command{
		Use:   "correct WORKFLOW ID --note TEXT",
		Short: "Mend an input or a step's output, ready for a redrive",
		Long: `Records a correction as a new version, keeping the original. The real worker checks it at once,
and says which steps a replay will reuse and which it will run. With only a note, it records a
repair that was made elsewhere.

With --from, each dossier gets its own values from a sheet: CSV with the columns operation_id and
dotted paths, such as "reprise list --fields" writes. A cell takes the type of the field that it
replaces, and an empty one changes nothing. Every row is checked before any is applied.`,
		Example: `  reprise correct invoices INV-4 --patch '{"currency":"USD"}' --note "billed in dollars"
  reprise correct invoices INV-5 --step extract --edit --note "the model misread the total"
  reprise correct invoices --cause 3fa2c1d0 --rerun-step extract --note "prompt fixed"
  reprise correct invoices --from sheet.csv --note "postcodes from the suppliers"`,
	}
	flags := cmd.Flags()
	flags.StringVar(&f.Note, "note", "", "why, as `TEXT` for the history (required)")
	flags.StringVar(&f.patch, "patch", "", "a `JSON` merge patch: the fields to change; null removes one")
	flags.StringVar(&f.file, "file", "", "read the merge patch from a `FILE`; - is standard input")
	flags.StringVar(&f.replace, "replace", "", "a whole new value: `JSON`, or the name of a file")
	flags.StringVar(&f.from, "from", "", "take each dossier's values from a `SHEET` in CSV; - is standard input")
	flags.BoolVar(&f.edit, "edit", false, "edit the value in $VISUAL or $EDITOR")
	flags.StringVar(&f.Step, "step", "", "change this `STEP`'s saved output, not the input")
	flags.StringArrayVar(&f.Rerun, "rerun-step", nil, "have this `STEP` run again; may be repeated")
	flags.StringVar(&f.Kind, "kind", "", "the `KIND` of correction: "+strings.Join(operation.CorrectionKinds, ", "))
	flags.BoolVar(&f.AsNew, "as-new", false, "accept an id_conflict as an operation of its own")
	flags.BoolVar(&f.NewKey, "new-key", false, "give refused effects a new idempotency key")
	flags.StringVar(&f.deadline, "deadline", "", "a new business deadline: a `TIME`, or 2d for two days from now")
	flags.IntVar(&f.Cap.Tokens, "cap-tokens", 0, "raise the operation's cap to `N` tokens in all")
	flags.Float64Var(&f.Cap.Cost, "cap-cost", 0, "raise the operation's cap to a cost of `AMOUNT` in all")
	cmd.MarkFlagsMutuallyExclusive("patch", "file", "replace", "edit", "from")
	completeFlag(cmd, "kind", operation.CorrectionKinds)
	check := func() (err error) {
		if err := refuseEmpty(cmd, "patch", "file", "replace", "from", "step", "deadline"); err != nil {
			return err
		}
		if flags.Changed("cap-tokens") && f.Cap.Tokens == 0 || flags.Changed("cap-cost") && f.Cap.Cost == 0 {
			return usagef("a cap is a number above zero")
		}
		f.Deadline, err = deadlineFlag(f.deadline)
		return err
	}
	return a.decides(cmd, decision{
		verb: "Correct", done: "corrected", next: a.thenApprove,
		action: operator.ActionCorrect,
		prepare: func(one *operator.Target, filter *operation.Filter) (action, error) {
			if err := check(); err != nil {
				return nil, err
			}
			return f.prepare(a, one, filter)
		},
		fromSheet: func(d decision, workflow string, dryRun bool) error {
			if err := check(); err != nil {
				return err
			}
			return a.correctFromSheet(d, workflow, f.from, f.Correction, dryRun)
		},
	})
}

func (f *correctFlags) prepare(a *app, one *operator.Target, filter *operation.Filter) (_ action, err error) {
	c := f.Correction
	if one == nil && (f.edit || f.replace != "") {
		return nil, usagef("--edit and --replace are for one dossier: give an ID, or use --patch")
	}
	switch {
	case f.patch != "":
		c.Patch, err = jsonFlag("patch", f.patch)
	case f.file != "":
		c.Patch, err = readFile(a, f.file, userfile.Document)
	case f.replace != "":
		c.Replace, err = a.jsonOrFile("replace", f.replace)
	case f.edit:
		return func(ctx context.Context, t operator.Target) (*operator.Result, error) {
			return a.correctInEditor(ctx, t, c)
		}, nil
	case one == nil && filter.Step == "":
		// There is no patch for a step's output, so --step must be meant as a
		// filter.
		filter.Step, c.Step = c.Step, ""
	}
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, t operator.Target) (*operator.Result, error) {
		return a.operator.Correct(ctx, t, c)
	}, c.Check()
}

// deadlineFlag counts a length of time forwards, unlike the filters.
func deadlineFlag(value string) (time.Time, error) {
	if ahead, err := config.ParseDuration(strings.TrimPrefix(strings.TrimPrefix(value, "+"), "in ")); err == nil {
		return time.Now().Add(ahead.Std()), nil
	}
	deadline, err := timeFlag("deadline", value)
	if !deadline.IsZero() && deadline.Before(time.Now()) {
		err = usagef("--deadline has passed already: %s", moment(deadline))
	}
	return deadline, err
}

func jsonFlag(name, value string) (json.RawMessage, error) {
	document, err := userfile.Document("--"+name, strings.NewReader(value))
	if err != nil {
		return nil, usagef(`%w; mind the shell's quoting: --%s '{"field":"value"}'`, err, name)
	}
	return document, nil
}

func (a *app) jsonOrFile(name, value string) (json.RawMessage, error) {
	if json.Valid([]byte(value)) || strings.IndexAny(strings.TrimSpace(value), `{["`) == 0 {
		return jsonFlag(name, value)
	}
	return readFile(a, value, userfile.Document)
}
