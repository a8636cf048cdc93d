package simulation

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reprise/reprise/internal/core/config"
	"github.com/reprise/reprise/internal/core/config/configfile"
	"github.com/reprise/reprise/internal/engine/executor"
	"github.com/reprise/reprise/internal/store/port"
	"github.com/reprise/reprise/shared/workflow"
)

const (
	functionTimeout = 30 * time.Second
	callTimeout     = 5 * time.Second
	// settleTime outlasts the time that Reprise takes to get to a lookup, so that one which did not
	// wait would come too early.
	settleTime = 90 * time.Second
	// jobTime is the longest that a target works on a delivery after it has accepted it.
	jobTime     = 3 * time.Minute
	dedupWindow = 5 * time.Minute
	maxAttempts = 4
	maxLookups  = 3
	dependency  = "billing"
)

// order is every workflow's input.
type order struct {
	ID string `json:"id"`
	// Ref tells the target which of the producers' operations a call belongs to.
	Ref      int    `json:"ref"`
	Customer string `json:"customer"`
	Amount   int    `json:"amount"`
	// Collect and Plain change which effects a booking has.
	Collect bool `json:"collect,omitempty"`
	Plain   bool `json:"plain,omitempty"`
	// Memo is what the last step wrote.
	Memo string `json:"memo,omitempty"`
}

// Validate is called by the engine before the handler.
func (o order) Validate() error {
	if o.Amount <= 0 {
		return errors.New("the order of " + o.Customer + " has no amount")
	}
	return nil
}

// effect is a call that changes the target. Effects of one purpose do the same thing there.
type effect struct {
	name, purpose string
	lookup, dedup bool
}

var (
	post     = effect{name: "post", purpose: "post", lookup: true}
	publish  = effect{name: "publish", purpose: "post", lookup: true}
	charge   = effect{name: "charge", purpose: "charge", dedup: true}
	mail     = effect{name: "mail", purpose: "mail"}
	ship     = effect{name: "ship", purpose: "hand over"}
	collect  = effect{name: "collect", purpose: "hand over", lookup: true}
	giftWrap = effect{name: "wrap", purpose: "wrap", lookup: true}
)

// flow is a workflow, and the state of its deployment.
type flow struct {
	name, yaml string
	// share is its part of the traffic.
	share int
	// With no steps, the workflow is its one effect.
	steps   []string
	effects []effect
	breaker bool
	// waits and maps say whether its handler does so, between its steps and its effects.
	waits, maps bool
	// http, if set, makes it an `http` workflow with these further settings.
	http string

	settings                *config.Workflow
	work, dead              *source
	deployed                []workflow.Definition
	releases                int
	warm                    []*executor.Executor
	paused                  bool
	throttledUntil, nextRun time.Duration

	// The rest is the state of a target that is reached over HTTP.
	lie                 lie
	liesFrom, liesUntil time.Duration
	asked               map[asking]bool
}

const (
	bookingFlow   = "booking"
	versionedFlow = "versioned"
	contactFlow   = "contact"
)

func (w *world) defineFlows() (*config.Config, error) {
	one, two, posts := []string{"read"}, []string{"read", "draft"}, []effect{post}
	lookupURL := pick(w, "lookup: 'HOME/{key}', ", "lookup: {url: 'HOME/{key}', compare: [customer, amount]}, ")
	const credential = "headers: {Authorization: 'Token ${ssm:/target}'}, "
	w.flows = []*flow{
		{name: "invoice", share: 3, steps: two, effects: posts},
		{name: "hook", share: 5, effects: posts},
		{name: "payment", share: 4, effects: []effect{charge}, yaml: "deadline: 15m"},
		{name: "letter", share: 2, steps: one, effects: []effect{mail}, yaml: "sensitive: true, concurrency: 2"},
		{name: bookingFlow, share: 2, steps: two, effects: []effect{giftWrap, ship, collect, charge}},
		{name: "bulk", share: 1, steps: one, effects: posts, yaml: "split: {items: items, id_from: id}"},
		{name: "advance", share: 1, steps: one, effects: posts, yaml: "ordering: advance"},
		{name: "pause", share: 1, steps: one, effects: posts, yaml: "ordering: pause"},
		{name: "move", share: 1, effects: posts, yaml: "ordering: move_group"},
		{name: "guarded", share: 1, steps: one, effects: posts, breaker: true},
		{name: versionedFlow, share: 1, steps: two, effects: []effect{post, publish, charge}},
		{name: "approved", share: 1, steps: one, effects: posts, yaml: "require_approval: true"},
		{name: contactFlow, share: 3, effects: posts, http: lookupURL + credential + "evidence: {by: " + pick(w, "status", "lookup, within: "+jobTime.String()) + "}"},
		{name: "ledger", share: 2, effects: []effect{charge}, http: "evidence: {field: id}, dedup_window: " + dedupWindow.String()},
		{name: "task", share: 1, effects: posts, http: pick(w, lookupURL, "") + credential + "evidence: {by: report, within: " + jobTime.String() + "}", yaml: pick(w, "", "", "ordering: pause")},
		{name: "review", share: 3, steps: one, effects: posts, waits: true, yaml: pick(w, "", "", "ordering: pause")},
		{name: "digest", share: 1, steps: one, effects: posts, waits: true, maps: true},
		{name: timedFlow, steps: one, effects: posts, yaml: timedSettings() + pick(w, "", "", "ordering: pause")},
		{name: adoptedFlow, effects: posts},
	}
	var text strings.Builder
	text.WriteString("breaker: {max_hold: 6m}\ngateway: {}\nredrive: {growth: 2, outcome_timeout: 4m, rounds_per_execution: 10}\nworkflows:\n")
	for _, f := range w.flows {
		if f.name == adoptedFlow {
			fmt.Fprintf(&text, "  %s: {owner: team, id_from: id, adopt: {dlq: '%[2]s-dlq', replay_to: '%[2]s', quiet: 3m, logs: legacy%s}}\n", f.name, adoptedARN,
				pick(w, "", ", lookup: 'http://target.invalid/"+f.name+"/{id}'"))
			continue
		}
		kind := "code: ./worker"
		if f.http != "" {
			kind = fmt.Sprintf("http: {url: 'HOME', undo: 'HOME/{key}', timeout: %s, settle: %s, %s}", callTimeout, settleTime, f.http)
			kind = strings.ReplaceAll(kind, "HOME", "http://target.invalid/"+f.name)
		}
		fmt.Fprintf(&text, "  %s: {owner: team, %s, id_from: id, timeout: %s, lookups: %d, retry: {attempts: %d}, %s}\n",
			f.name, kind, functionTimeout, maxLookups, maxAttempts, f.yaml)
	}
	cfg, err := configfile.Parse("the simulation's settings", []byte(text.String()))
	if err != nil {
		return nil, err
	}
	for _, f := range w.flows {
		f.settings = cfg.Workflows[f.name]
		f.dead = &source{flow: f, queue: port.DeadLetterQueue(f.name)}
		if f.settings.Parts().Worker {
			f.work = &source{flow: f, queue: port.WorkQueue(f.name)}
		}
	}
	return cfg, nil
}

// sources is the flow's queues. An adopted one has no work queue.
func (f *flow) sources() []*source {
	if f.work == nil {
		return []*source{f.dead}
	}
	return []*source{f.work, f.dead}
}

func (w *world) flowNamed(name string) *flow {
	return w.flows[slices.IndexFunc(w.flows, func(f *flow) bool { return f.name == name })]
}

// deploy releases every workflow. One gets a second version in mid-run, and in some seeds then
// loses its first.
func (w *world) deploy() {
	for _, f := range w.flows {
		if f.work != nil {
			w.release(f, "1")
		}
	}
	f, at := w.flowNamed(versionedFlow), w.between(sendingTime/4, sendingTime)
	w.after(at, func() { w.release(f, "1", "2") })
	if w.chance(0.5) {
		w.after(at+w.between(0, 5*time.Minute), func() { w.release(f, "2") })
	}
}

// reshard raises the number of shards in every fourth seed, and then rolls that back.
func (w *world) reshard() {
	if w.options.Seed%4 != 3 {
		return
	}
	at := w.between(0, sendingTime/2)
	w.after(at, func() { w.env.Config.Shards = 24 })
	w.after(at+w.between(time.Minute, faultyTime), func() {
		w.env.Config.Shards = config.MinShards
		w.reached("shards raised and rolled back")
	})
}

func (w *world) release(f *flow, versions ...string) {
	f.deployed, f.warm = nil, nil
	f.releases++
	for _, version := range versions {
		f.deployed = append(f.deployed, w.define(f, version))
	}
}
