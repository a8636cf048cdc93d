package console

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/reprise/reprise/internal/core/advice"
	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/engine/redrive"
	"github.com/reprise/reprise/internal/operator"
)

// groupings are what the overview can group by. Each is also the name of a filter.
var groupings = []string{"cause", "workflow", "owner", "family", "step", "state"}

// maxRows bounds the overview's groups.
const maxRows = 50

type overviewPage struct {
	clock
	*operator.Status
	Query     url.Values
	By        string
	Groupings []string
	Names     []string
	Rows      []*groupRow
	// MoreRows counts the groups that were left off.
	MoreRows int
	Figures  *figures
}

// Automatic counts the open dossiers that need nobody, and do not only wait.
func (p *overviewPage) Automatic() int64 { return p.Open - p.NeedsPerson - p.Awaiting }

// UnknownLink leads to the dossiers with an unknown effect. No filter selects
// the quarantined ones among them, so if there are any it links to the
// overview's groups, where they come first.
func (p *overviewPage) UnknownLink() string {
	if slices.ContainsFunc(p.Groups, func(g operator.GroupStatus) bool { return g.Unknown && g.State == operation.Quarantined }) {
		return with("./", p.Query, "by", "") + "#groups"
	}
	return link("dossiers", "workflow", p.Query.Get("workflow"), "state", string(operation.NeedsReconciliation))
}

// groupRow is one or more counted groups. The embedded one is the most urgent of them.
type groupRow struct {
	operator.GroupStatus
	Name, List string
	Total      int64
	// ForPerson counts those that need a person.
	ForPerson      int64
	Owners, Causes []string
	Next           nextStep
	// Redrives are the unfinished runs that hold some of the most urgent group.
	Redrives []redrive.Report
}

// nextStep is a button that leads to what the owner does next.
type nextStep struct{ Label, Link string }

func (c *Console) overview(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	s, err := c.selectionOf(r.Context(), url.Values{"workflow": query["workflow"]})
	if err != nil {
		return err
	}
	page := &overviewPage{
		clock: c.clock(), Query: query, By: cmp.Or(query.Get("by"), groupings[0]),
		Groupings: groupings, Names: c.operator.Config().Names(),
	}
	if !slices.Contains(groupings, page.By) {
		return inputError{fmt.Errorf("there is no grouping %q: use one of %v", page.By, groupings)}
	}
	if page.Status, err = c.operator.Status(r.Context(), s.Filter.Workflow); err != nil {
		return err
	}
	page.Figures = c.figuresOf(r.Context(), s.Filter.Workflow, page.Open)
	rows := groupRows(page.Status, page.By, s.Query)
	page.Rows, page.MoreRows = rows[:min(len(rows), maxRows)], max(0, len(rows)-maxRows)
	c.render(w, r, view{Template: "overview", Title: "Overview", Section: "overview", Refresh: 15, Data: page})
	return nil
}

// groupRows keeps the status's order, which is by urgency.
func groupRows(status *operator.Status, by string, scope url.Values) []*groupRow {
	var rows []*groupRow
	byList := map[string]*groupRow{}
	for _, g := range status.Failures() {
		name := map[string]string{
			"cause": g.Code, "workflow": g.Workflow, "owner": g.Owner,
			"family": string(g.Family), "step": g.Step, "state": string(g.State),
		}[by]
		list := with("dossiers", scope, by, name)
		if by == "cause" || name == "" {
			list = groupLink("dossiers", g)
		}
		row := byList[list]
		if row == nil {
			row = &groupRow{GroupStatus: g, Name: cmp.Or(name, "no step"), List: list, Next: nextFor(g), Redrives: runsOf(g, status.Runs)}
			rows, byList[list] = append(rows, row), row
		}
		if row.Total += g.Count; g.NeedsPerson {
			row.ForPerson += g.Count
		}
		row.Owners, row.Causes = include(row.Owners, g.Owner), include(row.Causes, g.Cause)
	}
	return rows
}

func include(set []string, item string) []string {
	if slices.Contains(set, item) {
		return set
	}
	return append(set, item)
}

func groupLink(page string, g operator.GroupStatus) string {
	return link(page, "workflow", g.Workflow, "cause", g.Cause, "state", string(g.State), "owner", g.Owner)
}

// nextFor picks the page on which the group's advice is carried out.
func nextFor(g operator.GroupStatus) nextStep {
	list := groupLink("dossiers", g)
	switch g.Action {
	case advice.Handled:
		return nextStep{}
	case advice.Reconcile:
		return nextStep{"Reconcile", list}
	case advice.Resolve:
		return nextStep{"Resolve", list}
	case advice.Approve:
		return nextStep{"Approve", list}
	case advice.Redrive:
		return nextStep{"Redrive", groupLink("redrive", g)}
	case advice.MendGroup, advice.MoveDeadline, advice.RestoreContent, advice.MoveOrAbandon:
		return nextStep{"Review", list}
	case advice.CorrectData, advice.CorrectOutput, advice.AcceptAsNew, advice.RaiseCap:
		return nextStep{"Correct", list}
	}
	return nextStep{"Mend, then redrive", groupLink("redrive", g)}
}

func runsOf(g operator.GroupStatus, runs []redrive.Report) []redrive.Report {
	return slices.DeleteFunc(slices.Clone(runs), func(run redrive.Report) bool { return !slices.Contains(g.Runs, run.RunID) })
}

// ApprovedLink leads to a redrive of the approved part of a group that still asks for approval.
func (r *groupRow) ApprovedLink() string {
	if r.Action != advice.Approve || r.Approved == 0 {
		return ""
	}
	return groupLink("redrive", r.GroupStatus)
}
