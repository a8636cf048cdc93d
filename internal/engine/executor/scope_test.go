package executor_test

import (
	"context"
	"fmt"
	"path"
	"strings"
	"testing"
	"time"

	op "github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/operator"
	"github.com/reprise/reprise/internal/testkit/world"
	"github.com/reprise/reprise/shared/failure"
	"github.com/reprise/reprise/shared/workflow"
)

func TestEveryCallSeesTheAttributesAndTheAttempt(t *testing.T) {
	for _, tenant := range []string{"acme", strings.Repeat("acme", 1000)} {
		w, s := world.NewShop(t, "")
		var seen []string
		faults := map[string]error{"woken 1": world.ErrDown, "charge 2": world.ErrDenied, "charge 3": world.ErrLost}
		s.On = func(ctx context.Context, c world.Call) error {
			attributes, err := workflow.Attributes(ctx)
			if err != nil {
				return err
			}
			call := fmt.Sprint(c.Name, " ", workflow.Attempt(ctx))
			seen = append(seen, fmt.Sprint(call, " ", attributes["tenant"] == tenant))
			attributes["tenant"] = "changed by the caller"
			return faults[call]
		}
		line := &workflow.Item[int, int]{Name: "line", Do: func(ctx context.Context, n int) (int, error) {
			if err := workflow.Sleep(ctx, "nap", time.Hour); err != nil {
				return 0, err
			}
			return world.Step(ctx, s, "in an item", n)
		}}
		spec := workflow.Spec{Name: "shop", Version: "1", Effects: []workflow.AnyEffect{s.Charge}, Items: []workflow.AnyItem{line}}
		w.Deploy(workflow.New(spec, func(ctx context.Context, in world.Order) (_ world.Receipt, err error) {
			if _, err = world.Step(ctx, s, "first", 1); err == nil {
				err = workflow.Sleep(ctx, "pause", time.Hour)
			}
			if err == nil {
				_, err = world.Step(ctx, s, "woken", 1)
			}
			if err == nil {
				_, err = workflow.Map(ctx, "lines", []int{1}, line, workflow.Limits{})
			}
			if err != nil {
				return world.Receipt{}, err
			}
			return s.Charge.Run(ctx, in)
		}))
		w.SendWith("a", "tenant", tenant)
		for range 3 {
			w.Wait(61 * time.Minute)
		}
		w.SendWith("a", "tenant", "a duplicate's")
		w.Correct("a", operator.Correction{})
		w.Redrive(world.Ready)
		w.Settle()
		world.Equal(t, "calls", seen, []string{
			"first 1 true", "woken 1 true", "woken 2 true", "in an item 1 true", "charge 2 true", "charge 3 true", "lookup charge 3 true",
		})
	}
}

func TestAnAttributeThatAnErrorEchoesIsRedacted(t *testing.T) {
	w, s := world.NewShop(t, "")
	s.On = func(ctx context.Context, _ world.Call) error {
		attributes, _ := workflow.Attributes(ctx)
		return failure.Business("closed", "the account of %s is closed", attributes["customer"])
	}
	w.SendWith("a", "customer", "Ottoline Vane")
	w.Settle()
	world.Equal(t, "summary", w.Want("a", op.Quarantined, "closed").ErrorSummary, "the account of [redacted] is closed")
}

func TestLostAttributesAreAnErrorAndNotEmpty(t *testing.T) {
	w, s := world.NewShop(t, "")
	s.Fail("charge", world.ErrDenied)
	w.SendWith("a", "tenant", "acme")
	w.Settle()
	s.On = func(ctx context.Context, _ world.Call) error {
		_, err := workflow.Attributes(ctx)
		return err
	}
	// Only the input comes back.
	r := w.Record("a")
	input, err := w.Env.Blobs.Get(w.Ctx, r.Input())
	w.OK(err)
	w.OK(w.Env.Blobs.DeletePrefix(w.Ctx, path.Dir(r.Attributes())+"/"))
	w.OK(w.Env.Blobs.Put(w.Ctx, r.Input(), input))
	w.Redrive(world.Fixed)
	w.Settle()
	w.Want("a", op.Quarantined, op.CodeContentMissing)
}

func TestTheLoggerCarriesTheOperationAndTheStep(t *testing.T) {
	w, s := world.NewShop(t, "")
	s.On = func(ctx context.Context, _ world.Call) error {
		workflow.Logger(ctx).Info("inside")
		return world.ErrDenied
	}
	w.Deploy(world.Define("1", func(ctx context.Context, in world.Order) (world.Receipt, error) {
		workflow.Logger(ctx).Info("between")
		return s.Charge.Run(ctx, in)
	}, s.Charge))
	w.Order("a")
	w.Settle()
	w.Correct("a", operator.Correction{})
	const fields = `"workflow":"shop","operation_id":"a","attempt":1,"traffic":"live"`
	world.Equal(t, "lines from the handler, which a dry run does not add to", strings.Count(w.Logs.String(), `"msg":"between"`), 1)
	for _, line := range []string{`"msg":"between",` + fields + "}", `"msg":"inside",` + fields + `,"step":"charge"}`} {
		if !strings.Contains(w.Logs.String(), line) {
			t.Errorf("no %s in\n%s", line, &w.Logs)
		}
	}
}
