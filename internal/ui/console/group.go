package console

import (
	"context"
	"net/http"
	"net/url"
	"slices"

	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/operator"
)

// memberAction is what a job does to each member of its group.
type memberAction = func(context.Context, operator.Target) (*operator.Result, error)

type groupPage struct {
	*group
	Key     string
	Started bool
	Rerun   []string
	// Changes is the part of a sheet's changes that Shown says.
	Changes []operator.SheetChange
	Shown   stretch
}

// Reruns reports whether the form asks for a step to run again.
func (p groupPage) Reruns(step string) bool { return slices.Contains(p.Rerun, step) }

// About links to a page about a member, from which the next member can be reached.
func (p groupPage) About(page string, d *operation.Dossier) string {
	return linkFrom(page, d, url.Values{"set": {p.Key}})
}

func (g *group) started() *job {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.job
}

func (g *group) busy() bool {
	j := g.started()
	return j != nil && !j.ended()
}

func (g *group) bytes() int {
	size := g.Count * memberBytes
	if g.Sheet != nil {
		for _, change := range g.Sheet.Changes {
			size += memberBytes + len(change.Before) + len(change.After)
		}
	}
	return size
}

func (g *group) title() string { return words(g.Action) + " " + count(g.Count, "dossier") }

func (c *Console) groupOf(r *http.Request) (*group, string, error) {
	key := r.URL.Query().Get("key")
	if g := c.work.groups.get(key); g != nil && g.Action != "" {
		return g, key, nil
	}
	return nil, key, errForgotten
}

func (c *Console) groupForm(w http.ResponseWriter, r *http.Request) error {
	g, key, err := c.groupOf(r)
	if err != nil {
		return err
	}
	c.showGroup(w, r, g, key, nil)
	return nil
}

func (c *Console) showGroup(w http.ResponseWriter, r *http.Request, g *group, key string, problem error) {
	page := groupPage{group: g, Key: key, Started: g.started() != nil, Rerun: r.PostForm["rerun"]}
	if g.Sheet != nil {
		page.Changes, page.Shown = stretchOf(g.Sheet.Changes, r.URL.Query().Get("page"), sheetChangesPage)
	}
	c.render(w, r, view{Template: "group", Title: g.title(), Section: "dossiers", Data: page, Err: problem})
}

// actOnGroup starts the group's job. A group has one at most, so posting its form again repeats nothing.
func (c *Console) actOnGroup(w http.ResponseWriter, r *http.Request) error {
	g, key, err := c.groupOf(r)
	if err != nil {
		return err
	}
	if r.PostForm.Get("do") == "read" {
		c.readChanges(w, r, g, key)
		return nil
	}
	act, err := c.memberActionOf(g, r.PostForm)
	g.mu.Lock()
	if g.job == nil && err == nil {
		g.job, err = c.startJob(lasting(r), g.Selection, act)
	}
	j := g.job
	g.mu.Unlock()
	if j == nil {
		c.showGroup(w, r, g, key, err)
		return nil
	}
	j.await(r.Context())
	c.seeOther(w, r, link("result", "key", key))
	return nil
}

// memberActionOf refuses a form that is wrong for any dossier, before one is touched.
func (c *Console) memberActionOf(g *group, form url.Values) (memberAction, error) {
	using := func(perform performer) memberAction {
		return func(ctx context.Context, t operator.Target) (*operator.Result, error) { return perform(ctx, t, form) }
	}
	switch g.Action {
	case operator.ActionCorrect:
		if g.Sheet != nil {
			return c.operator.SheetAction(g.Sheet, operator.Correction{Note: form.Get("note"), NewKey: form.Has("new_key")})
		}
		correction, err := c.correctionOf(form)
		return func(ctx context.Context, t operator.Target) (*operator.Result, error) {
			return c.operator.Correct(ctx, t, correction)
		}, err
	case operator.ActionReconcile:
		if form.Get("do") == "ask" {
			return c.operator.Ask, nil
		}
		output, err := jsonOf("the target's answer", form.Get("output"))
		if err != nil {
			return nil, err
		}
		return using(c.reconcile), operator.Verdict{Finding: operation.Finding(form.Get("finding")), Evidence: form.Get("evidence"), Output: output}.Check()
	case operator.ActionResolve:
		return using(c.resolve), operator.Resolution{Choice: operator.Choice(form.Get("choice")), Note: form.Get("note")}.Check()
	case operator.ActionAssign:
		return using(c.assign), operator.CheckOwner(form.Get("owner"))
	case operator.ActionAbandon:
		if !form.Has("confirm") {
			return nil, invalid("tick the box to confirm that these operations will never run")
		}
		return using(c.abandon), operator.Abandonment{Reason: form.Get("reason")}.Check()
	}
	return c.operator.Approve, nil
}
