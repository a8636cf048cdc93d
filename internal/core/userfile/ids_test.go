package userfile

import (
	"encoding/csv"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/reprise/reprise/internal/testkit/compare"
)

var goodIDs = map[string][]string{
	"\ufeffa \r\n\r\n請求 1\r\na\r\nx,y":                                     {"a", "請求 1", "x,y"},
	"{0F8F-AD5B}\n[eu]-7\n'=1":                                             {"{0F8F-AD5B}", "[eu]-7", "'=1"},
	`["a", 12345678901234567890, "007"]`:                                   {"a", "12345678901234567890", "007"},
	"\"a\"\n\"b\"\n":                                                       {"a", "b"},
	"{\"operation_id\":\"a\",\"n\":1}\n{\"operation_id\":\"b\"}":           {"a", "b"},
	"workflow,operation_id\nw,'=1\nw,'tis\nw,\"a,b\"\nw, c\n":              {"=1", "'tis", "a,b", " c"},
	"sep=;\nOperation ID;note\na;x,y\n;\nOperation ID;note\nb;\n":          {"a", "b"},
	"Failed invoices\n\nworkflow\toperation_id\n\ta\n":                     {"a"},
	"workflow, operation_id , state\nw, a , open\n":                        {"a"},
	"#TYPE System.Management.Automation.PSObject\n\"operation_id\"\n\"a\"": {"a"},
}

func TestIDs(t *testing.T) {
	for text, want := range goodIDs {
		got, err := IDs("f", strings.NewReader(text))
		if diff := compare.Diff(want, got); diff != "" {
			t.Errorf("%q: %v\n%s", text, err, diff)
		}
	}
}

func TestIDsRefuses(t *testing.T) {
	for text, want := range map[string]string{
		"\n \n":                                  "no operation ids",
		"operation_id,state\n":                   "no operation ids",
		"[]":                                     "empty",
		"['a']":                                  "single quotes",
		"[\"a\",\nnull]":                         "f:2: expected an id",
		"{\"operation_id\":\"a\"}\n{\"id\":1}":   "f:2: expected an id",
		"title\nstate,operation_id\nopen\n":      "f:3: this row has no operation_id",
		"operation_id,state\nINV-12,open\nINV-1": "f:3: this row has fewer cells",
		"note,operation_id\nx,y,a\n":             "f:2: this row has more cells",
		"operation_id,state\n\"a,open\n":         "f:2: not valid CSV",
		"operation_id,state\n1.23457E+17,open":   "f:2: a spreadsheet has rounded",
		"operation_id,Operation_ID\nfirst,last":  "f:1: two columns",
	} {
		_, err := IDs("f", strings.NewReader(text))
		wantError(t, text, err, want)
	}
}

func FuzzIDs(f *testing.F) {
	for text := range goodIDs {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if ids, err := IDs("f", strings.NewReader(text)); (err == nil) == (len(ids) == 0) || slices.Contains(ids, "") {
			t.Errorf("got %q, %v", ids, err)
		}
	})
}

func FuzzGuardedCSVRoundTrip(f *testing.F) {
	for _, id := range []string{"=SUM(A1)", "'=x", "''-1", "'", "@a", "a\"b,\nc", " a"} {
		f.Add(id)
	}
	f.Fuzz(func(t *testing.T, id string) {
		if id == "" || !utf8.ValidString(id) || strings.ContainsAny(id, "\r\x00") || Rounded(id) {
			t.Skip()
		}
		var file strings.Builder
		if err := csv.NewWriter(&file).WriteAll([][]string{{idColumn, "state"}, {GuardCell(id), "open"}}); err != nil {
			t.Fatal(err)
		}
		if got, err := IDs("f", strings.NewReader(file.String())); !slices.Equal(got, []string{id}) {
			t.Errorf("%q came back as %q, %v", id, got, err)
		}
	})
}
