package userfile

import (
	"bufio"
	"fmt"
	"io"
	"strings"
)

// The limits of a sheet, all of which is held while it is checked.
const (
	MaxSheetRows   = 100_000
	MaxSheetFields = 100
	// MaxCellLength is what Excel keeps of a cell.
	MaxCellLength = 32_767

	maxSheetCells = 1_000_000
)

// Sheet is CSV with a row for each operation.
type Sheet struct {
	// Titles go with the Cells of each row. They leave out the id, and notes, whose title starts with #.
	Titles []string
	Rows   []Row
}

// ReadSheet reads CSV that has a column operation_id, with any of the separators that spreadsheets write.
func ReadSheet(name string, r io.Reader) (*Sheet, error) {
	text := newTextReader(name, r)
	in := bufio.NewReaderSize(text, maxRowBytes)
	start, _ := in.Peek(maxRowBytes)
	t, ok := findTable(start)
	if !ok {
		return nil, text.finish(&Error{Name: name, Cause: "no header in the first ten lines has a column " + idColumn + ": the file must be CSV, with that column and one for each field"})
	}
	_, _ = in.Discard(len(start) - len(t.text))
	sheet := &Sheet{}
	if err := text.finish(t.rows(name, in, sheet.add)); err != nil {
		return nil, err
	}
	if len(sheet.Rows) == 0 {
		return nil, &Error{Name: name, Cause: "there is no row under the header"}
	}
	return sheet, nil
}

// Reserved reports whether a title is that of the ids or of a note.
func Reserved(title string) bool { return isIDColumn(title) || strings.HasPrefix(title, "#") }

func (s *Sheet) add(header []string, row Row) (cause string) {
	var cells []string
	for i, cell := range row.Cells[:min(len(header), len(row.Cells))] {
		switch title := unguard(strings.TrimSpace(header[i])); {
		case title == "" && strings.TrimSpace(cell) != "":
			return fmt.Sprintf("column %d has a value and no title: give it a field's path, or # to have it ignored", i+1)
		case title == "", Reserved(title):
		case len(s.Rows) == 0:
			s.Titles = append(s.Titles, title)
			fallthrough
		default:
			cells = append(cells, cell)
		}
	}
	row.Cells = cells
	s.Rows = append(s.Rows, row)
	return SheetTooLarge(len(s.Rows), len(cells)-1)
}

// SheetTooLarge says which limit a sheet of this size is over, if any. One more column is allowed besides the fields.
func SheetTooLarge(rows, fields int) (cause string) {
	switch {
	case fields > MaxSheetFields:
		return fmt.Sprintf("a sheet may have %d fields", MaxSheetFields)
	case rows > MaxSheetRows || rows*fields > maxSheetCells:
		return fmt.Sprintf("a sheet may have %d rows and %d cells: split it", MaxSheetRows, maxSheetCells)
	}
	return ""
}
