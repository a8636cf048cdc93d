package console

import (
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/reprise/reprise/internal/core/advice"
	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/operator"
	"github.com/reprise/reprise/internal/store/port"
)

const (
	// maxGroup bounds the dossiers of one action. A redrive of a filter has no such bound.
	maxGroup = 10_000
	// maxTallied bounds each list of reasons, corrections or steps in a preview.
	maxTallied = 20
	// maxSampled bounds the members that the worker is asked about for a preview.
	maxSampled = 8

	// actionRedrive stands beside the actions on dossiers wherever a group is offered one.
	actionRedrive operator.Action = "redrive"
)

var groupActions = append(slices.Clone(actions), actionRedrive)

// group is a frozen set of dossiers, and the one action that it was frozen for. Ticked rows make one with no action.
type group struct {
	*operator.Selection
	Action operator.Action
	// From is the query of the list that it was taken from.
	From url.Values
	// Cut means that more than maxGroup suit the action, and the oldest were taken.
	Cut bool
	// Rows are the first members, and Corrections the latest correction of each, grouped by author and note.
	Rows        []*operation.Dossier
	Corrections []*tallied
	LeftOut     []*tallied
	// Steps are those that a form for the action can name.
	Steps []string
	// Cannot is what the worker rules out for the first few members, which Sampled counts.
	Cannot  port.Abilities
	Sampled int
	// Sheet, if set, gives each member a correction of its own: of its input, or of the output of SheetStep.
	Sheet     *operator.SheetPreview
	SheetStep string

	mu  sync.Mutex
	job *job
}

// tallied counts the dossiers that have something in common. Sample is the first, and nil for all that found no room.
type tallied struct {
	key    string
	Count  int
	Why    advice.Text
	Sample *operation.Dossier
}

func tallyUnder(all *[]*tallied, key string, why advice.Text, d *operation.Dossier) {
	i := slices.IndexFunc(*all, func(t *tallied) bool { return t.key == key })
	if i < 0 && len(*all) >= maxTallied {
		i, key, why, d = maxTallied, "", advice.Words("there are other reasons"), nil
	} else if i < 0 {
		i = len(*all)
	}
	if i == len(*all) {
		*all = append(*all, &tallied{key: key, Why: why, Sample: d})
	}
	(*all)[i].Count++
}

// tickOf is the value of a row's box. It is escaped, since a browser rewrites the line breaks in a form.
func tickOf(d *operation.Dossier) string {
	return d.Mark() + " " + d.WorkflowName + " " + url.QueryEscape(d.OperationID)
}

func tickedIn(form url.Values) (*operator.Selection, error) {
	ticks := form["tick"]
	if len(ticks) == 0 || len(ticks) > pageSize {
		return nil, invalid("tick at least one row, or choose all that match")
	}
	s := &operator.Selection{Count: len(ticks)}
	for _, tick := range ticks {
		parts := strings.Split(tick, " ")
		id, err := url.QueryUnescape(parts[len(parts)-1])
		if len(parts) != 3 || parts[0] == "" || err != nil {
			return nil, invalid("a tick does not name the row that it showed")
		}
		s.Members = append(s.Members, operator.Target{Mark: parts[0], Workflow: parts[1], ID: id})
	}
	return s, nil
}

// selectGroup freezes the ticked rows or the whole filter for an action, and leads to its preview. It changes no
// dossier, so a link may lead to it.
func (c *Console) selectGroup(w http.ResponseWriter, r *http.Request) error {
	action := operator.Action(r.FormValue("do"))
	if !slices.Contains(groupActions, action) {
		return invalid("a group can be corrected, reconciled, resolved, approved, assigned, abandoned or redriven")
	}
	s, err := c.selectionOf(r.Context(), r.URL.Query())
	if err != nil {
		return err
	}
	from := s.Query
	if r.Method == http.MethodPost && r.PostForm.Get("scope") != "all" {
		ticked, err := tickedIn(r.PostForm)
		if err != nil {
			c.done(w, r, with("dossiers", from, "after", r.PostForm.Get("after")), notice{Warning: view{Err: err}.Problem()})
			return nil
		}
		s = selection{}
		s.confine(ticked)
		if action == actionRedrive {
			s.Query = url.Values{"set": {c.work.groups.put(&group{Selection: ticked, From: from})}}
		}
	}
	if action == actionRedrive {
		c.seeOther(w, r, with("redrive", s.Query))
		return nil
	}
	g := &group{Action: action, From: from}
	if err := c.freeze(r.Context(), g, s); err != nil {
		return err
	}
	c.seeOther(w, r, link("group", "key", c.work.groups.put(g)))
	return nil
}

func (c *Console) seeOther(w http.ResponseWriter, r *http.Request, page string) {
	http.Redirect(w, r, c.base+page, http.StatusSeeOther)
}

// errForgotten is for the key of a group that is no longer kept.
var errForgotten = errors.New("the console no longer keeps this selection")

// setNamed returns the members of a group or, with a dot and a name after its key, a part of its result.
func (c *Console) setNamed(name string) (*operator.Selection, error) {
	key, part, isPart := strings.Cut(name, ".")
	g := c.work.groups.get(key)
	switch {
	case g == nil:
		return nil, errForgotten
	case !isPart:
		return g.Selection, nil
	}
	if j := g.started(); j != nil {
		if members := j.outcome().Parts[part]; len(members) > 0 {
			return &operator.Selection{Members: members, Count: len(members)}, nil
		}
	}
	return nil, errForgotten
}

// orForgotten draws a page of its own for a selection that is gone, since Back can lead to one.
func (c *Console) orForgotten(serve handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		err := serve(w, r)
		if errors.Is(err, errForgotten) {
			c.render(w, r, view{Template: "forgotten", Title: "Choose them again", Section: "dossiers", Data: maxFrozen})
			return nil
		}
		return err
	}
}
