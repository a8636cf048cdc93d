// Package workflowtest tests a workflow on the real executor, with stores in memory and a fake
// clock: an hour of retries or a month of waiting takes milliseconds. Your steps and effects really run, so point them
// at fakes. A method that cannot do what it was asked fails the test.
package workflowtest

import (
	"encoding/json"
	"errors"
	"sync"
	"testing"

	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/engine/executor"
	"github.com/reprise/reprise/internal/operator"
	"github.com/reprise/reprise/internal/store/port"
	"github.com/reprise/reprise/internal/testkit/rig"
	"github.com/reprise/reprise/internal/testkit/rig/crash"
	"github.com/reprise/reprise/shared/workflow"
)

// Kit is a deployment of one workflow whose input is I. To send any bytes, make I json.RawMessage.
type Kit[I any] struct {
	// Attributes go with every message that Send and Start send.
	Attributes map[string]string

	t        testing.TB
	rig      *rig.Rig
	process  *crash.Process
	workflow string
	// awaited names the signals that CrashEverywhere has sent.
	awaited []string

	mu     sync.Mutex
	calls  map[string]int
	faults map[string][]fault
	// open holds each operation that has not closed, as it was last written, and closed the Result of each other.
	open   map[operation.Handle]*operation.Record
	closed map[string]Result
}

// New deploys versions of one workflow, of which the last is the current one.
func New[I any](t testing.TB, settings Settings, versions ...workflow.Definition) *Kit[I] {
	t.Helper()
	k := &Kit[I]{t: t, calls: map[string]int{}, faults: map[string][]fault{}, open: map[operation.Handle]*operation.Record{}, closed: map[string]Result{}}
	k.workflow = k.unwrap(versions)[0].Name
	cfg, err := settings.load(k.workflow)
	k.check(err)
	k.rig, err = rig.FromConfig(cfg)
	k.check(err)
	t.Cleanup(func() { _ = k.rig.Close() })
	k.process = crash.Attach(k.rig)
	k.process.OnWrite = k.written
	k.Deploy(versions...)
	k.fire()
	return k
}

// Deploy replaces the worker, as a release would.
func (k *Kit[I]) Deploy(versions ...workflow.Definition) {
	k.t.Helper()
	k.check(k.rig.Deploy(k.unwrap(versions)...))
	k.rig.Workers[k.workflow].Intercept = k.intercept
}

func (k *Kit[I]) unwrap(versions []workflow.Definition) []*executor.Definition {
	k.t.Helper()
	definitions := executor.Unwrap(versions...)
	if len(definitions) == 0 {
		k.check(errors.New("name at least one version of the workflow"))
	}
	for _, d := range definitions {
		if d == nil {
			k.check(errors.New("a workflow definition is empty: make it with workflow.New"))
		}
	}
	return definitions
}

// Send sends an input under an operation id, and moves the clock until every operation has closed, needs
// a person or awaits a signal. So it goes through each Sleep and Poll, and stops at an Await.
// A message that is split has no Result of its own: ask for "id/item".
func (k *Kit[I]) Send(id string, input I) Result {
	k.t.Helper()
	k.enqueue(id, input)
	k.settle()
	return k.Result(id)
}

// Start is Send with the clock standing still: it runs the operation up to its first wait or failure.
func (k *Kit[I]) Start(id string, input I) Result {
	k.t.Helper()
	k.enqueue(id, input)
	k.Advance(0)
	return k.Result(id)
}

func (k *Kit[I]) enqueue(id string, input I) {
	k.t.Helper()
	if id == "" {
		k.check(errors.New("an operation needs an id"))
	}
	k.check(k.rig.Send(k.t.Context(), k.workflow, operator.Work{ID: id, Body: k.encode(input), Attributes: k.Attributes}))
}

// encode leaves a json.RawMessage as it is, even if it is not JSON.
func (k *Kit[I]) encode(value any) []byte {
	k.t.Helper()
	if raw, ok := value.(json.RawMessage); ok {
		return raw
	}
	data, err := json.Marshal(value)
	k.check(err)
	return data
}

// written follows the records, since the store lists only those that have a dossier or wait.
func (k *Kit[I]) written(writes []port.Write) {
	item := writes[0].Item
	r, err := operation.DecodeRecord(operation.Handle(item.Partition), item.Token, item.Data)
	if err != nil || r.ID() == "" {
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.open[r.Handle()] = r; r.Closed() {
		delete(k.open, r.Handle())
		k.closed[r.ID()] = resultOf(r)
	}
}

func (k *Kit[I]) record(id string) *operation.Record {
	k.t.Helper()
	r, err := k.rig.Record(k.t.Context(), k.workflow, id)
	if errors.Is(err, port.ErrNotFound) {
		return nil
	}
	k.check(err)
	return r
}

func (k *Kit[I]) check(err error) {
	k.t.Helper()
	if err != nil {
		k.t.Fatalf("workflowtest: %v", err)
	}
}
