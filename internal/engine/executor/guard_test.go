package executor_test

import (
	"context"
	"testing"

	op "github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/engine/kind"
	"github.com/reprise/reprise/internal/engine/redrive"
	"github.com/reprise/reprise/internal/operator"
	"github.com/reprise/reprise/internal/store/port"
	"github.com/reprise/reprise/internal/testkit/world"
)

// newForkedShop has the order's note choose between the effects ship and collect. Then it charges.
func newForkedShop(t *testing.T) (*world.World, *world.Shop) {
	w, s := world.NewShop(t, "")
	ship, collect := s.Effect("ship"), s.Effect("collect")
	w.Deploy(world.Define("1", func(ctx context.Context, in world.Order) (world.Receipt, error) {
		handOver := ship
		if in.Note == "collect" {
			handOver = collect
		}
		if _, err := handOver.Run(ctx, in); err != nil {
			return world.Receipt{}, err
		}
		return s.Charge.Run(ctx, in)
	}, ship, collect, s.Charge))
	s.Fail("charge", world.Always(world.ErrDenied)...)
	return w, s
}

func TestABranchThatWasRefusedIsNotSentBesideTheOther(t *testing.T) {
	for name, c := range map[string]struct {
		denied, notes []string
		stands        string
	}{
		"back to the first":   {[]string{"ship"}, []string{"collect", "ship"}, "collect"},
		"again to the second": {[]string{"ship", "collect"}, []string{"collect", "ship", "collect"}, "ship"},
	} {
		t.Run(name, func(t *testing.T) {
			w, s := newForkedShop(t)
			for _, effect := range c.denied {
				s.Fail(effect, world.ErrDenied)
			}
			w.Order("a")
			w.Settle()
			for _, note := range c.notes {
				w.Patch("a", `{"note":"`+note+`"}`)
				if run := w.Redrive(world.Ready); run.Status == redrive.Halted {
					_, err := w.Operator.CancelRun(w.Ctx, run.RunID)
					w.OK(err)
				}
				w.Settle()
			}
			world.Equal(t, "step", w.Want("a", op.Quarantined, op.CodeEffectNotMet).FailedStep, c.stands)
			s.WantCharged(t, "a")
		})
	}
}

func TestAnUndoneEffectIsSentAgainAheadOfThoseThatFollowedIt(t *testing.T) {
	w, s := world.PartlyDone(t)
	_, err := kind.CallOne(w.Ctx, w.Env, op.HandleOf("shop", "a"), port.Call{Verb: port.VerbUndo, Actor: "operator", Steps: []string{"reserve"}})
	w.OK(err)
	world.Equal(t, "completed", w.Redrive(world.Fixed).Completed, 1)
	world.Equal(t, "calls", s.Names(), []string{"undo reserve", "reserve", "ship"})
}

func TestKeepingADifferentEffectDoesNotExcuseItsRenaming(t *testing.T) {
	w, s := world.InReview(t)
	w.Done(w.Operator.Resolve(w.Ctx, w.Target("a"), operator.Resolution{Choice: operator.Keep, Note: "decided"}))
	w.Deploy(world.InTurn("2", s.Effect("pay")))
	w.Redrive(redrive.Request{Version: port.VersionCurrent})
	w.Settle()
	w.Want("a", op.Quarantined, op.CodeEffectNotMet)
	s.WantCalls(t, "pay", 0)
}

func TestAStandingEffectWhoseRequestWouldDifferGoesToReview(t *testing.T) {
	w, s := world.PartlyDone(t)
	world.Equal(t, "planned review", w.Patch("a", `{"cents":5}`).Plan.Review, "reserve")
	w.Redrive(world.Ready)
	w.Want("a", op.Quarantined, op.CodeEffectChanged)
	world.Equal(t, "calls", s.Names(), nil)
}

func TestNoFallbackRunsAfterAnUnknownEffect(t *testing.T) {
	w, s := world.NewShop(t, "")
	fallback := s.Effect("fallback")
	w.Deploy(world.Define("1", func(ctx context.Context, in world.Order) (world.Receipt, error) {
		if _, err := s.Charge.Run(ctx, in); err != nil {
			_, _ = fallback.Run(ctx, in)
		}
		return world.Receipt{}, nil
	}, s.Charge, fallback))
	s.Fail("charge", world.ErrLost)
	w.Order("a")
	w.Settle()
	world.Equal(t, "calls", s.Names(), []string{"charge", "lookup charge"})
}
