package executor_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reprise/reprise/internal/core/config"
	op "github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/engine/redrive"
	"github.com/reprise/reprise/internal/operator"
	"github.com/reprise/reprise/internal/testkit/world"
	"github.com/reprise/reprise/shared/workflow"
)

// bill makes each call cost 100 tokens and 0.1. The first calls then fail with the given errors.
func bill(s *world.Shop, errs ...error) {
	s.On = func(ctx context.Context, _ world.Call) (err error) {
		workflow.RecordUsage(ctx, workflow.Usage{InputTokens: 70, OutputTokens: 30, Cost: 0.1})
		if n := len(s.Calls); n <= len(errs) {
			err = errs[n-1]
		}
		return err
	}
}

func TestACapStopsAnOperationBeforeItsNextStep(t *testing.T) {
	for name, c := range map[string]struct {
		cap    string
		errs   []error
		calls  int
		before string
	}{
		"tokens":          {"tokens: 250", nil, 3, turn(4)},
		"cost":            {"cost: 1", nil, 10, turn(11)},
		"the lower":       {"tokens: 200, cost: 1", nil, 2, turn(3)},
		"billed failures": {"tokens: 300", []error{nil, errTruncated, errThrottled}, 3, turn(2)},
		"no step is left": {"tokens: 1150", nil, 12, ""},
	} {
		t.Run(name, func(t *testing.T) {
			w, s := inTurns(t, "cap: {"+c.cap+"}", 12)
			bill(s, c.errs...)
			w.Order("a")
			w.Settle()
			world.Equal(t, "calls", len(s.Calls), c.calls)
			if c.before == "" {
				world.Equal(t, "completed", w.Record("a").Closed(), true)
				return
			}
			world.Equal(t, "stopped before", w.Want("a", op.Quarantined, op.CodeCapReached).FailedStep, c.before)
		})
	}
}

func TestOnlyAnOperatorRaisesACap(t *testing.T) {
	w, s := inTurns(t, "cap: {tokens: 200}", 5)
	bill(s)
	w.Order("a")
	w.Settle()
	d := w.Want("a", op.Quarantined, op.CodeCapReached)
	world.Equal(t, "summary", d.ErrorSummary, "it has reached its cap of 200 tokens, with 200 tokens")
	if advice := d.Advice().String(); !strings.Contains(advice, "reprise correct shop a --cap-tokens N") {
		t.Errorf("the advice is %s", advice)
	}
	_, err := w.Operator.CancelRun(w.Ctx, w.Redrive(world.Fixed).RunID)
	w.OK(err)
	w.Settle()
	w.Want("a", op.Quarantined, op.CodeCapReached)
	world.Equal(t, "calls after a redrive", len(s.Calls), 2)

	for reason, limit := range map[string]config.Cap{
		"reached its cap":   {},
		"leaves it nothing": {Tokens: 200}, "can only be raised": {Tokens: 150}, "no cap on cost": {Cost: 5},
	} {
		w.RefusedWith(reason)(w.Operator.Correct(w.Ctx, w.Target("a"), operator.Correction{Note: "more", Cap: limit}))
	}
	for _, limit := range []config.Cap{{Tokens: -1}, {Cost: -1}, {Cost: math.NaN()}, {Cost: math.Inf(1)}} {
		if err := (operator.Correction{Note: "more", Cap: limit}).Check(); err == nil {
			t.Errorf("a cap of %s is accepted", limit)
		}
	}

	w.Correct("a", operator.Correction{Cap: config.Cap{Tokens: 400}})
	// The rehearsal reaches the new cap, and halts its run.
	run := w.Redrive(world.Ready).RunID
	d = w.Want("a", op.Quarantined, op.CodeCapReached)
	world.Equal(t, "cap and calls", []int{d.Cap.Tokens, len(s.Calls)}, []int{400, 4})
	if !slices.ContainsFunc(d.History, func(e op.Event) bool { return e.Reason == "raised its cap from 200 tokens to 400 tokens" }) {
		t.Errorf("the history is %+v", d.History)
	}

	w.Correct("a", operator.Correction{Cap: config.Cap{Tokens: 401}})
	_, err = w.Operator.ResumeRun(w.Ctx, run, redrive.Resumption{})
	w.OK(err)
	w.AwaitRun(run)
	w.Want("a", op.Completed, op.CodeCapReached)
	world.Equal(t, "calls", len(s.Calls), 5)
}

func TestNothingThatAHandlerDoesGetsPastItsCap(t *testing.T) {
	type step = func(ctx context.Context, name string) error
	var w *world.World
	for name, between := range map[string]func(context.Context, step) error{
		"a wait": func(ctx context.Context, run step) error {
			return errors.Join(workflow.Sleep(ctx, "nap", 30*time.Second), run(ctx, "second"))
		},
		"a negative amount": func(ctx context.Context, run step) error {
			workflow.RecordUsage(ctx, workflow.Usage{InputTokens: -1000})
			return run(ctx, "second")
		},
		"a dropped error": func(ctx context.Context, run step) error {
			_, _ = run(ctx, "second"), run(ctx, "third")
			return nil
		},
		"a crash after a billed failure": func(ctx context.Context, _ step) error {
			_, err := workflow.Fallback(ctx, "second", 0,
				workflow.Alternative[int, int]{Name: "billed", Do: func(ctx context.Context, _ int) (int, error) {
					workflow.RecordUsage(ctx, workflow.Usage{InputTokens: 50})
					return 0, errTruncated
				}},
				workflow.Alternative[int, int]{Name: "deadly", Do: func(context.Context, int) (int, error) {
					w.Process.Kill()
					return 0, nil
				}})
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			var s *world.Shop
			w, s = world.NewShop(t, "cap: {tokens: 200}")
			bill(s)
			run := func(ctx context.Context, name string) error {
				_, err := world.Step(ctx, s, name, 0)
				return err
			}
			w.Deploy(world.Define("1", func(ctx context.Context, in world.Order) (world.Receipt, error) {
				if err := errors.Join(run(ctx, "first"), between(ctx, run)); err != nil {
					return world.Receipt{}, err
				}
				return s.Charge.Run(ctx, in)
			}, s.Charge))
			w.Order("a")
			w.Settle()
			d := w.Want("a", op.Quarantined, op.CodeCapReached)
			world.Equal(t, "tokens", d.InputTokens+d.OutputTokens, 200)
			s.WantCharged(t)
		})
	}
}

func TestEachItemHasACapOfItsOwn(t *testing.T) {
	w, s := world.NewShop(t, "cap: {tokens: 200}")
	s.On = func(ctx context.Context, _ world.Call) error {
		workflow.RecordUsage(ctx, workflow.Usage{InputTokens: 100})
		return nil
	}
	spend := func(ctx context.Context, turns int) (_ int, err error) {
		for n := 0; n < turns && err == nil; n++ {
			_, err = world.Step(ctx, s, turn(n), n)
		}
		return turns, err
	}
	item := &workflow.Item[int, int]{Name: "part", Do: spend}
	w.Deploy(workflow.New(workflow.Spec{Name: w.Name, Version: "1", Items: []workflow.AnyItem{item}}, func(ctx context.Context, turns int) (int, error) {
		if _, err := spend(ctx, turns); err != nil {
			return 0, err
		}
		if _, err := workflow.Map(ctx, "parts", []int{2, 2, 3}, item, workflow.Limits{MaxFailures: 1}); err != nil {
			return 0, err
		}
		return world.Step(ctx, s, "join", 0)
	}))
	w.Send("thrifty", 1)
	w.Send("spent", 2)
	w.Settle()
	world.Equal(t, "the parent completed", w.Record("thrifty").Closed(), true)
	w.Want("thrifty/parts/#3", op.Quarantined, op.CodeCapReached)
	world.Equal(t, "stopped before", w.Want("spent", op.Quarantined, op.CodeCapReached).FailedStep, "parts")
	world.Equal(t, "calls", len(s.Calls), 1+3*2+1+2)
}
