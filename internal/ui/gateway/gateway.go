// Package gateway is the HTTP entrance for work, failure reports, outcomes, signals and results.
package gateway

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/reprise/reprise/internal/core/config"
	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/store"
)

// actor is the name under which the gateway's changes appear in a dossier's history.
const actor = "gateway"

type gateway struct {
	env  *store.Env
	auth Auth
	mux  *http.ServeMux
}

// New returns the gateway of a deployment. It serves only the requests that auth lets in.
func New(env *store.Env, auth Auth) http.Handler {
	g := &gateway{env: env, auth: auth}
	g.mux = g.newMux()
	return g
}

// call is an authenticated request to one workflow.
type call struct {
	*gateway
	workflow *config.Workflow
	header   http.Header
	query    string
	body     io.Reader
}

// problem is an error that the caller is told about. It holds no content.
type problem struct {
	status  int
	Code    string `json:"code"`
	Message string `json:"message"`
}

func (p *problem) Error() string { return p.Message }

func problemf(status int, code, format string, args ...any) error {
	return &problem{status, code, fmt.Sprintf(format, args...)}
}

func invalid(err error) error { return problemf(http.StatusBadRequest, "invalid_request", "%v", err) }

func (g *gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// Authentication comes before routing, so that a stranger does not even learn the workflows' names.
	if err := g.auth(r); err != nil {
		g.refuse(w, err)
		return
	}
	g.mux.ServeHTTP(w, withoutRedirects(r))
}

// serve returns the handler of one route of a workflow.
func (g *gateway) serve(route route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		c, err := g.read(w, r, route.maxBytes)
		if err != nil {
			g.refuse(w, err)
			return
		}
		status, answer, err := route.serve(c, r.Context())
		if err != nil {
			g.refuse(w, err)
			return
		}
		reply(w, status, answer)
	}
}

// read finds the workflow that a request names, and reads the request's body.
func (g *gateway) read(w http.ResponseWriter, r *http.Request, maxBytes int64) (*call, error) {
	name, err := operation.WorkflowNamed(g.env.Config, operation.Clip(workflowOf(r), 100))
	if err != nil {
		return nil, problemf(http.StatusNotFound, "no_such_workflow", "%v", err)
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, problemf(http.StatusRequestEntityTooLarge, "too_large", "the body may have %d bytes at most", maxBytes)
	} else if err != nil {
		return nil, invalid(errors.New("the body broke off"))
	}
	return &call{g, g.env.Config.Workflows[name], r.Header, r.URL.RawQuery, bytes.NewReader(body)}, nil
}

// refuse answers with a problem. Any other error is only logged, because it may hold content.
func (g *gateway) refuse(w http.ResponseWriter, err error) {
	p, told := errors.AsType[*problem](err)
	if !told {
		g.env.Log().Error("the gateway could not serve a request", "error", err)
		p = &problem{http.StatusServiceUnavailable, "unavailable", "the request may not have been recorded: send it again; the gateway's log has the cause"}
	}
	switch p.status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "5")
	}
	reply(w, p.status, map[string]*problem{"error": p})
}

func reply(w http.ResponseWriter, status int, answer any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(answer) // This fails only if the caller has gone, and then it sends the request again.
}
