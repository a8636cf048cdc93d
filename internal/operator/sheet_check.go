package operator

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reprise/reprise/internal/core/advice"
	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/core/userfile"
	"github.com/reprise/reprise/internal/store/port"
)

// sheetCheck is one PreviewSheet under way. It reads every row's dossier before it judges a cell, since a cell may need
// the rest of its column to be understood.
type sheetCheck struct {
	*Operator
	workflow, step string
	columns        []column
	rows           []sheetRow
	wrong          SheetError
}

// sheetRow is a row, and as much of its dossier as it is about.
type sheetRow struct {
	userfile.Row
	stamp  stamp
	target Target
	group  SelectedGroup
	// unread is why the row cannot be judged, and whyNot why its dossier cannot be corrected.
	unread, whyNot advice.Text
	present        []field
	// corrected means that an earlier correction has changed what the sheet is about.
	corrected bool
}

// field is JSON, or nothing if it is absent. With an error, it cannot be added either.
type field struct {
	value string
	err   error
}

func (s *sheetCheck) read(ctx context.Context) error {
	first := map[string]int{}
	return s.inPages(len(s.rows), func(i int) error { return s.readRow(ctx, &s.rows[i]) }, func(i int, err error) error {
		row := &s.rows[i]
		refusal, refused := errors.AsType[*Refusal](err)
		switch earlier, repeated := first[row.target.ID]; {
		case refused:
			row.unread = refusal.Reason
		case errors.Is(err, operation.ErrContentMissing):
			row.unread = advice.Words("its content is lost")
		case errors.Is(err, port.ErrNotFound):
			row.unread = advice.Words(s.workflow + " has no dossier with this id" + idHint(row.ID))
		case err != nil:
			return err
		case repeated:
			row.unread = advice.Words(fmt.Sprintf("row %d is for the same dossier: keep one", earlier))
		default:
			first[row.target.ID] = row.Number
		}
		return nil
	})
}

func idHint(id string) string {
	switch id = strings.TrimSpace(id); {
	case userfile.Rounded(id):
		return ", which a spreadsheet has rounded to scientific notation: import the column as text"
	case strings.Trim(id, "0123456789.,/") == "":
		return "; if a spreadsheet has rewritten it or dropped its leading zeros, import the column as text"
	}
	return ""
}

// spellings lists the ids that a cell may stand for, the likeliest first.
func spellings(cell string) []string {
	var quoted string
	if json.Unmarshal([]byte(cell), &quoted) == nil && idCell(quoted) == cell {
		return []string{quoted, cell}
	}
	return slices.Compact([]string{cell, strings.TrimSpace(cell)})
}

func (s *sheetCheck) readRow(ctx context.Context, row *sheetRow) (err error) {
	var r *operation.Record
	var content sheetContent
	for _, id := range spellings(row.ID) {
		if r, content, err = s.readForSheet(ctx, Target{Workflow: s.workflow, ID: id}, s.step, "to compare it with a sheet"); !errors.Is(err, port.ErrNotFound) {
			break
		}
	}
	if err != nil {
		return err
	}
	if row.stamp != "" && !row.stamp.belongsTo(r, s.step) {
		return refuse(r, "its %s is that of another id, workflow or step: check that the id is as it was exported, that all columns were sorted together, "+
			"and that the step is the same", stampTitle)
	}
	d := s.records.Describe(r)
	row.target, row.group, row.whyNot = AsSeen(d), groupOf(d), WhyNot(ActionCorrect, d, s.Now())
	row.corrected = s.step == "" && r.Input() != r.Received() || s.step != "" && r.Correction().Step == s.step
	for _, c := range s.columns {
		value, err := c.valueIn(content.document)
		// A copy lets the rest of the document go.
		row.present = append(row.present, field{strings.Clone(value), err})
	}
	return nil
}

// survey returns what a column says of any of its cells: a value to take a missing type from, and the decimal mark.
func (s *sheetCheck) survey(j int) (known userfile.Cell) {
	c := s.columns[j]
	types, marks, edited := map[userfile.CellType]bool{}, map[byte]bool{}, map[byte]bool{}
	for _, row := range s.rows {
		if row.unread != nil {
			continue
		}
		cell, present := row.Cells[j], row.present[j].value
		if as := userfile.TypeOf(present); as != "" {
			types[as], known.Like = true, present
		}
		// A number that nobody has touched says nothing of how the person writes them.
		if mark := userfile.DecimalMark(cell); mark != 0 && !row.stamp.held(c, cell) {
			if marks[mark], known.Likely = true, mark; cell != c.cellOf(present) {
				edited[mark], known.Decimal = true, mark
			}
		}
	}
	if known.Type = c.as; len(types) > 1 {
		known.Like = ""
	}
	if len(marks) > 1 {
		known.Likely = 0
	}
	if len(edited) > 1 {
		known.Decimal = 0
	}
	return known
}

func (s *sheetCheck) judge() *SheetPreview {
	p := &SheetPreview{Selection: &Selection{}, Rows: len(s.rows), Changes: []SheetChange{}, step: s.step, byID: map[string][]SheetChange{}}
	known, added, groups := make([]userfile.Cell, len(s.columns)), make([]int, len(s.columns)), map[SelectedGroup]int{}
	isNew := make([]bool, len(s.columns))
	var blind []int
	for j := range s.columns {
		known[j] = s.survey(j)
		isNew[j] = !slices.ContainsFunc(s.rows, func(row sheetRow) bool { return row.unread == nil && row.present[j].value != "" })
	}
	for _, row := range s.rows {
		if row.unread != nil {
			s.refuseRow(row, "", row.unread)
			continue
		}
		var changes []SheetChange
		for j, c := range s.columns {
			before := row.present[j].value
			after, err := row.value(j, c, known[j])
			if after != before && isNew[j] && c.as == "" && row.stamp != "" && !row.stamp.covers(c) {
				err = errors.New("this column was not exported, and none of these dossiers has such a field: " +
					"start its title with # if it is a note, or end it with a type such as :text to add the field")
			}
			if err != nil {
				s.refuseRow(row, c.title, advice.Words(err.Error()))
			} else if after != before {
				change := SheetChange{Row: row.Number, ID: row.target.ID, Field: c.title, After: json.RawMessage(after), column: c}
				if before == "" {
					added[j]++
				} else {
					change.Before = json.RawMessage(before)
				}
				changes = append(changes, change)
			}
		}
		switch {
		case len(changes) == 0:
			p.Unchanged++
		case row.whyNot != nil:
			s.refuseRow(row, "", row.whyNot)
		default:
			p.Changes, p.byID[row.target.ID] = append(p.Changes, changes...), changes
			p.Selection.Members = append(p.Selection.Members, row.target)
			groups[row.group]++
			if row.corrected && slices.ContainsFunc(changes, func(c SheetChange) bool { return c.Before != nil && !row.stamp.covers(c.column) }) {
				blind = append(blind, row.Number)
			}
		}
	}
	if p.Selection.count(groups); blind != nil {
		p.Warnings = append(p.Warnings, advice.Words(fmt.Sprintf("the sheet overwrites values in dossiers that have been corrected before (%d in all, first in row %d), "+
			"and has no %s to show that it is newer than those corrections", len(blind), blind[0], stampTitle)))
	}
	for j, c := range s.columns {
		if added[j] > 0 && isNew[j] {
			p.Warnings = append(p.Warnings, advice.Words("none of these dossiers has a field "+c.title+" yet, so it is added; if the column is only a note, start its title with #"))
		}
	}
	return p
}

// value returns the JSON that a cell asks for, which is the present one if it asks for nothing.
func (row sheetRow) value(j int, c column, cell userfile.Cell) (string, error) {
	cell.Text, cell.Present = row.Cells[j], row.present[j].value
	exported, empty := row.stamp.covers(c), strings.TrimSpace(cell.Text) == ""
	// The title may have been given a type since the export.
	current := row.stamp.held(c, userfile.CellOf(cell.Present)) || row.stamp.held(c, userfile.JSONCell(cell.Present))
	switch {
	case row.stamp.held(c, cell.Text) && (!current || empty || cell.Text == userfile.CellOf(cell.Present) && c.as == userfile.AsJSON):
		// Nobody has edited the cell, so it does not take back a later correction.
		return cell.Present, nil
	case empty && exported && userfile.CellOf(cell.Present) != "":
		return "", errors.New(`the cell was emptied, which may mean no change, null or an empty text: put its value back, ` +
			`or add :json to the column's title and write null or ""`)
	case empty:
		return cell.Present, nil
	case row.present[j].err != nil:
		return "", row.present[j].err
	}
	value, err := cell.Value()
	if exported && !current && value != cell.Present {
		return "", errors.New("the field has changed since the export, and the cell would overwrite that: export it again, or empty the row's " +
			stampTitle + " to overwrite it")
	}
	return value, err
}

func (s *sheetCheck) refuseRow(row sheetRow, field string, cause advice.Text) {
	if s.wrong.Count++; len(s.wrong.Problems) < maxSheetProblems {
		s.wrong.Problems = append(s.wrong.Problems, SheetProblem{Row: row.Number, ID: row.ID, Field: field, Cause: cause})
	}
}
