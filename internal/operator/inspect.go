package operator

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/store"
	"github.com/reprise/reprise/internal/store/port"
)

// walkPage is the most that is read of an index shard at once.
const walkPage = 100

// Walk lists every dossier that matches, oldest first, up to the filter's limit.
func (o *Operator) Walk(ctx context.Context, filter operation.Filter) iter.Seq2[*operation.Dossier, error] {
	return func(yield func(*operation.Dossier, error) bool) {
		if err := o.Normalize(ctx, &filter); err != nil {
			yield(nil, err)
			return
		}
		n := 0
		for found, err := range o.records.Find(ctx, filter, "", min(walkPage, cmp.Or(filter.Limit, walkPage)+1)) {
			if n++; !yield(found.Dossier, err) || n == filter.Limit {
				return
			}
		}
	}
}

// WalkAfter lists the matches that Walk gives after a dossier, which itself need not match any more.
func (o *Operator) WalkAfter(ctx context.Context, filter operation.Filter, last *operation.Dossier) iter.Seq2[*operation.Dossier, error] {
	return func(yield func(*operation.Dossier, error) bool) {
		if err := o.Normalize(ctx, &filter); err != nil {
			yield(nil, err)
			return
		}
		cursor, behind := store.Position(last), false
		if filter.IDs != nil {
			filter.IDs, cursor, behind = idsFrom(filter.IDs, last.OperationID), "", true
		}
		for found, err := range o.records.Candidates(ctx, filter, cursor, walkPage) {
			// Another workflow's dossier with the same id may come before the last one, or after it.
			if err == nil && behind && found.OperationID == last.OperationID {
				behind = found.WorkflowName != last.WorkflowName
			} else if (err != nil || filter.Matches(found.Dossier)) && !yield(found.Dossier, err) {
				return
			}
		}
	}
}

// idsFrom drops the ids that come before the first, also where they are repeated after it.
func idsFrom(ids []string, first string) []string {
	at := slices.IndexFunc(ids, func(id string) bool { return operation.ShortID(id) == first })
	earlier := map[string]bool{}
	for _, id := range ids[:max(0, at)] {
		earlier[operation.ShortID(id)] = true
	}
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return earlier[operation.ShortID(id)] })
}

// Page is part of a listing. Next is the cursor of the rest, or empty at the end.
type Page struct {
	Dossiers []*operation.Dossier `json:"dossiers"`
	Next     string               `json:"next,omitempty"`
}

// maxExamined bounds the reading for one page. With a rare filter, a page may be short and have a Next.
const maxExamined = 5000

// List returns up to size dossiers after the cursor.
func (o *Operator) List(ctx context.Context, filter operation.Filter, cursor string, size int) (*Page, error) {
	if err := o.Normalize(ctx, &filter); err != nil {
		return nil, err
	}
	page, examined := &Page{Dossiers: []*operation.Dossier{}}, 0
	for found, err := range o.records.Candidates(ctx, filter, cursor, size+1) {
		if err != nil {
			return nil, err
		}
		matches := filter.Matches(found.Dossier)
		if examined++; examined > maxExamined || matches && len(page.Dossiers) == size {
			page.Next = cursor
			break
		}
		if cursor = found.Cursor; matches {
			page.Dossiers = append(page.Dossiers, found.Dossier)
		}
	}
	return page, nil
}

// Detail is a dossier with its history.
type Detail struct {
	*operation.Dossier
	History []operation.Event `json:"history"`
}

// Show returns one dossier in full. If there is none, the error wraps port.ErrNotFound.
func (o *Operator) Show(ctx context.Context, t Target) (*Detail, error) {
	h, err := o.handle(ctx, t)
	if err != nil {
		return nil, err
	}
	d, err := o.records.Dossier(ctx, h)
	if errors.Is(err, port.ErrNotFound) {
		// The error is ignored: a viewer has no permission to read records, and
		// then gets a less exact explanation.
		r, _ := o.records.Load(ctx, h)
		if r != nil && r.Handle() != h && r.HasDossier() {
			return o.Show(ctx, Target{Workflow: r.Workflow(), ID: r.ID()})
		}
		return nil, noDossier(t, r)
	} else if err != nil {
		return nil, err
	}
	history, err := o.records.History(ctx, h)
	return &Detail{Dossier: d, History: history}, err
}
