package operation

import (
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/reprise/reprise/internal/core/config"
	"github.com/reprise/reprise/internal/core/redact"
	"github.com/reprise/reprise/shared/failure"
)

// Codes that Reprise itself gives.
const (
	CodeWorkerCrashed      = "worker_crashed"
	CodePanic              = "panic"
	CodeIDConflict         = "id_conflict"
	CodeDeadlinePassed     = "deadline_passed"
	CodeVersionUnavailable = "version_unavailable"
	CodeContentMissing     = "content_missing"
	CodeInvalidWorkflow    = "invalid_workflow"
	CodeNotDelivered       = "not_delivered"
	CodeDependencyDown     = "dependency_down"
	CodeWaitingInOrder     = "waiting_in_order"
	CodeGroupMoved         = "group_moved"
	CodeEffectDifferent    = "effect_different"
	CodeEffectChanged      = "effect_changed"
	CodeEffectNotMet       = "effect_not_met"
	CodeSecretUnavailable  = "secret_unavailable"
	// CodeInvalidCorrection is a corrected value that its Go type refuses.
	CodeInvalidCorrection = "invalid_correction"
	// CodeLookupUnreliable is a lookup whose answer cannot be believed. A lookup returns it as a temporary
	// failure if asking again may help.
	CodeLookupUnreliable = "lookup_unreliable"
	// CodeTargetMoved is an effect that was sent to another address than the workflow now has.
	CodeTargetMoved = "target_moved"
	// CodeAwaitingOutcome is a request that was accepted, and whose outcome will be reported later.
	CodeAwaitingOutcome = "awaiting_outcome"
)

const (
	maxLabel    = 64
	maxMissing  = 20
	maxEvidence = 100
)

// Failure is a classified failure that has been redacted, and so is safe to
// store in a dossier.
type Failure struct {
	Family       failure.Family `json:"family"`
	Code         string         `json:"code"`
	Step         string         `json:"step,omitempty"`
	Cause        string         `json:"cause"`
	Summary      string         `json:"summary,omitempty"`
	Status       int            `json:"status,omitempty"`
	ProviderCode string         `json:"provider_code,omitempty"`
	RetryAfter   time.Duration  `json:"retry_after,omitempty"`
	Missing      []string       `json:"missing,omitempty"`
	// Outputs names the steps whose saved output may be what the handler refused. If Step is set too, the
	// handler has said which.
	Outputs []string `json:"outputs,omitempty"`
	// Review means that an effect waits for an operator's choice, and Differing names the fields at issue.
	Review    bool     `json:"review,omitempty"`
	Differing []string `json:"differing,omitempty"`
	// Partial means that the error is a clear refusal, and is unknown only because there were other tries.
	Partial bool `json:"partial,omitempty"`
	// Logged means that it was found in the logs of an adopted consumer. Traced means that those would also
	// show a replay that succeeds.
	Logged bool `json:"logged,omitempty"`
	Traced bool `json:"traced,omitempty"`
}

var wellFormedCode = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_.-]*$`)

// Describe redacts a classified error. No value in content survives in the result.
func Describe(w *config.Workflow, step string, e *failure.Error, content ...[]byte) Failure {
	f := Failure{
		Family: e.Family, Code: e.Code, Step: step, Status: e.Status, RetryAfter: e.RetryAfter,
		Summary: failure.Redact(e.Message, content...),
	}
	if len(f.Code) > maxLabel || !wellFormedCode.MatchString(f.Code) {
		f.Code = failure.CodeUnclassified
	}
	if e.ProviderCode != "" {
		f.ProviderCode = Clip(failure.Redact(e.ProviderCode, content...), maxLabel)
	}
	for _, field := range e.Missing[:min(len(e.Missing), maxMissing)] {
		f.Missing = append(f.Missing, Clip(failure.Redact(field), maxLabel))
	}
	f.Cause = failure.Cause(w.Name, step, f.Code, f.Summary)
	if f.Summary = SpellOut(f.Code, f.Summary); w.Sensitive {
		f.Summary = ""
	}
	return f
}

// SpellOut says what happened, for a summary that is only Go's word for the end of a stream.
func SpellOut(code, summary string) string {
	switch {
	case summary != "EOF" && summary != "unexpected EOF":
		return summary
	case code == failure.CodeConnectionLost:
		return "the connection was closed before the whole answer had come (" + summary + ")"
	}
	return "something that was being read was empty, or ended early (" + summary + ")"
}

// Explain makes a Failure from Reprise's own words, which hold no content.
func Explain(workflow, step string, family failure.Family, code, summary string) Failure {
	return Failure{
		Family: family, Code: code, Step: step, Summary: summary,
		Cause: failure.Cause(workflow, step, code, summary),
	}
}

// ContentMissing is the failure of an operation whose stored content is gone.
func ContentMissing(workflow string) Failure {
	return Explain(workflow, "", failure.FamilyPermanent, CodeContentMissing, ErrContentMissing.Error())
}

// Retryable reports whether the failure can pass without anyone's help.
func (f Failure) Retryable() bool {
	if f.Family == failure.FamilyContent {
		return f.Code == failure.CodeTruncated || f.Code == failure.CodeOffSchema
	}
	return f.Family == failure.FamilyTemporary
}

// Throttled reports whether the target asked for less traffic.
func (f Failure) Throttled() bool {
	return f.Family == failure.FamilyTemporary && f.Code == failure.CodeRateLimited
}

func (f Failure) String() string {
	text := string(f.Family) + "/" + f.Code
	if f.Step != "" {
		text += " in " + f.Step
	}
	if f.Summary != "" {
		text += ": " + f.Summary
	}
	return text
}

// CleanEvidence makes a target's id fit for a dossier. No value in content survives in it.
func CleanEvidence(id string, content ...[]byte) string {
	return Clip(redact.Evidence(id, content), maxEvidence)
}

// MaxNote bounds what an operator writes into a dossier.
const MaxNote = 300

// CleanNote makes an operator's words fit for a dossier: one line, with anything that looks like a
// secret removed.
func CleanNote(note string) string { return strings.TrimSpace(failure.Redact(note)) }

// CodeVersionUndecided is the problem of an operation whose replay needs a choice of version.
const CodeVersionUndecided = "version_undecided"

// ErrContentMissing reports stored content that is gone or no longer matches its digest.
var ErrContentMissing = errors.New("stored content is missing or damaged")
