package cli

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/reprise/reprise/internal/core/config"
	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/core/userfile"
	"github.com/reprise/reprise/internal/operator"
)

// filterFlags are the flags that select dossiers.
type filterFlags struct {
	cmd   *cobra.Command
	names []string

	filter                           operation.Filter
	states, labels                   []string
	since, until, olderThan, idsFrom string
	sentSince, sentUntil             string
	where, groupBy                   string
}

// addFilters gives a command the filters. If it already has a --step, that filter is --failed-step.
func (a *app) addFilters(cmd *cobra.Command) *filterFlags {
	f := &filterFlags{cmd: cmd, names: []string{"state", "label", "limit"}}
	flags := cmd.Flags()
	flags.SortFlags = false
	text := func(value *string, name, usage string) {
		flags.StringVar(value, name, "", usage)
		f.names = append(f.names, name)
	}
	step := "step"
	if flags.Lookup(step) != nil {
		step = "failed-step"
	}
	text(&f.filter.Workflow, "workflow", "only this `WORKFLOW`")
	flags.StringSliceVar(&f.states, "state", nil, "only these `STATES`, with commas; also open, closed or all")
	text((*string)(&f.filter.Family), "family", "only this `FAMILY`: temporary, permanent, business, content, unknown")
	text(&f.filter.Code, "code", "only this failure `CODE`")
	text(&f.filter.Cause, "cause", "only this `CAUSE`, as status shows it")
	text(&f.filter.Step, step, "only failures of this `STEP`")
	text(&f.filter.Owner, "owner", "only dossiers of this `OWNER`")
	text(&f.filter.Run, "run", "only members of this redrive `RUN`")
	text(&f.since, "since", "first failed at or after this `TIME`: 2026-03-01, yesterday, 2h")
	text(&f.until, "until", "first failed at or before this `TIME`")
	text(&f.olderThan, "older-than", "first failed more than this `AGE` ago: 90m, 7d")
	flags.StringArrayVar(&f.labels, "label", nil, "only dossiers with this label, as `NAME=VALUE`; may be repeated")
	text(&f.filter.MessageID, "message-id", "only the adopted dead letter with this message `ID`")
	text(&f.sentSince, "sent-since", "adopted dead letters sent at or after this `TIME`")
	text(&f.sentUntil, "sent-until", "adopted dead letters sent at or before this `TIME`")
	text(&f.where, "where", "only inputs for which this `JQ` is true; the reading is recorded")
	text(&f.idsFrom, "ids-from", "only the ids in this `FILE`: lines, JSON or CSV; - is standard input")
	flags.IntVar(&f.filter.Limit, "limit", 0, "only the oldest `N`")
	flags.StringVar(&f.groupBy, "group-by", "", "count by a label's name, or by this `JQ` of the input")
	_ = cmd.RegisterFlagCompletionFunc("workflow", a.completeWorkflow)
	completeFlag(cmd, "state", append([]operation.State{"open", "closed", "all"}, operation.States...))
	completeFlag(cmd, "family", operation.Families)
	return f
}

// given returns the name of a filter that is on the command line, or nothing.
func (f *filterFlags) given() string {
	if i := slices.IndexFunc(f.names, f.cmd.Flags().Changed); i >= 0 {
		return "--" + f.names[i]
	}
	return ""
}

// resolve connects, and returns the query. Args may hold a workflow's name. No flag that was given
// is ever read as "no filter", since that would widen a bulk action to everything.
func (f *filterFlags) resolve(a *app, args []string) (q operator.Query, err error) {
	q.Where, q.GroupBy = strings.TrimSpace(f.where), strings.TrimSpace(f.groupBy)
	if q.Filter, err = f.resolveFilter(a, args); err != nil {
		return q, err
	}
	return q, a.operator.CheckQuery(a.ctx, q)
}

func (f *filterFlags) resolveFilter(a *app, args []string) (operation.Filter, error) {
	filter := f.filter
	if err := cmp.Or(refuseEmpty(f.cmd, f.names...), refuseEmpty(f.cmd, "group-by")); err != nil {
		return filter, err
	}
	if f.cmd.Flags().Changed("limit") && filter.Limit < 1 {
		return filter, usagef("--limit must be at least 1")
	}
	for _, text := range []*string{&filter.Workflow, &filter.Code, &filter.Cause, &filter.Step, &filter.Owner, &filter.Run, &filter.MessageID} {
		*text = strings.TrimSpace(*text)
	}
	for _, condition := range f.labels {
		if err := filter.AddLabel(condition); err != nil {
			return filter, usagef("--label: %w", err)
		}
	}
	if len(args) > 0 {
		if filter.Workflow != "" && !strings.EqualFold(filter.Workflow, args[0]) {
			return filter, usagef("both %q and --workflow %q name a workflow: give one", args[0], filter.Workflow)
		}
		filter.Workflow = args[0]
	}
	filter.Cause, filter.States = strings.ToLower(filter.Cause), expandStates(f.states)
	err := f.resolveTimes(&filter)
	if err == nil && f.idsFrom != "" {
		filter.IDs, err = readFile(a, f.idsFrom, userfile.IDs)
	}
	if err != nil {
		return filter, err
	}
	o, err := a.connect()
	if err != nil {
		return filter, err
	}
	err = o.Normalize(a.ctx, &filter)
	return filter, err
}

func (f *filterFlags) resolveTimes(filter *operation.Filter) error {
	var sinceErr, untilErr, sentSinceErr, sentUntilErr error
	filter.Since, sinceErr = timeFlag("since", f.since)
	filter.Until, untilErr = timeFlag("until", f.until)
	filter.SentSince, sentSinceErr = timeFlag("sent-since", f.sentSince)
	filter.SentUntil, sentUntilErr = timeFlag("sent-until", f.sentUntil)
	if err := cmp.Or(sinceErr, untilErr, sentSinceErr, sentUntilErr); err != nil || f.olderThan == "" {
		return err
	}
	age, err := config.ParseDuration(f.olderThan)
	if err != nil {
		return usagef("--older-than: %w", err)
	}
	if cutoff := time.Now().Add(-age.Std()); filter.Until.IsZero() || cutoff.Before(filter.Until) {
		filter.Until = cutoff
	}
	return nil
}

func timeFlag(name, value string) (time.Time, error) {
	if value == "" {
		return time.Time{}, nil
	}
	t, err := userfile.ParseTime(value, time.Now())
	if err != nil {
		return t, usagef("--%s: %w", name, err)
	}
	return t, nil
}

func expandStates(names []string) (states []operation.State) {
	for _, name := range names {
		switch set := strings.ToLower(strings.TrimSpace(name)); set {
		case "all", "open", "closed":
			for _, state := range operation.States {
				if set == "all" || state.Closed() == (set == "closed") {
					states = append(states, state)
				}
			}
		default:
			states = append(states, operation.State(name))
		}
	}
	return states
}
