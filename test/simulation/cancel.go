package simulation

import (
	"context"
	"errors"
	"time"

	"github.com/reprise/reprise/internal/operator"
)

// planCancel has a person cancel some of the operations that wait, often just as a wait begins or ends.
func (w *world) planCancel(o *tracked, id string) {
	if !w.chance(0.15) && (!o.flow.maps || !w.chance(0.25)) {
		return
	}
	how := operator.Cancellation{Reason: "called off", Undo: w.chance(0.5)}
	at := pick(w, 0, o.nap) + w.between(0, pick(w, 3*time.Second, time.Minute, 3*time.Minute))
	w.check.awaited++
	w.spawn(at, roleWorld, func() {
		p := person{w, operator.New(w.env, "clerk"), context.Background()}
		for !p.callOff(o, id, how) && !w.over {
			w.wait(w.between(time.Second, 20*time.Second))
		}
		w.check.awaited--
	})
}

// callOff reports whether the person got an answer. Without one they ask again, as the error tells them to.
func (p person) callOff(o *tracked, id string, how operator.Cancellation) (answered bool) {
	succeeded := p.command("cancel", string(o.handle), func() error {
		p.current.committed = func() {
			for _, asked := range append([]*tracked{o}, o.lines...) {
				asked.givenUp = true
			}
		}
		done, err := p.operator.Cancel(p.ctx, operator.Target{Workflow: o.flow.name, ID: id}, how)
		_, refused := errors.AsType[*operator.Refusal](err)
		if answered = !p.current.dead && (err == nil || refused || o.record == nil); answered && done != nil && done.ItemsCancelled > 0 {
			p.reached("item cancelled")
		}
		return err
	})
	if succeeded {
		p.check.require(o.state == "abandoned", checkLost, o, "was said to be cancelled, and is %q", o.state)
	}
	return answered
}
