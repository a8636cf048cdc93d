package console

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/reprise/reprise/internal/core/advice"
	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/operator"
)

// sight is a dossier as a form showed it. A form that is drawn again keeps its sight, whatever has become of the
// dossier. Only the operator moves it on, by accepting a conflict.
type sight struct {
	mark, owner string
	// events is how long the history was.
	events int
}

const ownerDigest = 8

func sightOf(d *operator.Detail) sight {
	return sight{d.Mark(), operation.Digest(d.Owner)[:ownerDigest], len(d.History)}
}

func (s sight) String() string { return fmt.Sprint(s.mark, " ", s.owner, " ", s.events) }

// postedSight refuses a form that has none, since its action would apply to whatever it found.
func postedSight(r *http.Request) (sight, error) {
	return parseSight(cmp.Or(r.PostForm.Get("accepted"), r.PostForm.Get("seen")))
}

func parseSight(text string) (s sight, err error) {
	if _, err := fmt.Sscan(text, &s.mark, &s.owner, &s.events); err != nil || s.events < 0 {
		return s, invalid("the form does not say what it showed")
	}
	return s, nil
}

func (s sight) target(r *http.Request) operator.Target {
	t := targetOf(r)
	t.Mark = s.mark
	return t
}

// conflict is what has happened to a dossier since a form showed it.
type conflict struct {
	Now    sight
	Events []operation.Event
	// Diff is what became of the content that the form had read.
	Diff []operator.DiffLine
}

var errConflict = &operator.Refusal{Reason: advice.Words("it has changed since you looked, so nothing was done")}

// since makes the page that of a form with an earlier sight. A new owner matters only to whoever assigns one.
func (p *dossierPage) since(seen sight) {
	now := p.Seen
	if p.Seen = seen; now.mark != seen.mark || p.Action == operator.ActionAssign && now.owner != seen.owner {
		later := slices.Clone(p.History[min(seen.events, len(p.History)):])
		p.Conflict = &conflict{Now: now, Events: slices.DeleteFunc(later, operator.IsReading)}
	}
}

// problem is what a form's page reports.
func (p *dossierPage) problem(err error) error {
	if p.Conflict != nil && (err == nil || errors.Is(err, errNotReviewed) || statusOf(err) == http.StatusConflict) {
		return errConflict
	}
	return err
}
