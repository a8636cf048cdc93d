package compatibility

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/internal/adapter/local"
	"github.com/reprise/reprise/internal/core/message"
	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/engine/redrive"
	"github.com/reprise/reprise/internal/operator"
	"github.com/reprise/reprise/internal/store/port"
)

func eachFixture(t *testing.T, test func(t *testing.T, folder string)) {
	folders := must(filepath.Glob(filepath.Join("testdata", "format-*")))(t)
	if !slices.Contains(folders, presentFixture()) {
		t.Fatalf("there is no %s: see the package's comment", presentFixture())
	}
	for _, folder := range folders {
		t.Run(filepath.Base(folder), func(t *testing.T) { test(t, folder) })
	}
}

// resume puts the clock and the target where the fixture left them.
func resume(t *testing.T, folder, dir string) *world {
	w := newWorld(t, dir)
	w.outside = readJSON[outside](t, folder, "outside.json")
	w.Clock.Advance(w.Now.Sub(w.Clock.Now()))
	return w
}

func openLocal(t *testing.T, folder string) *world {
	dir := copyDatabase(t, folder, t.TempDir())
	// The command line takes its settings from the directory.
	joined := must(local.Open(dir))(t)
	equal(t, "stored workflows", joined.Env().Config.Names(), []string{"idle", "ledger", "orders", "pay"})
	check(t, joined.Close())
	return resume(t, folder, dir)
}

func TestEveryFixtureIsReadAndFinished(t *testing.T) {
	eachFixture(t, func(t *testing.T, folder string) {
		for name, open := range map[string]func(*testing.T, string) *world{"local": openLocal, "aws": openAWS} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				w := open(t, folder)
				w.readEverything()
				w.finish()
				w.outliveRetention()
			})
		}
	})
}

func (w *world) readEverything() {
	t, ctx := w.t, w.t.Context()
	equal(t, "dossiers", w.states(), w.Dossiers)
	var open int64
	for name, state := range w.Dossiers {
		workflow, id, _ := strings.Cut(name, "/")
		target := operator.Target{Workflow: workflow, ID: id}
		detail := must(w.Operator.Show(ctx, target))(t)
		equal(t, "the mark of "+name, detail.Mark(), w.Env.Records().Describe(w.record(workflow, id)).Mark())
		payload, _, err := w.Operator.Payload(ctx, target, operator.Part{})
		if check(t, err); len(detail.History) == 0 || gjson.GetBytes(payload, "id").Str != id || w.record(workflow, id).State() != state {
			t.Errorf("%s has the history %v and the payload %s, and should be %s", name, detail.History, payload, state)
		}
		if !state.Closed() {
			open++
		}
	}
	equal(t, "open by the counters", must(w.Operator.Status(ctx, ""))(t).Open, open)
	equal(t, "reasons", must(w.Operator.Metrics(ctx, "", 7))(t).AbandonReasons, []operator.ReasonCount{{Reason: "cancelled", Count: 1}})
	equal(t, "paused", slices.Collect(maps.Keys(must(w.Env.Paused(ctx))(t))), []string{"idle"})
	equal(t, "steps of the long operation", len(w.record("pay", "long").Steps()), longPages+2)
	if r := w.report(); r.Status != redrive.Paused || r.Initial != runMembers || r.Completed == 0 || r.Remaining == 0 {
		t.Errorf("the run is %+v", r)
	}
}

func (w *world) finish() {
	t, ctx := w.t, w.t.Context()
	reads := maps.Clone(w.Reads)
	var replayed []message.Incoming
	w.OnPump = func() { replayed = append(replayed, w.drain(port.Queue{ARN: adoptedQueue})...) }

	// No sweep has run yet, so these two operations must move on from their queued messages alone.
	w.Clock.Advance(5 * time.Minute)
	check(t, w.Send(ctx, "pay", operator.Work{Body: []byte(`{"cents":1,"id":"healthy"}`)}))
	check(t, w.Pump(ctx))
	equal(t, "the hand-over", w.record("pay", "captured").State(), operation.Quarantined)
	equal(t, "the retry", w.record("pay", "waiting").State(), operation.Completed)

	must(w.Operator.Ask(ctx, operator.Target{Workflow: "pay", ID: "unknown-landed"}))(t)
	must(w.Operator.Reconcile(ctx, operator.Target{Workflow: "orders", ID: "letter"}, operator.Verdict{Finding: operation.Absent, Evidence: "no such row"}))(t)
	must(w.Operator.ResumeRun(ctx, w.RunID, redrive.Resumption{}))(t)
	w.until("the run completes", func() bool { return w.report().Status == redrive.Completed })
	equal(t, "the run's completions", w.report().Completed, runMembers)
	must(w.Operator.StartRedrive(ctx, redrive.Request{Fixed: "the permission was granted"}))(t)
	w.until("everything closes", func() bool { return must(w.Operator.Status(ctx, ""))(t).Open == 0 })

	reads["line-2"], reads["line-3"] = 1, 1
	equal(t, "steps run", w.Reads, reads)
	if len(replayed) != 1 || replayed[0].Body != letterBody || !cmp.Equal(replayed[0].Attributes["trace"], letterAttributes["trace"]) {
		t.Errorf("the adopted consumer got %+v", replayed)
	}
	w.checkCharges()
}

func (w *world) checkCharges() {
	want := map[string][]int{
		"healthy": {1}, "long": {2}, "patched": {300}, "retried": {5}, "line-1": {6}, "line-2": {7}, "line-3": {8},
		"unknown-landed": {9}, "unknown-absent": {10}, "waiting": {11}, "captured": {12},
	}
	for i := range runMembers {
		want[fmt.Sprint("member-", i)] = []int{100 + i}
	}
	got, line := map[string][]int{}, []string{}
	for _, c := range w.Charges {
		got[c.ID] = append(got[c.ID], c.Cents)
		if strings.HasPrefix(c.ID, "line-") {
			line = append(line, c.ID)
		}
		// Only a request that changed gets a new key.
		equal(w.t, c.ID+" kept its key", c.Key == w.Keys[c.ID], c.ID != "patched")
	}
	equal(w.t, "charges", got, want)
	equal(w.t, "the line", line, []string{"line-1", "line-2", "line-3"})
}

// outliveRetention checks that retention removes everything. If the storage keys had changed, old content
// and counters would be left behind.
func (w *world) outliveRetention() {
	w.Clock.Advance(2 * w.Env.Config.Retention.Std())
	must(w.Sweep(w.t.Context()))(w.t)
	equal(w.t, "dossiers left", len(w.states()), 0)
	equal(w.t, "content left", w.blobs(), map[string]string{})
	for _, item := range w.items() {
		equal(w.t, item.Partition+" "+item.Sort, item.Counts["open"], 0)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
