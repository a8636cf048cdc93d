package redrive_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reprise/reprise/internal/engine/redrive"
	"github.com/reprise/reprise/internal/operator"
	"github.com/reprise/reprise/internal/store/port"
	"github.com/reprise/reprise/shared/failure"
)

// members lists the ids two at a time, in sorted order.
func (s *shop) members(run string, q redrive.MemberQuery) string {
	s.t.Helper()
	var ids []string
	for more := true; more; more = q.Cursor != "" {
		page, err := s.Operator.RunMembers(s.t.Context(), run, q, 2)
		s.must(err)
		for _, m := range page.Members {
			ids = append(ids, m.OperationID)
		}
		q.Cursor = page.Next
	}
	slices.Sort(ids)
	return strings.Join(ids, " ")
}

// tolerant is a run that no failure of a known code halts.
func tolerant() redrive.Request {
	request := fixed
	request.Settings.MaxFailureRate = new(1.0)
	return request
}

func TestMembersKeepTheirOutcomeWhenALaterRunTakesThem(t *testing.T) {
	t.Parallel()
	s := newShop(t, settings)
	s.Env.RunPage = 1
	s.quarantine(12)
	s.refuse = func(p payment) error {
		if p.N%4 == 1 {
			return errDenied
		}
		return nil
	}
	first := s.start(tolerant())
	equal(t, "shortfall", s.finish(first, redrive.Completed, "").Shortfall(), redrive.SomeFailed)
	s.Clock.Advance(time.Second)
	equal(t, "the same again", s.finish(s.start(tolerant()), redrive.Completed, "").Shortfall(), redrive.AllFailed)
	s.refuse = nil
	s.Clock.Advance(time.Second)
	equal(t, "once it is mended", s.finish(s.start(fixed), redrive.Completed, "").Shortfall(), "")
	equal(t, "with nothing left", s.finish(s.start(fixed), redrive.Completed, "").Shortfall(), redrive.Empty)

	for q, want := range map[redrive.MemberQuery]string{
		{Outcome: "Failed again"}:     "p1 p5 p9",
		{Code: "permission_denied"}:   "p1 p5 p9",
		{Code: "not_found"}:           "",
		{Outcome: "completed"}:        "p0 p10 p11 p2 p3 p4 p6 p7 p8",
		{Outcome: "remaining"}:        "",
		{}:                            "p0 p1 p10 p11 p2 p3 p4 p5 p6 p7 p8 p9",
		{Cursor: "99999999999.99999"}: "",
	} {
		equal(t, fmt.Sprintf("%+v", q), s.members(first, q), want)
	}
	for q, cause := range map[redrive.MemberQuery]string{
		{Outcome: "green"}: "no outcome", {Outcome: "completed", Code: "x"}: "have a code", {Cursor: "-1.0"}: "not a cursor", {Cursor: "x"}: "not a cursor",
	} {
		if _, err := s.Operator.RunMembers(t.Context(), first, q, 1); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%+v gave %v", q, err)
		}
	}
}

// stopInFlight stops a run while the target throttles its first stage, and then lets the target give its answer.
func stopInFlight(t *testing.T, status redrive.Status, answer error) (_ *shop, before, after redrive.Report) {
	s := newShop(t, settings)
	s.quarantine(8)
	s.refuse = func(payment) error { return failure.Temporary(failure.CodeRateLimited, "slow down") }
	run := s.start(fixed)
	s.until("the first stage is out", func() bool { return s.report(run).InFlight == 5 })
	_, err := redrive.Interrupt(t.Context(), s.Env, run, status, "operator")
	s.must(err)
	before = s.finish(run, status, redrive.ReasonOperator)
	equal(t, "in flight when it stopped", before.InFlight, 5)
	s.refuse = func(payment) error { return answer }
	s.until("the counts settle", func() bool { return s.report(run).InFlight == 0 })
	return s, before, s.report(run)
}

func TestAStoppedRunCountsWhatWasInFlight(t *testing.T) {
	t.Parallel()
	gone := failure.Permanent(failure.CodeNotFound, "no such account")
	for name, c := range map[string]struct {
		stop, then redrive.Status
		answer     error
		counts     [5]int
	}{
		"cancelled, and they complete": {redrive.Cancelled, redrive.Cancelled, nil, [5]int{8, 5, 0, 0, 3}},
		"cancelled, and they fail":     {redrive.Cancelled, redrive.Cancelled, gone, [5]int{8, 0, 0, 5, 3}},
		"paused, and they complete":    {redrive.Paused, redrive.Paused, nil, [5]int{8, 5, 0, 0, 3}},
		"paused, and they fail":        {redrive.Paused, redrive.Halted, gone, [5]int{8, 0, 0, 5, 3}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, before, after := stopInFlight(t, c.stop, c.answer)
			equal(t, "status", after.Status, c.then)
			equal(t, "counts", counts(after), c.counts)
			equal(t, "how long it ran", after.DurationSeconds, before.DurationSeconds)
			equal(t, "not sent", len(strings.Fields(s.members(after.RunID, redrive.MemberQuery{Outcome: redrive.OutcomeNotSent}))), 3)
			if !c.then.Ended() {
				s.refuse = nil
				s.resume(after.RunID, redrive.Resumption{})
				s.finish(after.RunID, redrive.Completed, "")
				s.appliedOnce(8)
			}
		})
	}
}

func TestAHaltQuotesTheTargetAndOutlivesACancel(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ yaml, want string }{
		"plain":     {settings, "the limit is 20%. Its error: the key may not create payments"},
		"sensitive": {settings + "    sensitive: true\n", "the limit is 20%"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newShop(t, c.yaml)
			s.quarantine(8)
			s.refuse = func(payment) error { return errDenied }
			request := fixed
			request.Filter.Code, request.Settings.MaxFailureRate = failure.CodePermissionDenied, new(0.2)
			halted := s.finish(s.start(request), redrive.Halted, redrive.ReasonFailureRate)
			if !strings.HasSuffix(halted.Stop.Message, c.want) {
				t.Errorf("it halted with %q", halted.Stop.Message)
			}
			s.Clock.Advance(time.Hour)
			second := s.finish(s.start(request), redrive.Completed, "")
			equal(t, "held from a second run", second.HeldBy[halted.RunID], 8)

			cancelled, err := s.Operator.CancelRun(t.Context(), halted.RunID)
			s.must(err)
			equal(t, "halt", *cancelled.Halt, *halted.Stop)
			equal(t, "filter and note", cancelled.Filter.Code+", "+cancelled.Fixed, "permission_denied, "+fixed.Fixed)
			equal(t, "how long it ran", cancelled.DurationSeconds, halted.DurationSeconds)
		})
	}
}

func TestRunsAreListedInPages(t *testing.T) {
	t.Parallel()
	s := newShop(t, settings)
	var want []string
	for range 4 {
		want = append(want, s.finish(s.start(fixed), redrive.Completed, "").RunID)
		s.Clock.Advance(time.Second)
	}
	want = append(want, s.start(fixed))
	slices.Reverse(want)
	for size, pages := range map[int]int{1: 4, 2: 2, 3: 2, 4: 1, 5: 1} {
		var got []string
		var page operator.RunPage
		for more := true; more; more = page.Next != "" {
			var err error
			page, err = s.Operator.ListRuns(t.Context(), page.Next, size)
			s.must(err)
			for _, run := range page.Runs {
				got = append(got, run.RunID)
			}
			pages--
		}
		if !slices.Equal(got, want) || pages != 0 {
			t.Errorf("in pages of %d: %v, with %d pages too few", size, got, pages)
		}
	}
}

// viewer is a store under the viewer's policy, as far as a run's pages go.
type viewer struct{ port.Store }

func (v viewer) GetMany(ctx context.Context, keys []port.Key) (map[port.Key]port.Item, error) {
	if keys[0].Table == port.Idempotency {
		return nil, errors.New("access denied")
	}
	return v.Store.GetMany(ctx, keys)
}

func TestAViewerIsToldWhatListingMembersTakes(t *testing.T) {
	t.Parallel()
	s := newShop(t, settings)
	s.quarantine(3)
	s.refuse = func(payment) error { return errDenied }
	run := s.finish(s.start(fixed), redrive.Halted, "").RunID
	s.Env.Store = viewer{s.Env.Store}
	_, err := s.Operator.RunMembers(t.Context(), run, redrive.MemberQuery{}, 1)
	if text := fmt.Sprint(err); !strings.Contains(text, "operator policy") || !strings.Contains(text, "`reprise list --run "+run) {
		t.Errorf("listing them gave %v", err)
	}
	status, err := s.Operator.Status(t.Context(), "")
	s.must(err)
	equal(t, "held, in a viewer's status", status.Groups[0].Held, true)
}
