package redrive

import (
	"context"

	"github.com/reprise/reprise/internal/core/advice"
	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/store"
)

// Pin confines the previewed request to the operations that the preview counted, as they were then.
func (p *Preview) Pin(request Request) Request {
	request.RunID, request.AsOf, request.Shown = p.runID, p.AsOf, append([]string{}, p.marks...)
	if request.Filter.Limit > 0 || p.Partial {
		// The ids spare the run a walk of all that the filter matches.
		request.Filter.IDs = append([]string{}, p.ids...)
	}
	return request
}

// GoneError refuses a run of which nothing that was shown is left. Reasons counts some of that, by obstacle.
type GoneError struct{ Reasons map[advice.Obstacle]int }

func (e *GoneError) Error() string { return e.Advice().String() }

// Advice lets advice.OfError keep the commands.
func (e *GoneError) Advice() advice.Text { return advice.NothingLeft(e.Reasons) }

func anyCanJoin(ctx context.Context, env *store.Env, request Request) error {
	s, gone := newSelector(env, request, ""), &GoneError{}
	s.done = func(*operation.Record) bool { return false }
	for cursor, more := "", true; more; more = cursor != "" {
		candidates, next, err := s.next(ctx, cursor)
		if err != nil {
			return err
		}
		for _, c := range candidates {
			if c.refusal == "" {
				return nil
			}
			count(&gone.Reasons, c.refusal, 1)
		}
		cursor = next
	}
	return gone
}
