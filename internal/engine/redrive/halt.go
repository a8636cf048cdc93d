package redrive

import (
	"fmt"
	"slices"

	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/shared/failure"
)

const duplicateCode = failure.CodeDuplicate

// Recent counts the stage's latest outcomes. Older ones fade, so that a target that starts
// refusing late in a large stage is noticed as quickly as one that refuses from the start.
type Recent struct {
	Outcomes float64 `json:"outcomes"`
	Failed   float64 `json:"failed"`
	// StageFailed never fades, for stages whose successes are slow to show.
	StageFailed int `json:"stage_failed"`
	// Troubled counts members that failed and are being retried or reconciled.
	Troubled float64 `json:"troubled"`
	// LastCode and LastSummary are those of the latest failure, as its dossier has them.
	LastCode    string `json:"last_code,omitempty"`
	LastSummary string `json:"last_summary,omitempty"`
}

const (
	recentOutcomes = 200
	// minSample keeps one early failure from halting a large stage.
	minSample = 20
	// maxTroubled is the share of members that may be retrying before the run
	// halts. It is high because they may still succeed.
	maxTroubled = 0.5
)

// judge takes a member's failure into account, once.
func (d *driver) judge(s entry, f operation.Failure, stage *Stage) {
	if s.Judged {
		return
	}
	s.Judged, s.page.dirty = true, true
	if f.Code == duplicateCode {
		stage.Duplicates++
	}
	if !d.counts(s) || d.accepts(f.Code) || f.Code == operation.CodeGroupMoved {
		return
	}
	recent := &d.run.Recent
	recent.Outcomes++
	recent.Failed++
	recent.StageFailed++
	recent.LastCode, recent.LastSummary = f.Code, f.Summary
	switch {
	case f.Code == duplicateCode:
		d.halt(ReasonDuplicate, f.Code, "a replayed operation met a duplicate: "+f.String())
	// A replay that has just come back has no cause until the logs are read, and that is no new kind of failure.
	case f.Family == failure.FamilyPermanent && f.Code != operation.CodeNoCause && !slices.Contains(d.run.KnownCodes, f.Code):
		d.halt(ReasonNewCode, f.Code, "a permanent failure is new to this run: "+f.String())
	}
}

func (d *driver) judgeRates() {
	run, stage, recent := d.run, d.run.stage(), &d.run.Recent
	if stage == nil {
		return
	}
	// Failures come back faster than successes, so members still in flight count as not failed.
	sample := max(recent.Outcomes+float64(run.Members[inFlight]), float64(min(stage.Size, minSample)))
	limit := *run.Request.Settings.MaxFailureRate
	switch {
	case recent.Failed > limit*sample:
		d.haltOnRate(recent.LastCode, recent.LastSummary, fmt.Sprintf("%.0f of the last %.0f outcomes of stage %d were failures, the latest %s; the limit is %.4g%%",
			recent.Failed, recent.Outcomes, stage.Number, recent.LastCode, 100*limit))
	case float64(recent.StageFailed) > limit*float64(max(stage.Sent+stage.Rejected, min(stage.Size, minSample))):
		d.haltOnRate(recent.LastCode, recent.LastSummary, fmt.Sprintf("%d of the %d in stage %d have failed, the latest with %s; the limit is %.4g%%",
			recent.StageFailed, stage.Sent+stage.Rejected, stage.Number, recent.LastCode, 100*limit))
	case recent.Troubled > max(limit, maxTroubled)*sample:
		d.haltOnRate(recent.LastCode, recent.LastSummary, fmt.Sprintf("%.0f recent replays of stage %d failed and are being retried, the latest with %s",
			recent.Troubled, stage.Number, recent.LastCode))
	}
	if recent.Outcomes > recentOutcomes {
		fade := recentOutcomes / recent.Outcomes
		recent.Outcomes, recent.Failed, recent.Troubled = recentOutcomes, recent.Failed*fade, recent.Troubled*fade
	}
}

// haltOnRate adds what the target said of the latest failure. That is redacted, and empty for a sensitive workflow.
func (d *driver) haltOnRate(code, summary, message string) {
	if summary != "" {
		message += ". Its error: " + summary
	}
	d.halt(ReasonFailureRate, code, message)
}

// halt stops all sending at once. The first reason stands, and outranks a pause.
func (d *driver) halt(reason, code, message string) {
	if stop := d.run.Stop; stop != nil && stop.Status != Paused {
		return
	}
	d.run.Stop = d.run.newStop(Stop{Status: Halted, At: d.env.Now(), Reason: reason, Code: code, Message: operation.Clip(message, 600)})
}
