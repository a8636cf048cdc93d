package userfile

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
)

var (
	formula    = regexp.MustCompile(`^'*[=+\-@\t\r\n]`)
	keptAsText = regexp.MustCompile(`^="([^"]*)"$`)
	headerFold = strings.NewReplacer(" ", "_", "-", "_")
)

// GuardCell keeps a spreadsheet from running a CSV cell as a formula. IDs and ReadSheet remove the guard again.
func GuardCell(cell string) string {
	if formula.MatchString(cell) {
		return "'" + cell
	}
	return cell
}

// unguard also unwraps ="007", which is how people keep a spreadsheet from making a number of a text.
func unguard(cell string) string {
	if rest, guarded := strings.CutPrefix(cell, "'"); guarded && formula.MatchString(rest) {
		return rest
	}
	if text := keptAsText.FindStringSubmatch(cell); text != nil {
		return text[1]
	}
	return cell
}

// Row is a row of CSV, with the guards of its cells removed.
type Row struct {
	// Number counts as a spreadsheet does, where a cell of several lines is in one row.
	Number int
	ID     string
	Cells  []string
}

// table is the start of some CSV, from its header on.
type table struct {
	text       []byte
	linesAbove int
	comma      rune
}

func (t table) reader(in io.Reader) *csv.Reader {
	r := csv.NewReader(in)
	r.Comma, r.FieldsPerRecord, r.TrimLeadingSpace = t.comma, -1, t.comma != '\t' && t.padded()
	return r
}

// padded reports a header with spaces after its commas. Otherwise, spaces belong to the id.
func (t table) padded() bool {
	header, _, _ := bytes.Cut(t.text, []byte("\n"))
	return bytes.Contains(header, []byte(string(t.comma)+" "))
}

func isIDColumn(cell string) bool {
	return headerFold.Replace(strings.ToLower(strings.TrimSpace(cell))) == idColumn
}

// findTable looks for the header in the first lines, since spreadsheets put titles above it.
func findTable(text []byte) (table, bool) {
	for above := 0; above < 10 && len(text) > 0; above++ {
		line, rest, _ := bytes.Cut(text, []byte("\n"))
		best, columns := rune(0), 0
		for _, comma := range ",;\t|" {
			header, err := table{text: line, comma: comma}.reader(bytes.NewReader(line)).Read()
			if err == nil && len(header) > columns && slices.ContainsFunc(header, isIDColumn) {
				best, columns = comma, len(header)
			}
		}
		if columns > 0 {
			return table{text, above, best}, true
		}
		text = rest
	}
	return table{}, false
}

// rows passes each row under the header to visit, which may refuse it by returning a cause.
func (t table) rows(name string, text io.Reader, visit func(header []string, row Row) (cause string)) error {
	in := &io.LimitedReader{R: text}
	r := t.reader(in)
	var header []string
	for linesInCells := 0; ; {
		in.N = maxRowBytes
		cells, err := r.Read()
		if parse, ok := errors.AsType[*csv.ParseError](err); ok {
			return &Error{name, t.linesAbove + parse.StartLine, "not valid CSV: " + parse.Err.Error()}
		}
		switch {
		case errors.Is(err, io.EOF) && in.N == 0:
			// There were only blank lines so far.
			continue
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case header == nil:
			header = cells
		}
		line, _ := r.FieldPos(0)
		row := Row{Number: t.linesAbove + line - linesInCells, Cells: cells}
		linesInCells += strings.Count(strings.Join(cells, ""), "\n")
		column, cause := idColumnOf(cells, header)
		if in.N == 0 {
			cause = "this row is longer than the limit of 1 MiB"
		}
		if cause == "" && column >= 0 {
			for i, cell := range cells {
				if r.TrimLeadingSpace {
					cell = strings.TrimSpace(cell)
				}
				cells[i] = unguard(cell)
			}
			row.ID = cells[column]
			cause = visit(header, row)
		}
		if cause != "" {
			return &Error{name, t.linesAbove + line, cause}
		}
	}
}

func blank(cells []string) bool { return strings.TrimSpace(strings.Join(cells, "")) == "" }

// idColumnOf returns -1 for a blank row, or a header that joining files has repeated.
func idColumnOf(row, header []string) (column int, cause string) {
	column = slices.IndexFunc(header, isIDColumn)
	switch {
	case slices.ContainsFunc(header[column+1:], isIDColumn):
		return -1, "two columns are named " + idColumn + ": keep one"
	case strings.TrimPrefix(row[0], byteOrderMark) == header[0] && slices.Equal(row[1:], header[1:]), blank(row):
		return -1, ""
	case len(row) > len(header) && !blank(row[len(header):]):
		return -1, "this row has more cells than the header: quote a cell that holds the separator"
	case column >= len(row) || row[column] == "":
		return -1, "this row has no " + idColumn
	case len(row) < len(header) && !blank(header[len(row):]):
		return -1, "this row has fewer cells than the header: remove it if it is a note or a total, and check that the file is whole"
	}
	return column, ""
}
