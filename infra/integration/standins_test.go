//go:build integration

package integration

import (
	"bytes"
	"cmp"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/reprise/reprise/internal/examples/standin"
)

// plainWorkflows are http workflows with no further settings. Add a name to get another.
var plainWorkflows = []string{"bad-input", "dead-letters", "deliveries", "halt", "pause", "stopped", "hand-over"}

var (
	standInURL string
	worlds     sync.Map // workflow → *world
)

// world is what one workflow calls, served under /WORKFLOW/.
type world struct {
	*standin.Services
	mu     sync.Mutex
	writes []string // The body of every POST to the target, whether or not it succeeded.
}

func worldOf(workflow string) *world {
	w, ok := worlds.Load(workflow)
	if !ok {
		w, _ = worlds.LoadOrStore(workflow, &world{Services: standin.New()})
	}
	return w.(*world)
}

func (w *world) received() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.writes)
}

func startStandIns(dynamoDB *partitionGuard) (stop func()) {
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		workflow, path, _ := strings.Cut(r.URL.Path[1:], "/")
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if strings.HasPrefix(path, "dynamodb") {
			dynamoDB.serve(out, r, workflow, body)
			return
		}
		w := worldOf(workflow)
		if r.Method == http.MethodPost && path == "target/records" {
			w.mu.Lock()
			w.writes = append(w.writes, string(body))
			w.mu.Unlock()
		}
		http.StripPrefix("/"+workflow, w).ServeHTTP(out, r)
	}))
	// Functions in containers know this machine by another name.
	standInURL = strings.Replace(server.URL, "127.0.0.1", cmp.Or(os.Getenv("STANDIN_HOST"), "127.0.0.1"), 1)
	return server.Close
}

func configValues(root string) any {
	return struct {
		Root, StandIns string
		Plain          []string
	}{root, standInURL, plainWorkflows}
}
