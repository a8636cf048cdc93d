package configfile

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/reprise/reprise/internal/config"
)

var (
	httpMethods = []string{"POST", "PUT", "PATCH", "DELETE", "GET"}
	headerName  = regexp.MustCompile("^[\\w!#$%&'*+.^`|~-]+$")
)

// checkHTTP prints no URL or header value: either may hold a secret.
func (r *reader) checkHTTP(k key, h *config.HTTP, functionTimeout config.Duration) {
	r.require(h.URL != "", k.at("url"), "is required: where each message is delivered")
	for _, u := range []struct {
		name, value string
		keyed       bool
	}{{"url", h.URL, false}, {"lookup", h.Lookup, true}, {"undo", h.Undo, true}, {"check", h.Check, false}} {
		if at := k.at(u.name); r.given(at) {
			parsed, err := url.Parse(strings.ReplaceAll(u.value, "{key}", "key"))
			r.require(err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https") && parsed.Hostname() != "",
				at, "must be a URL that starts with https:// or http://")
			r.require(!u.keyed || strings.Contains(u.value, "{key}"), at, "must contain {key}, which stands for the idempotency key")
		}
	}
	r.require(slices.Contains(httpMethods, h.Method), k.at("method"), "cannot be %q: %s", h.Method, config.Suggest(h.Method, httpMethods))
	positive(r, k.at("timeout"), h.Timeout)
	r.require(h.Timeout < functionTimeout || !r.given(k.at("timeout")), k.at("timeout"),
		"must be below the workflow's timeout (%s), to leave time to record the outcome", functionTimeout)
	r.require(h.Version != "", k.at("version"), "is empty: give it a value, or remove the key")

	seen := map[string]bool{}
	for _, name := range sortedKeys(h.Headers) {
		at := k.at("headers").at(name)
		r.require(headerName.MatchString(name), at, "is not a name that HTTP allows: use ASCII letters, digits and -")
		r.require(!seen[strings.ToLower(name)], at, "is set twice, in different letter case: keep one")
		r.require(!strings.ContainsFunc(h.Headers[name], unicode.IsControl), at, "holds a line break or another control character")
		seen[strings.ToLower(name)] = true
	}
}
