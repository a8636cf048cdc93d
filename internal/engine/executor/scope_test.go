package executor_test

import (
	"context"
	"fmt"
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
		s.On = func(ctx context.Context, c world.Call) error {
			attributes, err := workflow.Attributes(ctx)
			seen = append(seen, fmt.Sprint(c.Name, " ", workflow.Attempt(ctx), " ", attributes["tenant"] == tenant))
			attributes["tenant"] = "changed by the caller"
			return err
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
		s.Fail("woken", world.ErrDown)
		s.Fail("charge", world.ErrDenied, world.ErrLost)
		w.SendWith("a", "tenant", tenant)
		w.Settle()
		w.SendWith("a", "tenant", "a duplicate's")
		w.Correct("a", operator.Correction{})
		w.Redrive(world.Ready)
		w.Settle()
		world.Equal(t, "calls", seen, []string{
			"first 1 true", "woken 1 true", "woken 2 true", "in an item 1 true", "charge 2 true", "charge 3 true", "lookup 3 true",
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
	w, s := world.Refused(t, "", "a")
	s.On = func(ctx context.Context, _ world.Call) error {
		_, err := workflow.Attributes(ctx)
		return err
	}
	w.OK(w.Env.Blobs.Put(w.Ctx, w.Record("a").Attributes(), []byte("damaged")))
	w.Redrive(world.Fixed)
	w.Settle()
	w.Want("a", op.Quarantined, op.CodeContentMissing)
}

func TestTheLoggerCarriesTheOperationAndTheStep(t *testing.T) {
	w, s := world.NewShop(t, "")
	s.On = func(ctx context.Context, _ world.Call) error { workflow.Logger(ctx).Info("inside"); return nil }
	w.Deploy(world.Define("1", func(ctx context.Context, in world.Order) (world.Receipt, error) {
		workflow.Logger(ctx).Info("between")
		return s.Charge.Run(ctx, in)
	}, s.Charge))
	s.Fail("charge", world.ErrDenied)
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
