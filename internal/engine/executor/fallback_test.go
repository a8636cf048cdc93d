package executor_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	op "github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/operator"
	"github.com/reprise/reprise/internal/testkit/rig"
	"github.com/reprise/reprise/internal/testkit/world"
	"github.com/reprise/reprise/shared/failure"
	"github.com/reprise/reprise/shared/workflow"
)

var (
	errThrottled = failure.Temporary(failure.CodeRateLimited, "HTTP 429")
	errTruncated = failure.Content(failure.CodeTruncated, "the model reached its limit")
)

// model answers with its own name.
func model(s *world.Shop, name string) workflow.Alternative[string, string] {
	return workflow.Alternative[string, string]{Name: name, Do: func(ctx context.Context, _ string) (string, error) {
		return name, s.Take(ctx, world.Call{Name: name})
	}}
}

// withFallback deploys a handler that charges for what one of two models answers, and then sends a mail.
func withFallback(t *testing.T, settings string) (*world.World, *world.Shop) {
	w, s := world.NewShop(t, settings)
	w.Deploy(world.Define("1", func(ctx context.Context, in world.Order) (r world.Receipt, err error) {
		if in.Item, err = workflow.Fallback(ctx, "ask", in.Item, model(s, "first"), model(s, "second")); err != nil {
			return r, err
		}
		if r, err = s.Charge.Run(ctx, in); err != nil {
			return r, err
		}
		return world.Step(ctx, s, "mail", r)
	}, s.Charge))
	return w, s
}

func TestALaterRunRemembersWhichAlternativeAnswered(t *testing.T) {
	w, s := withFallback(t, "")
	s.Fail("first", world.ErrDown)
	s.Fail("mail", errThrottled, failure.Permanent("bad_address", "no such mailbox"))
	w.Order("a")
	w.Settle()
	world.Equal(t, "the step", w.Want("a", op.Quarantined, "bad_address").Steps[0], op.StepSummary{Name: "ask", Status: "done", Via: "second"})
	w.Redrive(world.Fixed)
	w.Want("a", op.Completed, "bad_address")
	world.Equal(t, "calls", s.Names(), []string{"first", "second", "charge", "mail", "mail", "mail"})
}

func TestAFallbackCostsNoWrite(t *testing.T) {
	w, s := withFallback(t, "")
	s.Fail("first b", errThrottled)
	w.Order("a", "b")
	w.Pump()
	s.WantCharged(t, "a", "b")
	world.Equal(t, "writes", []int64{w.Record("a").Revision(), w.Record("b").Revision()}, []int64{4, 4})
}

func TestAnOpenBreakerHoldsOnlyTheLastAlternative(t *testing.T) {
	w, s := withFallback(t, "")
	down := map[string]bool{"first": true}
	s.On = func(_ context.Context, c world.Call) error {
		if down[c.Name] {
			return world.ErrDown
		}
		return nil
	}
	for _, id := range world.Numbered(6) {
		w.Order(id)
		w.Pump()
	}
	s.WantCharged(t, world.Numbered(6)...)
	s.WantCalls(t, "first", 3)
	world.Equal(t, "dossiers", len(w.Dossiers(op.States...)), 0)

	down["second"] = true
	w.Order("late")
	w.Wait(time.Hour)
	world.Equal(t, "waiting for", w.Stored("late").Case.Waiting, op.CodeDependencyDown)

	down["first"] = false
	w.Settle()
	world.Equal(t, "answered by", w.Show("late").Steps[0].Via, "first")
}

func TestWhatCausesAFallback(t *testing.T) {
	fails := func(err error) func(*world.World) error { return func(*world.World) error { return err } }
	for name, c := range map[string]struct {
		first func(*world.World) error
		// state and code are empty if the second answers.
		state op.State
		code  string
	}{
		"an outage":          {first: fails(world.ErrDown)},
		"its own timeout":    {first: fails(context.DeadlineExceeded)},
		"a spent balance":    {first: fails(failure.Permanent(failure.CodeQuotaExhausted, "no credit"))},
		"a refusal":          {first: fails(failure.Content(failure.CodeRefused, "no"))},
		"an unknown outcome": {fails(failure.Unknown("sent", "no answer")), op.NeedsReconciliation, "sent"},
		"a business rule":    {fails(failure.Business("closed", "too late")), op.Quarantined, "closed"},
		"a gap in the input": {fails(failure.Insufficient("total")), op.Quarantined, failure.CodeSourceInsufficient},
		"a panic":            {func(*world.World) error { panic("bug") }, op.Quarantined, op.CodePanic},
		"the attempt's end": {func(w *world.World) error {
			w.Clock.Advance(29 * time.Second)
			return context.DeadlineExceeded
		}, op.RetryWait, failure.CodeTimeout},
	} {
		t.Run(name, func(t *testing.T) {
			w, s := withFallback(t, "")
			s.On = func(_ context.Context, call world.Call) error {
				if call.Name == "first" {
					return c.first(w)
				}
				return nil
			}
			w.Order("a")
			w.Pump()
			if c.state == "" {
				world.Equal(t, "calls", s.Names(), []string{"first", "second", "charge", "mail"})
				return
			}
			world.Equal(t, "calls", s.Names(), []string{"first"})
			world.Equal(t, "step", w.Want("a", c.state, c.code).FailedStep, "ask")
		})
	}
}

func TestTheLastAlternativeDecidesHowAFallbackFails(t *testing.T) {
	w, s := withFallback(t, "")
	s.Fail("first", failure.Permanent(failure.CodeUnauthenticated, "bad key"))
	s.Fail("second", errThrottled)
	w.Order("a")
	w.Settle()
	w.Want("a", op.Completed, failure.CodeRateLimited)
	world.Equal(t, "calls", s.Names(), []string{"first", "second", "first", "charge", "mail"})
}

func TestAnAlternativeThatBlamesAnEarlierStepCausesNoFallback(t *testing.T) {
	w, s := world.NewShop(t, "")
	s.On = func(ctx context.Context, c world.Call) error {
		if c.Name == "first" {
			return workflow.Blame(ctx, "read", failure.Permanent(failure.CodeInvalidInput, "it is empty"))
		}
		return nil
	}
	w.Deploy(world.Define("1", func(ctx context.Context, in world.Order) (r world.Receipt, err error) {
		if _, err = world.Step(ctx, s, "read", in); err == nil {
			_, err = workflow.Fallback(ctx, "ask", in.Item, model(s, "first"), model(s, "second"))
		}
		return r, err
	}))
	w.Order("a")
	w.Pump()
	w.Want("a", op.Quarantined, failure.CodeInvalidInput)
	world.Equal(t, "calls", s.Names(), []string{"read", "first"})
}

func TestACorrectedAnswerIsCheckedAgainstItsType(t *testing.T) {
	w, s := withFallback(t, "")
	s.Fail("charge", failure.Business("declined", "not for sale"))
	w.Order("a")
	w.Pump()
	w.RefusedWith("string is expected")(w.Operator.Correct(w.Ctx, w.Target("a"), operator.Correction{Note: "n", Step: "ask", Replace: []byte("7")}))
}

func TestAlternativesThatCannotBeToldApartAreRefused(t *testing.T) {
	w, s := world.NewShop(t, "")
	lists := map[string][]workflow.Alternative[string, string]{
		"none": nil, "twice": {model(s, "m"), model(s, "m")}, "unnamed": {model(s, "m"), model(s, "")}, "idle": {model(s, "m"), {Name: "n"}},
	}
	w.Deploy(world.Define("1", func(ctx context.Context, in world.Order) (world.Receipt, error) {
		_, err := workflow.Fallback(ctx, "ask", in.Item, lists[workflow.OperationID(ctx)]...)
		return world.Receipt{}, err
	}))
	for id := range lists {
		w.Order(id)
		w.Pump()
		if summary := w.Want(id, op.Quarantined, op.CodeInvalidWorkflow).ErrorSummary; !strings.Contains(summary, "alternative") {
			t.Errorf("%s: %s", id, summary)
		}
	}
	world.Equal(t, "calls", s.Names(), nil)
}

func TestEveryErrorThatEndsAnAttemptIsErrStopped(t *testing.T) {
	var (
		w *world.World
		s *world.Shop
	)
	step := func(ctx context.Context, name string, fn func(context.Context) error) error {
		_, err := workflow.Step(ctx, name, 0, func(ctx context.Context, _ int) (int, error) { return 0, fn(ctx) }, workflow.DependsOn("model"))
		return err
	}
	fails := func(ctx context.Context, name string, err error) error {
		return step(ctx, name, func(context.Context) error { return err })
	}
	charge := func(err error) func(context.Context) error {
		return func(ctx context.Context) error {
			s.Fail("charge", err)
			_, err := s.Charge.Run(ctx, world.Order{Item: "tea"})
			return err
		}
	}
	await := func(within time.Duration) func(context.Context) error {
		return func(ctx context.Context) error {
			_, err := workflow.Await[bool](ctx, "approval", within)
			return err
		}
	}
	takes := func(ctx context.Context, d time.Duration, err error) error {
		return step(ctx, "slow", func(context.Context) error { w.Clock.Advance(d); return err })
	}
	// Each gives the error of its last call.
	for name, c := range map[string]struct {
		call    func(context.Context) error
		stopped bool
	}{
		"a failed step":      {func(ctx context.Context) error { return fails(ctx, "a", world.ErrDown) }, false},
		"a refused effect":   {charge(failure.Business("declined", "no funds")), false},
		"a wait that ends":   {await(0), false},
		"a signal's wait":    {await(time.Hour), true},
		"a sleep":            {func(ctx context.Context) error { return workflow.Sleep(ctx, "nap", time.Hour) }, true},
		"an unknown effect":  {charge(world.ErrReset), true},
		"a step out of time": {func(ctx context.Context) error { return takes(ctx, 29*time.Second, context.DeadlineExceeded) }, true},
		"no time for a step": {func(ctx context.Context) error {
			_ = takes(ctx, 29*time.Second, world.ErrDown)
			return fails(ctx, "next", nil)
		}, true},
		"a yield": {func(ctx context.Context) error {
			_ = takes(ctx, 20*time.Second, nil)
			return fails(ctx, "next", nil)
		}, true},
		"a breaker that opens": {func(ctx context.Context) error {
			_, _ = fails(ctx, "a", world.ErrDown), fails(ctx, "b", world.ErrDown)
			return fails(ctx, "c", world.ErrDown)
		}, true},
		"the cap": {func(ctx context.Context) error {
			_ = step(ctx, "a", func(ctx context.Context) error { workflow.RecordUsage(ctx, workflow.Usage{InputTokens: 9}); return nil })
			return fails(ctx, "b", nil)
		}, true},
		"a name used twice": {func(ctx context.Context) error {
			_ = fails(ctx, "a", nil)
			return fails(ctx, "a", nil)
		}, true},
	} {
		t.Run(name, func(t *testing.T) {
			w, s = world.NewShop(t, "cap: {tokens: 9}")
			var first error
			w.Deploy(world.Define("1", func(ctx context.Context, _ world.Order) (world.Receipt, error) {
				begins := w.Clock.Now().Equal(rig.Start)
				err := c.call(ctx)
				if begins {
					first = err
				}
				return world.Receipt{}, err
			}, s.Charge))
			w.Order("a")
			w.Work()
			if first == nil || errors.Is(first, workflow.ErrStopped) != c.stopped {
				t.Errorf("got %v; want an error, and ErrStopped to be %t of it", first, c.stopped)
			}
		})
	}
}
