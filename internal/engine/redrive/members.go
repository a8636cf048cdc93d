package redrive

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/store"
	"github.com/reprise/reprise/internal/store/port"
)

// Outcome is what came of a member in one run, whatever has happened to its operation since.
type Outcome string

// The outcomes. Remaining stands for the four after it.
const (
	OutcomeCompleted   = Outcome(completed)
	OutcomeFailedAgain = Outcome(failedAgain)
	OutcomeAbandoned   = Outcome(abandoned)
	OutcomeRemaining   = Outcome("remaining")
	OutcomeSkipped     = Outcome(skipped)
	OutcomeWaiting     = Outcome(waiting)
	OutcomeInFlight    = Outcome(inFlight)
	OutcomeNotSent     = Outcome("not_sent")
)

// Outcomes lists those that members can be asked for by.
var Outcomes = []Outcome{
	OutcomeCompleted, OutcomeFailedAgain, OutcomeAbandoned, OutcomeRemaining, OutcomeSkipped, OutcomeWaiting, OutcomeInFlight, OutcomeNotSent,
}

func (s MemberState) outcome() Outcome {
	if s == pending || s == unreconciled {
		return OutcomeNotSent
	}
	return Outcome(s)
}

func (o Outcome) includes(s MemberState) bool {
	return o == "" || o == s.outcome() || o == OutcomeRemaining && s != completed && s != failedAgain && s != abandoned
}

// Count is how many of the run's members have the outcome, or any if that is empty.
func (r *Run) Count(o Outcome) (n int) {
	for state, members := range r.Members {
		if o.includes(state) {
			n += members
		}
	}
	return n
}

// Member is one operation's part in a run.
type Member struct {
	Handle  operation.Handle `json:"-"`
	Outcome Outcome          `json:"run_outcome"`
	// Code is what it failed again with.
	Code string `json:"run_failure_code,omitempty"`
}

// MemberQuery asks for some of a run's members. Each field may be empty.
type MemberQuery struct {
	Outcome Outcome
	// Code selects those that failed again with it.
	Code   string
	Cursor string

	from Place
}

// Normalize spells the outcome as Reprise does, and refuses a query that can match nothing.
func (q *MemberQuery) Normalize() error {
	given := q.Outcome
	q.Outcome = Outcome(strings.NewReplacer("-", "_", " ", "_").Replace(strings.ToLower(strings.TrimSpace(string(given)))))
	if q.Code = strings.TrimSpace(q.Code); q.Outcome == "failed" || q.Outcome == "" && q.Code != "" {
		q.Outcome = OutcomeFailedAgain
	}
	switch {
	case q.Outcome != "" && !slices.Contains(Outcomes, q.Outcome):
		return fmt.Errorf("there is no outcome %q: use one of %v", given, Outcomes)
	case q.Code != "" && q.Outcome != OutcomeFailedAgain:
		return fmt.Errorf("only members that failed again have a code, and those that are %s have none", q.Outcome)
	case q.Cursor == "":
		return nil
	}
	if _, err := fmt.Sscanf(q.Cursor, "%d.%d", &q.from.Page, &q.from.Index); err != nil || min(q.from.Page, q.from.Index) < 0 {
		return fmt.Errorf("%q is not a cursor of this listing", q.Cursor)
	}
	return nil
}

const (
	pagesPerRead = 10
	// maxPagesListed bounds one call. With a rare outcome in a large run, it may return few members and a cursor.
	maxPagesListed = 200
)

// ListMembers reads up to size members from the run's own pages, in the order in which they were frozen. The query
// must be normalized. The cursor that it returns is empty at the end.
func ListMembers(ctx context.Context, env *store.Env, run *Run, q MemberQuery, size int) (found []Member, cursor string, _ error) {
	// Only a walk from the start can tell by the run's counts that it has seen them all.
	left := run.Count(q.Outcome)
	for first := q.from.Page; first < run.Pages && left > 0; first += pagesPerRead {
		if first-q.from.Page >= maxPagesListed {
			return found, fmt.Sprintf("%d.0", first), nil
		}
		pages, err := readPages(ctx, env, run, first)
		if err != nil {
			return nil, "", err
		}
		for _, p := range pages {
			for i, m := range p.Members {
				if !q.Outcome.includes(m.State) || p.Number == q.from.Page && i < q.from.Index {
					continue
				}
				if left--; q.Code != "" && !strings.EqualFold(q.Code, m.Code) {
					continue
				}
				if len(found) == size {
					return found, fmt.Sprintf("%d.%d", p.Number, i), nil
				}
				if m.State != failedAgain {
					m.Code = ""
				}
				found = append(found, Member{m.Handle, m.State.outcome(), m.Code})
			}
		}
	}
	return found, "", nil
}

func readPages(ctx context.Context, env *store.Env, run *Run, first int) ([]*page, error) {
	keys := make([]port.Key, min(pagesPerRead, run.Pages-first))
	for i := range keys {
		keys[i] = pageKey(run.ID, first+i)
	}
	items, err := env.Store.GetMany(ctx, keys)
	if err != nil {
		return nil, err
	}
	pages := make([]*page, len(keys))
	for i, key := range keys {
		item, stored := items[key]
		if !stored {
			return nil, fmt.Errorf("page %d of run %s: %w", first+i, run.ID, port.ErrNotFound)
		}
		if pages[i], err = decodePage(item); err != nil {
			return nil, err
		}
	}
	return pages, nil
}
