package executor_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	op "github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/engine/redrive"
	"github.com/reprise/reprise/internal/engine/signal"
	"github.com/reprise/reprise/internal/operator"
	"github.com/reprise/reprise/internal/testkit/world"
	"github.com/reprise/reprise/shared/workflow"
)

const (
	day     = 24 * time.Hour
	charged = `{"id":"rec-charge"}`
)

// waitingShop quotes, waits and charges.
func waitingShop(t *testing.T, settings string, wait func(context.Context, *world.Shop) error) (*world.World, *world.Shop) {
	w, s := world.NewShop(t, settings)
	w.Deploy(world.Define("1", func(ctx context.Context, in world.Order) (world.Receipt, error) {
		if _, err := world.Step(ctx, s, "quote", in.Item); err != nil {
			return world.Receipt{}, err
		}
		if err := wait(ctx, s); err != nil {
			return world.Receipt{}, err
		}
		return s.Charge.Run(ctx, in)
	}, s.Charge))
	return w, s
}

func sleeps(d time.Duration) func(context.Context, *world.Shop) error {
	return func(ctx context.Context, _ *world.Shop) error { return workflow.Sleep(ctx, "nap", d) }
}

func awaitsApproval(ctx context.Context, _ *world.Shop) error {
	_, err := workflow.Await[bool](ctx, "approval", day)
	return err
}

func wantHealthy(t *testing.T, w *world.World, id string) {
	t.Helper()
	w.WantResult(id, charged)
	world.Equal(t, "attempts", w.Record(id).Attempts(), 1)
	world.Equal(t, "dossiers", len(w.Dossiers(op.States...)), 0)
	world.Equal(t, "waiters", w.Waiters(), nil)
}

func TestASleepHoldsNoProcessAndSpendsNoAttempt(t *testing.T) {
	for _, tc := range []struct {
		name, settings string
		sleep          time.Duration
		queued         int
	}{
		{"a second keeps its message as a timer", "", time.Second, 1},
		{"an hour needs no message", "", time.Hour, 0},
		{"months outlast the queue and the retention", "", 200 * day, 0},
		{"a FIFO queue has no timers", "ordering: advance", time.Second, 0},
	} {
		t.Run(tc.name, func(t *testing.T) {
			w, s := waitingShop(t, "retry: {attempts: 1}, "+tc.settings, sleeps(tc.sleep))
			w.Order("a")
			w.Pump()
			world.Equal(t, "waiters", w.Waiters(), []string{"a at nap"})
			world.Equal(t, "messages", w.Queued(), tc.queued)
			w.Clock.Advance(tc.sleep - time.Millisecond)
			w.OK(w.Run(w.Ctx, 0))
			world.Equal(t, "calls before its time", s.Names(), []string{"quote"})
			w.Clock.Advance(time.Millisecond)
			w.OK(w.Run(w.Ctx, 0))
			world.Equal(t, "calls", s.Names(), []string{"quote", "charge"})
			wantHealthy(t, w, "a")
		})
	}
}

func TestAHandlerThatDropsTheErrorOfAWaitDoesNotRunAhead(t *testing.T) {
	w, s := waitingShop(t, "", func(ctx context.Context, _ *world.Shop) error {
		_ = workflow.Sleep(ctx, "nap", time.Hour)
		return nil
	})
	w.Order("a")
	w.OK(w.Run(w.Ctx, time.Minute))
	s.WantCharged(t)
	w.OK(w.Skim(w.Ctx, time.Hour))
	wantHealthy(t, w, "a")
}

func TestAWaitKeepsAPayloadOfAnySize(t *testing.T) {
	w, s := waitingShop(t, "", sleeps(time.Hour))
	order := world.Order{Item: "pen", Note: strings.Repeat("ü", 50_000)}
	w.Send("a", order)
	w.Pump()
	kept, _ := w.Record("a").Kept()
	w.OK(w.Skim(w.Ctx, time.Hour))
	world.Equal(t, "the order", s.Received("charge")[0].Order, order)
	world.Equal(t, "the payload outlives the operation", w.HasBlob(kept.Blob), false)
}

func TestAFailureAfterAWaitHasADossierWithThePayload(t *testing.T) {
	w, s := waitingShop(t, "", sleeps(time.Hour))
	s.Fail("charge", world.ErrDenied)
	w.Order("a")
	w.OK(w.Skim(w.Ctx, 2*time.Hour))
	w.Want("a", op.Quarantined, world.ErrDenied.Code)
	w.Patch("a", `{"cents":7}`)
	world.Equal(t, "completed", w.Redrive(world.Ready).Completed, 1)
	world.Equal(t, "calls", s.Names(), []string{"quote", "charge", "charge"})
	world.Equal(t, "the order", s.Standing[0].Order, world.Order{Item: "pen", Cents: 7})
}

func TestAReplayThatReachesAWaitIsCountedApart(t *testing.T) {
	w, s := waitingShop(t, "", awaitsApproval)
	ids := world.Numbered(12)
	s.Fail("quote", world.Always(world.ErrDenied)[:len(ids)]...)
	w.Order(ids...)
	w.Pump()
	report := w.Redrive(world.Fixed)
	world.Equal(t, "the run", []any{report.Status, report.Waiting, report.FailedAgain, report.Balanced}, []any{redrive.Completed, 12, 0, true})
	world.Equal(t, "where it waits", w.Show(ids[0]).WaitingAt, "approval")
	for _, id := range ids {
		world.Equal(t, "the signal", w.Signal(id, "approval", "true"), signal.Delivered)
	}
	w.Pump()
	world.Equal(t, "charges", len(s.Charged()), 12)
	world.Equal(t, "waiters", w.Waiters(), nil)
}

func TestAWaitThatRunsOut(t *testing.T) {
	t.Run("uncaught, it fails, and a replay waits anew", func(t *testing.T) {
		w, s := waitingShop(t, "", awaitsApproval)
		w.Order("a")
		w.OK(w.Skim(w.Ctx, day+time.Minute))
		world.Equal(t, "the step", w.Want("a", op.Quarantined, op.CodeWaitExpired).FailedStep, "approval")
		world.Equal(t, "a signal before the replay", w.Signal("a", "approval", "true"), signal.Late)
		world.Equal(t, "waiting", w.Redrive(world.Fixed).Waiting, 1)
		s.WantCharged(t)
		world.Equal(t, "the signal", w.Signal("a", "approval", "true"), signal.Delivered)
		w.Pump()
		s.WantCharged(t, "a")
	})
	t.Run("a correction warns of an old answer, and a rerun sets it aside", func(t *testing.T) {
		w, s := waitingShop(t, "", awaitsApproval)
		s.Fail("charge", world.ErrDenied)
		w.Order("a")
		w.Pump()
		w.Signal("a", "approval", "true")
		w.Pump()
		corrected := w.Done(w.Operator.Correct(w.Ctx, w.Target("a"), operator.Correction{Note: "n", Patch: []byte(`{"item":"yacht"}`)}))
		if !strings.Contains(corrected.Warning.String(), "--rerun-step approval") {
			t.Errorf("the warning is %q", corrected.Warning)
		}
		rerun := w.Done(w.Operator.Correct(w.Ctx, w.Target("a"), operator.Correction{Note: "n", Rerun: []string{"approval"}}))
		world.Equal(t, "its signals and warnings", len(rerun.Signals)+len(rerun.Warning), 0)
		world.Equal(t, "a signal before the replay", w.Signal("a", "approval", "true"), signal.Late)
		world.Equal(t, "waiting", w.Redrive(world.Ready).Waiting, 1)
		s.WantCharged(t)
	})
	t.Run("caught, it stays run out", func(t *testing.T) {
		w, s := waitingShop(t, "", func(ctx context.Context, s *world.Shop) error {
			if err := awaitsApproval(ctx, s); !errors.Is(err, workflow.ErrExpired) {
				return errors.Join(err, errors.New("it did not run out"))
			}
			return nil
		})
		s.Fail("charge", world.ErrDenied)
		w.Order("a")
		w.OK(w.Skim(w.Ctx, day+time.Minute))
		world.Equal(t, "the signal", w.Signal("a", "approval", "true"), signal.Late)
		world.Equal(t, "completed", w.Redrive(world.Fixed).Completed, 1)
	})
	t.Run("the business deadline comes first", func(t *testing.T) {
		w, _ := waitingShop(t, "deadline: 1h", awaitsApproval)
		w.Order("a")
		w.OK(w.Skim(w.Ctx, 2*time.Hour))
		w.Want("a", op.Quarantined, op.CodeDeadlinePassed)
	})
}

func TestPollingSpendsNoAttemptAndOpensNoBreaker(t *testing.T) {
	asked := 0
	w, s := waitingShop(t, "retry: {attempts: 1}", func(ctx context.Context, _ *world.Shop) error {
		_, err := workflow.Poll(ctx, "job", "j1", func(context.Context, string) (string, bool, error) {
			asked++
			return "ready", asked == 34, nil
		}, workflow.Polling{Every: 30 * time.Second, Within: day}, workflow.DependsOn("provider"))
		return err
	})
	w.Order("a")
	w.OK(w.Run(w.Ctx, time.Hour))
	world.Equal(t, "checks", asked, 34)
	world.Equal(t, "calls", s.Names(), []string{"quote", "charge"})
	wantHealthy(t, w, "a")
}

func TestFailuresOfALongPollDoNotAddUp(t *testing.T) {
	asked := 0
	w, _ := waitingShop(t, "retry: {attempts: 2}", func(ctx context.Context, _ *world.Shop) error {
		_, err := workflow.Poll(ctx, "job", "j1", func(context.Context, string) (int, bool, error) {
			if asked++; asked%3 == 0 {
				return 0, false, world.ErrDown
			}
			return 0, asked >= 20, nil
		}, workflow.Polling{Every: 10 * time.Minute, Within: day})
		return err
	})
	w.Order("a")
	w.OK(w.Run(w.Ctx, 5*time.Hour))
	w.WantResult("a", charged)
}

func TestAWaitKeepsItsPlaceInAnOrderedGroup(t *testing.T) {
	w, s := waitingShop(t, "ordering: pause", func(ctx context.Context, s *world.Shop) error {
		if workflow.OperationID(ctx) == "A1" {
			return awaitsApproval(ctx, s)
		}
		return nil
	})
	w.Order("A1", "A2", "B1")
	w.OK(w.Skim(w.Ctx, time.Hour))
	s.WantCharged(t, "B1")
	w.Signal("A1", "approval", "true")
	w.Pump()
	s.WantCharged(t, "B1", "A1", "A2")
}

func TestAWakeUpThatSQSDeadLettersIsSentAgain(t *testing.T) {
	w, _ := waitingShop(t, "", sleeps(time.Minute))
	w.Order("a")
	w.Pump()
	w.Clock.Advance(time.Minute)
	w.Throttle()
	w.OK(w.Run(w.Ctx, 10*time.Minute))
	wantHealthy(t, w, "a")
}

func TestAWaitOfMoreThanFiveYearsIsRefused(t *testing.T) {
	w, _ := waitingShop(t, "", sleeps(6*365*day))
	w.Order("a")
	w.Pump()
	w.Want("a", op.Quarantined, op.CodeInvalidWorkflow)
}
