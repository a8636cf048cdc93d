package workflow_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/reprise/reprise/shared/failure"
	"github.com/reprise/reprise/shared/workflow"
	"github.com/reprise/reprise/shared/workflowtest"
)

type (
	scene = *workflowtest.Kit[struct{}]
	plot  = func(context.Context) (any, error)
)

// promise is a handler, what happens to its operation "op" once that has started, and how it must end.
type promise struct {
	handler plot
	// settings are further keys of the workflow.
	settings string
	// before comes ahead of the start. If then is nil, nothing happens but the passing of time.
	before, then func(scene)
	// want is the output as JSON, the wait as "at NAME", or the failure as "CODE at STEP".
	want string
	// took is checked if it is set, and so is each count of calls.
	took  time.Duration
	calls map[string]int
}

func versionOf(version string, handler plot) workflow.Definition {
	spec := workflow.Spec{Name: "promises", Version: version, Items: []workflow.AnyItem{obedient, named, nesting}}
	return workflow.New(spec, func(ctx context.Context, _ struct{}) (any, error) { return handler(ctx) })
}

func endOf(kit scene, id string) string {
	switch result := kit.Result(id); result.State {
	case "":
		return "never seen"
	case workflowtest.Waiting:
		return "at " + result.WaitingAt
	case workflowtest.Completed:
		var output json.RawMessage
		kit.Output(id, &output)
		return string(output)
	default:
		return result.Failure.Code + " at " + cmp.Or(result.FailedStep, "no step")
	}
}

func keep(t *testing.T, promises map[string]promise) {
	for name, p := range promises {
		t.Run(name, func(t *testing.T) {
			settings := workflowtest.YAML("workflows: {promises: {owner: test, code: ., " + p.settings + "}}")
			kit := workflowtest.New[struct{}](t, settings, versionOf("1", p.handler))
			if p.before != nil {
				p.before(kit)
			}
			start := kit.Now()
			if p.then == nil {
				kit.Send("op", struct{}{})
			} else {
				kit.Start("op", struct{}{})
				p.then(kit)
			}
			if got, took := endOf(kit, "op"), kit.Now().Sub(start); got != p.want || p.took != 0 && took != p.took {
				t.Errorf("got %.200s after %v (%v), want %.200s", got, took, kit.Result("op"), p.want)
			}
			for step, want := range p.calls {
				if got := kit.Calls(step); got != want {
					t.Errorf("%s ran %d times, want %d", step, got, want)
				}
			}
		})
	}
}

// inTurn runs its parts until one fails, and returns what they gave.
func inTurn(parts ...plot) plot {
	return func(ctx context.Context) (any, error) {
		var values []any
		for _, part := range parts {
			value, err := part(ctx)
			if err != nil {
				return nil, err
			}
			if value != nil {
				values = append(values, value)
			}
		}
		return values, nil
	}
}

func sleeps(name string, d time.Duration) plot {
	return func(ctx context.Context) (any, error) { return nil, workflow.Sleep(ctx, name, d) }
}

func awaits[T any](name string, within time.Duration) plot {
	return func(ctx context.Context) (any, error) { return workflow.Await[T](ctx, name, within) }
}

func steps(name string) plot {
	return func(ctx context.Context) (any, error) {
		return workflow.Step(ctx, name, name, func(_ context.Context, name string) (string, error) { return name, nil })
	}
}

// polls asks every minute for an hour, about a job that is done at the given check.
func polls(name string, doneAt int) plot {
	checks := 0
	return func(ctx context.Context) (any, error) {
		return workflow.Poll(ctx, name, "job", func(context.Context, string) (int, bool, error) {
			checks++
			return checks, checks >= doneAt, nil
		}, workflow.Polling{Every: time.Minute, Within: time.Hour})
	}
}

func catching(part plot) plot {
	return func(ctx context.Context) (any, error) {
		value, err := part(ctx)
		if errors.Is(err, workflow.ErrExpired) {
			return "expired", nil
		}
		return value, err
	}
}

func after(d time.Duration, signals ...any) func(scene) {
	return func(kit scene) {
		kit.Advance(d)
		for i := 0; i < len(signals); i += 2 {
			kit.Signal("op", fmt.Sprint(signals[i]), signals[i+1])
		}
	}
}

const year = 365 * 24 * time.Hour

func TestWhatSleepPromises(t *testing.T) {
	redeploy := func(versions ...workflow.Definition) func(scene) {
		return func(kit scene) { kit.Deploy(versions...); kit.Advance(2 * time.Hour) }
	}
	old, renamed := inTurn(sleeps("a", time.Hour), steps("old")), inTurn(sleeps("b", year), steps("new"))
	keep(t, map[string]promise{
		"a second":                {handler: sleeps("a", time.Second), want: "null", took: time.Second},
		"a year":                  {handler: sleeps("a", year), want: "null", took: year},
		"a time that has passed":  {handler: sleeps("a", -time.Hour), then: after(0), want: "null"},
		"past the deadline":       {handler: sleeps("a", year), settings: "deadline: 1h", then: after(61 * time.Minute), want: "deadline_passed at no step"},
		"more than five years":    {handler: sleeps("a", 6*year), want: "invalid_workflow at a"},
		"one name twice":          {handler: inTurn(sleeps("a", time.Second), sleeps("a", time.Second)), want: "invalid_workflow at a"},
		"two in turn":             {handler: inTurn(steps("s"), sleeps("a", time.Minute), sleeps("b", time.Hour)), want: `["s"]`, took: 61 * time.Minute, calls: map[string]int{"s": 1}},
		"it stays on its version": {handler: old, then: redeploy(versionOf("1", old), versionOf("2", renamed)), want: `["old"]`},
		"its version is gone":     {handler: old, then: redeploy(versionOf("2", old)), want: "version_unavailable at no step"},
		"new code keeps its end":  {handler: old, then: redeploy(versionOf("1", inTurn(sleeps("a", year), steps("new")))), want: `["new"]`},
		"a new name waits anew":   {handler: old, then: redeploy(versionOf("1", renamed)), want: "at b"},
		"a dropped error runs nothing ahead": {
			handler: func(ctx context.Context) (any, error) {
				_ = workflow.Sleep(ctx, "a", time.Hour)
				return steps("s")(ctx)
			},
			then: after(time.Minute), want: "at a", calls: map[string]int{"s": 0},
		},
	})
}

func TestWhatAwaitPromises(t *testing.T) {
	type visit struct {
		At time.Time `json:"at"`
	}
	a, b := awaits[int]("a", time.Hour), awaits[int]("b", time.Hour)
	keep(t, map[string]promise{
		"its data is the result":        {handler: a, then: after(time.Minute, "a", 1), want: "1", took: time.Minute},
		"its data is typed":             {handler: awaits[visit]("a", time.Hour), then: after(0, "a", visit{time.Unix(0, 0).UTC()}), want: `{"at":"1970-01-01T00:00:00Z"}`},
		"no data is the zero value":     {handler: a, then: after(0, "a", nil), want: "0"},
		"data of another type":          {handler: a, then: after(0, "a", "one"), want: "invalid_signal at a"},
		"another name does not wake it": {handler: a, then: after(0, "b", 1), want: "at a"},
		"in its last second":            {handler: a, then: after(time.Hour-time.Second, "a", 1), want: "1"},
		"nobody answers":                {handler: a, then: after(time.Hour), want: "wait_expired at a"},
		"before the operation":          {handler: a, before: after(0, "a", 1), want: "1"},
		"during a long sleep":           {handler: inTurn(sleeps("s", year), a), then: after(time.Second, "a", 1), want: "[1]", took: year},
		"two in order":                  {handler: inTurn(a, b), then: after(0, "a", 1, "b", 2), want: "[1,2]"},
		"two out of order":              {handler: inTurn(a, b), then: after(0, "b", 2, "a", 1), want: "[1,2]"},
		"the first early one counts":    {handler: inTurn(a, b), then: after(0, "b", 2, "b", 3, "a", 1), want: "[1,2]"},
		"a second one changes nothing":  {handler: inTurn(a, b), then: after(0, "a", 1, "a", 3, "b", 2), want: "[1,2]"},
		"it outlasts a later sleep":     {handler: inTurn(steps("s"), a, sleeps("z", year)), then: after(0, "a", 1), want: `["s",1]`, calls: map[string]int{"s": 1}},
		"a caught expiry is final":      {handler: inTurn(catching(a), b), then: after(time.Hour, "a", 1, "b", 2), want: `["expired",2]`},
		"its time starts when reached":  {handler: inTurn(sleeps("s", 2*time.Hour), a), then: after(150*time.Minute, "a", 1), want: "[1]"},
		"short ones in turn": {
			handler: inTurn(awaits[int]("a", time.Minute), awaits[int]("b", time.Minute)), then: after(0, "a", 1, "b", 2), want: "[1,2]",
		},
		"a failure after it does not ask again": {
			handler: inTurn(a, steps("s")), then: after(0, "a", 1), want: `[1,"s"]`,
			before: func(kit scene) { kit.FailStep("s", 2, failure.Temporary(failure.CodeUnavailable, "down")) },
		},
	})
}

func TestWhatPollPromises(t *testing.T) {
	fails := func(err error) func(scene) { return func(kit scene) { kit.FailStep("p", 1, err) } }
	keep(t, map[string]promise{
		"done at once":                    {handler: polls("p", 1), then: after(0), want: "1"},
		"at even intervals":               {handler: polls("p", 4), want: "4", took: 3 * time.Minute},
		"more checks than attempts":       {handler: polls("p", 40), want: "40"},
		"a last check at the end":         {handler: polls("p", 61), want: "61", took: time.Hour},
		"never done":                      {handler: polls("p", 62), want: "wait_expired at p", calls: map[string]int{"p": 61}},
		"an expiry may be caught":         {handler: inTurn(catching(polls("p", 62)), sleeps("z", time.Hour)), want: `["expired"]`, calls: map[string]int{"p": 61}},
		"a result is not asked for again": {handler: inTurn(polls("p", 2), polls("q", 3), steps("s")), want: `[2,3,"s"]`, calls: map[string]int{"p": 2, "q": 3}},
		"a temporary error is retried":    {handler: polls("p", 2), before: fails(failure.Temporary(failure.CodeUnavailable, "down")), want: "2"},
		"a permanent error fails it":      {handler: polls("p", 2), before: fails(failure.Permanent("job_lost", "no such job")), want: "job_lost at p"},
		"a result of null is a result": {want: "null", calls: map[string]int{"p": 1}, handler: func(ctx context.Context) (any, error) {
			done := func(context.Context, int) (*int, bool, error) { return nil, true, nil }
			return workflow.Poll(ctx, "p", 0, done, workflow.Polling{Every: time.Minute, Within: time.Hour})
		}},
	})
}
