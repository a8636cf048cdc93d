package workflow_test

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/reprise/reprise/shared/failure"
	"github.com/reprise/reprise/shared/workflow"
	"github.com/reprise/reprise/shared/workflowtest"
)

// obedient is an item that does what its input says, and returns that in capitals. Named is the same, with ids.
var (
	obedient = &workflow.Item[string, string]{Name: "obedient", Do: obey}
	named    = &workflow.Item[string, string]{Name: "named", Do: obey, ID: func(in string) string { return in }}
)

// nesting maps over the words of its input.
var nesting = &workflow.Item[string, string]{Name: "nesting", Do: func(ctx context.Context, in string) (string, error) {
	line, err := maps(obedient, 0, strings.Fields(in)...)(ctx)
	return line.(string), err
}}

func obey(ctx context.Context, in string) (_ string, err error) {
	switch in {
	case "fail":
		err = failure.Business("refused", "it was told to")
	case "panic":
		panic("it was told to")
	case "sleep":
		err = workflow.Sleep(ctx, "nap", 24*time.Hour)
	case "await":
		in, err = workflow.Await[string](ctx, "word", time.Hour)
	}
	if err != nil {
		return "", err
	}
	return workflow.Step(ctx, "shout", in, func(_ context.Context, in string) (string, error) { return strings.ToUpper(in), nil })
}

// maps gives the outcomes as one line, with a failure as its code.
func maps(item *workflow.Item[string, string], maxFailures int, inputs ...string) plot {
	return func(ctx context.Context) (any, error) {
		outcomes, err := workflow.Map(ctx, "m", inputs, item, workflow.Limits{Concurrency: 1, MaxFailures: maxFailures})
		var words []string
		for _, o := range outcomes {
			if f, failed := errors.AsType[*failure.Error](o.Err); failed {
				o.Value = f.Code
			}
			words = append(words, o.Value)
		}
		return strings.Join(words, " "), err
	}
}

func TestWhatMapPromises(t *testing.T) {
	shouts := func(n int) map[string]int { return map[string]int{"shout": n} }
	large := slices.Repeat([]string{strings.Repeat("x", 100<<10)}, 4)
	unlisted := &workflow.Item[string, string]{Name: "unlisted", Do: obey}
	changeTo := func(handler plot) func(scene) {
		return func(kit scene) { kit.Deploy(versionOf("2", handler)); kit.Replay("op") }
	}
	keep(t, map[string]promise{
		"no items":                  {handler: maps(obedient, 0), then: after(0), want: `""`},
		"equal inputs":              {handler: maps(obedient, 0, "a", "b", "a"), want: `"A B A"`, calls: shouts(3)},
		"in order, not as they end": {handler: maps(obedient, 0, "sleep", "b"), want: `"SLEEP B"`, took: 24 * time.Hour, calls: shouts(2)},
		"a wait frees its place":    {handler: maps(obedient, 0, "sleep", "sleep", "sleep"), want: `"SLEEP SLEEP SLEEP"`, took: 24 * time.Hour},
		"large results":             {handler: maps(obedient, 0, large...), want: strconv.Quote(strings.ToUpper(strings.Join(large, " ")))},
		"a failure that may be":     {handler: maps(obedient, 1, "a", "fail", "c"), want: `"A refused C"`},
		"a panic is one failure":    {handler: maps(obedient, 1, "panic", "b"), want: `"panic B"`},
		"none may fail":             {handler: maps(obedient, 0, "a", "fail", "c"), want: "too_many_failures at m", calls: shouts(1)},
		"one too many":              {handler: maps(obedient, 1, "fail", "fail", "c"), want: "too_many_failures at m", calls: shouts(0)},
		"an item's wait runs out":   {handler: maps(obedient, 1, "await", "b"), then: after(time.Hour), want: `"wait_expired B"`},
		"within an item":            {handler: maps(nesting, 0, "a sleep", "b"), want: `"A SLEEP B"`, took: 24 * time.Hour, calls: shouts(3)},
		"equal ids":                 {handler: maps(named, 0, "a", "a"), want: "invalid_workflow at m", calls: shouts(0)},
		"too many items":            {handler: maps(obedient, 0, make([]string, 10_001)...), want: "invalid_workflow at m", calls: shouts(0)},
		"an item that is unlisted":  {handler: maps(unlisted, 0, "a"), want: "invalid_workflow at m"},
		"too many failures may be caught": {want: `"A refused too_many_failures"`, handler: func(ctx context.Context) (any, error) {
			line, _ := maps(obedient, 0, "a", "fail", "c")(ctx)
			return line, nil
		}},
		"an item is signalled by its id": {
			handler: maps(named, 0, "await", "b"), want: `"HI B"`,
			then: func(kit scene) { kit.Signal("op/m/await", "word", "hi") },
		},
		"an item is retried alone": {
			handler: maps(obedient, 0, "a", "b"), want: `"A B"`, calls: shouts(2),
			before: func(kit scene) { kit.FailStep("shout", 1, failure.Temporary(failure.CodeRateLimited, "slow down")) },
		},
		"outcomes are final, though an item is mended": {
			handler: inTurn(maps(obedient, 1, "a", "fail"), awaits[int]("go", year)), want: `["A refused",1]`, calls: shouts(2),
			then: func(kit scene) {
				kit.Correct("op/m/#2", workflowtest.Correction{Replace: `"b"`})
				kit.Replay("op/m/#2")
				kit.Signal("op", "go", 1)
			},
		},
		"ids let the inputs change": {
			handler: maps(named, 0, "a", "fail"), then: changeTo(maps(named, 0, "b", "a")), want: `"B A"`, calls: shouts(2),
		},
		"positions do not": {
			handler: maps(obedient, 0, "a", "fail"), then: changeTo(maps(obedient, 1, "a", "b")), want: `"A id_conflict"`, calls: shouts(1),
		},
	})
}
