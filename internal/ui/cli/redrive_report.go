package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/reprise/reprise/internal/core/advice"
	"github.com/reprise/reprise/internal/engine/redrive"
	"github.com/reprise/reprise/internal/store/port"
)

const (
	pollLocal, pollDeployed = 100 * time.Millisecond, time.Second
	// maxPollErrors is how many failed polls in a row end a wait. Fewer may be a
	// brief network fault.
	maxPollErrors = 10
)

// finish prints a run's report, after waiting for the run to stop if asked.
func (a *app) finish(run redrive.Report, wait bool) (err error) {
	if run.Status == redrive.Running {
		a.warnIfIdle("the run waits")
	}
	if wait {
		if run, err = a.follow(a.ctx, run); err != nil {
			return err
		}
	}
	if err := a.print(run, func(p *printer) { a.printRun(p, run) }); err != nil {
		return err
	}
	again := a.advise(followCommand(run))
	switch {
	case run.Status == redrive.Running && wait:
		a.log.advice("", advice.Words("Detached, and the run goes on. To get back: ").Add(again))
	case run.Status == redrive.Running:
		a.talk().advice("", advice.Words("To follow it: ").Add(again))
	case wait && run.Status == redrive.Halted:
		if a.json {
			a.printStop(a.log, run)
		}
		return exitStatus(exitHalted)
	case wait && run.Stop != nil && run.Stop.Reason == redrive.ReasonExecutionStopped:
		return fmt.Errorf("run %s did not finish: %s", run.RunID, run.Stop.Message)
	}
	return nil
}

func followCommand(run redrive.Report) advice.Text {
	return advice.Command("redrive status", run.RunID, "--wait")
}

// follow returns the latest report once the run stops or the context ends.
func (a *app) follow(ctx context.Context, run redrive.Report) (redrive.Report, error) {
	pause := pollDeployed
	if a.local != nil {
		pause = pollLocal
	}
	progress := a.progress()
	defer progress.clear()
	for failures := 0; run.Status == redrive.Running; {
		progress.show(run.Initial-run.Remaining, run.Initial, activity(run))
		if a.env.Sleep(ctx, pause) != nil {
			break
		}
		latest, err := a.operator.Run(ctx, run.RunID)
		if err == nil {
			run, failures = latest, 0
		} else if failures++; failures == maxPollErrors {
			return run, advice.Words("lost sight of the run, which goes on; try ").Add(followCommand(run)).Words(": " + err.Error()).Wrap(err)
		}
	}
	return run, nil
}

// activity says what a running run is doing.
func activity(run redrive.Report) string {
	switch {
	case run.Stop != nil:
		return "stopping, to be " + string(run.Stop.Status)
	case run.Phase == port.PhaseFreeze:
		return "freezing the set"
	case run.Phase == port.PhaseRehearse:
		return "rehearsing, with effects blocked"
	case run.Phase == port.PhaseReconcile:
		return "looking up unknown effects"
	case len(run.Stages) == 0:
		return "starting the first stage"
	}
	return joined(", ", fmt.Sprint("stage ", run.Stages[len(run.Stages)-1].Number), rate(run.Rate), seconds(run.SecondsLeft)+" left",
		labelled("failed", run.FailedAgain), labelled("slowed by", run.SlowedBy))
}

func rate(perSecond float64) string {
	if perSecond >= 10 {
		return fmt.Sprintf("%.0f/s", perSecond)
	}
	return fmt.Sprintf("%.2g/s", perSecond)
}

func (p *printer) runStatus(s redrive.Status) styled {
	switch s {
	case redrive.Completed:
		return p.paint(good, s)
	case redrive.Halted:
		return p.paint(bad, s)
	}
	return p.paint(caution, s)
}

// runOutcome is the status, in green only if the run did what it was started for.
func (p *printer) runOutcome(run redrive.Report) styled {
	switch run.Shortfall() {
	case "":
		return p.runStatus(run.Status)
	case redrive.AllFailed:
		return p.paint(bad, run.Status)
	}
	return p.paint(caution, run.Status)
}

func (a *app) printRun(p *printer, run redrive.Report) {
	a.printOutcomes(p, run)
	flags := filterArgs(run.Filter)
	for _, state := range run.Filter.States {
		flags = append(flags, flagArg("--state", string(state)))
	}
	if run.Filter.Limit > 0 {
		flags = append(flags, fmt.Sprint("--limit ", run.Filter.Limit))
	}
	filter := joined(" ", flags...)
	if run.ByIDs {
		filter = joined(", and ", filter, "a list of ids")
	}
	p.line("")
	p.field("filter", cmp.Or(filter, "none"))
	if run.Fixed != "" {
		p.field("fixed", run.Fixed)
	}
	if run.Halt != nil {
		p.field("halted", run.Halt.Message)
	}
	if a.printStop(p, run); run.FailedAgain > 0 {
		p.advice("", a.advise(advice.Words("To see what failed again: ").Command("redrive members", run.RunID, "--outcome failed_again")))
	}
}

func (a *app) printOutcomes(p *printer, run redrive.Report) {
	if run.Status == redrive.Running {
		p.line("%s is %s: %s", p.paint(strong, "Run "+run.RunID), p.runStatus(run.Status), activity(run))
		if run.Initial == 0 {
			return
		}
	} else {
		p.line("%s is %s, %s", p.paint(strong, "Run "+run.RunID), p.runOutcome(run),
			joined(", but ", "after "+seconds(run.DurationSeconds), string(run.Shortfall())))
	}
	printStages(p, run)
	balance := p.paint(good, "Balanced:")
	if !run.Balanced {
		balance = p.paint(bad, "NOT balanced:")
	} else if run.Shortfall() != "" || run.FailedAgain > 0 {
		balance = p.paint(strong, "Balanced:")
	}
	p.line("\n%s %d initial = %d completed + %d abandoned + %d failed again + %d remaining",
		balance, run.Initial, run.Completed, run.Abandoned, run.FailedAgain, run.Remaining)
	if run.Unconfirmed > 0 {
		p.line("%d of the completed are unconfirmed: they only failed to come back.", run.Unconfirmed)
	}
	if run.Waiting > 0 {
		p.line("%d of the remaining have got past their failure, and now wait.", run.Waiting)
	}
	if run.Dropped > 0 {
		p.line("%d more were previewed, and had changed or been taken before the run began.", run.Dropped)
	}
	if run.InFlight > 0 && run.Status != redrive.Running {
		p.line("%d of the remaining are in flight, and are counted within a minute of their outcome.", run.InFlight)
	}
	if run.Initial == 0 {
		a.printReasons(p, "Left out", run.LeftOut())
	}
	a.printReasons(p, "Skipped, and among the remaining", run.Skipped)
	a.printReasons(p, "Failed, and not tried again", run.NotRetried)
}

func printStages(p *printer, run redrive.Report) {
	if len(run.Stages) == 0 {
		return
	}
	byCode := func(counts map[string]int) string {
		codes := largestFirst(counts)
		for i, code := range codes {
			codes[i] = fmt.Sprint(counts[code], " ", code)
		}
		return strings.Join(codes, ", ")
	}
	p.line("")
	t := p.table("  ", "STAGE", "RATE", "SENT", "COMPLETED", "FAILED", "DUPLICATES", "TIME", "")
	completed, failed := 0, 0
	for _, s := range run.Stages {
		took := "-"
		if !s.EndedAt.IsZero() {
			took = span(s.EndedAt.Sub(s.StartedAt))
		} else if run.Stop != nil {
			took = span(run.Stop.At.Sub(s.StartedAt))
		}
		t.row(s.Number, rate(s.Rate), s.Sent, s.Completed, s.FailedAgain, s.Duplicates, took, byCode(s.FailedByCode))
		completed, failed = completed+s.Completed, failed+s.FailedAgain
	}
	t.row("total", "", run.Sent, completed, failed, run.Duplicates, seconds(run.DurationSeconds), byCode(run.FailedByCode))
	if t.flush(); failed > run.FailedAgain {
		p.line("  The stages count attempts: a member that was tried again after a halt is in them each time.")
	}
}

func (a *app) printStop(p *printer, run redrive.Report) {
	if run.Stop != nil {
		p.field("why", run.Stop.Message)
		p.adviceField("next", a.advise(run.Advice()))
	}
}
