package console

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/core/userfile"
	"github.com/reprise/reprise/internal/operator"
	"github.com/reprise/reprise/shared/failure"
)

// filterNames are the query's names for a filter's fields.
var filterNames = []string{
	"workflow", "state", "family", "code", "cause", "step", "owner", "run", "since", "until", "id",
	"label", "message_id", "sent_since", "sent_until", "find", "set",
}

// selection is a filter, and the query that it was read from.
type selection struct {
	Filter operation.Filter
	Query  url.Values
	// Found is set if the query has a text to find.
	Found *finding
	// Set, if not nil, holds the only dossiers to consider. The filter has their ids, but not their workflows.
	Set   *operator.Selection
	marks map[operator.Target]string
}

// only narrows the filter to some ids.
func (s *selection) only(ids []string) {
	if s.Filter.IDs != nil {
		named := map[string]bool{}
		for _, id := range s.Filter.IDs {
			named[operation.ShortID(id)] = true
		}
		ids = slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !named[operation.ShortID(id)] })
	}
	s.Filter.IDs = ids
}

func (s *selection) confine(set *operator.Selection) {
	ids := make([]string, len(set.Members))
	s.Set, s.marks = set, make(map[operator.Target]string, len(ids))
	for i, member := range set.Members {
		ids[i], s.marks[memberKey(member.Workflow, member.ID)] = member.ID, member.Mark
	}
	s.only(ids)
}

// markOf reports whether a dossier that the filter finds is selected, and with what mark it was shown, if any.
func (s selection) markOf(d *operation.Dossier) (mark string, member bool) {
	mark, member = s.marks[memberKey(d.WorkflowName, d.OperationID)]
	return mark, member || s.Set == nil
}

// anyState is the filter as a list applies it: whoever looks for an id wants it whether or not it has closed.
func (s selection) anyState() operation.Filter {
	f := s.Filter
	if (f.IDs != nil || f.MessageID != "") && f.States == nil {
		f.States = operation.States
	}
	return f
}

// selectionOf returns the query even with an error, so that the form can show it.
func (c *Console) selectionOf(ctx context.Context, given url.Values) (s selection, err error) {
	s.Query = url.Values{}
	for _, name := range filterNames {
		if values := slices.DeleteFunc(slices.Clone(given[name]), func(v string) bool { return v == "" }); len(values) > 0 {
			s.Query[name] = values
		}
	}
	get := func(name string) string { return strings.TrimSpace(s.Query.Get(name)) }
	s.Filter = operation.Filter{
		Workflow: get("workflow"), Family: failure.Family(get("family")), Code: get("code"), Cause: get("cause"),
		Step: get("step"), Owner: get("owner"), Run: get("run"), IDs: s.Query["id"], MessageID: get("message_id"),
	}
	for _, state := range s.Query["state"] {
		s.Filter.States = append(s.Filter.States, operation.State(state))
	}
	for _, condition := range s.Query["label"] {
		if err := s.Filter.AddLabel(condition); err != nil {
			return s, inputError{err}
		}
	}
	for name, at := range s.times() {
		if *at, err = c.timeOf(name, get(name)); err != nil {
			return s, err
		}
	}
	if err := c.operator.Normalize(ctx, &s.Filter); err != nil {
		return s, inputError{err}
	}
	if text := s.Query.Get("find"); text != "" {
		if s.Found, err = c.findIDs(ctx, s.Filter, text); err != nil {
			return s, err
		}
		s.only(s.Found.ids)
	}
	if name := get("set"); name != "" {
		set, err := c.setNamed(name)
		if err != nil {
			return s, err
		}
		s.confine(set)
	}
	return s, nil
}

// times holds the filter's times by their names in the query.
func (s *selection) times() map[string]*time.Time {
	f := &s.Filter
	return map[string]*time.Time{"since": &f.Since, "until": &f.Until, "sent_since": &f.SentSince, "sent_until": &f.SentUntil}
}

func (c *Console) timeOf(field, text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	parse := userfile.ParseTime
	if strings.HasSuffix(field, "until") {
		parse = userfile.ParseEnd
	}
	at, err := parse(text, c.operator.Now())
	if err != nil {
		return at, inputError{fmt.Errorf("%s: %w", field, err)}
	}
	return at, nil
}

// countable reports whether the counters know everything that the filter asks about.
func (s selection) countable() bool {
	f := s.Filter
	return f.Run == "" && f.IDs == nil && f.Since.IsZero() && f.Until.IsZero() &&
		len(f.Labels) == 0 && f.MessageID == "" && f.SentSince.IsZero() && f.SentUntil.IsZero()
}

// covers reports whether a counted group matches a countable filter.
func covers(f operation.Filter, g operator.GroupStatus) bool {
	return f.Matches(&operation.Dossier{
		WorkflowName: g.Workflow, CurrentState: g.State, FailureFamily: g.Family, FailureCode: g.Code,
		Cause: g.Cause, FailedStep: g.Step, Owner: g.Owner,
	})
}

// WithLabel is the query with one more label's condition, in place of any other for that label.
func (s selection) WithLabel(name, value string) url.Values {
	query, labels := maps.Clone(s.Query), map[string]string{}
	maps.Copy(labels, s.Filter.Labels)
	labels[name] = value
	query["label"] = operation.LabelPairs(labels)
	return query
}

// chip is one condition of a filter, and the query without it.
type chip struct {
	Name, Value string
	Without     url.Values
}

// Chips lists the conditions.
func (s selection) Chips() []chip {
	var chips []chip
	for _, name := range filterNames {
		if values := s.Query[name]; len(values) > 0 {
			rest, _ := url.ParseQuery(s.Query.Encode())
			rest.Del(name)
			if name == "set" && s.Set != nil {
				name, values = "chosen", []string{count(s.Set.Count, "dossier")}
			}
			chips = append(chips, chip{name, strings.Join(values, ", "), rest})
		}
	}
	return chips
}
