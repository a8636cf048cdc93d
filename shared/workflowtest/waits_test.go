package workflowtest

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/reprise/reprise/shared/failure"
	"github.com/reprise/reprise/shared/workflow"
)

const day = 24 * time.Hour

// patient sleeps for its input, awaits an amount for as long, polls three times and charges.
func (s *shop) patient() workflow.Definition {
	checks := 0
	job := func(_ context.Context, cents int) (int, bool, error) { checks++; return cents, checks >= 3, nil }
	spec := workflow.Spec{Name: "shop", Version: "1", Effects: []workflow.AnyEffect{s.charge}}
	return workflow.New(spec, func(ctx context.Context, d time.Duration) (int, error) {
		if err := workflow.Sleep(ctx, "rest", d); err != nil {
			return 0, err
		}
		cents, err := workflow.Await[int](ctx, "amount", d)
		if errors.Is(err, workflow.ErrExpired) {
			cents = -1
		} else if err != nil {
			return 0, err
		}
		if cents, err = workflow.Poll(ctx, "job", cents, job, workflow.Polling{Every: d, Within: 1000 * day}); err != nil {
			return 0, err
		}
		_, err = s.charge.Run(ctx, cents)
		return cents, err
	})
}

// basket charges for each of its inputs as an item. An item of no cents awaits its amount.
func (s *shop) basket(maxFailures int) workflow.Definition {
	line := &workflow.Item[order, int]{Name: "line", Do: func(ctx context.Context, in order) (_ int, err error) {
		if in.Cents == 0 {
			if in.Cents, err = workflow.Await[int](ctx, "amount", 200*day); err != nil {
				return 0, err
			}
		}
		if in.Cents < 0 {
			return 0, failure.Business("negative", "the amount is below zero")
		}
		_, err = s.charge.Run(ctx, in.Cents)
		return in.Cents, err
	}}
	spec := workflow.Spec{Name: "shop", Version: "1", Effects: []workflow.AnyEffect{s.charge}, Items: []workflow.AnyItem{line}}
	return workflow.New(spec, func(ctx context.Context, in []order) (cents []int, err error) {
		outcomes, err := workflow.Map(ctx, "lines", in, line, workflow.Limits{MaxFailures: maxFailures})
		if err != nil {
			return nil, err
		}
		for _, o := range outcomes {
			cents = append(cents, o.Value)
		}
		// This step shares its name with the items' effect, and must not be counted as one.
		return workflow.Step(ctx, "charge", cents, func(_ context.Context, cents []int) ([]int, error) { return cents, nil })
	})
}

func outputOf[O, I any](k *Kit[I], id string) (output O) {
	k.t.Helper()
	k.Output(id, &output)
	return output
}

func TestSendStopsOnlyAtAnAwait(t *testing.T) {
	for _, d := range []time.Duration{time.Second, time.Minute, time.Hour, 90 * day} {
		k := New[time.Duration](t, Defaults(), newShop().patient())
		start := k.Now()
		if got := k.Send("a", d); got.String() != "waiting after 1 attempts, at amount" || k.Now().Sub(start) != d {
			t.Errorf("%v: %v after %v", d, got, k.Now().Sub(start))
		}
		if got := k.Signal("a", "amount", 7); got.State != Completed || outputOf[int](k, "a") != 7 || k.Now().Sub(start) != 3*d || k.Calls("job") != 3 {
			t.Errorf("%v: %v after %v", d, got, k.Now().Sub(start))
		}
	}
}

func TestAdvanceEndsEachWaitOnItsSecond(t *testing.T) {
	for _, d := range []time.Duration{time.Minute, 90 * day} {
		k := New[time.Duration](t, Defaults(), newShop().patient())
		k.Start("a", d)
		for _, at := range []string{"rest", "amount", "job", "job"} {
			if k.Advance(d - time.Second); k.Result("a").WaitingAt != at {
				t.Fatalf("%v: %v, want it at %s", d, k.Result("a"), at)
			}
			k.Advance(time.Second)
		}
		if got := outputOf[int](k, "a"); got != -1 {
			t.Errorf("%v: an Await that ran out gave %d", d, got)
		}
	}
}

func TestReconcile(t *testing.T) {
	for name, c := range map[string]struct {
		verdict Verdict
		want    State
		calls   int
		output  string
	}{
		"present":   {Verdict{Finding: workflow.Matching, Output: "seen"}, Completed, 1, "seen"},
		"absent":    {Verdict{Finding: workflow.Absent}, Completed, 2, "paid"},
		"different": {Verdict{Finding: workflow.Different}, Quarantined, 1, ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop()
			s.charge.Lookup, s.charge.Settle = nil, time.Hour
			k := New[order](t, Defaults(), s.version("1", 500))
			k.LoseReply("charge")
			if got := k.Send("a", order{1}); got.State != NeedsReconciliation {
				t.Fatal(got)
			}
			got := k.Reconcile("a", c.verdict)
			if got.State == ReplayReady {
				got = k.Replay("a")
			}
			if got.State != c.want || k.Calls("charge") != c.calls || c.output != "" && outputOf[string](k, "a") != c.output {
				t.Errorf("%v, with %d calls", got, k.Calls("charge"))
			}
		})
	}
}

func TestItemsAreSignalledCorrectedAndReplayedAlone(t *testing.T) {
	k := New[[]order](t, Defaults(), newShop().basket(1))
	if got := k.Send("a", []order{{1}, {-2}, {0}}); got.WaitingAt != "lines" || k.Result("a/lines/#3").WaitingAt != "amount" {
		t.Fatal(got)
	}
	k.Advance(199 * day)
	k.Signal("a/lines/#3", "amount", 3)
	if got := outputOf[[]int](k, "a"); !slices.Equal(got, []int{1, 0, 3}) {
		t.Errorf("got %v", got)
	}
	if got := k.Correct("a/lines/#2", Correction{Patch: `{"cents":2}`}); got.State != ReplayReady || got.Failure.Code != "negative" {
		t.Errorf("got %v", got)
	}
	if got := k.Replay("a/lines/#2"); got.State != Completed || outputOf[int](k, "a/lines/#2") != 2 {
		t.Errorf("got %v", got)
	}
}

func TestMisuseOfWaitsIsNamed(t *testing.T) {
	for want, misuse := range map[string]func(*Kit[time.Duration]){
		`no operation "b"`:          func(k *Kit[time.Duration]) { k.Output("b", new(int)) },
		"it is waiting":             func(k *Kit[time.Duration]) { k.Output("a", new(int)) },
		"cannot go back":            func(k *Kit[time.Duration]) { k.Advance(-1) },
		"has no unknown effect":     func(k *Kit[time.Duration]) { k.Reconcile("a", Verdict{Finding: workflow.Absent}) },
		"step that takes no signal": func(k *Kit[time.Duration]) { k.Signal("a", "rest", 1) },
	} {
		wantComplaint(t, want, func(tb testing.TB) {
			k := New[time.Duration](tb, Defaults(), newShop().patient())
			k.Send("a", day)
			misuse(k)
		})
	}
}

func TestCrashEverywhereCoversWaitsAndItems(t *testing.T) {
	amount := map[string]any{"amount": 7}
	blind := func(context.Context, string, int) (string, workflow.Finding, error) { return "", workflow.Absent, nil }
	waits := func(d time.Duration) func(testing.TB, func(*shop) World) int {
		return func(tb testing.TB, world func(*shop) World) int {
			return CrashEverywhere(tb, Defaults(), d, func() World {
				s := newShop()
				w := world(s)
				w.Workflow = s.patient()
				return w
			})
		}
	}
	items := func(tb testing.TB, world func(*shop) World) int {
		return CrashEverywhere(tb, Defaults(), []order{{1}, {0}}, func() World {
			s := newShop()
			w := world(s)
			w.Workflow = s.basket(0)
			return w
		})
	}
	signalled := func(s *shop) World { return World{Counts: s.counts, Signals: amount} }
	badLookup := func(s *shop) World { s.charge.Lookup = blind; return World{Signals: amount} }
	for name, c := range map[string]struct {
		run   func(testing.TB, func(*shop) World) int
		world func(*shop) World
		want  string
	}{
		"short waits":                 {waits(time.Minute), signalled, ""},
		"long waits":                  {waits(40 * day), signalled, ""},
		"a misspelt signal":           {waits(day), func(*shop) World { return World{Signals: map[string]any{"amuont": 1}} }, "nothing awaited"},
		"a signal that never comes":   {waits(day), func(s *shop) World { return World{Counts: s.counts} }, ""},
		"a bad lookup after waits":    {waits(day), badLookup, "effect charge of crash was done 2 times"},
		"items":                       {items, signalled, ""},
		"an item waits for a person":  {items, func(s *shop) World { s.charge.Lookup = nil; return signalled(s) }, ""},
		"a bad lookup after a signal": {items, badLookup, "effect charge of crash/lines/#2 was done 2 times"},
	} {
		t.Run(name, func(t *testing.T) {
			wantComplaint(t, c.want, func(tb testing.TB) { t.Log(c.run(tb, c.world), "points") })
		})
	}
}
