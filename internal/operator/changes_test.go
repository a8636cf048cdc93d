package operator_test

import (
	"testing"
	"time"

	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/operator"
	"github.com/reprise/reprise/internal/testkit/world"
)

func TestCarryOverKeepsBothSidesEdits(t *testing.T) {
	for _, c := range []struct {
		name, base, mine, theirs, want string
		clashes                        []string
	}{
		{"other fields", `{"a":1,"b":1}`, `{"a":2,"b":1}`, `{"a":1,"b":12345678901234567890}`, `{"a":2,"b":12345678901234567890}`, nil},
		{"removed, added and null", `{"a":1,"b":1,"c":1}`, `{"b":1,"c":null}`, `{"a":1,"c":1,"d":1}`, `{"c":null,"d":1}`, nil},
		{"rows of a list", `{"l":[{"n":1},{"n":1}]}`, `{"l":[{"n":2},{"n":1}]}`, `{"l":[{"n":1},{"n":3}]}`, `{"l":[{"n":2},{"n":3}]}`, nil},
		{"the same edit", `{"a":1}`, `{"a":2}`, `{"a":2}`, `{"a":2}`, nil},
		{"one field", `{"o":{"a":1}}`, `{"o":{"a":2}}`, `{"o":{"a":3}}`, `{"o":{"a":2}}`, []string{"o.a"}},
		{"I remove what they change", `{"a":1}`, `{}`, `{"a":3}`, `{}`, []string{"a"}},
		{"a list that grew", `{"l":[1]}`, `{"l":[2]}`, `{"l":[1,1]}`, `{"l":[2]}`, []string{"l"}},
		{"no JSON at first", `broken`, `{"a":1}`, `{"a":2}`, `{"a":1}`, []string{"(the whole value)"}},
	} {
		merged, clashes := operator.CarryOver([]byte(c.base), []byte(c.mine), []byte(c.theirs))
		if operator.Diff(merged, []byte(c.want)) != nil {
			t.Errorf("%s: got %s, want %s", c.name, merged, c.want)
		}
		world.Equal(t, c.name, clashes, c.clashes)
	}
}

func TestChangesShowEachCorrectionAndAreRecorded(t *testing.T) {
	w, _ := world.Refused(t, "", "a")
	w.Done(w.Operator.Correct(w.Ctx, w.Target("a"), operator.Correction{Note: "cheaper", Patch: []byte(`{"cents":7}`)}))
	w.Done(w.Operator.Correct(w.Ctx, w.Target("a"), operator.Correction{Note: "the key is mended"}))
	changes, err := w.Operator.Changes(w.Ctx, w.Target("a"))
	w.OK(err)
	var added []string
	for _, change := range changes.Corrections {
		added = append(added, change.Note)
		for _, line := range change.Diff {
			if line.Kind == "added" {
				added = append(added, line.Text)
			}
		}
	}
	world.Equal(t, "the changes", added, []string{"cheaper", `  "cents": 7,`, "the key is mended"})
	detail, err := w.Operator.Show(w.Ctx, w.Target("a"))
	if w.OK(err); !operator.IsReading(detail.History[len(detail.History)-1]) || changes.Revision != detail.Revision {
		t.Errorf("at revision %d, the history is %+v", changes.Revision, detail.History)
	}
}

func TestCompareShowsWhatTheTargetHas(t *testing.T) {
	w, _ := world.InReview(t)
	sides, err := w.Operator.Compare(w.Ctx, w.Target("a"), "")
	if w.OK(err); !sides.Found || sides.Whole.Sent == "" || sides.Whole.Sent == sides.Whole.Other {
		t.Errorf("got %+v", sides)
	}
}

func TestAbilitiesRuleOutOnlyWhatCannotWork(t *testing.T) {
	w, s := world.NewShop(t, "")
	s.Fail("charge", world.ErrLost)
	w.Order("a")
	w.Pump()
	early := w.Operator.Abilities(w.Ctx, w.Target("a"))
	w.RefusedWith(early.NoAsk)(w.Operator.Ask(w.Ctx, w.Target("a")))
	if early.NoAsk == "" || w.Record("a").State() != operation.NeedsReconciliation {
		t.Errorf("before the request has settled: %+v", early)
	}
	w.Clock.Advance(time.Hour)
	revision := w.Record("a").Revision()
	if late := w.Operator.Abilities(w.Ctx, w.Target("a")); late.NoAsk != "" || w.Record("a").Revision() != revision {
		t.Errorf("after it has settled: %+v", late)
	}
	w.Done(w.Operator.Ask(w.Ctx, w.Target("a")))
}
