package consolerig

import (
	"html"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Serve hands a request to the console, as if it came from loopback.
func (s *Stack) Serve(r *http.Request) *httptest.ResponseRecorder {
	r.RemoteAddr = "127.0.0.1:50000"
	w := httptest.NewRecorder()
	s.Console.ServeHTTP(w, r)
	return w
}

// Request returns a request that the signed-in browser would make: a POST if it has a form.
func (s *Stack) Request(path string, form url.Values) *http.Request {
	r := httptest.NewRequest(http.MethodGet, Origin+s.Base+strings.TrimPrefix(path, s.Base), nil)
	if form != nil {
		r = httptest.NewRequest(http.MethodPost, r.URL.String(), strings.NewReader(form.Encode()))
		r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		r.Header.Set("Origin", Origin)
	}
	r.AddCookie(s.Cookie)
	return r
}

// Page is an answer, after any redirect.
type Page struct {
	Stack  *Stack
	status int
	Body   string
}

// Load serves a request, and follows its redirect.
func (s *Stack) Load(r *http.Request) Page {
	w := s.Serve(r)
	if w.Code == http.StatusSeeOther {
		return s.Get(w.Header().Get("Location"))
	}
	return Page{s, w.Code, w.Body.String()}
}

// Get loads a path of the console.
func (s *Stack) Get(path string) Page { return s.Load(s.Request(path, nil)) }

// About returns the path of a page about one operation.
func About(path, workflow, id string) string {
	return path + "?" + url.Values{"workflow": {workflow}, "id": {id}}.Encode()
}

var (
	anyTag     = regexp.MustCompile(`<[^>]*>`)
	anyLink    = regexp.MustCompile(`(?s)<a [^>]*href="([^"]*)"[^>]*>(.*?)</a>`)
	postedForm = regexp.MustCompile(`(?s)<form [^>]*?action="([^"]*)".*?</form>`)
	hidden     = regexp.MustCompile(`<input type="hidden" name="([^"]*)" value="([^"]*)">`)
)

// TextOf returns the text of markup, with single spaces.
func TextOf(markup string) string {
	return strings.Join(strings.Fields(html.UnescapeString(anyTag.ReplaceAllString(markup, " "))), " ")
}

// Want checks the status, and that the page's text holds each phrase.
func (p Page) Want(status int, phrases ...string) Page {
	p.Stack.T.Helper()
	text := TextOf(p.Body)
	if p.status != status {
		p.Stack.T.Fatalf("status %d, want %d: %s", p.status, status, text)
	}
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			p.Stack.T.Fatalf("the page lacks %q: %s", phrase, text)
		}
	}
	return p
}

// Without checks that the page holds none of the markup.
func (p Page) Without(markup ...string) Page {
	p.Stack.T.Helper()
	for _, m := range markup {
		if strings.Contains(p.Body, m) {
			p.Stack.T.Fatalf("the page holds %q: %s", m, TextOf(p.Body))
		}
	}
	return p
}

// Follow opens the first link whose text has this prefix.
func (p Page) Follow(text string) Page {
	p.Stack.T.Helper()
	_, main, _ := strings.Cut(p.Body, "<main")
	for _, m := range anyLink.FindAllStringSubmatch(main, -1) {
		if strings.HasPrefix(TextOf(m[2]), text) {
			return p.Stack.Get(strings.TrimPrefix(html.UnescapeString(m[1]), "./"))
		}
	}
	p.Stack.T.Fatalf("the page has no link %q: %s", text, TextOf(p.Body))
	return p
}

// Form returns the request that a button makes: its form's hidden fields, and the given names and values.
func (p Page) Form(button string, pairs ...string) (string, url.Values) {
	p.Stack.T.Helper()
	pressed := regexp.MustCompile(`<button([^>]*)>` + regexp.QuoteMeta(button))
	for _, m := range postedForm.FindAllStringSubmatch(p.Body, -1) {
		attributes := pressed.FindStringSubmatch(m[0])
		if attributes == nil {
			continue
		}
		form, given := url.Values{}, url.Values{}
		for _, field := range hidden.FindAllStringSubmatch(m[0], -1) {
			form.Add(field[1], html.UnescapeString(field[2]))
		}
		if _, do, ok := strings.Cut(attributes[1], `name="do" value="`); ok {
			do, _, _ = strings.Cut(do, `"`)
			form.Set("do", do)
		}
		for pair := range slices.Chunk(pairs, 2) {
			given.Add(pair[0], pair[1])
		}
		maps.Copy(form, given)
		return html.UnescapeString(m[1]), form
	}
	p.Stack.T.Fatalf("the page has no button %q: %s", button, TextOf(p.Body))
	return "", nil
}

// Press submits the form of a button, with the given names and values.
func (p Page) Press(button string, pairs ...string) Page {
	p.Stack.T.Helper()
	return p.Stack.Load(p.Stack.Request(p.Form(button, pairs...)))
}

// Status is the answer's HTTP status.
func (p Page) Status() int { return p.status }
