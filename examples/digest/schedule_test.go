package digest

import (
	"maps"
	"testing"
	"time"

	"github.com/reprise/reprise/shared/workflowtest"
)

func TestTheDigestRunsAtSevenEachDayInBerlin(t *testing.T) {
	stand, at := serve(t)
	kit := workflowtest.New[Input](t, workflowtest.File("../../reprise.yaml"), New(at))
	// The clock starts at 01:00 in Berlin.
	if kit.Advance(6*time.Hour - time.Second); kit.Calls("fetch") != 0 {
		t.Fatal("it ran before seven")
	}
	kit.Advance(time.Second)
	var out Output
	if kit.Output("schedule:2030-01-01T06:00:00Z", &out); out.Articles == 0 || out.Articles != kit.Calls("classify") {
		t.Errorf("got %+v, with %d calls of the model", out, kit.Calls("classify"))
	}

	kit.Advance(60 * time.Hour)
	want := map[string]int{"schedule:2030-01-01T06:00:00Z": 1, "schedule:2030-01-02T06:00:00Z": 1, "schedule:2030-01-03T06:00:00Z": 1}
	if got := stand.Tally().Records; !maps.Equal(got, want) {
		t.Errorf("the target has %v", got)
	}
}
