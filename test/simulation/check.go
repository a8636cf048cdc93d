package simulation

import (
	"fmt"
	"slices"

	"github.com/reprise/reprise/internal/core/message"
	"github.com/reprise/reprise/internal/core/operation"
	httpkind "github.com/reprise/reprise/internal/engine/kind/http"
	"github.com/reprise/reprise/internal/store/port"
)

// The checks. docs/reliability.md says what each demands.
const (
	checkLost        = "lost"
	checkDoubled     = "doubled"
	checkRedone      = "redone"
	checkLeaked      = "leaked"
	checkUnbounded   = "unbounded"
	checkOrder       = "order"
	checkWoken       = "woken"
	checkTransitions = "transitions"
	checkGrant       = "grant"
	checkChain       = "chain"
	checkBalance     = "balance"
	checkCounters    = "counters"
	checkSettled     = "settled"
	checkPorts       = "ports"
	checkPanic       = "panic"
)

// tracked is one operation: what was sent, what the target saw, and what Reprise says of it.
type tracked struct {
	flow        *flow
	order       order
	body, group string
	flaw        flaw
	// What operators did.
	mended, approved, givenUp bool
	corrections               int
	// message is the id of its message. Items is set if it is a whole message that could not be split, and
	// surplus if it is a producer's second message about another operation's work.
	message string
	items   *produced
	surplus bool
	// fired means that a schedule has sent it.
	fired bool
	// parent is set for an item of a Map, and lines for an operation that has such items.
	parent *tracked
	lines  []*tracked
	waits

	entries []*entry
	// reported is what the target last said of a job.
	reported *httpkind.Outcome
	steps    map[string]*stepRun
	// ahead lists the earlier operations of its group. overtakenBy is a later one that sent an effect.
	ahead       []*tracked
	overtakenBy *tracked
	// confirmer is the process that has just delivered it with `evidence: {by:
	// lookup}`. That process's next lookup is part of the delivery, and does not
	// count against the limit.
	confirmer *process
	// spent counts what was tried since the last replay was granted.
	spent struct{ failures, crashes, lookups, requests int }

	// accounted means that it has passed the final checks, which found its input at inputReference.
	accounted      bool
	inputReference string
	// elders is the id of the last process that began before the operation's id
	// was used again. Processes up to that one may still act on the earlier
	// operation.
	elders int

	claims
}

// stepRun is the latest time that a step ran to its end.
type stepRun struct {
	input prompt
	by    *process
	// troubles is how many of the process's calls had failed by then. Saved means
	// that its next write of the record landed.
	troubles int
	saved    bool
}

// checker judges Reprise's claims by what producers sent and what the target saw. It calls none of
// the engine's rules.
type checker struct {
	w              *world
	operations     []*tracked
	messages       map[string]*produced
	firings        map[string]*tracked
	byBody         map[[2]string]*tracked
	mendedMessages map[string]mendedMessage
	byHandle       map[operation.Handle]*tracked
	groups         map[[2]string][]*tracked
	runs           map[string]*runClaims
	// failures holds the attempts that failed in each running process. They are
	// counted when it ends, because processes may yet die before they record
	// them.
	failures       map[*process][]*tracked
	awaitingPerson map[*flow]int
	closed         int
	// unborn counts the items that have no record yet.
	unborn int
	// unpurged counts the accounted dossiers that are still there, and awaited the messages yet to be
	// sent. ClosedBefore counts, by workflow, the dossiers that were reopened or whose ids were reused.
	unpurged, awaited int
	closedBefore      map[string]int64
}

func newChecker(w *world) *checker {
	return &checker{
		w: w, messages: map[string]*produced{}, byBody: map[[2]string]*tracked{}, byHandle: map[operation.Handle]*tracked{},
		groups: map[[2]string][]*tracked{}, runs: map[string]*runClaims{}, mendedMessages: map[string]mendedMessage{},
		failures: map[*process][]*tracked{}, awaitingPerson: map[*flow]int{}, closedBefore: map[string]int64{}, firings: map[string]*tracked{},
	}
}

// fail ends the simulation.
func (c *checker) fail(check, format string, args ...any) {
	if !c.w.over {
		c.w.report.Violation, c.w.over = &Violation{Check: check, Detail: fmt.Sprintf(format, args...), At: c.w.now}, true
	}
}

func (c *checker) require(ok bool, check string, o *tracked, format string, args ...any) bool {
	if !ok {
		c.fail(check, "operation %s (%s, %q) %s", o.order.ID, o.handle, o.state, fmt.Sprintf(format, args...))
	}
	return ok
}

func (c *checker) must(err error) {
	if err != nil {
		c.fail(checkPorts, "%v", err)
	}
}

func (c *checker) track(o *tracked) {
	c.w.report.Operations++
	c.operations = append(c.operations, o)
	c.byBody[[2]string{o.flow.name, operation.Fingerprint([]byte(o.body))}] = o
	if o.group != "" {
		group := [2]string{o.flow.name, o.group}
		o.ahead, c.groups[group] = c.groups[group], append(c.groups[group], o)
	}
}

func (c *checker) operationsOf(m message.Incoming) []*tracked {
	if sent := c.messages[m.Body]; sent != nil {
		return sent.operations
	}
	if o := c.firings[m.Attributes["operation_id"].Value]; o != nil && m.Body == timedInput {
		return []*tracked{o}
	}
	return nil
}

func (c *checker) received(s *source, batch []message.Incoming) {
	for _, m := range batch {
		if s.queue.Dead && s.flow.work != nil && c.operationsOf(m) != nil {
			c.w.reached("dead-lettered by SQS")
		}
	}
}

// recorded reports whether Reprise has written something of every operation of a batch.
func (c *checker) recorded(batch []message.Incoming) bool {
	return !slices.ContainsFunc(batch, func(m message.Incoming) bool {
		return slices.ContainsFunc(c.operationsOf(m), func(o *tracked) bool { return o.record == nil })
	})
}

func (c *checker) acknowledged(m message.Incoming) {
	for _, o := range c.operationsOf(m) {
		c.require(o.state != "" || o.record != nil && (o.record.closure != "" || o.record.kept) || c.w.current.id <= o.elders, checkLost, o,
			"had its message acknowledged while it was open and its payload was stored nowhere")
	}
}

// sending demands that only the sweeper, the redrive and a signal send to a work queue.
// Lambda would stop a worker or a classifier that did, as a recursive loop.
func (c *checker) sending(queue port.Queue) {
	if r := c.w.current.role; !queue.Dead && r != roleSweeper && r != roleRedrive && r != roleSender {
		c.fail(checkChain, "a %s put work on the queue of %s", r, queue.Workflow)
	}
}

func (c *checker) outlived() bool { return c.w.now > c.w.current.killAt }

// running is called for each step and effect of an operation. It demands that a
// parked operation runs only on a grant.
func (c *checker) running(o *tracked) {
	if c.w.current.role == roleWorker && !c.outlived() {
		parked := o.state == "quarantined" || o.state == "corrected" || o.state == "replay_ready" && !o.granted
		c.require(!parked, checkGrant, o, "ran while it was parked, without a grant")
	}
}

func (c *checker) stepBegan(o *tracked, step string, input prompt) {
	c.running(o)
	last := o.steps[step]
	if last == nil || last.input != input || c.outlived() {
		return
	}
	lost := last.by.dead || last.by.frozen || last.by.troubles > last.troubles || c.w.now > last.by.killAt
	c.require(!last.saved && lost, checkRedone, o, "ran step %s again on the same input, with no crash, lost write or correction", step)
	c.w.reached("step run again after a crash or lost write")
}

func (c *checker) stepEnded(o *tracked, step string, input prompt) {
	if o.steps == nil {
		o.steps = map[string]*stepRun{}
	}
	if p := c.w.current; !c.outlived() {
		o.steps[step] = &stepRun{input: input, by: p, troubles: p.troubles}
	} else if last := o.steps[step]; last != nil && last.input != input {
		// This process has outlived its timeout. But if nobody has taken its lease,
		// it may still replace the saved result.
		delete(o.steps, step)
	}
}

func (c *checker) corrected(o *tracked, rerun []string) {
	o.approved = false
	o.corrections++
	for _, step := range rerun {
		delete(o.steps, step)
	}
}

func (c *checker) poisoned(o *tracked) {
	if c.w.current.role == roleWorker {
		o.spent.crashes++
		// The first crash may have been a neighbour's, so it earns one attempt alone.
		c.require(o.spent.crashes <= maxAttempts+1, checkUnbounded, o, "crashed %d workers on one budget", o.spent.crashes)
	}
}

func (c *checker) failedForNow(o *tracked) {
	if p := c.w.current; p.role == roleWorker && !o.flow.breaker && o.state != "needs_reconciliation" {
		c.failures[p] = append(c.failures[p], o)
	}
}

func (c *checker) processEnded(p *process) {
	for _, o := range c.failures[p] {
		if !p.dead && !p.frozen && p.troubles == 0 {
			o.spent.failures++
			c.require(o.spent.failures <= maxAttempts, checkUnbounded, o, "failed %d attempts on one budget", o.spent.failures)
		}
	}
	delete(c.failures, p)
}
