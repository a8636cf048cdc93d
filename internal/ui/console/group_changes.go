package console

import (
	"errors"
	"net/http"
	"strconv"

	"github.com/reprise/reprise/internal/core/advice"
	"github.com/reprise/reprise/internal/operator"
)

// readPage is how many dossiers' corrections an approver reads at once.
const readPage = 25

// changesPage is the corrections of some members of a group, with their content.
type changesPage struct {
	stretch
	Group   *group
	Key     string
	Members []memberChanges
}

// memberChanges has either the corrections of a member, or why they were not read.
type memberChanges struct {
	operator.Target
	*operator.Changes
	Unread advice.Text
}

// stretch is one page of a list, counted from one. Earlier and Later number the pages beside it, or are empty.
type stretch struct {
	First, Last    int
	Earlier, Later string
}

// stretchOf takes a page that does not exist for the nearest that does.
func stretchOf[T any](all []T, page string, size int) ([]T, stretch) {
	n, _ := strconv.Atoi(page)
	n = max(1, min(n, (len(all)+size-1)/size))
	s := stretch{First: (n-1)*size + 1, Last: min(n*size, len(all))}
	if n > 1 {
		s.Earlier = strconv.Itoa(n - 1)
	}
	if s.Last < len(all) {
		s.Later = strconv.Itoa(n + 1)
	}
	return all[s.First-1 : s.Last], s
}

// readChanges shows an approver the diffs. It is a POST, since each dossier's history records the reading.
func (c *Console) readChanges(w http.ResponseWriter, r *http.Request, g *group, key string) {
	members, shown := stretchOf(g.Members, r.PostForm.Get("page"), readPage)
	page := changesPage{stretch: shown, Group: g, Key: key}
	for _, t := range members {
		changes, err := c.operator.Changes(r.Context(), t)
		member := memberChanges{Target: t, Changes: changes}
		if refusal, refused := errors.AsType[*operator.Refusal](err); refused {
			member.Unread = refusal.Reason
		} else if err != nil {
			c.showGroup(w, r, g, key, err)
			return
		}
		page.Members = append(page.Members, member)
	}
	c.render(w, r, view{Template: "changes", Title: g.title(), Section: "dossiers", Data: page})
}
