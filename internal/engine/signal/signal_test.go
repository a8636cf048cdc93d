package signal_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/reprise/reprise/internal/core/message"
	op "github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/engine/signal"
	"github.com/reprise/reprise/internal/store/port"
	"github.com/reprise/reprise/internal/testkit/world"
	"github.com/reprise/reprise/shared/workflow"
)

const day = 24 * time.Hour

// asking runs a step, sleeps for as many days as the order has cents, and returns the word of a signal with its sender.
func asking(t *testing.T) (*world.World, *world.Shop) {
	w, s := world.NewShop(t, "")
	w.Deploy(world.Define("1", func(ctx context.Context, in world.Order) (world.Receipt, error) {
		if _, err := world.Step(ctx, s, "quote", in.Item); err != nil {
			return world.Receipt{}, err
		}
		if err := workflow.Sleep(ctx, "nap", time.Duration(in.Cents)*day); err != nil {
			return world.Receipt{}, err
		}
		word, err := workflow.Await[string](ctx, "word", day)
		return world.Receipt{ID: word + " from " + workflow.SignalledBy(ctx, "word")}, err
	}))
	return w, s
}

const yes = `{"id":"yes from ana"}`

var order = world.Order{Item: "pen"}

func TestTheFirstSignalCountsAndWakesWithoutASweep(t *testing.T) {
	w, _ := asking(t)
	w.Send("a", order)
	w.Pump()
	world.Equal(t, "the first", w.Signal("a", "word", `"yes"`), signal.Delivered)
	world.Equal(t, "the second", w.Signal("a", "word", `"no"`), signal.Duplicate)
	w.Pump()
	w.WantResult("a", yes)
	world.Equal(t, "the third", w.Signal("a", "word", `"no"`), signal.Duplicate)
	world.Equal(t, "another name", w.Signal("a", "other", ``), signal.Late)
	world.Equal(t, "the sender", w.Record("a").Signals()[0].By, "ana")
}

func TestASignalMayComeEarly(t *testing.T) {
	t.Run("before the message", func(t *testing.T) {
		w, _ := asking(t)
		world.Equal(t, "the first", w.Signal("a", "word", `"yes"`), signal.Stored)
		world.Equal(t, "the second", w.Signal("a", "word", `"no"`), signal.Duplicate)
		w.Send("a", order)
		w.Pump()
		w.WantResult("a", yes)
	})
	t.Run("before a sleep that outlasts the retention", func(t *testing.T) {
		w, _ := asking(t)
		w.Signal("a", "word", `"yes"`)
		w.Send("a", world.Order{Item: "pen", Cents: 200})
		w.OK(w.Skim(w.Ctx, 201*day))
		w.WantResult("a", yes)
	})
	t.Run("while the operation is quarantined for longer than the retention", func(t *testing.T) {
		w, s := asking(t)
		s.Fail("quote", world.ErrDenied)
		w.Send("a", order)
		w.Pump()
		w.Signal("a", "word", `"yes"`)
		w.OK(w.Skim(w.Ctx, 200*day))
		w.Redrive(world.Fixed)
		w.WantResult("a", yes)
	})
}

func TestASignalBetweenTheLookAndTheSuspensionIsNotMissed(t *testing.T) {
	w, _ := world.NewShop(t, "")
	w.Deploy(world.Define("1", func(ctx context.Context, _ world.Order) (world.Receipt, error) {
		word, err := workflow.Await[string](ctx, "word", day)
		if err != nil {
			world.Equal(t, "the signal", w.Signal("a", "word", `"yes"`), signal.Stored)
		}
		return world.Receipt{ID: word}, err
	}))
	w.Send("a", order)
	w.Pump()
	w.WantResult("a", `{"id":"yes"}`)
}

func TestASignalWhoseMessageIsLostStillWakes(t *testing.T) {
	w, _ := asking(t)
	w.Send("a", order)
	w.Pump()
	lost := false
	w.WatchSends(func(port.Queue, message.Outgoing) (err error) {
		if !lost {
			lost, err = true, errors.New("throttled")
		}
		return err
	})
	world.Equal(t, "the signal", w.Signal("a", "word", `"yes"`), signal.Delivered)
	w.OK(w.Run(w.Ctx, op.DeliveryGrace+time.Minute))
	w.WantResult("a", yes)
}

func TestASignalAfterTheWaitsEndIsLateBeforeAnyWorkerHasLooked(t *testing.T) {
	w, _ := asking(t)
	w.Send("a", order)
	w.Pump()
	w.Clock.Advance(day + time.Second)
	world.Equal(t, "the signal", w.Signal("a", "word", `"yes"`), signal.Late)
	w.OK(w.Run(w.Ctx, 0))
	w.Want("a", op.Quarantined, op.CodeWaitExpired)
}

func TestASignalOfTheWrongTypeNamesItsWait(t *testing.T) {
	w, _ := asking(t)
	w.Send("a", order)
	w.Signal("a", "word", `7`)
	w.Pump()
	world.Equal(t, "the step", w.Want("a", op.Quarantined, op.CodeInvalidSignal).FailedStep, "word")
}

func TestSignalsThatNoOperationCouldTakeAreRefused(t *testing.T) {
	w, _ := asking(t)
	w.Send("a", order)
	w.Pump()
	for _, tc := range []struct{ id, name, data, want string }{
		{"", "word", "1", "id"},
		{"a", "", "1", "name"},
		{"a", "a\nb", "1", "name"},
		{"a", "\xff", "1", "name"},
		{"a", "word", "yes", "not JSON"},
		{"a", "word", "\"\xff\"", "not JSON"},
		{"a", "word", `"` + strings.Repeat("x", signal.MaxData) + `"`, "bytes"},
		{"a", "quote", "1", "takes no signal"},
	} {
		_, err := signal.Send(w.Ctx, w.Env, w.Env.Config.Workflows["shop"], tc.id, tc.name, []byte(tc.data), "ana")
		if !errors.Is(err, signal.ErrInvalid) || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%q %q: got %v, want a refusal with %q", tc.id, tc.name, err, tc.want)
		}
	}
}

func TestNoSignalOutlivesItsOperationOrItsRetention(t *testing.T) {
	w, _ := asking(t)
	stored := func(id, name string) bool {
		box, err := w.Env.Records().Signal(w.Ctx, op.HandleOf("shop", id), name, 0)
		w.OK(err)
		return box.Value.Exists()
	}
	w.Signal("a", "word", `"yes"`)
	w.Signal("a", "misspelt", `"yes"`)
	w.Signal("never sent", "word", `"yes"`)
	w.Send("a", order)
	w.Pump()
	world.Equal(t, "once a has completed", []bool{stored("a", "word"), stored("a", "misspelt"), stored("never sent", "word")}, []bool{false, false, true})
	w.OK(w.Skim(w.Ctx, w.Env.Config.Retention.Std()+day))
	world.Equal(t, "after the retention", stored("never sent", "word"), false)
	list, err := w.Env.Store.Query(w.Ctx, port.Query{Table: port.Idempotency, Partition: "signals", Limit: 10})
	w.OK(err)
	world.Equal(t, "entries left", len(list), 0)
}
