package console_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/reprise/reprise/internal/testkit/consolerig"
)

func TestEveryPostEndsInARedirect(t *testing.T) {
	s := consolerig.New(t)
	s.Fail("invoices", consolerig.WrongCurrency, "a")
	_, form := s.Get(consolerig.About("correct", "invoices", "a")).Form("Review the changes", patch...)
	for _, page := range strings.Fields("content correct reconcile resolve approve assign abandon signal cancel redrive run select group result") {
		answer := s.Serve(s.Request(consolerig.About(page, "invoices", "a"), form))
		to := answer.Header().Get("Location")
		if answer.Code != http.StatusSeeOther || strings.Contains(to, "EUR") {
			t.Fatalf("%s answers %d, and leads to %q", page, answer.Code, to)
		}
		if first, again := s.Get(to), s.Get(to); first.Body != again.Body {
			t.Errorf("%s is another page when it is loaded again", page)
		}
	}
}

func TestAPageThatIsNoLongerKeptLeadsToItsDossier(t *testing.T) {
	for name, forget := range map[string]func(*consolerig.Stack){
		"too old": func(s *consolerig.Stack) { s.Clock.Advance(9 * time.Hour) },
		"too many": func(s *consolerig.Stack) {
			p := s.Get(consolerig.About("assign", "invoices", "a"))
			for range 200 {
				p.Press("Assign", "owner", "")
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := consolerig.New(t)
			s.Fail("invoices", consolerig.WrongCurrency, "a")
			kept := s.Serve(s.Request(s.Get(consolerig.About("dossier", "invoices", "a")).Form("Read", "part", "input"))).Header().Get("Location")
			s.Get(kept).Want(200, "Ottoline")
			forget(s)
			s.Get(kept).Want(200, "no longer kept", "Timeline").Without("Ottoline")
			if n := readings(s, "a"); n != 1 {
				t.Errorf("%d readings", n)
			}
		})
	}
}

func TestADraftIsKeptUnderItsKey(t *testing.T) {
	s := consolerig.New(t)
	_, form := s.Get("redrive").Form("Preview")
	for _, text := range []string{"first", "<b>second</b>"} {
		s.Load(s.Request("draft?key=k", url.Values{"form_key": form["form_key"], "fields": {text}})).Want(http.StatusNoContent)
	}
	answer := s.Serve(s.Request("draft?key=k", nil))
	if answer.Body.String() != "<b>second</b>" || !strings.HasPrefix(answer.Header().Get("Content-Type"), "text/plain") || s.Get("draft?key=other").Body != "" {
		t.Errorf("got %q as %s", answer.Body, answer.Header().Get("Content-Type"))
	}
}
