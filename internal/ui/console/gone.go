package console

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/reprise/reprise/internal/core/advice"
	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/operator"
)

// movedAtOnce keeps a move within the time that a browser waits for its answer.
const movedAtOnce = 1000

// gonePage is the work of a workflow that is no longer deployed.
type gonePage struct {
	// ID, if set, is the only dossier to move.
	Workflow, ID string
	// Left is nil once nothing is.
	Left *operator.Gone
	*operator.Selection
	// Seen stands for the dossiers of the Selection as they are shown.
	Seen  string
	Names []string
}

func (c *Console) loadGone(r *http.Request) (*gonePage, error) {
	name, err := c.operator.WorkflowNamed(r.Context(), r.URL.Query().Get("workflow"))
	if err != nil {
		return nil, err
	} else if c.operator.Deployed(name) {
		return nil, invalid("workflow " + name + " is deployed, and runs its own work")
	}
	gone, err := c.operator.Gone(r.Context())
	if err != nil {
		return nil, err
	}
	page := &gonePage{Workflow: name, Names: c.operator.Config().Names()}
	if i := slices.IndexFunc(gone, func(g operator.Gone) bool { return g.Name == name }); i >= 0 {
		page.Left = &gone[i]
	}
	filter := operation.Filter{Workflow: name, Limit: movedAtOnce}
	if page.ID = r.URL.Query().Get("id"); page.ID != "" {
		filter.IDs = []string{page.ID}
	}
	if page.Selection, err = c.operator.Select(r.Context(), filter); err != nil {
		return nil, err
	}
	var marks []string
	for _, member := range page.Members {
		marks = append(marks, member.Mark)
	}
	page.Seen = operation.Digest(marks...)
	return page, nil
}

func (c *Console) gone(w http.ResponseWriter, r *http.Request) error { return c.showGone(w, r, nil) }

func (c *Console) showGone(w http.ResponseWriter, r *http.Request, problem error) error {
	page, err := c.loadGone(r)
	if err == nil {
		c.render(w, r, view{Template: "gone", Title: page.Workflow + " is no longer deployed", Section: "overview", Data: page, Err: problem})
	}
	return err
}

// mendGone collects or moves the work.
func (c *Console) mendGone(w http.ResponseWriter, r *http.Request) error {
	page, err := c.loadGone(r)
	if err != nil {
		return err
	}
	var item notice
	if r.PostForm.Get("do") == "collect" {
		var done operator.Collected
		done, err = c.operator.Collect(lasting(r), page.Workflow)
		item.Text = "Opened " + count(done.Opened, "dossier") + "."
	} else {
		item, err = c.moveShown(r, page)
	}
	if err != nil {
		return c.showGone(w, r, err)
	}
	c.done(w, r, link("gone", "workflow", page.Workflow), item)
	return nil
}

func (c *Console) moveShown(r *http.Request, page *gonePage) (notice, error) {
	if r.PostForm.Get("seen") != page.Seen {
		return notice{}, invalid("its dossiers have changed since you looked, so nothing was moved; these are the present ones")
	}
	to := r.PostForm.Get("to")
	report, err := c.operator.Bulk(lasting(r), page.Selection, func(ctx context.Context, t operator.Target) (*operator.Result, error) {
		return c.operator.Move(ctx, t, to)
	}, nil)
	item := notice{Text: fmt.Sprintf("Moved %s to %s. Nothing runs before a redrive.", count(report.Done, "dossier"), to)}
	if report.Refused > 0 {
		item.Warning = advice.Words(fmt.Sprintf("%d refused, such as ", report.Refused)).Add(report.Refusals[0])
	}
	return item, err
}

// workflowChoices are the deployed workflows, and the chosen one even if it is gone, so that a form does not drop it.
func (c *Console) workflowChoices(chosen string) []string {
	names := c.operator.Config().Names()
	if _, err := operation.WorkflowNamed(c.operator.Config(), chosen); chosen != "" && err != nil {
		return append(names, chosen)
	}
	return names
}
