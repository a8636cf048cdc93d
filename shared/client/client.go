// Package client sends signals to a workflow's operations and reads their results, through the gateway.
// The gateway's `signals` and `results` settings must name the workflow.
package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// Client is for one workflow. It is safe for concurrent use.
type Client struct {
	// HTTP makes the requests. The one that New sets follows no redirect, and gives each request 40 seconds.
	HTTP *http.Client

	url  string
	auth Auth
}

// New returns a client. The gateway's URL is the stack's output GatewayUrl, or what `reprise dev` prints.
func New(gatewayURL, workflow string, auth Auth) *Client {
	return &Client{
		HTTP: &http.Client{Timeout: 40 * time.Second, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
		url:  strings.TrimRight(gatewayURL, "/") + "/workflows/" + url.PathEscape(workflow), auth: auth,
	}
}

// Delivery is what became of a signal.
type Delivery string

// The deliveries.
const (
	// Delivered means that the operation waited for the signal, and is woken.
	Delivered Delivery = "delivered"
	// Stored means that the signal is kept until the operation comes to that wait.
	Stored Delivery = "stored"
	// Duplicate means that an earlier signal counts, which may be an earlier try of the same call.
	Duplicate Delivery = "duplicate"
	// Late means that the wait has run out, or the operation has ended.
	Late Delivery = "late"
)

// Receipt is the answer to a signal.
type Receipt struct {
	Result Delivery `json:"result"`
	// By is who sent the signal that counts.
	By string `json:"by"`
	// Warning is set if the id was never seen, or the operation waits at another name.
	Warning string `json:"warning"`
}

// Counts reports whether this signal is the one that the operation takes.
func (r Receipt) Counts() bool { return r.Result == Delivered || r.Result == Stored }

// Signal gives an operation the data, as JSON, for its Await with that name. It is safe to repeat.
func (c *Client) Signal(ctx context.Context, id, name string, data any) (Receipt, error) {
	var body strings.Builder
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(data); err != nil {
		return Receipt{}, fmt.Errorf("encode the signal's data: %w", err)
	}
	receipt, err := call[Receipt](ctx, c, http.MethodPost, "/signals", url.Values{"id": {id}, "name": {name}}, strings.TrimSuffix(body.String(), "\n"))
	if err == nil && receipt.Result == "" {
		err = errNoGateway
	}
	return receipt, err
}

// Status is how far an operation has come.
type Status string

// The statuses.
const (
	// NeverSeen means that its message has not run yet, or that its retention is over.
	NeverSeen Status = "never_seen"
	// Running includes the wait for a retry.
	Running Status = "running"
	Waiting Status = "waiting"
	// Failed means that it needs a person, or was given up by one. After a redrive it may still complete.
	Failed    Status = "failed"
	Completed Status = "completed"
)

// Answer is where an operation stands.
type Answer struct {
	Status Status `json:"status"`
	// Wait is zero unless the status is Waiting.
	Wait struct {
		Name  string    `json:"name"`
		Kind  string    `json:"kind"`
		Until time.Time `json:"until"`
	} `json:"wait"`
	// FailureCode is that of its latest failure, if it has had one.
	FailureCode string `json:"failure_code"`
	// Result is what the handler returned. If a completed operation has none, NoResult is not_kept, erased or lost.
	Result   json.RawMessage `json:"result"`
	NoResult string          `json:"no_result"`
}

// ErrNoResult is wrapped by Decode if the operation has not completed, or its result is not there.
var ErrNoResult = errors.New("the operation has no result")

// Decode stores the result in the value that v points to.
func (a Answer) Decode(v any) error {
	if a.Result == nil {
		return fmt.Errorf("%w: %s", ErrNoResult, strings.TrimSpace(string(a.Status)+" "+a.NoResult))
	}
	return json.Unmarshal(a.Result, v)
}

// Result says where an operation stands now. One that has failed is an answer, and no error.
func (c *Client) Result(ctx context.Context, id string) (Answer, error) {
	return c.result(ctx, url.Values{"id": {id}})
}

// Wait is Result once the operation has completed or failed. With an error, such as the context's, it returns
// the last answer that it got.
func (c *Client) Wait(ctx context.Context, id string) (Answer, error) {
	last, err := c.Result(ctx, id)
	for err == nil && last.Status != Completed && last.Status != Failed {
		var next Answer
		if next, err = c.result(ctx, url.Values{"id": {id}, "wait": {"20"}}); err == nil {
			last = next
		}
	}
	return last, err
}

func (c *Client) result(ctx context.Context, query url.Values) (Answer, error) {
	answer, err := call[Answer](ctx, c, http.MethodGet, "/result", query, "")
	if err == nil && answer.Status == "" {
		err = errNoGateway
	}
	return answer, err
}
