package console

import (
	"crypto/rand"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/reprise/reprise/internal/core/advice"
)

// No POST is answered with a page. What its handler draws is kept here, and the browser is sent to fetch it, so Back
// and reload repeat nothing and ask nothing. The address holds only a random key.

// shownKey is the query's name for the key of a kept page.
const shownKey = "shown"

// The bounds of a shelf. The newest item stays even if it is larger than shelfBytes.
const (
	shelfItems = 200
	shelfBytes = 128 << 20
	shelfLife  = 8 * time.Hour
)

// shelf holds what may have content in it: in memory only, and dropping the oldest first.
type shelf struct {
	mu    sync.Mutex
	items []shelved
}

type shelved struct {
	key    string
	at     time.Time
	status int
	body   []byte
}

func (s *shelf) put(item shelved) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.items = append(slices.DeleteFunc(s.items, func(old shelved) bool { return old.key == item.key }), item)
	first, size := len(s.items)-1, len(item.body)
	for ; first > 0 && len(s.items)-first < shelfItems; first-- {
		if size += len(s.items[first-1].body); size > shelfBytes {
			break
		}
	}
	s.items = slices.Delete(s.items, 0, first)
}

func (s *shelf) get(key string, now time.Time) (shelved, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.items = slices.DeleteFunc(s.items, func(old shelved) bool { return now.Sub(old.at) > shelfLife })
	if i := slices.IndexFunc(s.items, func(item shelved) bool { return item.key == key }); i >= 0 {
		return s.items[i], true
	}
	return shelved{}, false
}

// formPages names the page that holds a form, where that is not the address to which the form is posted.
var formPages = map[string]string{"content": "dossier", "signal": "wait", "cancel": "wait"}

// keep answers a POST with a redirect to the page that was drawn for it.
func (c *Console) keep(w http.ResponseWriter, r *http.Request, status int, body []byte) {
	key, page := rand.Text(), strings.TrimPrefix(r.URL.Path, "/")
	c.shown.put(shelved{key, c.operator.Now(), status, body})
	if home, elsewhere := formPages[page]; elsewhere {
		page = home
	}
	http.Redirect(w, r, c.base+with(page, r.URL.Query(), shownKey, key), http.StatusSeeOther)
}

// withKept serves kept pages in front of the routes. For one that is gone, it leads to the page as it is now.
func (c *Console) withKept(routes *http.ServeMux) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		if r.Method == http.MethodPost || !query.Has(shownKey) {
			routes.ServeHTTP(w, r)
			return
		}
		if kept, ok := c.shown.get(query.Get(shownKey), c.operator.Now()); ok {
			writePage(w, kept.status, kept.body)
			return
		}
		page := with(strings.TrimPrefix(r.URL.Path, "/"), query, shownKey, "")
		if _, pattern := routes.Handler(r); pattern == "GET /" {
			page = ""
		}
		c.done(w, r, page, notice{Warning: advice.Words("That page is no longer kept, so this is how things stand now.")})
	}
}

// saveDraft keeps what console.js sends of a page's fields, under the key of that entry in the browser's history.
func (c *Console) saveDraft(w http.ResponseWriter, r *http.Request) error {
	c.drafts.put(shelved{key: r.URL.Query().Get("key"), at: c.operator.Now(), body: []byte(r.PostForm.Get("fields"))})
	w.WriteHeader(http.StatusNoContent)
	return nil
}

func (c *Console) draft(w http.ResponseWriter, r *http.Request) error {
	kept, _ := c.drafts.get(r.URL.Query().Get("key"), c.operator.Now())
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = w.Write(kept.body)
	return nil
}

// typedText is what an operator wrote in a field.
type typedText struct{ Label, Text string }

// textFields are the fields in which operators write, with their labels.
var textFields = [][2]string{
	{"value", "JSON"}, {"note", "Note"}, {"deadline", "Deadline"}, {"cap_tokens", "Cap on tokens"}, {"cap_cost", "Cap on cost"},
	{"evidence", "Evidence"}, {"output", "The target’s answer"}, {"owner", "Owner"}, {"reason", "Reason"},
	{"superseded_by", "Superseded by"}, {"data", "Data"}, {"fixed", "What was fixed"},
}

// leftOver lists what was posted and has no place on the page that was drawn with the given form.
func leftOver(posted, drawn url.Values, page string) (typed []typedText) {
	for _, field := range textFields {
		name, text := field[0], posted.Get(field[0])
		if strings.TrimSpace(text) != "" && (drawn.Get(name) != text || !strings.Contains(page, ` name="`+name+`"`)) {
			typed = append(typed, typedText{field[1], text})
		}
	}
	return typed
}
