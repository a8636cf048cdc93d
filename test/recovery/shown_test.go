package recovery

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/reprise/reprise/internal/core/advice"
	op "github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/engine/redrive"
	"github.com/reprise/reprise/internal/operator"
	"github.com/reprise/reprise/internal/testkit/world"
	"github.com/reprise/reprise/shared/failure"
)

func abandon(w *world.World, s *operator.Selection) operator.BulkReport {
	report, err := w.Operator.Bulk(w.Ctx, s, func(ctx context.Context, t operator.Target) (*operator.Result, error) {
		return w.Operator.Abandon(ctx, t, operator.Abandonment{Reason: "stale"})
	}, nil)
	w.OK(err)
	return report
}

func pinned(w *world.World, request redrive.Request) redrive.Request {
	preview, err := w.Operator.PreviewRedrive(w.Ctx, request, 0)
	w.OK(err)
	return preview.Pin(request)
}

func TestSafetyRule16ALimitIsNotFilledUpAgain(t *testing.T) {
	w, _ := world.Refused(t, "", "a", "b", "c", "d")
	selection, err := w.Operator.Select(w.Ctx, op.Filter{Limit: 3})
	w.OK(err)
	w.Done(w.Operator.Abandon(w.Ctx, selection.Members[0], operator.Abandonment{Reason: "by hand"}))
	world.Equal(t, "abandoned", abandon(w, selection).Done, 2)
	left, err := w.Operator.Select(w.Ctx, op.Filter{})
	w.OK(err)
	world.Equal(t, "left", left.Count, 1)
}

func TestSafetyRule16AChangeIsSeenWhateverTheClocksSay(t *testing.T) {
	w, s := world.Refused(t, "", "a", "b")
	selection, err := w.Operator.Select(w.Ctx, op.Filter{})
	w.OK(err)
	request := pinned(w, world.Fixed)
	request.AsOf = request.AsOf.Add(time.Hour)
	w.Patch("b", `{"cents":5}`)
	world.Equal(t, "replayed", w.Redrive(request).Initial, 1)
	s.WantCharged(t, "a")
	report := abandon(w, selection)
	world.Equal(t, "done, closed and refused", []int{report.Done, report.Closed, report.Refused}, []int{0, 1, 1})
}

func TestSafetyRule16ARunTakesThosePreviewedOrIsRefused(t *testing.T) {
	w, s := world.Refused(t, "", "a", "b")
	s.Fail("charge", failure.Business("declined", "no funds"))
	w.Order("declined")
	w.Pump()
	request := pinned(w, redrive.Request{Filter: op.Filter{Limit: 2}, Fixed: "the key was renewed"})
	w.Redrive(redrive.Request{Filter: op.Filter{Code: failure.CodePermissionDenied}, Fixed: "the key was renewed"})
	if _, err := w.Operator.StartRedrive(w.Ctx, request); !errors.As(err, new(*redrive.GoneError)) {
		t.Fatalf("the start gave %v", err)
	}
	w.Want("declined", op.Quarantined, "declined")
}

func TestSafetyRule16WhatBecomesEligibleLaterStaysOut(t *testing.T) {
	w, s := world.Refused(t, "require_approval: true", "a", "b")
	supervisor := operator.New(w.Env, "supervisor")
	w.Patch("a", `{"cents":5}`)
	w.Patch("b", `{"cents":5}`)
	w.Done(supervisor.Approve(w.Ctx, w.Target("a")))
	request := pinned(w, world.Ready)
	w.Done(supervisor.Approve(w.Ctx, w.Target("b")))
	w.Redrive(request)
	s.WantCharged(t, "a")
}

func TestSafetyRule16AHaltedRunKeepsItsFailures(t *testing.T) {
	w, s := world.Refused(t, "", "a", "b")
	s.Fail("charge", world.ErrDenied)
	s.Fail("charge", world.ErrDenied)
	halted := w.Redrive(world.Fixed)
	world.Equal(t, "status", halted.Status, redrive.Halted)
	w.Clock.Advance(time.Second)
	preview, err := w.Operator.PreviewRedrive(w.Ctx, world.Fixed, 0)
	w.OK(err)
	world.Equal(t, "left out", preview.Ineligible, map[advice.Obstacle]int{advice.HeldByRun(halted.RunID): 2})
	world.Equal(t, "members of a second run", w.Redrive(world.Fixed).Initial, 0)
	_, err = w.Operator.CancelRun(w.Ctx, halted.RunID)
	w.OK(err)
	world.Equal(t, "completed once it is cancelled", w.Redrive(world.Fixed).Completed, 2)
}

func TestAPreviewStartsOneRunHoweverOftenItIsStarted(t *testing.T) {
	w, _ := world.Refused(t, "", "a", "b", "c")
	request := pinned(w, world.Fixed)
	w.Patch("c", `{"cents":5}`)
	id := w.StartRun(request)
	world.Equal(t, "a second start", w.StartRun(request), id)
	run := w.AwaitRun(id)
	world.Equal(t, "completed and dropped", []int{run.Completed, run.Dropped}, []int{2, 1})
	world.Equal(t, "a late start", w.StartRun(request), id)
}

func TestAResumeAnswersOnlyTheHaltThatWasSeen(t *testing.T) {
	w, s := world.Refused(t, "", "a")
	s.Fail("charge", world.ErrDenied)
	s.Fail("charge", world.ErrDenied)
	halted := w.Redrive(world.Fixed)
	w.Clock.Advance(time.Minute)
	how := redrive.Resumption{Seen: halted.Stop.At}
	_, err := w.Operator.ResumeRun(w.Ctx, halted.RunID, how)
	w.OK(err)
	world.Equal(t, "status", w.AwaitRun(halted.RunID).Status, redrive.Halted)
	if _, err := w.Operator.ResumeRun(w.Ctx, halted.RunID, how); err == nil || !strings.Contains(err.Error(), "stopped again") {
		t.Errorf("the second resume gave %v", err)
	}
}

func TestAdviceLeadsThroughAnApproval(t *testing.T) {
	w, _ := world.Refused(t, "require_approval: true", "a")
	status, err := w.Operator.Status(w.Ctx, "")
	w.OK(err)
	world.Equal(t, "the first command", []string{status.Groups[0].NextAction[1].Verb, w.Show("a").Advice()[1].Verb}, []string{"correct", "correct"})
}

func TestSafetyRule16AFindingIsOutdatedByARequestThatIsSentAgain(t *testing.T) {
	w, s := world.NewShop(t, "lookups: 1", world.WithWindow)
	s.Fail("charge", world.ErrLost, world.ErrLost, world.ErrLost, world.ErrLost)
	w.Order("a")
	w.Wait(10 * time.Minute)
	// After the first, asking again changes neither its state nor its cause.
	w.RefusedWith("check the target")(w.Operator.Ask(w.Ctx, w.Target("a")))
	w.Wait(10 * time.Minute)
	seen := operator.AsSeen(w.Show("a").Dossier)
	w.RefusedWith("check the target")(w.Operator.Ask(w.Ctx, w.Target("a")))
	w.Wait(10 * time.Minute)
	w.RefusedWith("changed since")(w.Operator.Reconcile(w.Ctx, seen, operator.Verdict{Finding: op.Absent, Evidence: "not there an hour ago"}))
}
