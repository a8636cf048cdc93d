package cli

import (
	"errors"
	"fmt"
	"io"

	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/operator"
)

// exportSheet is `list --fields`.
func (a *app) exportSheet(q operator.Query, step string, fields []string) error {
	if q.Filter.Workflow == "" {
		return usagef("a sheet is for one workflow: name it")
	}
	selection, err := a.operator.Choose(a.ctx, q.For(operator.ActionCorrect))
	if err != nil {
		return err
	}
	a.warnOfSifting(q, selection.Sifted)
	a.warnOfMissing(selection)
	report, err := a.operator.ExportSheet(a.ctx, a.Stdout, selection, step, fields)
	a.printRemarks(report)
	switch {
	case err != nil:
		return err
	case selection.Count == 0:
		a.log.line("Nothing that can be corrected matches.")
	case report.Done < selection.Count:
		return fmt.Errorf("%d of %d are not in the sheet", selection.Count-report.Done, selection.Count)
	}
	return nil
}

// correctFromSheet is `correct --from`.
func (a *app) correctFromSheet(d decision, workflow, path string, c operator.Correction, dryRun bool) error {
	// Its step goes with the sheet's values, which it does not have yet.
	step := c.Step
	c.Step = ""
	if err := c.Check(); err != nil {
		return err
	}
	w, err := a.workflow(workflow)
	if err != nil {
		return err
	}
	preview, err := readFile(a, path, func(name string, r io.Reader) (*operator.SheetPreview, error) {
		return a.operator.PreviewSheet(a.ctx, w.Name, step, name, r)
	})
	if wrong, ok := errors.AsType[*operator.SheetError](err); ok {
		return a.refuseSheet(wrong)
	} else if err != nil {
		return err
	}
	act, err := a.operator.SheetAction(preview, c)
	if err != nil {
		return err
	}
	a.printSheetChanges(preview, dryRun)
	s := preview.Selection
	result := bulkResult{Matched: preview.Rows, BulkReport: operator.BulkReport{Unchanged: preview.Unchanged}, Groups: s.Groups, DryRun: dryRun, Sheet: preview}
	// Ids that came from a pipe and those of a sheet's changed rows are alike: no flag selects them again.
	return a.actOn(s, d, act, result, operator.Query{Filter: operation.Filter{Workflow: w.Name}}, "-")
}

func (a *app) refuseSheet(wrong *operator.SheetError) error {
	for _, problem := range wrong.Problems {
		a.log.line("%s: %s", wrong.Name, a.advise(problem.Advice()))
	}
	if more := wrong.Count - len(wrong.Problems); more > 0 {
		a.log.line("and %d more", more)
	}
	if err := a.print(wrong, func(*printer) {}); err != nil {
		return err
	}
	return fmt.Errorf("nothing was changed, because the sheet has %s", count(wrong.Count, "problem"))
}

// printSheetChanges shows values as JSON, so that their types can be seen. A dry run shows all, and in full.
func (a *app) printSheetChanges(preview *operator.SheetPreview, all bool) {
	const mostChanges, mostBytes = 50, 80
	p, shown := a.talk(), preview.Changes
	if !all || a.json {
		shown = shown[:min(len(shown), mostChanges)]
	}
	value := func(v []byte) string {
		switch {
		case v == nil:
			return "(absent)"
		case len(v) > mostBytes && !all:
			return operation.Clip(string(v), mostBytes) + "…"
		}
		return string(v)
	}
	if len(shown) > 0 {
		p.line("%s", p.paint(strong, count(len(preview.Changes), "change")+" to "+count(preview.Selection.Count, "dossier")+":"))
		t := p.table("  ", "ROW", "ID", "FIELD", "FROM", "TO")
		for _, c := range shown {
			t.row(c.Row, c.ID, c.Field, value(c.Before), value(c.After))
		}
		t.flush()
	}
	if more := len(preview.Changes) - len(shown); more > 0 {
		p.line("  and %d more, which --dry-run lists", more)
	}
	if preview.Unchanged > 0 {
		p.line("No change in %d of %s.", preview.Unchanged, count(preview.Rows, "row"))
	}
	for _, warning := range preview.Warnings {
		a.warn(warning)
	}
}
