package cli

import (
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/reprise/reprise/internal/core/advice"
	"github.com/reprise/reprise/internal/engine/redrive"
)

func init() { register(groupOperate, redriveCommand) }

func redriveCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "redrive",
		Short: "Replay dossiers in rising stages, and control those runs",
		Example: `  reprise redrive start --workflow invoices --dry-run
  reprise redrive start --workflow invoices --wait
  reprise redrive pause`,
	}
	requireSubcommand(cmd)
	cmd.AddCommand(
		redriveStartCommand(a), redriveStatusCommand(a), redriveListCommand(a), redriveMembersCommand(a),
		redrivePauseCommand(a), redriveCancelCommand(a), redriveResumeCommand(a),
	)
	return cmd
}

func redriveStatusCommand(a *app) *cobra.Command {
	var wait bool
	cmd := &cobra.Command{
		Use:     "status [RUN]",
		Short:   "Report on a run: the latest by default",
		Example: "  reprise redrive status\n  reprise redrive status 20260301-031500-8c1f2e --wait",
		Args:    arguments(0, 1),
		RunE: a.connected(func(_ *cobra.Command, args []string) error {
			run, err := a.namedOrLatest(args)
			if err != nil {
				return err
			}
			return a.finish(run, wait)
		}),
	}
	addWait(cmd, &wait)
	return cmd
}

func addWait(cmd *cobra.Command, wait *bool) {
	cmd.Flags().BoolVar(wait, "wait", false, "follow the run until it stops; exit 3 if it halts")
}

func (a *app) namedOrLatest(args []string) (redrive.Report, error) {
	if len(args) > 0 {
		return a.operator.Run(a.ctx, args[0])
	}
	runs, err := a.operator.Runs(a.ctx, 1)
	if err != nil {
		return redrive.Report{}, err
	}
	if len(runs) == 0 {
		return redrive.Report{}, advice.Words("there has been no redrive yet: ").Command("redrive start --dry-run").Words(" shows what one would do").Err()
	}
	return slices.MaxFunc(runs, func(a, b redrive.Report) int { return a.StartedAt.Compare(b.StartedAt) }), nil
}

func redriveListCommand(a *app) *cobra.Command {
	var limit int
	var before string
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the runs that have not ended, then the latest that have",
		Example: "  reprise redrive list --limit 50",
		Args:    arguments(0, 0),
		RunE: a.connected(func(cmd *cobra.Command, _ []string) error {
			if limit < 0 {
				return usagef("--limit cannot be negative")
			} else if err := refuseEmpty(cmd, "before"); err != nil {
				return err
			}
			page, err := a.operator.ListRuns(a.ctx, strings.TrimSpace(before), limit)
			switch runs := page.Runs; {
			case err != nil:
				return err
			case a.json:
				for _, run := range runs {
					if err := a.out.json(run); err != nil {
						return err
					}
				}
			case len(runs) == 0 && before != "":
				a.log.line("No earlier run has ended.")
			case len(runs) == 0:
				a.log.line("There are no runs.")
			default:
				if printRuns(a.out, runs); page.Next != "" {
					a.log.advice("", a.advise(advice.Words("Earlier runs: ").Command("redrive list", flagArg("--before", page.Next))))
				}
			}
			return nil
		}),
	}
	cmd.Flags().IntVar(&limit, "limit", 20, "list at most `N` runs that have ended")
	cmd.Flags().StringVar(&before, "before", "", "list only ended runs that started before this `RUN`")
	return cmd
}

func printRuns(p *printer, runs []redrive.Report) {
	t := p.table("", "RUN", "STATUS", "INITIAL", "COMPLETED", "ABANDONED", "FAILED", "REMAINING", "AGE", "BY", "")
	for _, r := range runs {
		t.row(r.RunID, p.runOutcome(r), r.Initial, r.Completed, r.Abandoned, r.FailedAgain, r.Remaining, span(time.Since(r.StartedAt)), r.StartedBy, r.Shortfall())
	}
	t.flush()
}
