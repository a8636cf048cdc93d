package simulation

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/engine/redrive"
	"github.com/reprise/reprise/internal/store/port"
)

// legalMoves is the table of state transitions, copied so that a change to the
// engine's cannot pass unseen.
// Any open state may also go to abandoned.
var legalMoves = map[string][]string{
	"":                     {"failed_captured"},
	"failed_captured":      {"retry_wait", "quarantined", "needs_reconciliation", "abandoned"},
	"retry_wait":           {"completed", "failed_captured", "quarantined", "abandoned"},
	"quarantined":          {"corrected", "needs_reconciliation", "abandoned"},
	"needs_reconciliation": {"retry_wait", "replay_ready", "completed", "quarantined", "abandoned"},
	"corrected":            {"replay_ready", "quarantined", "corrected", "abandoned"},
	"replay_ready":         {"completed", "failed_captured", "corrected", "quarantined", "abandoned"},
}

// claims is what Reprise has written of an operation.
type claims struct {
	handle operation.Handle
	record *record
	// state is where the history has led, and lastEntry the key of its latest part.
	state, lastEntry    string
	needsPerson, purged bool
	// granted lasts from a run's grant until a person has the operation again.
	granted bool
	// reopened means that it has been closed as unconfirmed, and its message then came back.
	reopened bool
}

// record is the little that the checker reads of an operation's stored record.
type record struct {
	workflow, id, fingerprint, version string
	// closure is its JSON, and empty while the operation is open.
	closure, outcome     string
	code, run            string
	revision, generation int64
	closedAt             time.Time
	// kept means that it holds its payload for a wait.
	kept bool
}

// readRecord skips the checkpoints: decoding them too would take a tenth of a simulation's time.
func readRecord(data []byte) *record {
	r := &record{}
	gjson.ParseBytes(data).ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "w":
			r.workflow = value.Str
		case "id":
			r.id = value.Str
		case "fp":
			r.fingerprint = value.Str
		case "v":
			r.version = value.Str
		case "r":
			r.revision = value.Int()
		case "kp":
			r.kept = true
		case "x":
			r.closure, r.outcome, r.closedAt = value.Raw, value.Get("o").Str, time.UnixMilli(value.Get("at").Int())
		case "case":
			r.code, r.run, r.generation = value.Get("failure.code").Str, value.Get("replay.run").Str, value.Get("generation").Int()
		}
		return true
	})
	return r
}

// runClaims is what Reprise has written of a run.
type runClaims struct {
	run *redrive.Run
	// marked is the operations that have ever borne the run's id, and grants counts its replays.
	marked map[*tracked]bool
	grants int
	// shown is how many operations its preview counted, if it had one.
	shown *int
}

// written sees every write that is applied.
func (c *checker) written(by *process, writes []port.Write) {
	var o *tracked
	var dossier *port.Item
	for i := range writes {
		item := &writes[i].Item
		if item.Table == port.Dossiers {
			c.scanItem(item)
		}
		switch {
		case writes[i].Action == port.Delete && item.Table == port.Dossiers:
			c.removed(item)
		case writes[i].Action != port.Put:
		case item.Sort == "op" && i > 0:
			// An alias, which is written after its operation's record.
		case item.Sort == "op":
			o = c.recordWritten(by, item)
		case item.Sort == "run":
			c.runWritten(item)
		case item.Sort == "dossier":
			dossier = item
		case strings.HasPrefix(item.Sort, "history#") && o != nil:
			c.historyWritten(o, item)
		}
	}
	if dossier != nil && o != nil {
		c.dossierWritten(o, dossier)
	} else if o != nil {
		// The record was written without its dossier. If the operation waits for a
		// person, nothing would update the dossier later, and every action that
		// names the revision would be refused.
		c.require(!o.needsPerson, checkSettled, o, "changed while a person had it, and its dossier shows an old revision")
	}
}

func (c *checker) recordWritten(by *process, item *port.Item) *tracked {
	r, handle := readRecord(item.Data), operation.Handle(item.Partition)
	if c.w.options.Trace != nil {
		_, _ = c.w.options.Trace.Write([]byte("\t" + item.Partition + " " + string(item.Data) + "\n"))
	}
	o := c.byBody[[2]string{r.workflow, r.fingerprint}]
	if r.workflow == timedFlow {
		o = c.firings[r.id]
	}
	if o == nil {
		o = c.recordedMended(r)
	}
	if o == nil {
		c.fail(checkLost, "operation %s has a body that nobody sent", handle)
		return nil
	}
	if r.revision == 1 && o.record != nil {
		c.sentAnew(o)
	}
	before := o.record
	if before == nil {
		before, o.handle, c.byHandle[handle] = &record{}, handle, o
		if o.parent != nil {
			c.unborn--
		}
	}
	c.require(o.handle == handle, checkDoubled, o, "was recorded a second time, as %s", handle)
	provisional := before.outcome == "unconfirmed" && o.flow.work == nil
	c.require(before.closure == "" || r.closure == before.closure || provisional || c.expired(o), checkTransitions, o, "changed after it was closed")
	if provisional && r.closure == "" {
		c.closed--
		c.closedBefore[r.workflow]++
		o.reopened = true
		c.w.reached("adopted operation reopened")
	}
	if o.record = r; before.closure == "" && r.closure != "" {
		c.closed++
	}
	for _, run := range o.steps {
		run.saved = run.saved || run.by == by && run.troubles == by.troubles
	}
	if committed := by.committed; committed != nil {
		by.committed = nil
		committed()
	}
	if r.run != "" {
		run := c.run(r.run)
		if run.marked[o] = true; r.generation > before.generation {
			run.grants++
			c.grantWritten(by, o)
		}
	}
	return o
}

func (c *checker) grantWritten(by *process, o *tracked) {
	c.require(by.role == roleRedrive && o.needsPerson, checkGrant, o, "got a grant from %s, or while Reprise had it", by.role)
	c.require(o.approved || !o.flow.settings.RequireApproval, checkGrant, o, "was granted a replay that nobody else approved")
	o.granted, o.approved = true, false
	o.spent.failures, o.spent.crashes, o.spent.lookups, o.spent.requests = 0, 0, 0, 0
	c.w.reached("replay granted")
}

func (c *checker) historyWritten(o *tracked, item *port.Item) {
	c.require(item.Sort > o.lastEntry, checkTransitions, o, "had its history rewritten at %s", item.Sort)
	o.lastEntry = item.Sort
	for _, event := range gjson.GetBytes(item.Data, "events").Array() {
		from, to := event.Get("from").Str, event.Get("to").Str
		c.require(from == o.state && event.Get("actor").Str != "", checkTransitions, o, "has an event from %q, or by nobody", from)
		comesBack := o.reopened && from == "completed" && to == "failed_captured"
		c.require(from == to || comesBack || slices.Contains(legalMoves[from], to), checkTransitions, o, "moved from %q to %q", from, to)
		if o.state = to; from != to {
			c.w.reached("move: " + from + " > " + to)
		}
		if from != to && to == "failed_captured" {
			o.spent.lookups = 0
			c.w.reached("code: " + o.record.code)
		}
	}
}

func (c *checker) dossierWritten(o *tracked, item *port.Item) {
	fields := gjson.GetManyBytes(item.Data, "current_state", "needs_person", "owner")
	state, needsPerson := fields[0].Str, fields[1].Bool()
	_, due := item.Indexes[port.ByDue]
	c.require(state == o.state, checkTransitions, o, "has a dossier that says %q, unlike its history", state)
	c.require(fields[2].Str != "" && (needsPerson || due), checkLost, o, "has neither a person nor a time when it is due")
	if o.needsPerson {
		c.awaitingPerson[o.flow]--
	}
	if o.needsPerson = needsPerson; needsPerson {
		c.awaitingPerson[o.flow]++
		o.granted = false
	}
}

func (c *checker) run(id string) *runClaims {
	if c.runs[id] == nil {
		c.runs[id] = &runClaims{marked: map[*tracked]bool{}}
	}
	return c.runs[id]
}

// runWritten checks, at every write of a run, that its counts add up and agree
// with its operations.
func (c *checker) runWritten(item *port.Item) {
	run := &redrive.Run{}
	c.must(json.Unmarshal(item.Data, run))
	claims, said := c.run(run.ID), run.Report(epoch)
	if before := claims.run; before != nil && before.Status != run.Status {
		if c.w.reached("run " + string(run.Status)); run.Status == redrive.Completed && run.Pages > 1 {
			c.w.reached("run of several pages completed")
		}
		if before.Status.Ended() {
			c.fail(checkBalance, "run %s went from %s to %s", run.ID, before.Status, run.Status)
		}
	}
	if claims.run = run; claims.shown != nil && run.Initial > *claims.shown {
		c.fail(checkGrant, "run %s has %d members, and its preview showed %d", run.ID, run.Initial, *claims.shown)
	}
	inState := map[string]int{}
	for o := range claims.marked {
		if inState[o.state]++; o.reopened && o.state != "completed" {
			inState["completed"]++
		}
	}
	switch {
	case said.Initial != said.Completed+said.Abandoned+said.FailedAgain+said.Remaining,
		min(said.Completed, said.Abandoned, said.FailedAgain, said.Remaining, said.InFlight) < 0,
		run.Stop != nil && run.Stop.Reason == redrive.ReasonUnbalanced,
		run.Status == redrive.Completed && said.InFlight > 0:
		c.fail(checkBalance, "run %s does not balance: %s", run.ID, item.Data)
	case said.Initial > len(claims.marked), said.Completed > inState["completed"], said.Abandoned > inState["abandoned"], said.Sent > claims.grants:
		c.fail(checkBalance, "run %s counts more than happened to its operations (%v, %d grants): %s", run.ID, inState, claims.grants, item.Data)
	case run.Status == redrive.Completed && claims.grants > said.Sent+said.Remaining:
		// A round that is cut short leaves a grant uncounted, if another run takes the operation first.
		c.fail(checkBalance, "run %s granted %d replays and counts %d: %s", run.ID, claims.grants, said.Sent, item.Data)
	}
}
