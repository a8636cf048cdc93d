// Package reply reads what providers send back: error bodies, failures under a 2xx, and waits.
package reply

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// Limits on what is examined.
const (
	// MaxBody is how much of an error's body or text is parsed.
	MaxBody  = 256 << 10
	maxText  = 8 << 10
	maxDepth = 10
	maxItems = 32
	maxCode  = 64
)

// Problem is what a provider said about a failure.
type Problem struct {
	// Codes are the provider's own, the most specific first. Numbers carry a prefix where their
	// source is known, as in "mysql:1213".
	Codes []string
	// Messages are fit for a summary: they hold no model output.
	Messages []string
	// Details are further words for rules to match.
	Details []string
	// Statuses are the HTTP statuses that the body or the text names.
	Statuses []int
	// Structured says that an error envelope was found.
	Structured bool

	waits []namedWait
}

// Message joins the first few messages.
func (p *Problem) Message() string {
	return strings.Join(p.Messages[:min(len(p.Messages), 3)], "; ")
}

// Text is everything that rules may match.
func (p *Problem) Text() string {
	text := ends(strings.Join(slices.Concat(p.Messages, p.Details), "\n"), 2*maxText)
	if !strings.Contains(text, "://") {
		return text
	}
	// A path such as /declined says nothing about the failure.
	return urlPattern().ReplaceAllString(text, " ")
}

// ReadBody adds what an error's body says, be it JSON, XML, HTML or text.
func (p *Problem) ReadBody(body string) {
	body = trim(body[:min(len(body), MaxBody)])
	if events := lastEvents(body); len(events) > 0 {
		body = events[0]
	}
	if strings.HasPrefix(body, "<") {
		p.readMarkup(ends(body, 8*maxText))
		return
	}
	p.ReadText(body)
}

// AddCode adds a code if it is a short token.
func (p *Problem) AddCode(code string) {
	if IsToken(code) && len(p.Codes) < maxItems && !slices.Contains(p.Codes, code) {
		p.Codes = append(p.Codes, code)
	}
}

// IsToken reports whether s could be a code, and cannot be a sentence, an address or a URL.
func IsToken(s string) bool {
	return s != "" && len(s) <= maxCode && !strings.ContainsFunc(s, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("_.-:", r)
	})
}

func (p *Problem) addMessage(text string) {
	text = ends(strings.TrimSpace(text), maxText)
	known := func(m string) bool { return strings.Contains(m, text) }
	if text != "" && len(p.Messages) < maxItems && !slices.ContainsFunc(p.Messages, known) {
		p.Messages = append(p.Messages, text)
	}
}

func (p *Problem) addDetail(text string) {
	if text != "" && len(p.Details) < 4*maxItems {
		p.Details = append(p.Details, ends(text, maxText))
	}
}

// ends keeps both ends of a long text: wrappers and tracebacks put the cause last.
func ends(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	head, tail := limit/2, len(text)-limit/2
	for head > 0 && !utf8.RuneStart(text[head]) {
		head--
	}
	for tail < len(text) && !utf8.RuneStart(text[tail]) {
		tail++
	}
	return text[:head] + " … " + text[tail:]
}

func trim(body string) string { return strings.TrimSpace(strings.TrimPrefix(body, "\ufeff")) }

func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var urlPattern = lazy(`[a-zA-Z][a-zA-Z0-9+]*://[^\s"'<>]*`)
