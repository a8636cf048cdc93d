package operator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/reprise/reprise/internal/core/config"
	"github.com/reprise/reprise/internal/core/content"
	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/engine/intake"
	"github.com/reprise/reprise/internal/store/port"
)

// Query is a filter, and what is asked of the dossiers that it leaves. Its expressions may hold content,
// so they are never stored.
type Query struct {
	// Filter's limit counts the dossiers that pass Suits and Where too.
	Filter operation.Filter
	// Suits, if set, is asked before anything is read.
	Suits func(*operation.Dossier) bool
	// Where is a jq expression over the input. GroupBy is one too, or else the name of a label.
	Where, GroupBy string

	// takes, if set, says which matches count towards the limit and the groups.
	takes   func(context.Context, *operation.Dossier) (bool, error)
	byLabel bool
}

func (q *Query) narrows() bool { return q.Where != "" || q.Suits != nil }

// For leaves out what an action cannot apply to, unless the filter names states or ids.
func (q Query) For(action Action) Query {
	if len(q.Filter.States) > 0 || q.Filter.IDs != nil {
		return q
	}
	switch action {
	case ActionCorrect:
		q.Filter.States = []operation.State{operation.Quarantined, operation.Corrected, operation.ReplayReady}
	case ActionApprove:
		q.Filter.States = []operation.State{operation.Corrected, operation.ReplayReady}
	case ActionReconcile:
		q.Suits = func(d *operation.Dossier) bool { return d.UnknownEffects > 0 }
	case ActionResolve:
		q.Suits = (*operation.Dossier).InReview
	}
	return q
}

var bareName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_-]*$`)

// Check refuses a query that is wrong for any dossier.
func (q Query) Check(c *config.Config) error { return q.complete(c) }

func (q *Query) complete(c *config.Config) error {
	if err := q.Filter.Normalize(c); err != nil {
		return &UsageError{err}
	}
	if q.Where != "" {
		if err := content.CheckCondition(q.Where); err != nil {
			return usagef(`--where is not a jq expression, such as '.tenant == "acme"': %w`, err)
		}
	}
	if q.byLabel = slices.Contains(q.Filter.LabelNames(c), q.GroupBy); q.byLabel || q.GroupBy == "" {
		return nil
	}
	switch err := content.Check(q.GroupBy); {
	case err == nil:
		return nil
	case bareName.MatchString(q.GroupBy):
		return usagef("--group-by takes a label, or a jq expression such as .%s, and %w", q.GroupBy, q.Filter.CheckLabel(c, q.GroupBy))
	default:
		return usagef("--group-by is not a jq expression, such as .tenant: %w", err)
	}
}

// Sifted is what a query found besides its dossiers. Each part is nil unless the query needed it.
type Sifted struct {
	Reading  *Reading  `json:"reading,omitempty"`
	Grouping *Grouping `json:"group_by,omitempty"`
}

// examined is what a query makes of one dossier.
type examined struct {
	*operation.Dossier
	// dropped means that it no longer matches the filter, and spare that it does not count.
	dropped, spare bool
	read           bool
	// unread is why its input could not be read.
	unread             error
	matches            bool
	key                string
	whereErr, groupErr error
}

var errDropped = errors.New("it no longer matches")

// Sift passes each dossier that a query selects to visit, oldest first. Like Payload, it records each
// reading of an input before it happens. A dossier that cannot be read never matches Where.
func (o *Operator) Sift(ctx context.Context, q Query, visit func(*operation.Dossier) error) (Sifted, error) {
	c, err := o.settingsWith(ctx, q.Filter.Workflow)
	if err == nil {
		err = q.complete(c)
	}
	if err != nil {
		return Sifted{}, err
	}
	s := &sieve{Operator: o, query: q, visit: visit}
	if q.Where != "" || q.GroupBy != "" && !q.byLabel {
		s.Reading = &Reading{}
	}
	if q.GroupBy != "" {
		s.Grouping = &Grouping{Label: q.byLabel, counts: map[string]int{}}
	}
	err = s.run(ctx)
	if s.Grouping != nil {
		s.Grouping.finish()
	}
	return s.Sifted, err
}

// sieve is one query under way.
type sieve struct {
	*Operator
	Sifted
	query   Query
	visit   func(*operation.Dossier) error
	batch   []examined
	counted int
	// passed counts the dossiers of earlier batches.
	passed int
}

func (s *sieve) full() bool { return s.query.Filter.Limit > 0 && s.counted >= s.query.Filter.Limit }

// batchSize is one until an input has been read, so that a missing permission leaves one entry in a
// history and not hundreds. Under a limit, it reads at most a quarter more than it must.
func (s *sieve) batchSize() int {
	switch limit := s.query.Filter.Limit; {
	case s.Reading == nil && s.query.takes == nil, s.Reading != nil && s.Reading.Read == 0:
		return 1
	case limit > 0:
		return min(bulkPage, max(limit-s.counted, s.passed/4))
	}
	return bulkPage
}

func (s *sieve) run(ctx context.Context) error {
	candidates := s.query.Filter
	if s.query.narrows() || s.query.takes != nil {
		candidates.Limit = 0
	}
	for d, err := range s.Walk(ctx, candidates) {
		if err != nil {
			return err
		}
		if s.query.Suits != nil && !s.query.Suits(d) {
			continue
		}
		if s.batch = append(s.batch, examined{Dossier: d}); len(s.batch) < s.batchSize() {
			continue
		}
		if err := s.flush(ctx, false); err != nil {
			return err
		}
		if s.full() {
			break
		}
	}
	return s.flush(ctx, true)
}

func (s *sieve) flush(ctx context.Context, ended bool) error {
	errs := make([]error, len(s.batch))
	s.env.Each(len(s.batch), bulkParallel, func(i int) { errs[i] = s.examine(ctx, &s.batch[i]) })
	if err := cmp.Or(errs...); err != nil {
		return err
	}
	for _, e := range s.batch {
		if err := s.count(e); err != nil {
			return err
		}
	}
	if s.passed, s.batch = s.passed+len(s.batch), s.batch[:0]; s.Reading == nil {
		return nil
	}
	return cmp.Or(s.Reading.Where.verdict("--where", ended), s.Reading.GroupBy.verdict("--group-by", ended))
}

func (s *sieve) examine(ctx context.Context, e *examined) error {
	q := &s.query
	if q.takes != nil {
		takes, err := q.takes(ctx, e.Dossier)
		if e.spare = !takes; err != nil {
			return err
		}
	}
	if e.matches = q.Where == ""; s.Reading == nil || e.spare && e.matches {
		return nil
	}
	input, err := s.readInput(ctx, e)
	_, denied := errors.AsType[*port.DeniedError](err)
	switch {
	case denied:
		return fmt.Errorf("selecting or grouping by content needs the permission to read payloads and to record that (the Operator and PayloadReader policies); a label needs neither: %w", err)
	case errors.Is(err, errDropped), errors.Is(err, port.ErrNotFound):
		e.dropped = true
		return nil
	case errors.Is(err, errLeased), errors.Is(err, errErased), errors.Is(err, operation.ErrContentMissing):
		e.unread = err
		return nil
	case err != nil:
		return err
	}
	if e.read = true; q.Where != "" {
		e.matches, e.whereErr = input.Matches(q.Where)
	}
	if e.matches && q.GroupBy != "" && !q.byLabel {
		e.key, e.groupErr = input.Key(q.GroupBy)
		// A long value is cut as an id is, with a digest that keeps two of them apart.
		e.key = operation.ShortID(e.key)
	}
	return nil
}

// readInput also brings the dossier up to date, since an index may lag behind the record.
func (s *sieve) readInput(ctx context.Context, e *examined) (content.Value, error) {
	if e.Erased {
		return content.Value{}, errErased
	}
	r, err := s.recordReading(ctx, Target{Workflow: e.WorkflowName, ID: e.OperationID}, func(r *operation.Record) (string, error) {
		if d := s.records.Describe(r); !s.query.Filter.Matches(d) || s.query.Suits != nil && !s.query.Suits(d) {
			return "", errDropped
		}
		return "the input and its attributes, to select or group by content", nil
	})
	if err != nil {
		return content.Value{}, err
	}
	e.Dossier = s.records.Describe(r)
	payload, err := s.records.GetPayload(ctx, r)
	return content.Parse(intake.Unwrapped(payload)), err
}

func (s *sieve) count(e examined) error {
	switch {
	case e.dropped:
		return nil
	case e.read:
		if s.Reading.Read++; s.query.Where != "" {
			s.Reading.Where.add(e.whereErr)
		}
	case errors.Is(e.unread, errLeased):
		s.Reading.Leased++
	case errors.Is(e.unread, errErased):
		s.Reading.Erased++
	case e.unread != nil:
		s.Reading.Lost++
	}
	if !e.matches || s.full() {
		return nil
	}
	if !e.spare {
		s.counted++
		s.group(e)
	}
	return s.visit(e.Dossier)
}
