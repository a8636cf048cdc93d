package redrive

import (
	"context"
	"slices"

	"github.com/reprise/reprise/internal/operation"
)

// maxLine is how much of a group's line is taken along with its first failure at once.
const maxLine = 1000

// candidate is an operation that a request matches.
type candidate struct {
	*operation.Record
	// refusal is why it cannot join, if it cannot.
	refusal string
	// follows means that earlier members of its group must go first.
	follows bool
}

// next reads one page of candidates after the cursor. The cursor that it returns is empty at the end.
func (s *selector) next(ctx context.Context, cursor string) ([]candidate, string, error) {
	filter := s.request.Filter
	// The index may not have caught up with a correction, so states are read from the records.
	loose := filter
	loose.States = nil
	var handles []operation.Handle
	read, last := 0, ""
	for found, err := range s.env.Records().Candidates(ctx, loose, cursor, 2*pageSize/operation.Shards) {
		if err != nil {
			return nil, "", err
		}
		if loose.Matches(found.Dossier) {
			handles = append(handles, found.IdempotencyKey)
		}
		if read++; read == pageSize {
			last = found.Cursor
			break
		}
	}
	records, err := s.env.Records().LoadMany(ctx, handles)
	if err != nil {
		return nil, "", err
	}
	records = slices.DeleteFunc(records, func(r *operation.Record) bool { return r == nil || !s.marked(r) && !s.matches(r) })

	var candidates []candidate
	lines := map[[2]string]bool{}
	taken := map[operation.Handle]bool{}
	for _, r := range records {
		clear := r.Ticket == ""
		if group := [2]string{r.Workflow, r.Group}; !clear {
			var walked bool
			if clear, walked = lines[group]; !walked {
				var line []candidate
				if line, err = s.line(ctx, r); err != nil {
					return nil, "", err
				}
				for _, c := range line {
					candidates, taken[c.Handle()] = append(candidates, c), true
				}
				clear = len(line) == maxLine
				lines[group] = clear
			}
		}
		if taken[r.Handle()] {
			continue
		}
		c, err := s.judge(ctx, r)
		if err != nil {
			return nil, "", err
		}
		if c.follows = r.Ticket != ""; c.refusal == "" && !clear {
			c.refusal = whyBehind
		}
		candidates = append(candidates, c)
	}
	return candidates, last, nil
}

func (s *selector) matches(r *operation.Record) bool {
	return r.Case != nil && s.request.Filter.Matches(s.env.Records().Describe(r))
}

func (s *selector) judge(ctx context.Context, r *operation.Record) (c candidate, err error) {
	c.Record = r
	if !s.marked(r) {
		c.refusal, err = s.refuses(ctx, r)
	}
	return c, err
}

// line returns the front of a group's line for as far as it can be replayed, in order. Those that
// were moved with the group come along whether or not the filter names them.
func (s *selector) line(ctx context.Context, r *operation.Record) ([]candidate, error) {
	line, err := s.env.Records().Line(ctx, r, "", maxLine)
	if err != nil {
		return nil, err
	}
	var front []candidate
	for i, next := range line {
		if next.Case == nil || !s.marked(next) && !s.wants(next, i > 0) {
			break
		}
		c, err := s.judge(ctx, next)
		if err != nil || c.refusal != "" {
			return front, err
		}
		c.follows = i > 0
		front = append(front, c)
	}
	return front, nil
}

func (s *selector) wants(r *operation.Record, follows bool) bool {
	ids := s.request.Filter.IDs
	named := func(id string) bool { return operation.ShortID(id) == r.ID }
	return follows && movedWithGroup(r) || s.matches(r) && (ids == nil || slices.ContainsFunc(ids, named))
}
