package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/store/port"
)

const (
	// maxFound bounds both the ids that may be typed and those that are found.
	maxFound = 500
	// A search for part of an id reads so many pages of the open dossiers, and then of the closed ones.
	findPages, findPageSize = 10, 1000
)

// finding is what a search of ids came to.
type finding struct {
	ids   []string
	Terms []string
	// Missing holds the terms that match no id, and Cut means that the search stopped at one of its bounds.
	Missing []string
	Cut     bool
}

// findIDs takes a text as one id, else as several. One that is no dossier's whole id is taken as part of one.
func (c *Console) findIDs(ctx context.Context, f operation.Filter, text string) (*finding, error) {
	// An id may hold spaces, so what stands between commas is tried whole before it is taken apart.
	listed := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(",;\"\n\t\u200b\ufeff", r) })
	for i := range listed {
		listed[i] = strings.TrimSpace(listed[i])
	}
	terms := strings.Fields(strings.Join(listed, " "))
	if len(terms) > maxFound {
		return nil, invalid(fmt.Sprintf("find takes up to %d ids at once, and this is %d", maxFound, len(terms)))
	}
	found, whole := &finding{ids: []string{}, Terms: terms}, []string{text, strings.TrimSpace(text)}
	exists := map[string]bool{}
	for d, err := range c.operator.Walk(ctx, operation.Filter{Workflow: f.Workflow, States: operation.States, IDs: slices.Concat(whole, listed, terms)}) {
		if err != nil {
			return nil, err
		}
		exists[d.OperationID] = true
	}
	isID := func(id string) bool { return exists[operation.ShortID(id)] }
	if i := slices.IndexFunc(whole, isID); i >= 0 {
		found.ids = whole[i : i+1]
		return found, nil
	}
	found.Terms = nil
	for _, entry := range listed {
		if isID(entry) {
			found.Terms = append(found.Terms, entry)
		} else {
			found.Terms = append(found.Terms, strings.Fields(entry)...)
		}
	}
	for _, term := range found.Terms {
		if isID(term) {
			found.ids = append(found.ids, term)
		} else {
			found.Missing = append(found.Missing, term)
		}
	}
	if len(found.Missing) == 0 {
		return found, nil
	}
	return found, c.findParts(ctx, f, found)
}

// findParts adds the ids that hold a missing term, in any letter case.
func (c *Console) findParts(ctx context.Context, f operation.Filter, found *finding) error {
	// Only what an index can bound is kept, so that a page reads no more than its size.
	f = operation.Filter{Workflow: f.Workflow, Since: f.Since, Until: f.Until}
	var parts []string
	for _, term := range found.Missing {
		parts = append(parts, strings.ToLower(term))
	}
	met := map[string]bool{}
	var hits []*operation.Dossier
	defer func() {
		// The order must not change when one closes, or the next dossier could not be told.
		slices.SortFunc(hits, func(a, b *operation.Dossier) int {
			return cmp.Or(a.FirstFailedAt.Compare(b.FirstFailedAt), cmp.Compare(a.OperationID, b.OperationID))
		})
		for _, d := range hits {
			found.ids = append(found.ids, d.OperationID)
		}
		found.Missing = slices.DeleteFunc(found.Missing, func(term string) bool { return met[strings.ToLower(term)] })
	}()
	for _, f.States = range [][]operation.State{nil, {operation.Completed, operation.Abandoned}} {
		cursor := ""
		for range findPages {
			page, err := c.operator.List(ctx, f, cursor, findPageSize)
			if err != nil {
				return err
			}
			for _, d := range page.Dossiers {
				id, matched := strings.ToLower(d.OperationID), false
				for _, part := range parts {
					if strings.Contains(id, part) {
						met[part], matched = true, true
					}
				}
				if matched && len(found.ids)+len(hits) >= maxFound {
					found.Cut = true
					return nil
				} else if matched {
					hits = append(hits, d)
				}
			}
			if cursor = page.Next; cursor == "" {
				break
			}
		}
		found.Cut = found.Cut || cursor != ""
	}
	return nil
}

// runNamed returns the run whose id was typed into Find, or nothing.
func (c *Console) runNamed(ctx context.Context, text string) (string, error) {
	id := strings.ToLower(strings.TrimSpace(text))
	// A store refuses a key that is empty or very long.
	if id == "" || operation.ShortID(id) != id {
		return "", nil
	}
	report, err := c.operator.Run(ctx, id)
	if errors.Is(err, port.ErrNotFound) {
		return "", nil
	}
	return report.RunID, err
}
