package cli

import (
	"encoding/csv"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/core/userfile"
	"github.com/reprise/reprise/internal/operator"
)

// listPage is how many rows are aligned and printed at once.
const listPage = 100

func init() { register(groupInspect, listCommand) }

func listCommand(a *app) *cobra.Command {
	var asCSV, history bool
	var fields []string
	var outputOf string
	cmd := &cobra.Command{
		Use:   "list [WORKFLOW] [filters]",
		Short: "List dossiers, oldest first: the open ones by default",
		Example: `  reprise list --workflow invoices --family business
  reprise list --state completed,abandoned --since yesterday
  reprise list --older-than 7d --csv > review.csv
  reprise list --label tenant=acme --where '.total > 1000' --group-by .currency
  reprise list invoices --cause 3fa2c1d0 --fields currency,address.zip > sheet.csv
  reprise list --since 2026-03-01 --history --csv > trail.csv`,
		Args: arguments(0, 1), ValidArgsFunction: a.workflowThen(cobra.ShellCompDirectiveNoFileComp),
	}
	cmd.Flags().BoolVar(&asCSV, "csv", false, "print CSV, which --ids-from reads back")
	cmd.Flags().BoolVar(&history, "history", false, "print each dossier's history, by default of closed ones too")
	cmd.Flags().StringSliceVar(&fields, "fields", nil, "print these `PATHS` of each input as a sheet for correct --from; the reading is recorded")
	cmd.Flags().StringVar(&outputOf, "output-of", "", "take --fields from this `STEP`'s saved output")
	filters := a.addFilters(cmd)
	cmd.MarkFlagsMutuallyExclusive("history", "fields", "group-by")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		switch err := refuseEmpty(cmd, "fields", "output-of"); {
		case err != nil:
			return err
		case asCSV && a.json:
			return usagef("give --csv or --json, not both")
		case fields != nil && a.json:
			return usagef("--fields prints CSV, so it does not go with --json")
		case fields == nil && outputOf != "":
			return usagef("--output-of goes with --fields")
		}
		q, err := filters.resolve(a, args)
		switch {
		case err != nil:
			return err
		case fields != nil:
			return a.exportSheet(q, outputOf, fields)
		case history:
			return a.listHistory(q, asCSV)
		case q.GroupBy != "":
			return a.listGroups(q, asCSV)
		case asCSV:
			return a.listCSV(q)
		case a.json:
			_, err := a.sift(q, func(d *operation.Dossier) error { return a.out.json(d) }, func() {})
			return err
		}
		return a.listTable(q)
	}
	return cmd
}

// sift visits the query's dossiers, calls flush, and then says what had to be left out.
func (a *app) sift(q operator.Query, visit func(*operation.Dossier) error, flush func()) (operator.Sifted, error) {
	sifted, err := a.operator.Sift(a.ctx, q, visit)
	if flush(); err == nil {
		a.warnOfSifting(q, sifted)
	}
	return sifted, err
}

func (a *app) listTable(q operator.Query) error {
	t, n := a.out.table("", "WORKFLOW", "ID", "STATE", "FAMILY", "CODE", "CAUSE", "TRIES", "AGE"), 0
	_, err := a.sift(q, func(d *operation.Dossier) error {
		t.row(d.WorkflowName, d.OperationID, a.out.state(d.CurrentState), d.FailureFamily, d.FailureCode, d.Cause, d.AttemptCount, span(time.Since(d.FirstFailedAt)))
		if n++; n%listPage == 0 {
			t.flush()
		}
		// Inputs are not read for output that goes nowhere.
		return a.out.err
	}, func() {
		if n > 0 {
			t.flush()
		}
	})
	if err == nil && n == 0 {
		a.sayNoMatch(q)
	}
	return err
}

func (a *app) sayNoMatch(q operator.Query) {
	if len(q.Filter.States) == 0 {
		a.log.line("No open dossier matches. --state all includes the closed ones.")
	} else {
		a.log.line("No dossier matches.")
	}
}

func (a *app) listGroups(q operator.Query, asCSV bool) error {
	n := 0
	sifted, err := a.sift(q, func(*operation.Dossier) error { n++; return nil }, func() {})
	switch g := sifted.Grouping; {
	case err != nil:
		return err
	case asCSV:
		rows := [][]string{{"value", "count"}}
		for _, v := range g.Values {
			rows = append(rows, guarded(v.Value, strconv.Itoa(v.Count)))
		}
		return csv.NewWriter(a.Stdout).WriteAll(rows)
	case a.json:
		for _, v := range g.Values {
			if err := a.out.json(v); err != nil {
				return err
			}
		}
	case n == 0:
		a.sayNoMatch(q)
	default:
		printValues(a.out, "", g, len(g.Values))
	}
	return nil
}

var csvTitles = []string{
	"operation_id", "workflow_name", "workflow_version", "input_reference", "effect_reference", "failure_family",
	"failure_code", "attempt_count", "first_failed_at", "last_failed_at", "current_state", "next_owner_and_action",
	"cause", "failed_step", "owner", "error_summary", "message_id", "sent_at", "last_message_id",
}

// csvRow ends with a cell for each of the labels.
func csvRow(d *operation.Dossier, labels []string) []string {
	sent := ""
	if !d.SentAt.IsZero() {
		sent = d.SentAt.Format(time.RFC3339)
	}
	row := []string{
		d.OperationID, d.WorkflowName, d.WorkflowVersion, d.InputReference, d.EffectReference, string(d.FailureFamily),
		d.FailureCode, strconv.Itoa(d.AttemptCount), d.FirstFailedAt.Format(time.RFC3339), d.LastFailedAt.Format(time.RFC3339),
		string(d.CurrentState), d.NextOwnerAndAction, d.Cause, d.FailedStep, d.Owner, d.ErrorSummary, d.MessageID, sent, d.LastMessageID,
	}
	for _, name := range labels {
		row = append(row, d.Labels[name])
	}
	return guarded(row...)
}

func guarded(row ...string) []string {
	for i, cell := range row {
		row[i] = userfile.GuardCell(safe(cell))
	}
	return row
}

func (a *app) listCSV(q operator.Query) error {
	w, titles, labels := csv.NewWriter(a.Stdout), slices.Clone(csvTitles), q.Filter.LabelNames(a.operator.Config())
	for _, name := range labels {
		titles = append(titles, "label_"+name)
	}
	if err := w.Write(titles); err != nil {
		return err
	}
	if _, err := a.sift(q, func(d *operation.Dossier) error { return w.Write(csvRow(d, labels)) }, w.Flush); err != nil {
		return err
	}
	return w.Error()
}
