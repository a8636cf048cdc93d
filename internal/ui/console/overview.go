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
	page.Rows, page.MoreRows = groupRows(page.Status, page.By, s.Query)
	c.render(w, r, view{Template: "overview", Title: "Overview", Section: "overview", Refresh: refreshFor(len(page.Groups)), Data: page})
	return nil
}

// refreshFor is the seconds until the overview is read again. They grow with its groups, so that a page that is
// left open costs about the same however many there are.
func refreshFor(groups int) int { return min(max(15, groups/25), 120) }

// groupRows keeps the status's order, which is by urgency. It makes only the first maxRows, and counts the rest.
func groupRows(status *operator.Status, by string, scope url.Values) (rows []*groupRow, more int) {
	type key struct{ name, workflow, cause, state, owner string }
	type ofRow struct {
		key
		cause string
	}
	byKey, counted := map[key]*groupRow{}, map[ofRow]bool{}
	for _, g := range status.Failures() {
		name := nameBy(by, g.Group)
		k, alone := key{name: name}, by == "cause" || name == ""
		if alone {
			k = key{"", g.Workflow, g.Cause, string(g.State), g.Owner}
		}
		row, seen := byKey[k]
		if !seen && len(rows) < maxRows {
			list := with("dossiers", scope, by, name)
			if alone {
				list = groupLink("dossiers", g)
			}
			row = &groupRow{GroupStatus: g, Name: cmp.Or(name, "no step"), List: list, Next: nextFor(g), Redrives: runsOf(g, status.Runs)}
			rows = append(rows, row)
		}
		if byKey[k] = row; row == nil {
			continue
		}
		if row.Total += g.Count; g.NeedsPerson {
			row.ForPerson += g.Count
		}
		if row.Owners = include(row.Owners, g.Owner); !counted[ofRow{k, g.Cause}] {
			counted[ofRow{k, g.Cause}], row.Causes = true, append(row.Causes, g.Cause)
		}
	}
	return rows, len(byKey) - len(rows)
}

func nameBy(by string, g operation.Group) string {
	switch by {
	case "workflow":
		return g.Workflow
	case "owner":
		return g.Owner
	case "family":
		return string(g.Family)
	case "step":
		return g.Step
	case "state":
		return string(g.State)
	}
	return g.Code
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
	case advice.MendForApproval:
		return nextStep{"Mend, then correct", list}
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
