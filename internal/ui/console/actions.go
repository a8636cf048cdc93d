package console

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"

	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/core/userfile"
	"github.com/reprise/reprise/internal/operator"
)

// performer carries out a form on a dossier.
type performer func(context.Context, operator.Target, url.Values) (*operator.Result, error)

var doneText = map[operator.Action]string{
	operator.ActionCorrect:   "The correction is saved.",
	operator.ActionReconcile: "The answer is recorded.",
	operator.ActionResolve:   "The choice is recorded.",
	operator.ActionApprove:   "Approved for one replay.",
	operator.ActionAssign:    "The owner is changed.",
	operator.ActionAbandon:   "The operation is abandoned.",
}

func (c *Console) actionForm(action operator.Action) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		page, err := c.load(r, action)
		if err == nil {
			c.showForm(w, r, page, nil)
		}
		return err
	}
}

func (c *Console) showForm(w http.ResponseWriter, r *http.Request, page *dossierPage, problem error) {
	asks := page.Action == operator.ActionReconcile || page.Action == operator.ActionResolve || page.Action == operator.ActionAbandon
	if asks && len(page.Effects) > 0 && page.WhyNot() == nil {
		page.Cannot = c.operator.Abilities(r.Context(), targetOf(r))
	}
	c.render(w, r, page.view(string(page.Action), page, page.problem(problem)))
}

// loadSeen is load, for a form that showed the dossier earlier.
func (c *Console) loadSeen(r *http.Request, action operator.Action, seen sight) (*dossierPage, error) {
	page, err := c.load(r, action)
	if err == nil {
		page.since(seen)
	}
	return page, err
}

func (c *Console) action(action operator.Action, perform performer) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		seen, err := postedSight(r)
		if err != nil {
			return err
		}
		page, err := c.loadSeen(r, action, seen)
		if err != nil {
			return err
		}
		if page.Conflict != nil || r.PostForm.Get("do") == "read" {
			c.showForm(w, r, page, c.readFor(r, page))
			return nil
		}
		t := seen.target(r)
		if action == operator.ActionAssign {
			// A mark does not cover the owner, which has just been found to be as it was seen.
			t.Revision = page.Revision
		}
		result, problem := perform(lasting(r), t, r.PostForm)
		if result != nil && result.Dossier != nil {
			c.acted(w, r, action, result, problem)
			return nil
		}
		if page, err = c.loadSeen(r, action, seen); err == nil {
			c.showForm(w, r, page, problem)
		}
		return err
	}
}

// readFor reads the content on which an approval or a review turns.
func (c *Console) readFor(r *http.Request, page *dossierPage) (err error) {
	switch {
	case page.Conflict != nil:
	case page.Action == operator.ActionApprove:
		page.Changes, err = c.operator.Changes(r.Context(), page.Seen.target(r))
	case page.Action == operator.ActionResolve:
		page.Sides, err = c.operator.Compare(r.Context(), page.Seen.target(r), r.PostForm.Get("step"))
	}
	return err
}

// lasting returns a context that outlives the request, so that an action of
// several writes finishes even if the operator leaves the page.
func lasting(r *http.Request) context.Context { return context.WithoutCancel(r.Context()) }

// acted goes back to the dossier. An error beside a result means that the action was saved, but
// what follows it failed.
func (c *Console) acted(w http.ResponseWriter, r *http.Request, action operator.Action, result *operator.Result, err error) {
	item := notice{Text: doneText[action], Warning: sentence(result.Warning)}
	switch plan := result.Plan; {
	case err != nil:
		item = notice{Warning: view{Err: err}.Problem()}
	case result.Unchanged:
		item.Text = "That was already done, so nothing changed."
	case plan != nil && plan.Review != "":
		if len(item.Warning) > 0 {
			item.Warning = item.Warning.Words(" ")
		}
		item.Warning = item.Warning.Words("A replay would send effect " + plan.Review + " to review.")
	case plan != nil && len(plan.Reused) > 0:
		item.Text += " A replay reuses " + strings.Join(plan.Reused, ", ") + "."
	}
	c.done(w, r, dossierLink("dossier", result.Dossier), item)
}

// jsonOf reads a field that is empty or holds one JSON value. Its errors give the line.
func jsonOf(field, text string) (json.RawMessage, error) {
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	value, err := userfile.Document(field, strings.NewReader(text))
	if err != nil {
		return nil, inputError{err}
	}
	return value, nil
}

func (c *Console) reconcile(ctx context.Context, t operator.Target, form url.Values) (*operator.Result, error) {
	if form.Get("do") == "ask" {
		return c.operator.Ask(ctx, t)
	}
	output, err := jsonOf("the target's answer", form.Get("output"))
	if err != nil {
		return nil, err
	}
	return c.operator.Reconcile(ctx, t, operator.Verdict{
		Finding: operation.Finding(form.Get("finding")), Evidence: form.Get("evidence"), Step: form.Get("step"), Output: output,
	})
}

func (c *Console) resolve(ctx context.Context, t operator.Target, form url.Values) (*operator.Result, error) {
	return c.operator.Resolve(ctx, t, operator.Resolution{Choice: operator.Choice(form.Get("choice")), Note: form.Get("note"), Step: form.Get("step")})
}

func (c *Console) approve(ctx context.Context, t operator.Target, _ url.Values) (*operator.Result, error) {
	return c.operator.Approve(ctx, t)
}

func (c *Console) assign(ctx context.Context, t operator.Target, form url.Values) (*operator.Result, error) {
	return c.operator.Assign(ctx, t, form.Get("owner"))
}

func (c *Console) abandon(ctx context.Context, t operator.Target, form url.Values) (*operator.Result, error) {
	if !form.Has("confirm") {
		return nil, invalid("tick the box to confirm that the operation will never run")
	}
	return c.operator.Abandon(ctx, t, operator.Abandonment{
		Reason: form.Get("reason"), SupersededBy: form.Get("superseded_by"), Undo: form.Has("undo"),
	})
}
