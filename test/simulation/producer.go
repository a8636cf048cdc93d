package simulation

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/reprise/reprise/internal/core/message"
)

// Planted content. Each is in errors as well, as it is when a provider echoes a request.
const (
	plantedInput  = "quokka"
	plantedOutput = "wombat"
	plantedKey    = "sk-ant-api03-numbat4Qm9Xr27LpZ81vTb6KcW05yHd3NfJe"
	// plantedToken looks like no secret, so only knowing it gets it removed.
	plantedToken = "bilbyandco"
)

// flaw is what is wrong with an operation until an operator mends it.
type flaw int

const (
	sound flaw = iota
	notJSON
	noAmount
	// poison kills the worker.
	poison
	// stubborn has a temporary failure at every attempt.
	stubborn
	truncated
	forbidden
	// declined is refused at its last effect, when the earlier ones stand.
	declined
	// blind gets no answer from its effect, nor from lookups.
	blind
	flawKinds
)

// flawedOperations is about the same in every simulation, so a small one is mostly recovery.
const flawedOperations = 90

// produce schedules all the traffic, in bursts.
func (w *world) produce() {
	var weighted []*flow
	for _, f := range w.flows {
		weighted = append(weighted, slices.Repeat([]*flow{f}, f.share)...)
	}
	for left := w.options.Operations; left > 0; {
		f := pick(w, weighted...)
		sizes := make([]int, 1+w.random.IntN(12))
		for i := range sizes {
			if sizes[i] = min(left, 1); f.settings.Split != nil {
				sizes[i] = min(left, 1+w.random.IntN(4))
			}
			left -= sizes[i]
		}
		w.after(w.between(0, sendingTime), func() { w.burst(f, sizes) })
	}
}

func (w *world) burst(f *flow, sizes []int) {
	if half := len(sizes) / 2; f.settings.FIFO() && half > 0 && w.now < sendingTime-time.Minute && w.strikesMore(throttledWorker, 2) {
		// The first half has had many receives when the second joins its groups.
		later := sizes[half:]
		sizes = sizes[:half]
		w.throttle(f)
		w.after(f.throttledUntil-w.now-2*time.Second, func() { w.burst(f, later) })
	}
	var messages []*produced
	for _, size := range sizes {
		if size == 0 {
			continue
		}
		id, group := "order-"+w.unique(), ""
		if f.settings.FIFO() {
			// A few groups are busy at a time.
			group = "group-" + strconv.Itoa(int(w.now/time.Minute)*2+w.random.IntN(4))
		}
		m := w.compose(f, id, group, size)
		if f.settings.Split != nil && w.chance(0.3) {
			m = w.misspell(f, m)
		}
		messages = append(messages, m)
		later := w.between(0, pick(w, time.Second, time.Minute, faultyTime-sendingTime-time.Minute))
		if w.strikes(producerDuplicate) {
			again := *m
			if json.Valid([]byte(m.body)) {
				again.body = strings.ReplaceAll(m.body, `":`, `": `)
			}
			w.after(later, func() { w.send(f, &again) })
		} else if f.waits {
			// A signal would not know which of two operations with one id it is for.
			continue
		} else if w.strikes(idConflict) {
			w.after(later, func() { w.send(f, w.compose(f, id, group, size)) })
		} else if group == "" && f.settings.Split == nil {
			w.repeatable = append(w.repeatable, m)
		}
	}
	w.send(f, messages...)
}

// produced is what a producer sent.
type produced struct {
	id, group, body string
	operations      []*tracked
}

func (w *world) newOperation(f *flow, id, group string) *tracked {
	o := &tracked{flow: f, group: group, message: id}
	o.order = order{ID: id, Ref: len(w.check.operations), Amount: 1 + w.random.IntN(999), Collect: w.chance(0.5)}
	o.order.Customer = plantedInput + " holdings"
	if share := min(0.5, flawedOperations/float64(w.options.Operations)); f.work != nil && w.chance(share) || len(f.effects) > 1 && w.chance(2*share) {
		o.flaw = flaw(1 + w.random.IntN(int(flawKinds)-1))
		if len(f.effects) > 1 && w.chance(0.5) {
			o.flaw = declined
		}
	}
	if o.flaw == noAmount {
		o.order.Amount = 0
	}
	return o
}

func (w *world) compose(f *flow, id, group string, size int) *produced {
	m := &produced{id: id, group: group}
	var bodies []string
	for i := range size {
		o := w.newOperation(f, id, group)
		if f.settings.Split != nil {
			o.order.ID = "item-" + strconv.Itoa(i)
		}
		body, _ := json.Marshal(o.order)
		if o.body = string(body); o.flaw == notJSON && f.settings.Split == nil {
			o.body = o.body[:len(o.body)-1]
		}
		if w.check.track(o); f.maps {
			w.planLines(o)
		} else if f.waits {
			w.planWaits(o, id, 0.7)
		}
		if f.waits {
			w.planCancel(o, id)
		}
		m.operations, bodies = append(m.operations, o), append(bodies, o.body)
	}
	if m.body = bodies[0]; f.settings.Split != nil {
		m.body = `{"id":"` + id + `","items":[` + strings.Join(bodies, ",") + `]}`
	}
	return m
}

func (w *world) send(f *flow, messages ...*produced) {
	if w.over {
		return
	}
	outgoing := make([]message.Outgoing, len(messages))
	for i, m := range messages {
		w.check.messages[m.body] = m
		outgoing[i] = message.Outgoing{Body: m.body, Group: m.group, DedupID: w.unique()}
		if m.operations[0].flaw == notJSON {
			outgoing[i].Attributes = map[string]message.Attribute{"operation_id": message.StringAttribute(m.id)}
		}
	}
	for _, err := range w.direct.Queues.Send(context.Background(), f.work.queue, outgoing) {
		w.check.must(err)
	}
	w.nudge(f.work)
}

// sendLater keeps the simulation from coming to rest before a message has been sent.
func (w *world) sendLater(delay time.Duration, send func()) {
	w.check.awaited++
	w.after(delay, func() {
		w.check.awaited--
		send()
	})
}
