package redrive

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/reprise/reprise/internal/core/advice"
	"github.com/reprise/reprise/internal/core/config"
	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/engine/kind"
	"github.com/reprise/reprise/internal/store"
	"github.com/reprise/reprise/internal/store/port"
)

// Preview is what a run would do. Making one changes nothing.
type Preview struct {
	// AsOf, given to the run, keeps out whatever fails or moves after this preview.
	AsOf     time.Time `json:"as_of"`
	Eligible int       `json:"eligible"`
	// Partial means that the preview stopped counting early, as it was asked to.
	Partial    bool                    `json:"partial,omitempty"`
	Causes     []CausePreview          `json:"causes,omitempty"`
	Ineligible map[advice.Obstacle]int `json:"not_eligible,omitempty"`
	// ToReconcile have an unknown effect, which is looked up first.
	ToReconcile int            `json:"to_reconcile,omitempty"`
	Stages      []PlannedStage `json:"stages,omitempty"`
	// ExpectedSeconds allows for the pace and the wait between stages, but not for slow operations.
	// MostSeconds is set if a stage may get no sign of its outcomes, and is the time if none does.
	ExpectedSeconds float64 `json:"expected_seconds"`
	MostSeconds     float64 `json:"most_seconds,omitempty"`

	// marks and ids are those of the eligible ones.
	marks, ids []string
	runID      string
}

// CausePreview is a cause, and what the real worker says of one of its members.
type CausePreview struct {
	Cause
	Summary string `json:"error_summary,omitempty"`
	// Version is the one that would run.
	Version string     `json:"version,omitempty"`
	Plan    *port.Plan `json:"plan,omitempty"`
	// Problem is why that member would not pass its checks, and Unchecked why nobody could tell.
	Problem   *operation.Failure `json:"problem,omitempty"`
	Unchecked advice.Text        `json:"unchecked,omitempty"`

	waits port.Waits
}

// PlannedStage is a stage to come, or several alike.
type PlannedStage struct {
	Size  int     `json:"size"`
	Rate  float64 `json:"rate"`
	Times int     `json:"times"`
}

// Blocker returns why a run should not be started as previewed, or nil.
func (p *Preview) Blocker() error {
	for _, cause := range p.Causes {
		if cause.Problem != nil && concernsVersion(cause.Problem) {
			return fmt.Errorf("cause %s of %s: %s", cause.Cause.Cause, cause.Workflow, cause.Problem.Summary)
		}
	}
	return nil
}

// MakePreview walks the request's set. If enough is not zero, it stops at that many eligible ones.
func MakePreview(ctx context.Context, env *store.Env, request Request, enough int) (*Preview, error) {
	if err := request.complete(env); err != nil {
		return nil, err
	}
	s, limit := newSelector(env, request, ""), request.Filter.Limit
	p := &Preview{AsOf: request.AsOf, runID: newRunID(env)}
	var causes []Cause
	samples := map[string]*operation.Record{}
	// Each member of a FIFO group brings up the whole group again, so remember
	// which were counted.
	inLine := map[operation.Handle]bool{}
	s.done = func(r *operation.Record) bool { return inLine[r.Handle()] }
	for cursor, more := "", true; more; {
		candidates, next, err := s.next(ctx, cursor)
		if err != nil {
			return nil, err
		}
		for _, c := range candidates {
			if limit > 0 && p.Eligible == limit {
				continue
			}
			if c.Ticket() != "" {
				inLine[c.Handle()] = true
			}
			if c.refusal != "" {
				count(&p.Ineligible, c.refusal, 1)
				continue
			}
			p.Eligible++
			p.marks, p.ids = append(p.marks, env.Records().Describe(c.Record).Mark()), append(p.ids, c.ID())
			if c.HasUnsettled() {
				p.ToReconcile++
			}
			if cause := tallyCause(&causes, c.Record); samples[cause.Cause] == nil {
				samples[cause.Cause] = c.Record
			}
		}
		cursor, more = next, next != "" && (limit == 0 || p.Eligible < limit)
		if more && enough > 0 && p.Eligible >= enough {
			p.Partial, more = true, false
		}
	}

	slices.SortStableFunc(causes, func(a, b Cause) int { return b.Count - a.Count })
	p.Causes = make([]CausePreview, len(causes))
	env.Each(len(causes), parallelCalls, func(i int) {
		p.Causes[i] = previewCause(ctx, env, causes[i], samples[causes[i].Cause], request.Version)
	})
	var waits port.Waits
	for _, cause := range p.Causes {
		waits = waits.Max(cause.waits)
	}
	p.Plan(request.Settings, waits)
	return p, nil
}

// Plan lays out the stages for the eligible operations, and estimates their time.
func (p *Preview) Plan(settings config.Redrive, waits port.Waits) {
	p.Stages, p.ExpectedSeconds = plan(nil, p.Eligible, settings, waits)
	if waits.Most > 0 {
		_, p.MostSeconds = plan(nil, p.Eligible, settings, port.Waits{First: waits.Most, Later: waits.Most})
	}
}

func previewCause(ctx context.Context, env *store.Env, cause Cause, sample *operation.Record, version port.VersionChoice) CausePreview {
	result, err := kind.CallOne(ctx, env, sample.Handle(), port.Call{Verb: port.VerbPlan, Version: version})
	unchecked := advice.Words(result.Refused)
	if err != nil {
		unchecked = advice.OfError(err)
	}
	return CausePreview{
		Cause: cause, Summary: sample.Failure().Summary,
		Version: result.Version, Plan: result.Plan, Problem: result.Problem, Unchecked: unchecked, waits: result.Waits,
	}
}

// gateSeconds is the wait for a stage's last outcome, with a guess at the time to notice it.
func gateSeconds(stage *Stage, waits port.Waits) float64 {
	if stage.Canary {
		return 2 + waits.First.Seconds()
	}
	return 2 + waits.Later.Seconds()
}

// plan lays out the stages that follow a stage, or nil, for so many members.
func plan(stage *Stage, members int, settings config.Redrive, waits port.Waits) (stages []PlannedStage, seconds float64) {
	for members > 0 {
		stage = new(stage.after(settings))
		planned := PlannedStage{Size: min(stage.Size, members), Rate: stage.Rate, Times: 1}
		if next := stage.after(settings); next.Size == planned.Size && next.Rate == planned.Rate && gateSeconds(&next, waits) == gateSeconds(stage, waits) {
			planned.Times = members / planned.Size
		}
		members -= planned.Size * planned.Times
		seconds += float64(planned.Times) * (float64(planned.Size)/planned.Rate + gateSeconds(stage, waits))
		stages = append(stages, planned)
	}
	return stages, seconds
}
