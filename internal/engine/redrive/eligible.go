package redrive

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/reprise/reprise/internal/core/advice"
	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/store"
	"github.com/reprise/reprise/internal/store/port"
)

// obstacle returns why an operation cannot be replayed as it stands, or nothing. Fixed says that
// a correction is about to be recorded.
func obstacle(env *store.Env, r *operation.Record, fixed bool) advice.Obstacle {
	w, now := env.Config.Workflows[r.Workflow()], env.Now()
	unknown := r.StepsWhere(operation.Step.Unsettled)
	switch {
	case w == nil:
		return advice.NotDeployed
	case r.Closed():
		return advice.AlreadyClosed
	case !r.NeedsPerson() || r.Leased(now):
		return advice.Busy
	case slices.ContainsFunc(unknown, func(s operation.Step) bool { return !s.Effect.HasLookup }):
		return advice.EffectUnknown
	case len(r.StepsWhere(operation.Step.InReview)) > 0:
		return advice.EffectInReview
	case r.Failure().Code == operation.CodeNotReplayable && r.Corrections() == 0 && r.State() == operation.Quarantined:
		return advice.NotReplayable
	case r.HasNoPayload():
		return advice.NotReplayable
	case r.ConflictsWith() != "":
		return advice.IDTaken
	case r.Unsplit(w):
		return advice.Unsplit
	case r.PastDeadline(now):
		return advice.PastDeadline
	case movedWithGroup(r) && len(r.Correctors()) == 0:
		// It has no fault of its own to correct, and no change to approve.
		return ""
	case r.State() == operation.Quarantined && len(unknown) == 0 && !fixed && !movedWithGroup(r):
		return advice.Uncorrected
	case w.RequireApproval && !r.Approved():
		return advice.Unapproved
	}
	return ""
}

func movedWithGroup(r *operation.Record) bool { return r.Failure().Code == operation.CodeGroupMoved }

// selector decides which operations a request takes.
type selector struct {
	env     *store.Env
	request Request
	// run is empty in a preview.
	run string
	// done reports whether an operation was dealt with on an earlier page.
	done func(*operation.Record) bool

	mu sync.Mutex
	// others holds the runs that candidates are in, and nil for one that is gone.
	others map[string]*Run
}

func newSelector(env *store.Env, request Request, run string) *selector {
	request.Shown = slices.Clone(request.Shown)
	slices.Sort(request.Shown)
	return &selector{env: env, request: request, run: run, others: map[string]*Run{}}
}

// refuses returns why the operation cannot join, or nothing.
func (s *selector) refuses(ctx context.Context, r *operation.Record) (advice.Obstacle, error) {
	if id := r.Replay().Run; id != "" && !r.Closed() {
		if run, err := s.other(ctx, id); err != nil || run.holds(r) {
			return advice.HeldByRun(id), err
		}
	}
	if why := obstacle(s.env, r, s.request.Fixed != ""); why != "" {
		return why, nil
	}
	if r.ChangedAfter(s.request.AsOf) || !s.wasShown(r) {
		return advice.ChangedLater, nil
	}
	return "", nil
}

// wasShown lets a preview add those that were set aside with a chosen member's FIFO group. A run adds none.
func (s *selector) wasShown(r *operation.Record) bool {
	if s.request.Shown == nil || s.run == "" && movedWithGroup(r) {
		return true
	}
	_, shown := slices.BinarySearch(s.request.Shown, s.env.Records().Describe(r).Mark())
	return shown
}

// holds reports whether the run, which may be nil, still has a use for its member: it has yet to send it, waits
// for its outcome, or has halted and would try it again when it is resumed.
func (r *Run) holds(member *operation.Record) bool {
	switch {
	case r == nil || r.Status.Ended():
		return false
	case member.Replay().Round == 0:
		return true
	case !member.NeedsPerson():
		return !member.Replay().Waited
	}
	halted := r.Retry != nil || r.Stop != nil && r.Stop.Status == Halted
	return halted && !slices.Contains(r.Accepted, member.Failure().Code)
}

// Holds is holds for a viewer, who reads only dossiers. A member that is quarantined has failed in the run.
func (r Report) Holds(d *operation.Dossier) bool {
	if d.RunID != r.RunID || r.Status.Ended() || d.WaitingAt != "" {
		return false
	}
	return d.CurrentState != operation.Quarantined || r.Status == Halted && !slices.Contains(r.AcceptedCodes, d.FailureCode)
}

func (s *selector) other(ctx context.Context, id string) (*Run, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if run, known := s.others[id]; known {
		return run, nil
	}
	run, err := Load(ctx, s.env, id)
	if err != nil && !errors.Is(err, port.ErrNotFound) {
		return nil, err
	}
	s.others[id] = run
	return run, nil
}

// marked reports whether this run has already enrolled the operation.
func (s *selector) marked(r *operation.Record) bool {
	return r.InRun(s.run)
}
