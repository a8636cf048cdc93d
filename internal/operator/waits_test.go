package operator_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/reprise/reprise/internal/engine/signal"
	"github.com/reprise/reprise/internal/operator"
	"github.com/reprise/reprise/internal/testkit/world"
	"github.com/reprise/reprise/shared/workflow"
)

// approvals deploys a shop that charges, awaits the signal "ok" for a day, and returns its data. An order for
// several items has each of them do that.
func approvals(t *testing.T, settings string) (*world.World, *world.Shop) {
	t.Helper()
	w, s := world.NewShop(t, settings)
	one := &workflow.Item[world.Order, string]{Name: "one", Do: func(ctx context.Context, o world.Order) (string, error) {
		if _, err := s.Charge.Run(ctx, o); err != nil {
			return "", err
		}
		return workflow.Await[string](ctx, "ok", 24*time.Hour)
	}}
	w.Deploy(workflow.New(workflow.Spec{Name: "shop", Version: "1", Effects: []workflow.AnyEffect{s.Charge}, Items: []workflow.AnyItem{one}},
		func(ctx context.Context, o world.Order) (string, error) {
			if o.Item != "several" {
				return one.Do(ctx, o)
			}
			_, err := workflow.Map(ctx, "each", []world.Order{o, o, o}, one, workflow.Limits{Concurrency: 1, MaxFailures: 3})
			return "all", err
		}))
	return w, s
}

var several = world.Order{Item: "several", Cents: 1}

func send(w *world.World, id, name, data string) *operator.SignalReceipt {
	receipt, err := w.Operator.Signal(w.Ctx, w.Target(id), name, []byte(data))
	w.OK(err)
	return receipt
}

func waiting(w *world.World, f operator.WaitFilter) (ids []string) {
	f.Limit = 100
	waits, err := w.Operator.Waits(w.Ctx, f)
	w.OK(err)
	for _, waiter := range waits.Waiters {
		ids = append(ids, waiter.OperationID)
	}
	return ids
}

func TestASignalSaysWhatBecameOfIt(t *testing.T) {
	w, _ := approvals(t, "")
	w.Order("expired")
	w.Wait(25 * time.Hour)
	w.Order("a")
	w.Pump()
	for _, c := range []struct {
		id, name          string
		want              signal.Result
		sentence, warning string
	}{
		{"a", "okay", signal.Stored, "takes it when it comes to okay", "waits at ok;"},
		{"a", "ok", signal.Delivered, "goes on", ""},
		{"a", "ok", signal.Duplicate, "from operator", ""},
		{"b", "ok", signal.Stored, "Stored", "no operation with that id"},
		{"expired", "ok", signal.Late, "no longer waits", ""},
	} {
		got := send(w, c.id, c.name, `"yes"`)
		warning := got.Warning.String()
		if got.Result != c.want || !strings.Contains(got.Sentence(), c.sentence) || !strings.Contains(warning, c.warning) || (warning == "") != (c.warning == "") {
			t.Errorf("%+v: got %q, warning %q", c, got.Sentence(), warning)
		}
	}
	_, err := w.Operator.Signal(w.Ctx, w.Target("a"), "ok", []byte("{"))
	if _, usage := errors.AsType[*operator.UsageError](err); !usage {
		t.Errorf("broken data gave %v", err)
	}
}

func TestWaitsAreFilteredOrderedAndBounded(t *testing.T) {
	w, _ := approvals(t, "")
	for _, id := range []string{"c", "a", "b"} {
		w.Order(id)
		w.Wait(time.Minute)
	}
	for f, want := range map[operator.WaitFilter][]string{
		{}: {"c", "a", "b"}, {Workflow: "SHOP", Owner: "Finance", Name: "ok", Kind: "Signal"}: {"c", "a", "b"},
		{Owner: "sales"}: nil, {Name: "OK"}: nil, {Kind: "sleep"}: nil,
	} {
		world.Equal(t, "listed", waiting(w, f), want)
	}
	for limit, more := range map[int]bool{2: true, 3: false} {
		waits, err := w.Operator.Waits(w.Ctx, operator.WaitFilter{Limit: limit})
		w.OK(err)
		world.Equal(t, "a page", []any{len(waits.Waiters), waits.More}, []any{limit, more})
	}
	for _, f := range []operator.WaitFilter{{}, {Limit: operator.MaxWaits + 1}, {Limit: 1, Kind: "nap"}, {Limit: 1, Workflow: "shoe"}} {
		if _, err := w.Operator.Waits(w.Ctx, f); !errors.As(err, new(*operator.UsageError)) {
			t.Errorf("%+v gave %v", f, err)
		}
	}
}

func TestTheDaysFiguresCountItemsAndWaits(t *testing.T) {
	w, _ := approvals(t, "")
	for _, id := range []string{"p/each/#1", "p/each/#2", "p/each/#3"} {
		send(w, id, "ok", `"yes"`)
	}
	w.Send("p", several)
	w.Order("a")
	w.Pump()
	m, err := w.Operator.Metrics(w.Ctx, "", 1)
	w.OK(err)
	world.Equal(t, "figures", m.Daily[0].Figures, operator.Figures{Completed: 4, Items: 3, Waits: 1})
}
