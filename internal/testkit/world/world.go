// Package world is the harness for tests of the engine and the operator. A World is a rig with one
// workflow, whose process can be killed. A Shop is a workflow to deploy in it, with services that
// record what they receive and fail when they are told to.
package world

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/reprise/reprise/internal/core/message"
	"github.com/reprise/reprise/internal/engine/executor"
	"github.com/reprise/reprise/internal/operator"
	"github.com/reprise/reprise/internal/store/port"
	"github.com/reprise/reprise/internal/testkit/rig"
	"github.com/reprise/reprise/internal/testkit/rig/crash"
	"github.com/reprise/reprise/shared/workflow"
)

// World is a deployment of one workflow. Its methods fail the test on an error.
type World struct {
	*rig.Rig
	// Ctx outlives the test's own context, as the last checks run in a cleanup.
	Ctx     context.Context
	Name    string
	Process *crash.Process
	Logs    bytes.Buffer

	t *testing.T
}

// New deploys the versions of one workflow. Its settings are the inside of a YAML flow mapping, such
// as "ordering: pause".
func New(t *testing.T, settings string, versions ...workflow.Definition) *World {
	t.Helper()
	name := executor.Unwrap(versions...)[0].Name
	return Open(t, name, fmt.Sprintf("workflows: {%s: {owner: finance, code: ., %s}}", name, settings), versions...)
}

// Open is New for the whole text of a reprise.yaml. Name is the workflow that the methods act on.
func Open(t *testing.T, name, yaml string, versions ...workflow.Definition) *World {
	t.Helper()
	w := &World{t: t, Ctx: context.Background(), Name: name}
	var err error
	w.Rig, err = rig.New(yaml)
	w.OK(err)
	w.Process = crash.Attach(w.Rig)
	w.Env.Logger = slog.New(slog.NewJSONHandler(&w.Logs, nil))
	w.Deploy(versions...)
	t.Cleanup(func() {
		w.CheckBooks()
		w.OK(w.Close())
	})
	return w
}

// Deploy replaces the workflow's worker with one that has these versions.
func (w *World) Deploy(versions ...workflow.Definition) {
	w.t.Helper()
	w.OK(w.Rig.Deploy(executor.Unwrap(versions...)...))
	if worker := w.Workers[w.Name]; worker != nil {
		worker.Intercept = w.Process.Intercept
	}
}

// Send is SendTo with no group.
func (w *World) Send(id string, input any) { w.t.Helper(); w.SendTo("", id, input) }

// SendTo sends a string as it is, and anything else as JSON.
func (w *World) SendTo(group, id string, input any) {
	w.t.Helper()
	body, err := json.Marshal(input)
	w.OK(err)
	if text, ok := input.(string); ok {
		body = []byte(text)
	}
	w.OK(w.Rig.Send(w.Ctx, w.Name, operator.Work{ID: id, Body: body, Group: group}))
}

// SendWith sends a good order with attributes, which are given as names and values in turn.
func (w *World) SendWith(id string, attributes ...string) {
	w.t.Helper()
	m := message.Outgoing{Body: `{"item":"pen","cents":100}`, Attributes: map[string]message.Attribute{"operation_id": message.StringAttribute(id)}}
	for pair := range slices.Chunk(attributes, 2) {
		m.Attributes[pair[0]] = message.StringAttribute(pair[1])
	}
	w.OK(w.Env.Queues.Send(w.Ctx, port.WorkQueue(w.Name), []message.Outgoing{m})[0])
}

// Order sends a good order under each id. An id such as A1 goes to group A.
func (w *World) Order(ids ...string) {
	w.t.Helper()
	for _, id := range ids {
		w.SendTo(id[:1], id, Order{Item: "pen", Cents: 100})
	}
}

// Numbered returns n ids that sort in order, from n000.
func Numbered(n int) []string {
	ids := make([]string, n)
	for i := range ids {
		ids[i] = fmt.Sprintf("n%03d", i)
	}
	return ids
}

// Pump runs the worker and the classifier until no message is visible. No time passes.
func (w *World) Pump() { w.t.Helper(); w.OK(w.Process.Pump(w.Ctx)) }

// Work hands one batch to the worker.
func (w *World) Work() {
	w.t.Helper()
	_, err := w.Process.Work(w.Ctx, w.Name)
	w.OK(err)
}

// Settle moves the clock, with everything running, until only a person could take anything further.
func (w *World) Settle() {
	w.t.Helper()
	rests, err := w.Process.Settle(w.Ctx, 7*24*time.Hour)
	if w.OK(err); !rests {
		w.t.Fatal("the deployment never came to rest")
	}
}

// Wait lets the whole of d pass, with everything running.
func (w *World) Wait(d time.Duration) {
	w.t.Helper()
	until := w.Clock.Now().Add(d)
	_, err := w.Process.Settle(w.Ctx, d)
	w.OK(err)
	w.Clock.Advance(max(0, until.Sub(w.Clock.Now())))
}

// KillAt kills the process the first time that it comes to a point.
func (w *World) KillAt(point string) {
	w.Process.At = func(at string) bool {
		if at != point {
			return false
		}
		w.Process.At = nil
		return true
	}
}

// Receive takes up to ten messages from a queue, and deletes none.
func (w *World) Receive(queue port.Queue) []message.Incoming {
	w.t.Helper()
	messages, err := w.Env.Queues.Receive(w.Ctx, queue, 10, 0)
	w.OK(err)
	return messages
}
