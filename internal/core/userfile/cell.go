package userfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"
)

// CellType is how a cell is read. The empty one means that nothing says.
type CellType string

// The types, as a column's title names them after a colon.
const (
	AsText    CellType = "text"
	AsNumber  CellType = "number"
	AsBoolean CellType = "boolean"
	// AsJSON takes a cell exactly as it is written, so it is the way past every doubt about one.
	AsJSON CellType = "json"
)

// TypeOf is the type of a cell that replaces this JSON. It is empty for null and for no value.
func TypeOf(value string) CellType {
	switch gjson.Parse(value).Type {
	case gjson.String:
		return AsText
	case gjson.Number:
		return AsNumber
	case gjson.True, gjson.False:
		return AsBoolean
	case gjson.JSON:
		return AsJSON
	default:
		return ""
	}
}

// fragile reports whether a character would not survive in CSV, or would steer a terminal.
func fragile(r rune) bool {
	return r != '\n' && r != '\t' && unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) || r == '\u2028' || r == '\u2029'
}

// CellOf writes a JSON value as a cell, which has yet to be guarded. Null and no value give an empty one.
func CellOf(value string) string {
	v := gjson.Parse(value)
	switch {
	case v.Type == gjson.Null:
		return ""
	case v.Type == gjson.String && !strings.ContainsFunc(v.Str, fragile):
		return strings.ToValidUTF8(v.Str, "\ufffd")
	}
	return JSONCell(value)
}

// JSONCell is CellOf for a column that is written as JSON.
func JSONCell(value string) string {
	var cell strings.Builder
	for _, r := range compact(value) {
		if fragile(r) {
			fmt.Fprintf(&cell, `\u%04x`, r)
		} else {
			cell.WriteRune(r)
		}
	}
	return cell.String()
}

func compact(value string) string {
	var out bytes.Buffer
	_ = json.Compact(&out, []byte(value))
	return out.String()
}

// Quote writes a text as JSON, with no more escapes than that needs.
func Quote(text string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text)
	return strings.TrimSpace(out.String())
}

// Cell is a cell that is not empty, and what is known of its field.
type Cell struct {
	Text string
	// Type is what the column's title asks for, and Present the JSON that the cell replaces. Either may be empty.
	Type    CellType
	Present string
	// Like is a value of the same field in another row, which stands in if Present has no type.
	Like string
	// Decimal is the mark that the column's edited numbers show, or zero. Likely is that of all its numbers, and is only
	// trusted to show that a cell means the present value, as when a sheet is applied again.
	Decimal, Likely byte
}

// exactly ends the message of a doubt.
const exactly = `; if it is meant, add :json to the column's title and write the column as JSON`

// Value returns the JSON that the cell stands for, which is Present itself if they mean the same.
func (c Cell) Value() (string, error) {
	text, like := strings.TrimSpace(c.Text), c.Present
	if TypeOf(like) == "" || like == `""` && TypeOf(c.Like) == AsText {
		like = c.Like
	}
	as := c.Type
	if as == "" {
		as = TypeOf(like)
	}
	if c.Type != AsJSON && as == TypeOf(c.Present) && c.Text == CellOf(c.Present) {
		return c.Present, nil
	}
	switch isNull := strings.EqualFold(text, "null"); {
	case spreadsheetError.MatchString(text):
		return "", errors.New("the cell holds a spreadsheet's error in place of a value")
	case isNull && as == AsText && c.Type == "":
		return "", errors.New("null may be no value or that word: add :json to the column's title for the first, or :text for the second")
	case isNull && as != AsText:
		return "null", nil
	}
	switch as {
	case AsNumber:
		return c.number(text)
	case AsBoolean:
		if value, ok := truth(text, true); ok {
			return value, nil
		}
		return "", errors.New("the field is true or false, and the cell is neither")
	case AsJSON:
		return c.json(text)
	case AsText:
		return c.text(text, like)
	}
	if _, isTruth := truth(text, false); isTruth || json.Valid([]byte(text)) || numeric.MatchString(text) && !zeroPadded.MatchString(text) {
		return "", errors.New("the field has no value to take a type from, and the cell could be text or not: add :text, :number, :boolean or :json to the column's title")
	}
	return c.text(text, "")
}

func (c Cell) json(text string) (string, error) {
	value, err := Document("the cell", strings.NewReader(text))
	if err != nil || !json.Valid([]byte(text)) {
		return "", errors.New(`the cell must be one JSON value, such as "text" in its quotes, 1.5, null or ["a"]`)
	}
	if compact(string(value)) == compact(c.Present) || text == JSONCell(c.Present) {
		return c.Present, nil
	}
	if c.Type == "" && TypeOf(c.Present) == AsJSON && text[0] != c.Present[0] {
		return "", errors.New("the field is an object or an array, and the cell is something else" + exactly)
	}
	return compact(string(value)), nil
}

func (c Cell) text(text, like string) (string, error) {
	present := gjson.Parse(c.Present).Str
	quoted := TypeOf(text) == AsText && json.Valid([]byte(text))
	switch {
	case TypeOf(c.Present) == AsText && (text == present || quoted && gjson.Parse(text).Str == present):
		return c.Present, nil
	case quoted && strings.ContainsFunc(present, fragile):
		// CellOf has written this one as JSON.
		return text, nil
	case strings.ContainsFunc(text, fragile):
		return "", errors.New("the cell holds a control character, such as a terminal's colour code" + exactly)
	}
	if cause := rewritten(text, present, gjson.Parse(like).Str); cause != "" {
		return "", errors.New(cause + exactly)
	}
	return Quote(text), nil
}

// truth reads what spreadsheets write for true and false, in their commonest languages. If the cell is known to be one
// or the other, it also takes what people type.
func truth(text string, known bool) (value string, ok bool) {
	switch strings.ToLower(text) {
	case "true", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar", "prawda", "sant":
		return "true", true
	case "false", "falsch", "faux", "falso", "onwaar", "fałsz", "falskt":
		return "false", true
	case "yes", "1":
		return "true", known
	case "no", "0":
		return "false", known
	}
	return "", false
}
