//go:build integration

package integration

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/reprise/reprise/internal/aws/layout"
)

// partitionGuard passes the workers' DynamoDB calls on, and notes every partition that a worker's
// IAM policy would deny. The emulator does not check that condition.
type partitionGuard struct {
	emulator *httputil.ReverseProxy
	denied   sync.Map // A description → true.
}

func newPartitionGuard(emulator *url.URL, transport http.RoundTripper) *partitionGuard {
	return &partitionGuard{emulator: &httputil.ReverseProxy{Transport: transport, Rewrite: func(r *httputil.ProxyRequest) {
		// The path and the host are signed, and stay as they are.
		r.Out.URL.Scheme, r.Out.URL.Host = emulator.Scheme, emulator.Host
	}}}
}

// partitionKey finds the partitions of items and keys, and that of a query.
var partitionKey = regexp.MustCompile(`"(?:pk|:p)":\{"S":"([^"]*)"`)

func (g *partitionGuard) serve(out http.ResponseWriter, r *http.Request, workflow string, body []byte) {
	call := r.Header.Get("X-Amz-Target")
	matches := partitionKey.FindAllSubmatch(body, -1)
	if len(matches) == 0 {
		g.denied.Store(fmt.Sprintf("the worker of %s named no partition in %s", workflow, call), true)
	}
	for _, match := range matches {
		partition := string(match[1])
		if !slices.ContainsFunc(layout.WorkerPartitions(workflow), func(pattern string) bool {
			start, open := strings.CutSuffix(pattern, "*")
			return partition == pattern || open && strings.HasPrefix(partition, start)
		}) {
			g.denied.Store(fmt.Sprintf("layout.WorkerPartitions denies the worker of %s %s on %q", workflow, call, partition), true)
		}
	}
	g.emulator.ServeHTTP(out, r)
}

func (g *partitionGuard) verdict() (err error) {
	for denial := range g.denied.Range {
		err = errors.Join(err, errors.New(denial.(string)))
	}
	return err
}
