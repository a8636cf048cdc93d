package operator

import (
	"cmp"
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/reprise/reprise/internal/core/advice"
	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/core/userfile"
	"github.com/reprise/reprise/internal/engine/intake"
	"github.com/reprise/reprise/internal/store/port"
)

// ExportSheet writes CSV for PreviewSheet: a row for each member, with these fields of its input or, if step is set, of
// that step's output. Each history records the reading. Members that cannot be read are left out, and counted as refused.
// Nothing is written before the first member has been read.
func (o *Operator) ExportSheet(ctx context.Context, w io.Writer, s *Selection, step string, fields []string) (report BulkReport, err error) {
	columns, err := checkExport(s, fields)
	if err != nil {
		return report, err
	}
	out, had := csv.NewWriter(w), make([]bool, len(columns))
	// Without a byte-order mark, Excel takes UTF-8 for the local code page.
	header := []string{"\ufeffoperation_id"}
	for _, c := range columns {
		header = append(header, userfile.GuardCell(c.title))
	}
	_ = out.Write(append(header, stampTitle))
	rows := make([][]string, len(s.Members))
	err = o.inPages(len(s.Members), func(i int) error {
		r, content, err := o.readForSheet(ctx, s.Members[i], step, "to export fields as a sheet")
		if err == nil {
			rows[i], err = exportRow(r, step, content.document, columns)
		}
		return err
	}, func(i int, err error) error {
		if failed := report.add(&Result{}, err); failed != nil || err != nil {
			return failed
		}
		row := rows[i]
		for j := range columns {
			had[j] = had[j] || row[j+1] != ""
		}
		rows[i] = nil
		return out.Write(row)
	})
	if err != nil {
		return report, err
	}
	for j, c := range columns {
		if !had[j] && report.Done > 0 {
			report.Warnings = append(report.Warnings, advice.Words("no row has a value for "+c.title))
		}
	}
	out.Flush()
	return report, out.Error()
}

func checkExport(s *Selection, fields []string) ([]column, error) {
	if cause := userfile.SheetTooLarge(len(s.Members), len(fields)); cause != "" {
		return nil, usagef("%s", cause)
	}
	if slices.ContainsFunc(s.Members, func(t Target) bool { return t.Workflow != s.Members[0].Workflow }) {
		return nil, usagef("a sheet is for one workflow, and these dossiers are of several")
	}
	titles := make([]string, len(fields))
	for i, field := range fields {
		// A leading dot keeps a field apart from the sheet's own columns.
		if titles[i] = strings.TrimSpace(field); isStampTitle(titles[i]) || userfile.Reserved(titles[i]) {
			titles[i] = "." + titles[i]
		}
	}
	columns, err := parseColumns(titles)
	if err != nil {
		return nil, &UsageError{err}
	}
	return columns, nil
}

func exportRow(r *operation.Record, step, document string, columns []column) ([]string, error) {
	row, stamp := []string{userfile.GuardCell(idCell(r.ID()))}, newStamp(r, step)
	for _, c := range columns {
		value, err := c.valueIn(document)
		if _, ambiguous := errors.AsType[*keyError](err); ambiguous {
			return nil, refuse(r, "%s: %v", c.title, err)
		}
		cell := c.cellOf(value)
		if utf8.RuneCountInString(cell) > userfile.MaxCellLength {
			return nil, refuse(r, "%s is longer than the %d characters that a spreadsheet keeps in a cell", c.title, userfile.MaxCellLength)
		}
		if stamp += c.stamp(cell); userfile.TypeOf(value) != userfile.AsNumber {
			cell = userfile.GuardCell(cell)
		}
		row = append(row, cell)
	}
	return append(row, string(stamp)), nil
}

func idCell(id string) string { return userfile.CellOf(userfile.Quote(id)) }

func (c column) cellOf(value string) string {
	if c.as == userfile.AsJSON {
		return userfile.JSONCell(value)
	}
	return userfile.CellOf(value)
}

// inPages runs read for 0 to n-1, several at once, and passes each outcome to take, in order. The first runs alone, so that
// a missing permission leaves one entry in a history and not hundreds.
func (o *Operator) inPages(n int, read func(i int) error, take func(i int, err error) error) error {
	for from, to := 0, 1; from < n; from, to = to, min(n, to+bulkPage) {
		errs := make([]error, to-from)
		o.env.Each(len(errs), bulkParallel, func(i int) { errs[i] = read(from + i) })
		for i, err := range errs {
			if _, denied := errors.AsType[*port.DeniedError](err); denied {
				return fmt.Errorf("a sheet needs the permission to read payloads and to record that (the Operator and PayloadReader policies): %w", err)
			}
			if err := take(from+i, err); err != nil {
				return err
			}
		}
	}
	return nil
}

// sheetContent is what a sheet's paths lead into. As for a jq expression, that is the message inside an SNS notification.
type sheetContent struct{ document, envelope string }

func (c sheetContent) whole() []byte {
	if c.envelope == "" {
		return []byte(c.document)
	}
	return []byte(withValue(c.envelope, []string{"Message"}, userfile.Quote(c.document)))
}

func (o *Operator) readForSheet(ctx context.Context, t Target, step, purpose string) (*operation.Record, sheetContent, error) {
	r, err := o.recordReading(ctx, t, func(r *operation.Record) (string, error) {
		if step == "" {
			return "the input, " + purpose, nil
		}
		saved, err := savedStep(r, step)
		if err == nil && !saved.HasOutput() {
			err = refuse(r, "step %s has no saved output", step)
		}
		return "the output of " + step + ", " + purpose, err
	})
	if err != nil {
		return nil, sheetContent{}, err
	}
	content, err := o.contentForSheet(ctx, r, step)
	return r, content, err
}

func (o *Operator) contentForSheet(ctx context.Context, r *operation.Record, step string) (c sheetContent, err error) {
	stored := operation.Content{Blob: r.Input()}
	if saved, ok := r.Step(step); ok {
		stored = saved.Output
	}
	data, err := o.records.Read(ctx, stored)
	if err != nil {
		return c, err
	}
	if letter, ok := intake.FromSNS(data); ok && step == "" {
		c.envelope, data = string(data), letter.Body
	}
	if c.document = strings.TrimSpace(string(data)); !json.Valid(data) || userfile.TypeOf(c.document) != userfile.AsJSON {
		return c, refuse(r, "%s is not a JSON object or array, so it has no fields", cmp.Or(step, "its input"))
	}
	return c, nil
}
