package console

import (
	"net/http"
	"net/url"
	"time"

	"github.com/reprise/reprise/internal/core/advice"
	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/operator"
)

const shownWaits = 200

type waitsPage struct {
	clock
	operator.Waits
	Query            url.Values
	Workflows, Kinds []string
}

func (c *Console) waits(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	page := &waitsPage{clock: c.clock(), Query: query, Workflows: c.workflowChoices(query.Get("workflow")), Kinds: operator.WaitKinds}
	waits, err := c.operator.Waits(r.Context(), operator.WaitFilter{
		Workflow: query.Get("workflow"), Owner: query.Get("owner"), Name: query.Get("name"), Kind: query.Get("kind"), Limit: shownWaits,
	})
	if err == nil {
		page.Waits = *waits
	}
	c.render(w, r, view{Template: "waits", Title: "Waits", Section: "waits", Data: page, Err: err})
	return nil
}

// waitPage is about one operation, which may have no dossier.
type waitPage struct {
	clock
	*operator.Standing
	// NoUndo is why its effects cannot be undone, or nothing.
	NoUndo string
}

// Link leads to a page or a form about the same operation.
func (p *waitPage) Link(page string) string {
	return link(page, "workflow", p.WorkflowName, "id", p.OperationID)
}

// Seen identifies the wait that the page shows. A revision would not do, since a poll raises that each time.
func (p *waitPage) Seen() string {
	if p.Wait == nil {
		return ""
	}
	return operation.Digest(p.Wait.Name, p.Wait.Since.Format(time.RFC3339Nano))
}

func (c *Console) loadWait(r *http.Request) (*waitPage, error) {
	standing, err := c.operator.Standing(r.Context(), targetOf(r))
	return &waitPage{clock: c.clock(), Standing: standing}, err
}

func (c *Console) wait(w http.ResponseWriter, r *http.Request) error { return c.showWait(w, r, nil) }

func (c *Console) showWait(w http.ResponseWriter, r *http.Request, problem error) error {
	page, err := c.loadWait(r)
	if err != nil {
		return err
	}
	v := view{Template: "wait", Title: clip(40, page.OperationID), Section: "waits", Data: page, Err: problem}
	if page.Wait != nil {
		page.NoUndo = whyNoUndo(c.operator.Abilities(r.Context(), targetOf(r)).NoUndo)
	}
	if r.Method == http.MethodPost && page.Seen() != r.PostForm.Get("seen") {
		// What was typed for one wait must not stand ready in the form of another.
		v.Form = url.Values{}
	}
	if page.Status == operation.Running && problem == nil {
		v.Refresh = 3
	}
	c.render(w, r, v)
	return nil
}

// seenWait refuses a form unless the operation still waits where the form's page showed it.
func (c *Console) seenWait(r *http.Request) (*waitPage, error) {
	page, err := c.loadWait(r)
	if err == nil && (page.Wait == nil || page.Seen() != r.PostForm.Get("seen")) {
		err = &operator.Refusal{Workflow: page.WorkflowName, ID: page.OperationID, Reason: advice.Words("it no longer waits where you saw it, so nothing was done")}
	}
	return page, err
}

func (c *Console) signal(w http.ResponseWriter, r *http.Request) error {
	page, err := c.seenWait(r)
	if err != nil {
		return c.showWait(w, r, err)
	}
	data, err := jsonOf("the data", r.PostForm.Get("data"))
	if err != nil {
		return c.showWait(w, r, err)
	}
	receipt, err := c.operator.Signal(lasting(r), targetOf(r), page.Wait.Name, data)
	if err != nil {
		return c.showWait(w, r, err)
	}
	item := notice{Text: receipt.Sentence()}
	if !receipt.Counts() {
		item = notice{Warning: advice.Words(receipt.Sentence())}
	}
	c.done(w, r, link("waits", "workflow", page.WorkflowName), item)
	return nil
}

func (c *Console) cancel(w http.ResponseWriter, r *http.Request) error {
	if _, err := c.seenWait(r); err != nil {
		return c.showWait(w, r, err)
	}
	if !r.PostForm.Has("confirm") {
		return c.showWait(w, r, invalid("tick the box to confirm that the operation will never go on"))
	}
	done, err := c.operator.Cancel(lasting(r), targetOf(r), operator.Cancellation{Reason: r.PostForm.Get("reason"), Undo: r.PostForm.Has("undo")})
	if done == nil {
		return c.showWait(w, r, err)
	}
	item := notice{Text: "The operation is cancelled.", Warning: done.Warning}
	if done.ItemsCancelled > 0 {
		item.Text = "The operation is cancelled, with " + count(done.ItemsCancelled, "item") + "."
	}
	if err != nil {
		item.Warning = advice.Join(item.Warning, advice.OfError(err))
	}
	item.Warning = sentence(item.Warning)
	c.done(w, r, dossierLink("dossier", done.Dossier), item)
	return nil
}
