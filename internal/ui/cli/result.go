package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/operator"
)

func init() { register(groupWait, resultCommand) }

var exitByProgress = map[operation.Progress]exitStatus{
	operation.Failed: exitOperationFailed, operation.Running: exitRunning, operation.Waiting: exitWaiting, operation.NeverSeen: exitNeverSeen,
}

var whyNoResult = map[operator.NoResult]string{
	operator.ResultNotKept: "no result was kept: see the workflow's keep_result",
	operator.ResultErased:  "its result was erased",
	operator.ResultLost:    "its result is missing from the bucket",
}

func resultCommand(a *app) *cobra.Command {
	var wait bool
	var timeout time.Duration
	cmd := &cobra.Command{
		Use:   "result WORKFLOW ID [--wait]",
		Short: "Print what an operation's handler returned, or how far it has come",
		Long: `Prints the result of a completed operation, and otherwise says on standard error where it stands.
The exit status is 0 for completed, 4 for failed, 5 for running, 6 for waiting and 7 for never seen.`,
		Example: "  reprise result invoices INV-7\n  reprise result digest 2026-03-01 --wait --timeout 30m --json",
		Args:    arguments(2, 2), ValidArgsFunction: a.workflowThen(cobra.ShellCompDirectiveNoFileComp),
		RunE: func(cmd *cobra.Command, args []string) error {
			if timeout <= 0 {
				return usagef("--timeout must be more than zero")
			}
			target, err := a.target(args, 0)
			if err != nil {
				return err
			}
			if wait || cmd.Flags().Changed("timeout") {
				a.warnIfIdle("nothing moves")
			} else {
				timeout = 0
			}
			answer, err := a.operator.Answer(a.ctx, target, timeout)
			if err != nil {
				return err
			}
			return a.reportAnswer(answer)
		},
	}
	cmd.Flags().BoolVar(&wait, "wait", false, "wait until it has completed or failed")
	cmd.Flags().DurationVar(&timeout, "timeout", 5*time.Minute, "wait for at most this `TIME`; implies --wait")
	return cmd
}

func (a *app) reportAnswer(answer *operator.Answer) (err error) {
	switch {
	case a.json:
		err = a.out.json(answer)
	case answer.Result != nil:
		err = a.printContent(append(answer.Result, '\n'))
	default:
		a.printStanding(a.log, answer.Standing)
		a.log.field("result", whyNoResult[answer.NoResult])
	}
	if status, open := exitByProgress[answer.Status]; open && err == nil {
		return status
	}
	return err
}

// printStanding is for any operation, since it needs no dossier.
func (a *app) printStanding(p *printer, s *operator.Standing) {
	name := p.paint(strong, s.WorkflowName+" "+s.OperationID)
	switch s.Status {
	case operation.NeverSeen:
		p.line("%s was never seen: its message has not run yet, or its retention is over", name)
	case operation.Failed:
		p.line("%s has %s: %s with %s", name, p.paint(bad, s.Status), s.State, s.FailureCode)
	case operation.Succeeded:
		p.line("%s has %s", name, p.paint(good, s.Status))
	default:
		p.line("%s is %s", name, s.Status)
	}
	if w := s.Wait; w != nil {
		p.field("waits at", w.Name+" ("+string(w.Kind)+")")
		if w.Woken {
			p.field("woken", "it goes on as soon as a worker takes it")
		}
		p.field("since", moment(w.Since))
		p.field("until", moment(w.Until))
	}
	if s.Status == operation.Running && s.State != "" {
		p.field("dossier", string(s.State)+" after "+s.FailureCode)
	}
	p.field("ended", moment(s.ClosedAt))
	p.field("item", s.Item)
	printSignals(p, s.Signals)
	if s.Tokens > 0 || s.Cost > 0 {
		p.field("model", fmt.Sprintf("%s, cost %.4f", count(s.Tokens, "token"), s.Cost))
	}
	if next := s.Advice(); next != nil {
		p.adviceField("next", a.advise(next))
	}
}

func printSignals(p *printer, signals []operation.Signalled) {
	for _, s := range signals {
		p.field("signal", strings.Join([]string{s.Name, "from " + s.By, moment(s.At)}, ", "))
	}
}
