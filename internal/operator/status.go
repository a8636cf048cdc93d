package operator

import (
	"cmp"
	"context"
	"slices"

	"github.com/reprise/reprise/internal/core/advice"
	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/engine/redrive"
	"github.com/reprise/reprise/internal/store"
	"github.com/reprise/reprise/internal/store/port"
)

// Status is what needs someone. It comes from counters, and a bounded Census, so its cost does not grow with the backlog.
type Status struct {
	Open        int64 `json:"open"`
	NeedsPerson int64 `json:"needs_person"`
	// Awaiting is the part of Open that is healthy, and only waits.
	Awaiting int64 `json:"awaiting"`
	// Unknown counts the dossiers in which nobody knows yet whether an effect happened.
	Unknown int64              `json:"unknown"`
	Oldest  *operation.Dossier `json:"oldest,omitempty"`
	// Groups come most urgent first: unknown effects, then the rest that need a person, by size.
	Groups    []GroupStatus    `json:"groups"`
	Workflows []WorkflowStatus `json:"workflows"`
	// Gone lists the workflows that are no longer deployed and still have work.
	Gone      []Gone           `json:"gone,omitempty"`
	Schedules []ScheduleStatus `json:"schedules,omitempty"`
	// Runs are those that are running, paused or halted.
	Runs []redrive.Report `json:"runs,omitempty"`
}

// GroupStatus is the open dossiers of one cause, state and owner.
type GroupStatus struct {
	operation.Group
	Count int64 `json:"count"`
	// Summary is the error of the cause's oldest dossier. Only the first groups have one.
	Summary string `json:"error_summary,omitempty"`
	// Action is what the owner does next, and NextAction says it with its commands.
	Action     advice.Action `json:"-"`
	NextAction advice.Text   `json:"next_action"`
	Census
}

// WorkflowStatus is a workflow and its queues. A depth that cannot be read is left out.
type WorkflowStatus struct {
	Name  string `json:"workflow_name"`
	Owner string `json:"owner"`
	Open  int64  `json:"open"`
	// Waiting and InFlight count the work queue, and DeadLetters what the classifier has yet to take.
	Waiting     *int         `json:"waiting,omitempty"`
	InFlight    *int         `json:"in_flight,omitempty"`
	DeadLetters *int         `json:"dead_letters,omitempty"`
	Paused      *store.Pause `json:"paused,omitempty"`
}

// summarized is how many groups get a sample of their error, at a query a shard each.
const summarized = 10

// Status describes the deployment or, if one is named, a workflow.
func (o *Operator) Status(ctx context.Context, workflow string) (*Status, error) {
	filter := operation.Filter{Workflow: workflow}
	if err := o.Normalize(ctx, &filter); err != nil {
		return nil, err
	}
	tally, err := o.records.Tally(ctx)
	if err != nil {
		return nil, err
	}
	s := &Status{Groups: make([]GroupStatus, 0, len(tally.Open))}
	open := map[string]int64{}
	ofCause := map[string]int{}
	for group := range tally.Open {
		ofCause[group.Cause]++
	}
	for group, n := range tally.Open {
		if filter.Workflow == "" || group.Workflow == filter.Workflow {
			s.add(o.groupStatus(group, n, ofCause[group.Cause] > 1))
			open[group.Workflow] += n
		}
	}
	slices.SortFunc(s.Groups, byUrgency)
	if s.Oldest, err = o.records.OldestFailure(ctx, tally, filter.Workflow); err != nil {
		return nil, err
	}
	err = o.env.Try(min(summarized, len(s.Groups)), summarized, func(i int) error {
		sample, err := o.oldest(ctx, operation.Filter{Cause: s.Groups[i].Cause})
		if sample != nil {
			s.Groups[i].Summary = operation.SpellOut(sample.FailureCode, sample.ErrorSummary)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if s.Workflows, err = o.workflowStatus(ctx, filter.Workflow, open); err != nil {
		return nil, err
	}
	if s.Gone, err = o.gone(ctx, filter.Workflow, tally); err != nil {
		return nil, err
	}
	if s.Schedules, err = o.schedules(ctx, filter.Workflow); err != nil {
		return nil, err
	}
	if s.Runs, err = o.Runs(ctx, 0); err != nil {
		return nil, err
	}
	return s, o.takeCensus(ctx, s)
}

// Failures is Groups without those that only wait.
func (s *Status) Failures() []GroupStatus {
	return slices.DeleteFunc(slices.Clone(s.Groups), GroupStatus.Awaiting)
}

func (s *Status) add(g GroupStatus) {
	s.Groups = append(s.Groups, g)
	s.Open += g.Count
	if g.NeedsPerson {
		s.NeedsPerson += g.Count
	}
	if g.Awaiting() {
		s.Awaiting += g.Count
	} else if g.Unknown {
		s.Unknown += g.Count
	}
}

// groupScope names the state and the owner if the group shares its cause with others.
func groupScope(g operation.Group, shared bool) advice.Scope {
	scope := advice.Scope{Workflow: g.Workflow, Cause: g.Cause}
	if shared {
		scope.State, scope.Owner = string(g.State), g.Owner
	}
	return scope
}

func (o *Operator) groupStatus(g operation.Group, n int64, shared bool) GroupStatus {
	w := o.env.Config.Workflows[g.Workflow]
	next := advice.Next{Action: g.Action(w != nil && w.RequireApproval), Scope: groupScope(g, shared)}
	if w == nil {
		// Whatever they were waiting for, only a person can take them further.
		g.NeedsPerson, g.Waiting, next.Action = true, false, advice.MoveOrAbandon
	}
	if next.Action == advice.CorrectOutput {
		next.Outputs = []string{g.Step}
	}
	return GroupStatus{Group: g, Count: n, Action: next.Action, NextAction: next.Text()}
}

func byUrgency(a, b GroupStatus) int {
	rank := func(g GroupStatus) int {
		switch {
		case g.NeedsPerson && g.Unknown:
			return 0
		case g.NeedsPerson:
			return 1
		case g.Awaiting():
			return 3
		}
		return 2
	}
	return cmp.Or(rank(a)-rank(b), cmp.Compare(b.Count, a.Count), a.Compare(b.Group))
}

func (o *Operator) oldest(ctx context.Context, filter operation.Filter) (*operation.Dossier, error) {
	for found, err := range o.records.Find(ctx, filter, "", 1) {
		return found.Dossier, err
	}
	return nil, nil
}

func (o *Operator) workflowStatus(ctx context.Context, only string, open map[string]int64) ([]WorkflowStatus, error) {
	paused, err := o.env.Paused(ctx)
	if err != nil {
		return nil, err
	}
	names := o.env.Config.Names()
	names = slices.DeleteFunc(names, func(name string) bool { return only != "" && name != only })
	workflows := make([]WorkflowStatus, len(names))
	o.env.Each(len(names), summarized, func(i int) {
		w := o.env.Config.Workflows[names[i]]
		s := WorkflowStatus{Name: w.Name, Owner: w.Owner, Open: open[w.Name]}
		if pause, ok := paused[w.Name]; ok {
			s.Paused = &pause
		}
		if depth, err := o.env.Queues.Depth(ctx, port.WorkQueue(w.Name)); err == nil {
			s.Waiting, s.InFlight = &depth.Waiting, &depth.InFlight
		}
		if depth, err := o.env.Queues.Depth(ctx, port.DeadLetterQueue(w.Name)); err == nil {
			s.DeadLetters = new(depth.Waiting + depth.InFlight)
		}
		workflows[i] = s
	})
	return workflows, nil
}
