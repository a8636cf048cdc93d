package simulation

import (
	"fmt"
	"time"

	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/engine/redrive"
	"github.com/reprise/reprise/internal/store/port"
)

func (p person) version() port.VersionChoice {
	if p.whim(0.4) {
		return pick(p.world, "", port.VersionOriginal)
	}
	return port.VersionCurrent
}

func (p person) startRun(f *flow) {
	request := redrive.Request{Filter: operation.Filter{Workflow: f.name}, Version: p.version()}
	if p.whim(0.3) {
		request.Fixed = "the outage is over"
	}
	if p.whim(0.1) {
		request.Filter.Limit = 1 + p.random.IntN(5)
	}
	if p.whim(0.05) {
		request.Filter.Workflow = ""
	}
	if p.whim(0.1) {
		input := fmt.Appendf(nil, `{"workflow":%q,"fixed":%q,"version":%q}`, f.name, request.Fixed, request.Version)
		p.command("start execution", f.name, func() error { return p.env.Executions.Start(p.ctx, "by-hand-"+p.unique(), input) })
		return
	}
	var started redrive.Report
	shown := -1
	if p.whim(0.3) {
		p.command("preview run", f.name, func() error {
			preview, err := p.operator.PreviewRedrive(p.ctx, request, 0)
			if err == nil {
				request, shown = preview.Pin(request), preview.Eligible
			}
			return err
		})
		// Meanwhile the others correct, approve and replay.
		p.wait(p.between(0, 3*time.Minute))
	}
	start := func() {
		ok := p.command("start run", f.name, func() (err error) {
			started, err = p.operator.StartRedrive(p.ctx, request)
			return err
		})
		if ok && shown >= 0 {
			p.check.run(started.RunID).shown = &shown
		}
		if id := started.RunID; ok && p.whim(0.25) {
			p.spawn(p.between(0, 12*time.Second), roleWorld, func() { p.interrupt(id) })
		}
	}
	if p.whim(0.15) {
		// Two runs race for the same dossiers.
		p.spawn(p.between(0, time.Second), roleWorld, start)
	}
	start()
}

func (p person) interrupt(id string) {
	switch p.random.IntN(3) {
	case 0:
		p.onRun("pause run", id, func() (redrive.Report, error) { return p.operator.PauseRun(p.ctx, id) })
		p.wait(p.between(0, 10*time.Second))
		p.resume(id, redrive.Resumption{})
	case 1:
		p.cancel(id)
	default:
		p.command("stop execution", id, func() error {
			run, err := redrive.Load(p.ctx, p.env, id)
			if err != nil {
				return err
			}
			return p.stack.StopExecution(p.ctx, run.Execution)
		})
	}
}

func (p person) onRun(name, id string, action func() (redrive.Report, error)) {
	p.command(name, id, func() error {
		_, err := action()
		return err
	})
}

func (p person) cancel(id string) {
	p.onRun("cancel run", id, func() (redrive.Report, error) { return p.operator.CancelRun(p.ctx, id) })
}

func (p person) resume(id string, how redrive.Resumption) {
	p.onRun("resume run", id, func() (redrive.Report, error) { return p.operator.ResumeRun(p.ctx, id, how) })
}

// tendRuns resumes or cancels the runs that have stopped.
func (p person) tendRuns() {
	var runs []redrive.Report
	p.command("list runs", "", func() (err error) {
		runs, err = p.operator.Runs(p.ctx, 0)
		return err
	})
	for _, run := range runs {
		switch {
		case run.Status == redrive.Running:
			if p.whim(0.1) {
				p.interrupt(run.RunID)
			}
		case run.Status == redrive.Halted && p.chance(0.4), p.whim(0.1):
			p.cancel(run.RunID)
		default:
			how := redrive.Resumption{SkipFailed: p.chance(0.5), Version: p.version()}
			if run.Stop != nil && run.Stop.Code != "" && p.chance(0.5) {
				how.AcceptCodes = []string{run.Stop.Code}
			}
			p.resume(run.RunID, how)
		}
	}
}
