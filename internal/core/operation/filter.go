package operation

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reprise/reprise/internal/core/config"
	"github.com/reprise/reprise/shared/failure"
)

// Filter selects dossiers. Every field that is set must match, in any letter case except for ids
// and labels.
type Filter struct {
	Workflow string `json:"workflow,omitempty"`
	// States defaults to the open ones.
	States []State        `json:"states,omitempty"`
	Family failure.Family `json:"family,omitempty"`
	Code   string         `json:"code,omitempty"`
	Cause  string         `json:"cause,omitempty"`
	Step   string         `json:"step,omitempty"`
	Owner  string         `json:"owner,omitempty"`
	// Run is the latest redrive run that froze the operation.
	Run string `json:"run,omitempty"`
	// Since and Until bound the time of the first failure, inclusively.
	Since time.Time `json:"since,omitzero"`
	Until time.Time `json:"until,omitzero"`
	// Labels holds the value that each named label must have.
	Labels map[string]string `json:"labels,omitempty"`
	// MessageID is that of an adopted dead letter: its first or its latest.
	MessageID string `json:"message_id,omitempty"`
	// SentSince and SentUntil bound the time when an adopted dead letter was sent, inclusively.
	SentSince time.Time `json:"sent_since,omitzero"`
	SentUntil time.Time `json:"sent_until,omitzero"`

	// IDs, if not nil, lists the only operations to consider.
	IDs []string `json:"ids,omitempty"`
	// Limit is applied by whoever walks the dossiers. Zero is no limit.
	Limit int `json:"limit,omitempty"`
}

// Matches applies every field but IDs and Limit.
func (f *Filter) Matches(d *Dossier) bool {
	is := func(want, got string) bool { return want == "" || strings.EqualFold(want, got) }
	inState := slices.Contains(f.States, d.CurrentState) || len(f.States) == 0 && !d.CurrentState.Closed()
	return inState && is(f.Workflow, d.WorkflowName) && is(string(f.Family), string(d.FailureFamily)) &&
		is(f.Code, d.FailureCode) && is(f.Cause, d.Cause) && is(f.Step, d.FailedStep) && is(f.Owner, d.Owner) && is(f.Run, d.RunID) &&
		within(d.FirstFailedAt, f.Since, f.Until) && f.matchesMessage(d)
}

func within(t, since, until time.Time) bool {
	return !t.Before(since) && (until.IsZero() || !t.After(until))
}

func (f *Filter) matchesMessage(d *Dossier) bool {
	for name, want := range f.Labels {
		if got, has := d.Labels[name]; !has || got != want {
			return false
		}
	}

	// A dossier that does not know when its message was sent is in no range.
	sent := f.SentSince.IsZero() && f.SentUntil.IsZero() || !d.SentAt.IsZero() && within(d.SentAt, f.SentSince, f.SentUntil)
	return sent && (f.MessageID == "" || f.MessageID == d.MessageID || f.MessageID == d.LastMessageID)
}

// FormatNeeded is the format of whatever stores the filter. A reader of format 1 would ignore the newer
// fields, and so select more.
func (f *Filter) FormatNeeded() int {
	if len(f.Labels) > 0 || f.MessageID != "" || !f.SentSince.IsZero() || !f.SentUntil.IsZero() {
		return 2
	}
	return Format
}

// Normalize spells the filter's names as Reprise does, and refuses those that can match nothing.
func (f *Filter) Normalize(c *config.Config) error {
	if f.Workflow != "" {
		name, err := WorkflowNamed(c, f.Workflow)
		if err != nil {
			return err
		}
		f.Workflow = name
	}
	f.States = slices.Clone(f.States)
	for i, state := range f.States {
		if f.States[i] = State(spelling(string(state))); !slices.Contains(States, f.States[i]) {
			return fmt.Errorf("there is no state %q: use one of %v", state, States)
		}
	}
	f.Family = failure.Family(spelling(string(f.Family)))
	switch {
	case f.Family != "" && !slices.Contains(Families, f.Family):
		return fmt.Errorf("there is no family %q: use one of %v", f.Family, Families)
	case f.Limit < 0:
		return errors.New("a limit cannot be negative")
	case !f.Until.IsZero() && f.Since.After(f.Until), !f.SentUntil.IsZero() && f.SentSince.After(f.SentUntil):
		return errors.New("the time range ends before it starts")
	}

	return f.checkLabels(c)
}

// Families lists the five families.
var Families = []failure.Family{
	failure.FamilyTemporary, failure.FamilyPermanent, failure.FamilyBusiness, failure.FamilyContent, failure.FamilyUnknown,
}

func spelling(name string) string {
	return strings.NewReplacer("-", "_", " ", "_").Replace(strings.ToLower(strings.TrimSpace(name)))
}

// WorkflowNamed finds a workflow's name in any letter case.
func WorkflowNamed(c *config.Config, name string) (string, error) {
	if c.Workflows[name] != nil {
		return name, nil
	}
	for known := range c.Workflows {
		if strings.EqualFold(known, name) {
			return known, nil
		}
	}
	_, err := c.Workflow(name)
	return "", err
}
