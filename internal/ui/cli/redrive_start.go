package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reprise/reprise/internal/core/advice"
	"github.com/reprise/reprise/internal/core/config"
	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/engine/redrive"
	"github.com/reprise/reprise/internal/operator"
)

// unattendedPreview is how many operations are previewed when nobody is there to read the count.
const unattendedPreview = 1000

// The statuses of a start that made no run.
const (
	statusNothingToDo redrive.Status = "nothing_to_do"
	statusDryRun      redrive.Status = "dry_run"
)

func redriveStartCommand(a *app) *cobra.Command {
	var request redrive.Request
	var dryRun, wait bool
	cmd := &cobra.Command{
		Use:   "start [WORKFLOW] [filters]",
		Short: "Replay what is corrected or ready",
		Long: `Shows what would be replayed, asks, and then freezes exactly that set. It sends at most five, waits
for their outcomes, and goes on in larger and faster stages. It halts by itself when outcomes are
bad. The ramp's flags default to the redrive section of reprise.yaml.`,
		Example: `  reprise redrive start --workflow invoices --dry-run
  reprise redrive start --cause 3fa2c1d0 --fixed "the API key was renewed" --wait
  reprise redrive start --ids-from reviewed.csv --max-rate 20 --yes --wait --json`,
		Args: arguments(0, 1), ValidArgsFunction: a.workflowThen(cobra.ShellCompDirectiveNoFileComp),
	}
	cmd.Flags().StringVar(&request.Fixed, "fixed", "", "first record this `NOTE` as a correction of every quarantined match")
	cmd.Flags().StringVar(&request.Kind, "kind", "", "the `KIND` of that correction (default config)")
	completeFlag(cmd, "kind", operation.CorrectionKinds)
	addVersion(cmd, &request.Version)
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "show what would happen, and change nothing")
	addWait(cmd, &wait)
	filters := a.addFilters(cmd)
	readRamp := addRamp(cmd, &request.Settings)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if err := cmp.Or(refuseEmpty(cmd, "fixed"), readRamp()); err != nil {
			return err
		}
		q, err := filters.resolve(a, args)
		if err != nil {
			return err
		}
		return a.startRedrive(request, q, dryRun, wait)
	}
	return cmd
}

// addRamp adds a flag for each setting. What it returns completes the settings after parsing.
func addRamp(cmd *cobra.Command, s *config.Redrive) func() error {
	var failureRate float64
	var timeout string
	flags := cmd.Flags()
	flags.IntVar(&s.FirstStage, "first-stage", 0, "send `N` in the first stage, from 1 to 5")
	flags.Float64Var(&s.Growth, "growth", 0, "multiply size and rate by this `FACTOR` at each stage")
	flags.IntVar(&s.MaxStage, "max-stage", 0, "send at most `N` in a stage")
	flags.Float64Var(&s.Rate, "rate", 0, "send `N` a second in the first stage")
	flags.Float64Var(&s.MaxRate, "max-rate", 0, "never send more than `N` a second")
	flags.Float64Var(&failureRate, "max-failure-rate", 0, "halt above this `SHARE` of failures, from 0 to 1")
	flags.StringVar(&timeout, "outcome-timeout", "", "halt if an outcome takes longer than this `DURATION`")
	flags.IntVar(&s.MaxBacklog, "max-backlog", 0, "slow down while more than `N` live messages wait")
	flags.IntVar(&s.RoundsPerExecution, "rounds-per-execution", 0, "hand over to a new execution after `N` rounds")
	return func() error {
		if flags.Changed("max-failure-rate") {
			s.MaxFailureRate = &failureRate
		}
		if flags.Changed("outcome-timeout") {
			if err := s.OutcomeTimeout.UnmarshalText([]byte(timeout)); err != nil {
				return usagef("--outcome-timeout: %w", err)
			}
		}
		// Zero would read as "not set", and the run would go at the default pace.
		for name, value := range map[string]float64{
			"first-stage": float64(s.FirstStage), "growth": s.Growth, "max-stage": float64(s.MaxStage), "rate": s.Rate, "max-rate": s.MaxRate,
			"outcome-timeout": float64(s.OutcomeTimeout), "max-backlog": float64(s.MaxBacklog), "rounds-per-execution": float64(s.RoundsPerExecution),
		} {
			if flags.Changed(name) && value == 0 {
				return usagef("--%s must be above zero", name)
			}
		}
		return nil
	}
}

func (a *app) startRedrive(request redrive.Request, q operator.Query, dryRun, wait bool) error {
	request.Filter = q.Filter
	request, sifted, err := a.operator.NarrowRedrive(a.ctx, request, q.Where, q.GroupBy)
	if err != nil {
		return err
	}
	a.warnOfSifting(q, sifted)
	enough := 0
	if a.yes && !dryRun && q.Filter.Limit == 0 {
		enough = unattendedPreview
	}
	preview, err := a.operator.PreviewRedrive(a.ctx, request, enough)
	if err != nil {
		return err
	}
	a.printPreview(a.talk(), preview)
	a.previewGrouping(q, sifted)
	followers := func(c redrive.CausePreview) bool { return c.Code == operation.CodeGroupMoved }
	if (q.Where != "" || len(q.Filter.Labels) > 0) && slices.ContainsFunc(preview.Causes, followers) {
		a.warn(advice.Words("those with " + operation.CodeGroupMoved + " were set aside with their FIFO group, and go with it whether or not they match"))
	}
	if dryRun || preview.Eligible == 0 {
		if err := a.printNoRun(preview, sifted, dryRun); err != nil {
			return err
		}
	}
	if err := preview.Blocker(); err != nil {
		return fmt.Errorf("a run cannot start: %w", err)
	}
	if dryRun || preview.Eligible == 0 {
		return nil
	}
	if err := a.confirm("Replay " + count(preview.Eligible, "operation") + "?"); err != nil {
		return err
	}
	// A partial preview was for nobody, and its run takes all that matches.
	if request.AsOf = preview.AsOf; !preview.Partial {
		request = preview.Pin(request)
	}
	run, err := a.operator.StartRedrive(a.ctx, request)
	if err != nil {
		return err
	}
	if wait || a.json {
		a.talk().line("\nStarted run %s.", run.RunID)
	}
	a.talk().line("")
	return a.finish(run, wait)
}

// printNoRun keeps the five counts in the JSON, so that a script needs no special case.
func (a *app) printNoRun(preview *redrive.Preview, sifted operator.Sifted, dryRun bool) error {
	result := struct {
		RunID       string         `json:"run_id"`
		Status      redrive.Status `json:"status"`
		Initial     int            `json:"initial"`
		Completed   int            `json:"completed"`
		Abandoned   int            `json:"abandoned"`
		FailedAgain int            `json:"failed_again"`
		Remaining   int            `json:"remaining"`
		*redrive.Preview
		operator.Sifted
	}{Status: statusNothingToDo, Initial: preview.Eligible, Remaining: preview.Eligible, Preview: preview, Sifted: sifted}
	if preview.Eligible > 0 {
		result.Status = statusDryRun
	}
	return a.print(result, func(p *printer) {
		if dryRun {
			p.line("\nThis was a dry run: nothing was changed.")
		}
	})
}

func (a *app) printPreview(p *printer, preview *redrive.Preview) {
	const maxCauses = 10
	total := count(preview.Eligible, "operation")
	switch {
	case preview.Eligible == 0 && len(preview.Ineligible) == 0:
		p.line("Nothing to replay: no open dossier matches.")
	case preview.Eligible == 0:
		p.line("Nothing to replay, so no run is started.")
	case preview.Partial:
		p.line("%s", p.paint(strong, "At least "+total+" to replay. The first of them:"))
	default:
		p.line("%s", p.paint(strong, total+" to replay:"))
	}
	for _, c := range preview.Causes[:min(len(preview.Causes), maxCauses)] {
		p.line("\n  %s  %s", p.paint(strong, fmt.Sprint(c.Count, " ", c.Workflow, " ", c.Code)),
			p.paint(faint, joined(", ", labelled("step", c.Step), "cause "+c.Cause.Cause, labelled("version", c.Version))))
		p.plan(c.Plan)
		if c.Problem != nil {
			p.field("problem", c.Problem.String())
		}
		p.adviceField("not checked", a.advise(c.Unchecked))
	}
	if more := len(preview.Causes) - maxCauses; more > 0 {
		p.line("\n  and %s", count(more, "smaller cause"))
	}
	if preview.ToReconcile > 0 {
		p.line("\n%d of them will first have an unknown effect looked up.", preview.ToReconcile)
	}
	a.printReasons(p, "Not eligible", preview.Ineligible)
	printPlannedStages(p, preview)
}

func printPlannedStages(p *printer, preview *redrive.Preview) {
	if preview.Eligible == 0 || preview.Partial {
		return
	}
	stages := make([]string, len(preview.Stages))
	for i, stage := range preview.Stages {
		if stages[i] = fmt.Sprintf("%d at %s", stage.Size, rate(stage.Rate)); stage.Times > 1 {
			stages[i] += fmt.Sprintf(" (%d times)", stage.Times)
		}
	}
	estimate := "About " + seconds(preview.ExpectedSeconds) + " in all"
	if preview.MostSeconds > 1.2*preview.ExpectedSeconds {
		estimate += ", and up to " + seconds(preview.MostSeconds) + " if nothing shows that a stage was consumed"
	}
	p.line("")
	p.paragraph("Stages: ", strings.Join(stages, ", then ")+". "+estimate+".")
}

func (a *app) printReasons(p *printer, title string, reasons map[advice.Obstacle]int) {
	if len(reasons) > 0 {
		p.heading(title)
	}
	for _, reason := range largestFirst(reasons) {
		p.advice(p.sprintf("%5d  ", reasons[reason]), a.advise(reason.Text()))
	}
}
