// Package simulation runs the real engine and operator actions on a simulated clock, under faults that a
// seed decides, and checks the promises against what was sent and what the target saw.
// docs/reliability.md describes the method.
package simulation

import (
	"context"
	"fmt"
	"hash/crc32"
	"io"
	"log/slog"
	"math/rand/v2"
	"runtime/debug"
	"strconv"
	"time"

	"github.com/reprise/reprise/internal/adapter/local"
	"github.com/reprise/reprise/internal/core/logjoin"
	"github.com/reprise/reprise/internal/engine/sweeper"
	"github.com/reprise/reprise/internal/store"
)

// Options chooses a simulation. The same options and the same source give the same one.
type Options struct {
	Seed       uint64
	Operations int
	// Trace, if set, gets a line for every call, fault and change of a record.
	Trace io.Writer
}

// Report is what a simulation did and found.
type Report struct {
	Operations int
	// Calls counts the lines of the trace, and Digest is their checksum.
	Calls  int
	Digest uint32
	// Elapsed is in simulated time.
	Elapsed time.Duration
	// Faults counts what was injected, and Reached what came of it.
	Faults, Reached map[string]int
	// Violation is the first check that failed, or nil.
	Violation *Violation
}

// Violation is a broken promise.
type Violation struct {
	Check, Detail string
	At            time.Duration
}

func (v *Violation) Error() string {
	return fmt.Sprintf("check %q failed at %s: %s", v.Check, v.At, v.Detail)
}

const (
	// faultyTime is how long faults last. Producers stop a little earlier, so that recovery also
	// meets faults.
	faultyTime  = 30 * time.Minute
	sendingTime = 20 * time.Minute
	// settlingTime is how long everything then has to come to rest.
	settlingTime = 8 * time.Hour
	// expiryEvery says which seeds then go on to the end of the retention.
	expiryEvery = 5
)

// world is one simulation. Only the running process touches it, so it needs no lock.
type world struct {
	scheduler
	options Options
	random  *rand.Rand
	report  Report

	stack *local.Stack
	// direct has the stack's own ports, and env the same behind faults, as the engine gets them.
	direct, env *store.Env
	flows       []*flow
	check       *checker

	chances                 [faultKinds]float64
	stormUntil, outageUntil time.Duration
	lagging                 []laggingEntry
	// calm is set once faults stop, and over once the simulation ends.
	calm, over bool
	// began is when the faults last started, and leap the time of day that was skipped before that.
	began, leap time.Duration
	// repeatable holds the messages that may be sent again once their retention is over.
	repeatable []*produced
	// logged is the adopted consumer's log group.
	logged    []logjoin.Event
	processes int
	alive     int
	serial    int
	line      []byte
}

// Run plays one simulation. Call it within synctest.Test: time stands still there while any
// process runs, so the engine's real-time guards never fire, however busy the machine is.
func Run(options Options) (Report, error) {
	w := &world{options: options, random: rand.New(rand.NewPCG(options.Seed, 0))}
	w.report.Faults, w.report.Reached = map[string]int{}, map[string]int{}
	w.current = &process{role: roleWorld, wake: make(chan struct{}, 1), killAt: never}
	w.drawChances()
	w.check = newChecker(w)
	cfg, err := w.defineFlows()
	if err != nil {
		return Report{}, err
	}
	if w.stack, err = local.Memory(cfg, trueClock{w}); err != nil {
		return Report{}, err
	}
	w.direct = w.stack.Env()
	w.direct.Serial = true
	w.env = &store.Env{
		Config: cfg, Store: faultyStore{w}, Blobs: blobs{w}, Queues: queues{w}, Workers: workers{w}, Executions: executions{w},
		Secrets: secrets{w}, Logs: consumerLogs{w}, Transport: network{w}, Clock: skewedClock{w}, Tokens: w.unique, Serial: true, RunPage: pick(w, 0, 4, 12),
		Logger: slog.New(logScanner{w.check}), Meter: logScanner{w.check},
	}
	w.play()
	return w.report, w.stack.Close()
}

func (w *world) play() {
	w.planFirings()
	w.produce()
	w.failInConsumer()
	w.deploy()
	w.reshard()
	w.mislead()
	for _, name := range []string{"first", "second", "third"} {
		w.spawn(0, roleWorld, func() { w.operate(name) })
	}
	expires := w.options.Seed%expiryEvery == 0
	for minute := 1; !w.over; minute++ {
		w.wait(time.Minute)
		w.calm = w.now >= w.began+faultyTime
		w.weather()
		for _, f := range w.flows {
			for _, s := range f.sources() {
				w.poll(s)
			}
		}
		w.spawn(w.between(0, 10*time.Second), roleSweeper, func() { _, _ = sweeper.Sweep(context.Background(), w.env) })
		if minute%15 == 0 {
			w.check.counters()
		}
		switch rests := w.calm && (w.check.atRest() || w.now > w.began+faultyTime+settlingTime); {
		case !rests, expires && w.now < faultyTime+lastEcho:
		case expires && w.began == 0:
			if w.check.final(); !w.over {
				w.leapToExpiry()
			}
		default:
			w.check.final()
			w.over = true
		}
	}
	w.report.Elapsed = w.now
	for w.alive > 0 {
		w.wait(time.Hour)
	}
}

func (w *world) newProcess(r role) *process {
	w.processes++
	p := &process{id: w.processes, role: r, wake: make(chan struct{}, 1), killAt: never}
	if r != roleWorld && w.strikes(clockSkew) {
		p.skew = w.between(-maxSkew, maxSkew)
	}
	return p
}

// spawn runs body as a new process after the delay.
func (w *world) spawn(delay time.Duration, r role, body func()) {
	p := w.newProcess(r)
	w.alive++
	w.start(delay, p, func() {
		w.live(p, body)
		w.alive--
	})
}

// invoke runs body as a new process, waits for it, and reports whether it lived to the end.
func (w *world) invoke(r role, body func()) bool {
	caller, p := w.current, w.newProcess(r)
	p.steady, w.current = caller.steady, p
	w.live(p, body)
	w.current = caller
	return !p.dead
}

func (w *world) live(p *process, body func()) {
	defer func() {
		if value := recover(); value != nil {
			w.check.fail(checkPanic, "%v\n%s", value, debug.Stack())
		}
	}()
	switch p.role {
	case roleWorker, roleCall, roleClassifier, roleGateway, roleSender:
		p.killAt = w.now + functionTimeout
	case roleSweeper, roleRedrive:
		p.killAt = w.now + 3*functionTimeout
	}
	body()
	w.gone()
	w.check.processEnded(p)
}

func (w *world) unique() string {
	w.serial++
	return "t" + strconv.Itoa(w.serial)
}

func (w *world) reached(what string) { w.report.Reached[what]++ }

func (w *world) trace(what, subject string, err error) {
	if w.over {
		return
	}
	line := strconv.AppendInt(w.line[:0], w.now.Milliseconds(), 10)
	line = append(append(append(line, ' '), w.current.role...), '#')
	line = strconv.AppendInt(line, int64(w.current.id), 10)
	line = append(append(append(append(line, ' '), what...), ' '), subject...)
	if err != nil {
		line = append(append(line, ": "...), err.Error()...)
	}
	w.line = append(line, '\n')
	w.report.Calls++
	w.report.Digest = crc32.Update(w.report.Digest, crc32.IEEETable, w.line)
	if w.options.Trace != nil {
		_, _ = w.options.Trace.Write(w.line)
	}
}

func (w *world) timeOfDay() time.Time { return epoch.Add(w.now + w.leap) }

// trueClock is the time of the queues, the executions and the target.
type trueClock struct{ w *world }

func (c trueClock) Now() time.Time                           { return c.w.timeOfDay() }
func (trueClock) Sleep(context.Context, time.Duration) error { return nil }

// skewedClock is the time as the running process sees it.
type skewedClock struct{ w *world }

func (c skewedClock) Now() time.Time { return c.w.timeOfDay().Add(c.w.current.skew) }

func (c skewedClock) Sleep(_ context.Context, d time.Duration) error {
	if !c.w.spend(d) {
		return errDead
	}
	return nil
}
