//go:build integration

package integration

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/reprise/reprise/internal/core/config"
	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/engine/redrive"
	"github.com/reprise/reprise/shared/client"
)

// post calls the function URL. The emulator finds it by the Host header, so no name is looked up.
func (f flow) post(route, token, id, body string, want int) {
	f.t.Helper()
	request := must(http.NewRequestWithContext(f.t.Context(), http.MethodPost,
		emulator.JoinPath("workflows", f.name, route).String(), strings.NewReader(body)))(f.t)
	request.Host = must(url.Parse(outputs["GatewayUrl"]))(f.t).Host
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Reprise-Operation-Id", id)
	response := must(deployed.Settings.HTTPClient.Do(request))(f.t) //nolint:bodyclose // closed below, which must hides from the linter
	defer func() { _ = response.Body.Close() }()
	if answer := must(io.ReadAll(response.Body))(f.t); response.StatusCode != want {
		f.t.Fatalf("%s answered %s, want %d: %s", route, response.Status, want, answer)
	}
}

func TestTheGatewayTakesWorkOutcomesAndFailures(t *testing.T) {
	f := use(t, "gateway")
	succeed := func(delivery int) {
		t.Helper()
		f.awaitRequests("POST /target/records", delivery)
		key := f.requests("POST /target/records")[delivery-1].Header.Get("Idempotency-Key")
		f.post("outcomes", gatewayToken, "", fmt.Sprintf(`{"key":%q,"outcome":"succeeded","evidence":"execution 7"}`, key), http.StatusOK)
	}
	f.post("work", "wrong", "refused", `{"reference":"refused"}`, http.StatusUnauthorized)
	f.post("work", gatewayToken, "broken", `{"reference":`, http.StatusBadRequest)
	f.post("work", gatewayToken, "a", `{"reference":"a"}`, http.StatusAccepted)
	if d := f.await("a", operation.NeedsReconciliation); d.FailureCode != "awaiting_outcome" {
		t.Errorf("an accepted delivery has the code %s", d.FailureCode)
	}
	succeed(1)
	f.await("a", operation.Completed)

	f.post("failures", gatewayToken, "", `{"operation_id":"b","payload":{"reference":"b"},"status":403,"error":"Forbidden","effect":false}`, http.StatusOK)
	f.await("b", operation.Quarantined)
	id := f.redrive("Granted access", config.Redrive{})
	succeed(2)
	f.wantBalance(f.awaitRun(id, redrive.Completed), 1)
	f.awaitTarget(2)
}

// toFunctionURL sends a request for the emulator's address as post does.
type toFunctionURL struct{ host string }

func (u toFunctionURL) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Host = u.host
	return deployed.Settings.HTTPClient.Do(r)
}

func TestTheGatewayTakesSignalsAndGivesResults(t *testing.T) {
	f := use(t, "echo")
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	c := client.New(emulator.String(), f.name, client.Token(gatewayToken))
	c.HTTP.Transport = toFunctionURL{must(url.Parse(outputs["GatewayUrl"]))(t).Host}
	signal := func(id string, size int, want client.Delivery) {
		t.Helper()
		if got := must(c.Signal(ctx, id, "size", size))(t); got.Result != want {
			t.Errorf("the signal to %s is %+v, want %s", id, got, want)
		}
	}
	// The larger result lies in the bucket.
	const early, awaited, small, large = "early", "a+b #1", 3, 100_000
	signal(early, small, client.Stored)
	f.send(sendInput(early, `{"echo":true}`), sendInput(awaited, `{"echo":true}`))
	f.eventually(func() string {
		if answer := must(c.Result(ctx, awaited))(t); answer.Status != client.Waiting {
			return "it is " + string(answer.Status)
		}
		return ""
	})
	signal(awaited, large, client.Delivered)
	signal(awaited, small, client.Duplicate)
	for id, size := range map[string]int{early: small, awaited: large} {
		var result string
		check(t, must(c.Wait(ctx, id))(t).Decode(&result))
		if result != strings.Repeat("x", size) {
			t.Errorf("the result of %s has %d bytes, want %d", id, len(result), size)
		}
	}
}
