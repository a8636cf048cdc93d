package userfile

import (
	"fmt"
	"strings"
	"testing"
)

func TestACellTakesTheTypeOfItsField(t *testing.T) {
	for _, c := range []struct {
		cell Cell
		want string
	}{
		{Cell{Text: "01067", Present: `"1"`}, `"01067"`},
		{Cell{Text: " 10115 ", Present: `"01067"`}, `"10115"`},
		{Cell{Text: "EUR", Present: `"EUR "`}, `"EUR"`},
		{Cell{Text: "EUR ", Present: `"EUR "`}, `"EUR "`},
		{Cell{Text: "TRUE", Present: `"x"`}, `"TRUE"`},
		{Cell{Text: "a<b\n\"c\"", Present: `""`}, `"a<b\n\"c\""`},
		{Cell{Text: `"a\r\nc"`, Present: `"a\r\nb"`}, `"a\r\nc"`},
		{Cell{Text: "2026-02-01", Present: `"01/02/2026"`}, `"2026-02-01"`},
		{Cell{Text: "03.02.2026", Present: `"01.02.2026"`}, `"03.02.2026"`},
		{Cell{Text: "#1234", Present: `"#1"`}, `"#1234"`},
		{Cell{Text: "null", Present: `"x"`, Type: AsText}, `"null"`},
		{Cell{Text: "1067", Present: `1067`, Type: AsText}, `"1067"`},
		{Cell{Text: `"1067"`, Present: `"01067"`, Type: AsJSON}, `"1067"`},
		{Cell{Text: `""`, Present: `"x"`, Type: AsJSON}, `""`},
		{Cell{Text: "1.234", Present: "1", Type: AsJSON}, "1.234"},
		{Cell{Text: "1,5", Present: "1"}, "1.5"},
		{Cell{Text: "0,125", Present: "1"}, "0.125"},
		{Cell{Text: "1.234,50", Present: "1"}, "1234.5"},
		{Cell{Text: "1,234,567", Present: "1"}, "1234567"},
		{Cell{Text: "−1\u202f234,5", Present: "1"}, "-1234.5"},
		{Cell{Text: "1'234.5", Present: "1"}, "1234.5"},
		{Cell{Text: "1.234", Present: "1", Decimal: ','}, "1234"},
		{Cell{Text: "1.234", Present: "1", Decimal: '.'}, "1.234"},
		{Cell{Text: `"ab"`, Present: `"ab"`}, `"ab"`},
		{Cell{Text: "1.2340", Present: "1"}, "1.234"},
		{Cell{Text: "1.234", Present: "1.234", Decimal: ','}, "1.234"},
		{Cell{Text: "5.00", Present: "1"}, "5"},
		{Cell{Text: "12,5", Present: "12.50"}, "12.50"},
		{Cell{Text: "1E-07", Present: "1"}, "1E-07"},
		{Cell{Text: "9007199254740993", Present: "9007199254740992"}, "9007199254740993"},
		{Cell{Text: "NULL", Present: "1"}, "null"},
		{Cell{Text: "WAHR", Present: "false"}, "true"},
		{Cell{Text: "0", Present: "true"}, "false"},
		{Cell{Text: `[1, 2]`, Present: "[]"}, "[1,2]"},
		{Cell{Text: `{"a":1}`, Present: `{ "a": 1 }`}, `{ "a": 1 }`},
		{Cell{Text: "01067"}, `"01067"`},
		{Cell{Text: "EUR", Present: "null"}, `"EUR"`},
		{Cell{Text: "10115", Like: `"01067"`}, `"10115"`},
		{Cell{Text: "7", Present: "null", Like: "1"}, "7"},
	} {
		if got, err := c.cell.Value(); got != c.want || err != nil {
			t.Errorf("%+v: got %s, %v; want %s", c.cell, got, err, c.want)
		}
	}
}

func TestACellInDoubtIsRefusedWithItsCause(t *testing.T) {
	for cause, cells := range map[string][]Cell{
		"before decimals or between thousands": {{Text: "1.234", Present: "1", Likely: '.'}, {Text: "1.234", Present: "1234"}, {Text: "1,234", Present: "1.5"}},
		"the cell is not":                      {{Text: "5 €", Present: "1"}, {Text: "5%", Present: "1"}, {Text: "1.2.3", Present: "1"}, {Text: "01. Mai", Present: "1.5"}},
		"cannot keep leading zeros":            {{Text: "01067", Present: "1067"}},
		"scientific notation":                  {{Text: "1.23E+11", Present: "1"}, {Text: "1,23E+11", Present: `"123456789012"`}},
		"dropped the last digits":              {{Text: "3.141592654", Present: "3.14159265358979"}, {Text: "1234567890123450000", Present: "1234567890123456789"}},
		"only 15 digits":                       {{Text: "4111111111111110", Present: `"4111111111111111"`}},
		"dropped leading zeros":                {{Text: "1067", Present: `"01067"`}, {Text: "1069", Present: `""`, Like: `"01067"`}},
		"as the same number":                   {{Text: "1.5", Present: `"1.50"`}, {Text: "4917", Present: `"+4917"`}},
		"as true or false":                     {{Text: "WAHR", Present: `"true"`}},
		"control character":                    {{Text: "\x1b[32mUlm", Present: `"x"`}},
		"apostrophe":                           {{Text: "'01067", Present: `"x"`}},
		"a date of its own": {
			{Text: "3/1/2026", Present: `"2026-03-01"`}, {Text: "46082", Present: `"2026-03-01"`}, {Text: "01.03.26", Like: `"2026-03-01"`},
			{Text: "2026-03-01 10:00:00", Present: `"2026-03-01T10:00:00Z"`}, {Text: "02-Jan", Present: `"1-2"`}, {Text: "1/2/2026", Present: `"01/02/2026"`},
		},
		"spreadsheet's error":    {{Text: "#N/A", Present: `"x"`}, {Text: "#WERT!", Present: `"x"`}, {Text: "#####", Present: "1"}},
		"no value or that word":  {{Text: "null", Present: `"x"`}},
		"the cell is neither":    {{Text: "maybe", Present: "true"}},
		"could be text or not":   {{Text: "10115"}, {Text: "1,5", Present: "null"}, {Text: "WAHR"}, {Text: "[1]"}},
		"one JSON value":         {{Text: "EUR", Type: AsJSON}, {Text: "[1", Present: "[]"}},
		"cell is something else": {{Text: "5", Present: "[5]"}},
	} {
		for _, cell := range cells {
			if got, err := cell.Value(); !strings.Contains(fmt.Sprint(err), cause) {
				t.Errorf("%+v: got %s, %v; want %q", cell, got, err, cause)
			}
		}
	}
}

func TestASheetIsReadAsSpreadsheetsSaveIt(t *testing.T) {
	for file, want := range map[string]string{
		"\ufeffoperation_id,zip\r\na,01067\r\n":                         `["zip"] [{2 a [01067]}]`,
		"sep=;\nzip;Operation ID;# why;;\n\n1,5;'-a;x\n;;;;\n":          `["zip"] [{4 -a [1,5]}]`,
		"operation_id\ta\tb\nx\t\"1\n2\"\t'=1\ny\t\"=\"\"007\"\"\"\t\n": `["a" "b"] [{2 x [1` + "\n" + `2 =1]} {3 y [007 ]}]`,
		"operation_id,a\nx,1\n\ufeffoperation_id,a\ny,2\n":              `["a"] [{2 x [1]} {4 y [2]}]`,
		"id,zip\na,1\n":                                       "s: no header in the first ten lines has a column operation_id",
		"operation_id,zip\n":                                  "s: there is no row under the header",
		"operation_id,zip\na,1,5\n":                           "s:2: this row has more cells",
		"operation_id,zip,\na,1,5\n":                          "s:2: column 3 has a value and no title",
		"operation_id,city\na,K\xf6ln\n":                      "s:2: byte 0xF6 is not UTF-8",
		"operation_id,a\n" + strings.Repeat("x,1\n", 100_001): "s:100002: a sheet may have 100000 rows",
		"operation_id" + strings.Repeat(",a", 102) + "\nx" + strings.Repeat(",", 102): "s:2: a sheet may have 100 fields",
	} {
		sheet, err := ReadSheet("s", strings.NewReader(file))
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprintf("%q %v", sheet.Titles, sheet.Rows)
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%.60q: got %s, want %s", file, got, want)
		}
	}
}
