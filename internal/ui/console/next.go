package console

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"sync"

	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/operator"
)

const maxTrails = 200

// trails remembers the list that each dossier was last opened from, so that its forms need not carry that.
type trails struct {
	mu     sync.Mutex
	latest []trail
}

type trail struct {
	dossier operation.Handle
	list    string
}

// linkFrom links to a page about a dossier, as a row of the list with that query.
func linkFrom(page string, d *operation.Dossier, list url.Values) string {
	// The question mark tells the list of all dossiers from no list.
	return link(page, "workflow", d.WorkflowName, "id", d.OperationID, "from", "?"+list.Encode())
}

// onward is where a dossier's page leads in the list that it was opened from. It is zero if there is none.
type onward struct{ List, Next string }

func (c *Console) onwardFrom(r *http.Request, d *operation.Dossier) onward {
	t := &c.work.trails
	t.mu.Lock()
	defer t.mu.Unlock()
	from := r.URL.Query().Get("from")
	if i := slices.IndexFunc(t.latest, func(t trail) bool { return t.dossier == d.IdempotencyKey }); i >= 0 {
		if from == "" {
			from = t.latest[i].list
		}
		t.latest = slices.Delete(t.latest, i, i+1)
	}
	if from == "" {
		return onward{}
	}
	t.latest = append(t.latest[max(0, len(t.latest)-maxTrails):], trail{d.IdempotencyKey, from})
	return onward{with("dossiers", listIn(from)), linkFrom("next", d, listIn(from))}
}

func listIn(from string) url.Values {
	query, _ := url.ParseQuery(from[min(1, len(from)):])
	return query
}

// nextDossier leads to the dossier after this one in its list, whether or not this one is still there.
func (c *Console) nextDossier(w http.ResponseWriter, r *http.Request) error {
	s, err := c.selectionOf(r.Context(), listIn(r.URL.Query().Get("from")))
	if err != nil {
		return err
	}
	current, err := c.operator.Show(r.Context(), targetOf(r))
	if err != nil {
		return err
	}
	next, err := c.dossierAfter(r.Context(), s, current.Dossier)
	switch {
	case err != nil:
		return err
	case next == nil:
		c.done(w, r, with("dossiers", s.Query), notice{Text: "That was the last dossier of this list."})
	default:
		c.seeOther(w, r, linkFrom("dossier", next, s.Query))
	}
	return nil
}

func (c *Console) dossierAfter(ctx context.Context, s selection, current *operation.Dossier) (*operation.Dossier, error) {
	for d, err := range c.operator.WalkAfter(ctx, s.anyState(), current) {
		if err != nil {
			return nil, err
		}
		if _, member := s.markOf(d); member {
			return d, nil
		}
	}
	return nil, nil
}

// memberKey is a target without what it says of the dossier's state.
func memberKey(workflow, id string) operator.Target {
	return operator.Target{Workflow: workflow, ID: operation.ShortID(id)}
}
