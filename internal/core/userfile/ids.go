package userfile

import (
	"bufio"
	"bytes"
	"fmt"
	"hash/maphash"
	"io"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	idColumn = "operation_id"
	// maxRowBytes bounds a row of CSV, whose cells take many times its length. The format of a file is
	// judged by as much of its start.
	maxRowBytes = 1 << 20
	// maxIDs bounds a list, since whoever filters by it holds all of it.
	maxIDs = 10_000_000
)

var (
	// An id may start with a bracket too, as a GUID in braces does.
	startsAsJSON = regexp.MustCompile(`^\s*(\{\s*["'“}]|\[\s*(["'“{\]]|-?\d+\s*(,|\]\s*$))|")`)
)

// IDs reads operation ids, in order and each once: one to a line, a JSON array, or the JSON or CSV that `reprise
// list` prints. A file without ids is refused, because an empty filter would select everything.
func IDs(name string, r io.Reader) ([]string, error) { return readIDs(name, r, maxIDs) }

func readIDs(name string, r io.Reader, limit int) ([]string, error) {
	text := newTextReader(name, r)
	in := bufio.NewReaderSize(text, maxRowBytes)
	start, _ := in.Peek(maxRowBytes)
	found := idList{seen: set{}, bounds: []uint32{0}, limit: limit}
	var err error
	if t, ok := findTable(start); ok {
		_, _ = in.Discard(len(start) - len(t.text))
		err = t.ids(name, in, found.add)
	} else if startsAsJSON.Match(start) {
		err = jsonIDs(name, in, found.add)
	} else {
		for line := range lines(in) {
			found.add(string(bytes.TrimSpace(bytes.TrimPrefix(line.JSON, []byte(byteOrderMark)))))
		}
	}
	// This also returns any error that cut the reading above short.
	if err := text.finish(err); err != nil {
		return nil, err
	}
	if len(found.seen) == 0 {
		return nil, &Error{Name: name, Cause: "the file holds no operation ids"}
	}
	if found.overflows() {
		return nil, &Error{Name: name, Cause: fmt.Sprintf("the file holds more than the limit of %d ids: split it", limit)}
	}
	return found.all(), nil
}

// idList holds distinct ids end to end, since millions of separate strings take several times their length.
type idList struct {
	joined strings.Builder
	bounds []uint32
	seen   set
	limit  int
}

func (l *idList) overflows() bool { return len(l.seen) > l.limit }

func (l *idList) at(i int) string { return l.joined.String()[l.bounds[i]:l.bounds[i+1]] }

func (l *idList) add(id string) {
	if id != "" && !l.overflows() && l.seen.add(maphash.String(seed, id), len(l.seen), func(i int) bool { return l.at(i) == id }) {
		l.joined.WriteString(id)
		l.bounds = append(l.bounds, uint32(l.joined.Len()))
	}
}

func (l *idList) all() []string {
	ids := make([]string, len(l.seen))
	for i := range ids {
		ids[i] = l.at(i)
	}
	return ids
}

func jsonIDs(name string, text io.Reader, add func(id string)) error {
	var wrong error
	for v, err := range Documents(name, text) {
		if err != nil {
			return err
		}
		field := gjson.ParseBytes(v.JSON)
		if field.IsObject() {
			field = field.Get(idColumn)
		}
		switch {
		case field.Type == gjson.Number:
			add(field.Raw)
		case field.Str != "":
			add(field.Str)
		case wrong == nil:
			wrong = &Error{name, v.Line, "expected an id, or an object with an " + idColumn}
		}
	}
	return wrong
}

func (t table) ids(name string, text io.Reader, add func(id string)) error {
	return t.rows(name, text, func(_ []string, row Row) (cause string) {
		if Rounded(row.ID) {
			return "a spreadsheet has rounded this id to scientific notation: import the column as text"
		}
		add(row.ID)
		return ""
	})
}
