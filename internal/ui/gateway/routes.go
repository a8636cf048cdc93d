package gateway

import (
	"context"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/reprise/reprise/internal/engine/signal"
)

type route struct {
	method   string
	maxBytes int64
	serve    func(*call, context.Context) (status int, answer any, err error)
}

var routes = map[string]route{
	"/workflows/{name}/work":     {http.MethodPost, maxWorkBytes, (*call).work},
	"/workflows/{name}/failures": {http.MethodPost, maxReportBytes, (*call).failures},
	"/workflows/{name}/outcomes": {http.MethodPost, maxReportBytes, (*call).outcome},
	"/workflows/{name}/signals":  {http.MethodPost, signal.MaxData, (*call).signal},
	"/workflows/{name}/result":   {http.MethodGet, 0, (*call).result},
}

// newMux handles wrong methods and unknown paths too, because ServeMux would not refuse them in JSON.
func (g *gateway) newMux() *http.ServeMux {
	mux := http.NewServeMux()
	for pattern, route := range routes {
		mux.HandleFunc(route.method+" "+pattern, g.serve(route))
		mux.HandleFunc(pattern, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Allow", route.method)
			g.refuse(w, problemf(http.StatusMethodNotAllowed, "wrong_method", "use %s", route.method))
		})
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		g.refuse(w, problemf(http.StatusNotFound, "no_such_route", "the routes are POST /workflows/NAME/work, /failures, /outcomes and /signals, and GET /workflows/NAME/result"))
	})
	return mux
}

// nameMark goes before the workflow's name, so that ServeMux takes "", "." and ".." for names too.
// A caller whose URL lacks the name is then told that there is no such workflow.
const nameMark = "="

func workflowOf(r *http.Request) string { return strings.TrimPrefix(r.PathValue("name"), nameMark) }

// withoutRedirects returns the request with a path that ServeMux will not redirect, since a sender
// could take a redirect for success. Slashes at either end are ignored, and any other path that is
// not clean matches no route.
func withoutRedirects(r *http.Request) *http.Request {
	target := strings.Replace("/"+strings.Trim(r.URL.Path, "/"), "/workflows/", "/workflows/"+nameMark, 1)
	if target != path.Clean(target) {
		target = "/"
	}
	routed := r.Clone(r.Context())
	routed.URL, routed.RequestURI = &url.URL{Path: target, RawQuery: r.URL.RawQuery}, ""
	return routed
}
