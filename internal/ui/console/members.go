package console

import (
	"net/http"
	"net/url"
	"slices"

	"github.com/reprise/reprise/internal/engine/redrive"
	"github.com/reprise/reprise/internal/operator"
)

type membersPage struct {
	operator.MemberPage
	redrive.MemberQuery
	Run   redrive.Report
	Tabs  []redrive.Outcome
	Open  []openMembers
	Query url.Values
}

// openMembers leads to the list of a page's open dossiers, where they can be acted on. There is one for each
// workflow, since two workflows may share an id.
type openMembers struct {
	Workflow string
	Query    url.Values
	Count    int
}

func (c *Console) members(w http.ResponseWriter, r *http.Request) (err error) {
	query := r.URL.Query()
	page := &membersPage{MemberQuery: redrive.MemberQuery{Outcome: redrive.Outcome(query.Get("outcome")), Code: query.Get("code"), Cursor: query.Get("after")}}
	if err := page.Normalize(); err != nil {
		return inputError{err}
	}
	if page.Run, err = c.operator.Run(r.Context(), query.Get("id")); err != nil {
		return err
	}
	found, err := c.operator.RunMembers(r.Context(), page.Run.RunID, page.MemberQuery, pageSize)
	if err != nil {
		return err
	}
	page.MemberPage, page.Open = *found, openByWorkflow(found.Members)
	page.Query = url.Values{"id": {page.Run.RunID}}
	for name, value := range map[string]string{"outcome": string(page.Outcome), "code": page.Code} {
		if value != "" {
			page.Query.Set(name, value)
		}
	}
	page.Tabs = slices.DeleteFunc(slices.Clone(redrive.Outcomes), func(o redrive.Outcome) bool { return found.Counts[o] == 0 && o != page.Outcome })
	c.render(w, r, view{Template: "members", Title: "Members of redrive " + page.Run.RunID, Section: "runs", Data: page})
	return nil
}

func openByWorkflow(members []operator.RunMember) (open []openMembers) {
	for _, m := range members {
		if m.Dossier == nil || m.CurrentState.Closed() {
			continue
		}
		i := slices.IndexFunc(open, func(o openMembers) bool { return o.Workflow == m.WorkflowName })
		if i < 0 {
			i, open = len(open), append(open, openMembers{Workflow: m.WorkflowName, Query: url.Values{"workflow": {m.WorkflowName}}})
		}
		open[i].Query.Add("id", m.OperationID)
		open[i].Count++
	}
	return open
}
