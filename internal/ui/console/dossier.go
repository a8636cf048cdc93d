package console

import (
	"net/http"
	"slices"
	"strings"

	"github.com/reprise/reprise/internal/core/advice"
	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/operator"
	"github.com/reprise/reprise/internal/store/port"
)

var actions = []operator.Action{operator.ActionCorrect, operator.ActionReconcile, operator.ActionResolve, operator.ActionApprove, operator.ActionAssign, operator.ActionAbandon}

// dossierPage is the data of every page about one dossier.
type dossierPage struct {
	clock
	*operator.Detail
	NeedsApproval bool

	// Action is the one that the page is a form for.
	Action operator.Action
	Onward onward
	// Seen is what the form acts on, and Conflict is set if that is no longer so.
	Seen     sight
	Conflict *conflict
	// Cannot is what the worker rules out. Only the forms that need it ask.
	Cannot port.Abilities
	// Changes and Sides are content, and are set once the operator has asked to read them.
	Changes *operator.Changes
	Sides   *operator.Comparison

	whyNot func(operator.Action) advice.Text
}

func targetOf(r *http.Request) operator.Target {
	query := r.URL.Query()
	return operator.Target{Workflow: query.Get("workflow"), ID: query.Get("id")}
}

func (c *Console) load(r *http.Request, action operator.Action) (*dossierPage, error) {
	t := targetOf(r)
	if _, err := c.operator.WorkflowNamed(r.Context(), t.Workflow); err != nil {
		return nil, inputError{err}
	}
	detail, err := c.operator.Show(r.Context(), t)
	if err != nil {
		return nil, err
	}
	w := c.operator.Config().Workflows[detail.WorkflowName]
	page := &dossierPage{clock: c.clock(), Detail: detail, Action: action, NeedsApproval: w != nil && w.RequireApproval, Seen: sightOf(detail)}
	page.Onward = c.onwardFrom(r, detail.Dossier)
	whyNots := map[operator.Action]advice.Text{}
	page.whyNot = func(action operator.Action) advice.Text {
		if _, known := whyNots[action]; !known {
			whyNots[action] = c.operator.WhyNotMe(r.Context(), action, detail.Dossier).About(advice.Scope{Workflow: detail.WorkflowName, ID: detail.OperationID})
		}
		return whyNots[action]
	}
	return page, nil
}

func (p *dossierPage) view(template string, data any, err error) view {
	title := clip(40, p.OperationID)
	if p.Action != "" {
		title = words(p.Action) + " " + title
	}
	return view{Template: template, Title: title, Section: "dossiers", Data: data, Err: err}
}

func (c *Console) dossier(w http.ResponseWriter, r *http.Request) error {
	page, err := c.load(r, "")
	if err != nil {
		return err
	}
	v := page.view("dossier", page, nil)
	// The page of a dossier that waits for a person does not refresh, so that
	// they act on what they have read.
	if !page.NeedsPerson && !page.CurrentState.Closed() {
		v.Refresh = 3
	}
	c.render(w, r, v)
	return nil
}

// WhyNot is why the page's action is not allowed, or nothing.
func (p *dossierPage) WhyNot() advice.Text { return p.whyNot(p.Action) }

// offer is an action on a dossier's page.
type offer struct {
	Action  operator.Action
	WhyNot  advice.Text
	Primary bool
}

// Offers lists every action, allowed or not.
func (p *dossierPage) Offers() []offer {
	offers := make([]offer, len(actions))
	for i, action := range actions {
		offers[i] = offer{action, p.whyNot(action), action == p.suggested()}
	}
	return offers
}

func (p *dossierPage) suggested() operator.Action { return decisionFor(p.Dossier, p.NeedsApproval) }

// decisionFor is the decision that a dossier needs before a redrive, if any.
func decisionFor(d *operation.Dossier, needsApproval bool) operator.Action {
	switch {
	case d.UnknownEffects > 0:
		return operator.ActionReconcile
	case d.InReview():
		return operator.ActionResolve
	case d.CurrentState == operation.Quarantined:
		return operator.ActionCorrect
	case needsApproval && d.ReplayApproval == nil:
		return operator.ActionApprove
	}
	return ""
}

// Replayable reports whether a redrive is the next thing to do.
func (p *dossierPage) Replayable() bool { return p.NeedsPerson && p.suggested() == "" }

// EffectsIn lists the effects that have one of the statuses.
func (p *dossierPage) EffectsIn(statuses ...string) []operation.StepSummary {
	return slices.DeleteFunc(slices.Clone(p.Effects), func(e operation.StepSummary) bool { return !slices.Contains(statuses, e.Status) })
}

// WhyNoUndo is why the effects that stand cannot all be undone, or nothing.
func (p *dossierPage) WhyNoUndo() string {
	if p.UnknownEffects > 0 {
		return "Nothing can be undone until it is reconciled."
	}
	return whyNoUndo(p.Cannot.NoUndo)
}

// WhyNoRedo is why none of the effects in review can be undone, or nothing.
func (p *dossierPage) WhyNoRedo() string {
	var names []string
	for _, effect := range p.EffectsIn("review") {
		if !slices.Contains(p.Cannot.NoUndo, effect.Name) {
			return ""
		}
		names = append(names, effect.Name)
	}
	return whyNoUndo(names)
}

func whyNoUndo(effects []string) string {
	if len(effects) == 0 {
		return ""
	}
	return "The workflow has no undo for " + clip(200, strings.Join(effects, ", ")) + "."
}

// SavedSteps lists the steps, other than effects, that have an output.
func (p *dossierPage) SavedSteps() []operation.StepSummary {
	return slices.DeleteFunc(slices.Clone(p.Steps), func(s operation.StepSummary) bool { return s.Key != "" || s.Status == "failed" })
}

// OnReplay says what a replay does with a step.
func (p *dossierPage) OnReplay(s operation.StepSummary) string {
	switch {
	case p.CurrentState.Closed():
		return ""
	case s.Status == "done" && s.Key != "":
		return "Stands, and is not sent again"
	case s.Status == "done":
		return "Reused while its input is the same"
	case s.Status == "review":
		return "Waits for a choice"
	case s.Status == "unknown", s.Status == "undoing":
		return "Not sent again until it is reconciled"
	case s.Key != "":
		return "Will be sent"
	}
	return "Will run again"
}

// entry is an event on the timeline. NewAttempt marks the first of each attempt.
type entry struct {
	operation.Event
	NewAttempt bool
}

// Timeline is the history, oldest first.
func (p *dossierPage) Timeline() []entry {
	entries, attempt := make([]entry, len(p.History)), 0
	for i, event := range p.History {
		entries[i] = entry{event, event.Attempt > attempt}
		attempt = max(attempt, event.Attempt)
	}
	return entries
}

// partOf reads the name of a part: input, original, attributes, differences, or "step:" and a step's name.
func partOf(name string) (part operator.Part, label string, err error) {
	switch step, isStep := strings.CutPrefix(name, "step:"); {
	case isStep && step != "":
		return operator.Part{Step: step}, "The output of " + step, nil
	case name == "original":
		return operator.Part{Original: true}, "The input as it was received", nil
	case name == "attributes":
		return operator.Part{Attributes: true}, "The message attributes", nil
	case name == "differences":
		return operator.Part{Differences: true}, "The two sides of the review", nil
	case name == "input":
		return operator.Part{}, "The input", nil
	}
	return part, "", invalid("choose the input or a step's output")
}

func (c *Console) content(w http.ResponseWriter, r *http.Request) error {
	part, label, err := partOf(r.PostForm.Get("part"))
	var content []byte
	var sides *operator.Comparison
	if err == nil && part.Differences {
		sides, err = c.operator.Compare(r.Context(), targetOf(r), "")
	} else if err == nil {
		content, _, err = c.operator.Payload(r.Context(), targetOf(r), part)
	}
	page, loadErr := c.load(r, "")
	switch {
	case loadErr != nil:
		return loadErr
	case err != nil:
		c.render(w, r, page.view("dossier", page, err))
	default:
		page.Sides = sides
		c.render(w, r, page.view("content", contentPage{page, label, indented(content)}, nil))
	}
	return nil
}

type contentPage struct {
	*dossierPage
	Label, Content string
}
