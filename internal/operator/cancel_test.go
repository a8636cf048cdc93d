package operator_test

import (
	"testing"
	"time"

	op "github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/engine/signal"
	"github.com/reprise/reprise/internal/operator"
	"github.com/reprise/reprise/internal/testkit/world"
)

func cancel(w *world.World, id string, undo bool) (*operator.Result, error) {
	done, err := w.Operator.Cancel(w.Ctx, w.Target(id), operator.Cancellation{Reason: "withdrawn", Undo: undo})
	if done == nil {
		return nil, err
	}
	return &done.Result, err
}

func hasSignal(w *world.World, id, name string) bool {
	box, err := w.Env.Records().Signal(w.Ctx, op.HandleOf(w.Name, id), name, 0)
	w.OK(err)
	return box.Value.Exists()
}

func TestCancellingKeepsTheReasonAndWhatStands(t *testing.T) {
	w, s := approvals(t, "")
	w.Order("a")
	w.Pump()
	send(w, "a", "later", "1")
	result := w.Done(cancel(w, "a", false))
	d := w.Want("a", op.Abandoned, op.CodeCancelled)
	world.Equal(t, "dossier", []string{d.AbandonReason, d.AbandonedBy, d.FailedStep}, []string{"withdrawn", "operator", "ok"})
	world.Equal(t, "warning", result.Warning.String(), "1 of its effects stand, or may stand, at the target")
	world.Equal(t, "waiting", waiting(w, operator.WaitFilter{}), nil)
	world.Equal(t, "a signal is left", hasSignal(w, "a", "later"), false)
	world.Equal(t, "again", w.Done(cancel(w, "a", false)).Unchanged, true)
	world.Equal(t, "a later signal", send(w, "a", "ok", "1").Result, signal.Late)

	input, _, err := w.Operator.Payload(w.Ctx, w.Target("a"), operator.Part{})
	w.OK(err)
	world.Equal(t, "input", len(input) > 0, true)
	m, err := w.Operator.Metrics(w.Ctx, "", 1)
	w.OK(err)
	world.Equal(t, "abandoned, entries and exits", []int64{m.Abandoned, m.Balance.Entries, m.Balance.Exits}, []int64{1, 1, 1})
	w.Order("a")
	w.Wait(25 * time.Hour)
	s.WantCalls(t, "charge", 1)
}

func TestCancellingWithAnUndo(t *testing.T) {
	for name, failsFirst := range map[string]bool{"healthy": false, "with a dossier": true} {
		t.Run(name, func(t *testing.T) {
			w, s := approvals(t, "")
			if failsFirst {
				s.Fail("charge", world.ErrDown)
			}
			w.Order("a")
			w.Wait(time.Hour)
			world.Equal(t, "has a dossier", w.Record("a").HasDossier(), failsFirst)
			s.Fail("undo charge", world.ErrDenied)
			w.RefusedWith("is in quarantine")(cancel(w, "a", true))
			w.Wait(25 * time.Hour)
			w.Want("a", op.Quarantined, op.CodeCancelled)
			world.Equal(t, "state", w.Done(cancel(w, "a", true)).CurrentState, op.Abandoned)
			s.WantCharged(t)
		})
	}
}

func TestACancelledOperationIsNotRememberedForAnEarlierFailure(t *testing.T) {
	w, s := approvals(t, "")
	s.Fail("charge", world.ErrDown)
	w.Order("a")
	w.Wait(time.Hour)
	w.Done(cancel(w, "a", false))
	w.Want("a", op.Abandoned, op.CodeCancelled)
}

func TestOnlyAWaitIsCancelled(t *testing.T) {
	w, s := approvals(t, "")
	s.Fail("charge", world.ErrDenied)
	w.Order("failed")
	w.Pump()
	send(w, "done", "ok", `"yes"`)
	w.Order("done", "waits")
	w.Pump()
	w.RefusedWith("abandon shop failed")(cancel(w, "failed", false))
	w.RefusedWith("already completed")(cancel(w, "done", false))
	if _, err := w.Operator.Cancel(w.Ctx, w.Target("waits"), operator.Cancellation{}); err == nil {
		t.Error("it was cancelled without a reason")
	}
}

func TestCancellingAParentClosesItsOpenItems(t *testing.T) {
	w, _ := approvals(t, "")
	w.Send("p", several)
	w.Pump()
	send(w, "p/each/#1", "ok", `"yes"`)
	w.Pump()
	// A worker has the third item when the parent is first cancelled.
	_, err := w.Env.Records().Update(w.Ctx, op.HandleOf("shop", "p/each/#3"), func(r *op.Record) error {
		r.LeaseOutOfBand(w.Clock.Now().Add(time.Minute))
		return nil
	})
	w.OK(err)
	for _, want := range [][]int{{1, 1}, {1, 0}, {0, 0}} {
		done, err := w.Operator.Cancel(w.Ctx, w.Target("p"), operator.Cancellation{Reason: "withdrawn"})
		world.Equal(t, "items cancelled and open", []int{done.ItemsCancelled, done.ItemsOpen}, want)
		world.Equal(t, "is an error", err != nil, want[1] > 0)
		w.Wait(2 * time.Minute)
	}
	for _, id := range []string{"p", "p/each/#2", "p/each/#3"} {
		w.Want(id, op.Abandoned, op.CodeCancelled)
	}
	world.Equal(t, "the first item", w.Record("p/each/#1").Progress(), op.Succeeded)
	world.Equal(t, "waiting", waiting(w, operator.WaitFilter{}), nil)
}

func TestAParentGoesOnWithoutACancelledItem(t *testing.T) {
	w, _ := approvals(t, "")
	w.Send("p", several)
	w.Pump()
	send(w, "p/each/#1", "ok", `"yes"`)
	send(w, "p/each/#2", "ok", `"yes"`)
	w.Pump()
	w.Done(cancel(w, "p/each/#3", false))
	w.Wait(2 * time.Minute)
	world.Equal(t, "parent", w.Record("p").Progress(), op.Succeeded)
}
