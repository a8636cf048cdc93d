package gateway

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/reprise/reprise/internal/core/config"
	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/core/userfile"
	"github.com/reprise/reprise/internal/operator"
)

const (
	// maxWaitSeconds leaves a long poll well within the function's time.
	maxWaitSeconds = 20
	// maxResultBytes fits Lambda's 6 MB even if every byte must be escaped.
	maxResultBytes = 2 << 20
)

// opened refuses a workflow that the setting does not name, and otherwise reads the query: an id, and at most
// the one further parameter.
func (c *call) opened(setting string, named func(*config.Gateway) []string, parameter string) (t operator.Target, value string, err error) {
	if g := c.env.Config.Gateway; g == nil || !slices.Contains(named(g), c.workflow.Name) {
		return t, "", problemf(http.StatusForbidden, "not_allowed", "the setting gateway.%s does not name workflow %s", setting, c.workflow.Name)
	}
	query, err := url.ParseQuery(c.query)
	if err != nil {
		return t, "", invalid(errors.New("the query is not percent-encoded"))
	}
	for name, values := range query {
		if name != "id" && name != parameter || len(values) > 1 {
			return t, "", invalid(fmt.Errorf("the query takes id and %s, each once", parameter))
		}
	}
	if t = (operator.Target{Workflow: c.workflow.Name, ID: query.Get("id")}); t.ID == "" {
		return t, "", invalid(errors.New("the query needs the operation's id, as ?id=ID"))
	}
	return t, query.Get(parameter), nil
}

func (c *call) signal(ctx context.Context) (int, any, error) {
	t, name, err := c.opened("signals", func(g *config.Gateway) []string { return g.Signals }, "name")
	if err != nil {
		return 0, nil, err
	}
	data, err := io.ReadAll(c.body)
	if len(data) > 0 {
		data, err = userfile.Document("the body", bytes.NewReader(data))
	}
	if err != nil {
		return 0, nil, invalid(err)
	}
	receipt, err := operator.New(c.env, callerOf(ctx)).Signal(ctx, t, name, data)
	if _, wrong := errors.AsType[*operator.UsageError](err); wrong {
		return 0, nil, invalid(err)
	}
	return http.StatusOK, receipt, err
}

// answer is all that a sender learns of an operation. Its signals' senders and its cost are for operators.
type answer struct {
	OperationID string             `json:"operation_id"`
	Status      operation.Progress `json:"status"`
	Wait        *operator.Wait     `json:"wait,omitempty"`
	State       operation.State    `json:"current_state,omitempty"`
	FailureCode string             `json:"failure_code,omitempty"`
	Result      json.RawMessage    `json:"result,omitempty"`
	NoResult    operator.NoResult  `json:"no_result,omitempty"`
}

func (c *call) result(ctx context.Context) (int, any, error) {
	t, wait, err := c.opened("results", func(g *config.Gateway) []string { return g.Results }, "wait")
	if err != nil {
		return 0, nil, err
	}
	seconds, err := strconv.Atoi(strings.TrimSuffix(wait, "s"))
	if wait != "" && (err != nil || seconds < 0 || seconds > maxWaitSeconds) {
		return 0, nil, invalid(fmt.Errorf("wait must be a whole number of seconds from 0 to %d", maxWaitSeconds))
	}
	a, err := operator.New(c.env, callerOf(ctx)).Answer(ctx, t, time.Duration(seconds)*time.Second)
	switch {
	case err != nil:
		return 0, nil, err
	case len(a.Result) > maxResultBytes:
		return 0, nil, problemf(http.StatusRequestEntityTooLarge, "too_large",
			"the operation has completed, and its result has %d bytes; the gateway gives %d at most", len(a.Result), maxResultBytes)
	case a.Result != nil:
		c.env.Log().Info("a result was read", "workflow", a.WorkflowName, "operation_id", a.OperationID, "by", callerOf(ctx))
	}
	return http.StatusOK, answer{a.OperationID, a.Status, a.Wait, a.State, a.FailureCode, a.Result, a.NoResult}, nil
}
