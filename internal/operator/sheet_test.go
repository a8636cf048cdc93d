package operator_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	op "github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/operator"
	"github.com/reprise/reprise/internal/testkit/world"
)

// sheets is a shop whose orders were all refused. They are given as ids and bodies in turn.
type sheets struct {
	*world.World
	shop *world.Shop
	step string
}

func newSheets(t *testing.T, orders ...string) sheets {
	w, s := world.NewShop(t, "")
	s.Fail("charge", world.Always(world.ErrDenied)[:len(orders)/2]...)
	for i := 0; i < len(orders); i += 2 {
		w.Send(orders[i], orders[i+1])
		w.Settle()
	}
	return sheets{World: w, shop: s}
}

func (w sheets) export(fields ...string) string {
	s, err := w.Operator.Select(w.Ctx, op.Filter{})
	w.OK(err)
	var out strings.Builder
	_, err = w.Operator.ExportSheet(w.Ctx, &out, s, w.step, fields)
	w.OK(err)
	return out.String()
}

func (w sheets) preview(sheet string) (*operator.SheetPreview, error) {
	return w.Operator.PreviewSheet(w.Ctx, w.Name, w.step, "s.csv", strings.NewReader(sheet))
}

func (w sheets) act(p *operator.SheetPreview) operator.BulkReport {
	action, err := w.Operator.SheetAction(p, operator.Correction{Note: "from the sheet"})
	w.OK(err)
	report, err := w.Operator.Bulk(w.Ctx, p.Selection, action, nil)
	w.OK(err)
	return report
}

func (w sheets) apply(sheet string) operator.BulkReport {
	p, err := w.preview(sheet)
	w.OK(err)
	return w.act(p)
}

func (w sheets) content(id string) string {
	data, _, err := w.Operator.Payload(w.Ctx, w.Target(id), operator.Part{Step: w.step})
	w.OK(err)
	return string(data)
}

const richOrder = `{"item":"pen", "cents":100,"to":{"zip":"01067"},"a.b":1,"lines":[{"n":1},{"n":2}],"big":12345678901234567891,"gone":null}`

func TestASheetChangesItsFieldsAndNoOtherByte(t *testing.T) {
	for sheet, edit := range map[string][2]string{
		"to.zip\na,01069":       {`"01067"`, `"01069"`},
		"to.ZIP:text\na,x":      {`"01067"`, `"01067","ZIP":"x"`},
		"cents\na,5.00":         {"100", "5"},
		"lines.1.n\na,7":        {`"n":2`, `"n":7`},
		".lines[0].n\na,null":   {`"n":1`, `"n":null`},
		`a\.b` + "\na,2":        {`"a.b":1`, `"a.b":2`},
		"to.floor:number\na,3":  {`"01067"`, `"01067","floor":3`},
		"gone.x.y,item\na,ink,": {`null`, `{"x":{"y":"ink"}}`},
	} {
		w := newSheets(t, "a", richOrder)
		sheet = "operation_id," + sheet
		world.Equal(t, sheet, w.apply(sheet).Done, 1)
		world.Equal(t, sheet, w.content("a"), strings.Replace(richOrder, edit[0], edit[1], 1))
		world.Equal(t, "a second time", w.apply(sheet).Seen(), 0)
		world.Equal(t, "corrections", w.Show("a").Correction.Number, 1)
	}
}

func TestAWrongSheetNamesItsRowAndCause(t *testing.T) {
	w := newSheets(t, "a", richOrder, "007", richOrder, "done", richOrder)
	w.Done(w.Operator.Abandon(w.Ctx, w.Target("done"), operator.Abandonment{Reason: "stale"}))
	for sheet, want := range map[string]string{
		"cents\na,5\n007,1.234":   "row 3, 007, column cents: its mark may stand",
		"cents\na,5\n a ,6":       "row 2 is for the same dossier",
		"cents\na,5\n7,6":         "row 3, 7: shop has no dossier with this id; if a spreadsheet has",
		"cents\n1.23E+11,6":       "rounded to scientific notation",
		"cents\ndone,6":           "row 2, done: it is already abandoned",
		"Cents\na,5":              "there is no field Cents, but there is cents",
		"a.b\na,5":                `a title writes as a\.b`,
		"lines.2.n\na,5":          "2 is not in an array of 2",
		"other.0\na,x":            "there is no array",
		"item.colour\na,red":      "inside a value that is not an object",
		"floor\na,3":              "could be text or not",
		"cents,cents:text\na,1,2": "the same field",
		"to,to.zip\na,{},2":       "one is inside the other",
		"to..zip\na,2":            "not a dotted path",
		"# note\na,2":             "at least one field",

		"input_reference,current_state\na,x,y": "a list of dossiers",
	} {
		if _, err := w.preview("operation_id," + sheet); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: got %v, want %q", sheet, err, want)
		}
	}
	_, err := w.preview("operation_id,cents\n" + strings.Repeat("nobody,1\n", 150))
	if wrong, ok := errors.AsType[*operator.SheetError](err); !ok || wrong.Count != 150 || len(wrong.Problems) != 100 {
		t.Errorf("150 wrong rows: %v", err)
	}
}

func TestACellIsUnderstoodFromTheRestOfItsColumn(t *testing.T) {
	w := newSheets(t, "a", `{"item":"pen","rate":1,"zip":"01067"}`, "b", `{"item":"pen","rate":1}`)
	w.apply("operation_id;rate;zip\na;1,5;\nb;1.234;10115")
	world.Equal(t, "b", w.content("b"), `{"item":"pen","rate":1234,"zip":"10115"}`)
	const withPoints = "operation_id;rate\na;2.5\nb;2,345"
	world.Equal(t, "the first time and the second", []int{w.apply(withPoints).Done, w.apply(withPoints).Seen()}, []int{2, 0})
	world.Equal(t, "b", w.content("b"), `{"item":"pen","rate":2345,"zip":"10115"}`)
}

func TestAnExportComesBackUnchanged(t *testing.T) {
	values := []string{`"=1+1"`, `"'@x"`, `"=\"7\""`, `-5`, `1.234`, `1e+30`, `" a\r\n\u0000\u001b"`, `"a\n,b"`, `"null"`, `""`, `null`, `{"a": ["\u202e"]}`, `"#N/A"`, `" "`}
	ids := []string{"-y", "=id", "a\rb", " pad ", "1.2E+5", `"q"`}
	var orders []string
	for i, value := range values {
		orders = append(orders, append(ids, world.Numbered(len(values))...)[i], `{"item":"pen","#":1,"operation_id":"x","v":`+value+`}`)
	}
	w := newSheets(t, orders...)
	for _, field := range []string{"v", "v:json"} {
		sheet := w.export(field, "#", "operation_id", "absent")
		if strings.ContainsAny(sheet, "\x1b\x00\r\u202e") || strings.Contains(sheet, ",=") || strings.Contains(sheet, "\n=") {
			t.Errorf("unguarded: %q", sheet)
		}
		p, err := w.preview(sheet)
		w.OK(err)
		world.Equal(t, "changes", p.Changes, nil)
		world.Equal(t, "unchanged", p.Unchanged, len(values))
	}
	history := w.Show("-y").History
	world.Equal(t, "the reading", history[len(history)-2].Reason, "read the input, to export fields as a sheet")
}

func TestAStaleSheetRevertsNoCorrection(t *testing.T) {
	for name, c := range map[string]struct{ meanwhile, from, to, want string }{
		"an untouched cell is passed over": {`{"item":"ink"}`, ",100,", ",5,", `{"item":"ink","cents":5}`},
		"both made the same change":        {`{"cents":5}`, ",100,", ",5,", `{"item":"pen","cents":5}`},
		"both changed one field":           {`{"cents":6}`, ",100,", ",5,", "has changed since the export"},
		"a cell was emptied":               {`{}`, ",100,", ",,", "the cell was emptied"},
		"the row has another's id":         {`{}`, "\na,", "\nc,", "that of another id"},
		"a column of remarks was added":    {`{}`, "as_exported\na,pen,100", "Remarks,as_exported\na,pen,100,checked", "if it is a note"},
		"the type was added later":         {`{}`, "item,cents,as_exported\na,pen", "item:json,cents,as_exported\na,\"\"\"1\"\"\"", `{"item":"1","cents":100}`},
	} {
		t.Run(name, func(t *testing.T) {
			w := newSheets(t, "a", `{"item":"pen","cents":100}`)
			sheet := strings.Replace(w.export("item", "cents"), c.from, c.to, 1)
			w.Send("c", `{}`)
			w.Settle()
			w.Patch("a", c.meanwhile)
			p, err := w.preview(sheet)
			got := fmt.Sprint(err)
			if err == nil {
				w.act(p)
				got = w.content("a")
				world.Equal(t, "a second time", w.apply(sheet).Seen(), 0)
			}
			if !strings.Contains(got, c.want) {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestASheetWrittenByHandWarnsBeforeItOverwritesACorrection(t *testing.T) {
	w := newSheets(t, "a", `{"item":"pen"}`, "b", `{"item":"pen"}`)
	w.Patch("b", `{"item":"nib"}`)
	p, err := w.preview("operation_id,item\na,ink\nb,ink")
	w.OK(err)
	if p.Selection.Count != 2 || !strings.Contains(fmt.Sprint(p.Warnings), "corrected before (1 in all, first in row 3)") {
		t.Errorf("%d would change, with the warnings %v", p.Selection.Count, p.Warnings)
	}
}

func TestASheetTouchesOnlyWhatItsPreviewShowed(t *testing.T) {
	w := newSheets(t, "a", `{"item":"pen"}`, "b", `{"item":"pen"}`, "c", `{"item":"ink"}`)
	p, err := w.preview("operation_id,item\na,ink\nb,ink\nc,ink")
	w.OK(err)
	w.Patch("b", `{"item":"nib"}`)
	w.Patch("c", `{"item":"nib"}`)
	report := w.act(p)
	world.Equal(t, "done and refused", []int{report.Done, report.Refused}, []int{1, 1})
	world.Equal(t, "inputs", w.content("a")+w.content("b")+w.content("c"), `{"item":"ink"}{"item":"nib"}{"item":"nib"}`)
}

func TestASheetCorrectsAStepsOutput(t *testing.T) {
	w := newSheets(t)
	w.Deploy(world.Define("1", func(ctx context.Context, o world.Order) (world.Receipt, error) {
		extracted, err := world.Step(ctx, w.shop, "extract", o)
		if err == nil && extracted.Cents == 100 {
			err = world.ErrDenied
		}
		return world.Receipt{}, err
	}))
	w.Order("a")
	w.Settle()
	w.step = "extract"
	sheet := strings.Replace(w.export("cents"), ",100,", ",5,", 1)
	world.Equal(t, "done", w.apply(sheet).Done, 1)
	world.Equal(t, "output", w.content("a"), `{"item":"pen","cents":5}`)
	w.step = ""
	world.Equal(t, "input", w.content("a"), `{"item":"pen","cents":100}`)
	if _, err := w.preview(sheet); !strings.Contains(fmt.Sprint(err), "the step is the same") {
		t.Errorf("a step's sheet, applied to the input: %v", err)
	}
}

func TestASheetReachesIntoAnSNSNotification(t *testing.T) {
	const envelope = `{"Type":"Notification","MessageId":"m","TopicArn":"t","Message":"{\"zip\":\"%s\"}"}`
	w := newSheets(t, "a", fmt.Sprintf(envelope, "1"))
	w.apply("operation_id,zip\na,01067")
	world.Equal(t, "input", w.content("a"), fmt.Sprintf(envelope, "01067"))
}
