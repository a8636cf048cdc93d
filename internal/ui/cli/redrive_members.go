package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/reprise/reprise/internal/engine/redrive"
	"github.com/reprise/reprise/internal/operator"
)

// membersPage is how many members are read and printed at once.
const membersPage = 500

func redriveMembersCommand(a *app) *cobra.Command {
	var q redrive.MemberQuery
	cmd := &cobra.Command{
		Use:   "members [RUN]",
		Short: "List a run's members by what came of them in that run",
		Long: `Lists a run's members by what came of them in that run, whichever run has taken them since, with
the state that each has now. --ids-from reads the JSON back. It takes the latest run by default.`,
		Example: `  reprise redrive members 20260301-031500-8c1f2e --outcome failed_again
  reprise redrive members --outcome failed_again --json > failed.json`,
		Args: arguments(0, 1),
		RunE: a.connected(func(cmd *cobra.Command, args []string) error {
			if err := refuseEmpty(cmd, "outcome", "code"); err != nil {
				return err
			} else if err := q.Normalize(); err != nil {
				return usageError{err}
			}
			run, err := a.namedOrLatest(args)
			if err != nil {
				return err
			}
			return a.listMembers(run.RunID, q)
		}),
	}
	cmd.Flags().StringVar((*string)(&q.Outcome), "outcome", "", "only this `OUTCOME`: completed, failed_again, abandoned, remaining, skipped, waiting, in_flight, not_sent")
	cmd.Flags().StringVar(&q.Code, "code", "", "only those that failed again with this `CODE`")
	completeFlag(cmd, "outcome", redrive.Outcomes)
	return cmd
}

func (a *app) listMembers(run string, q redrive.MemberQuery) error {
	t, listed, purged := a.out.table("", "WORKFLOW", "ID", "IN THIS RUN", "WITH", "STATE NOW", "LATER RUN"), 0, 0
	row := func(m operator.RunMember) {
		later := "-"
		if m.RunID != run {
			later = m.RunID
		}
		t.row(m.WorkflowName, m.OperationID, m.Member.Outcome, cmp.Or(m.Code, "-"), a.out.state(m.CurrentState), later)
	}
	for more := true; more; more = q.Cursor != "" {
		page, err := a.operator.RunMembers(a.ctx, run, q, membersPage)
		if err != nil {
			return err
		}
		before := listed
		for _, m := range page.Members {
			if m.Dossier == nil {
				purged++
				continue
			}
			if listed++; !a.json {
				row(m)
			} else if err := a.out.json(m); err != nil {
				return err
			}
		}
		if q.Cursor = page.Next; listed > before && !a.json {
			t.flush()
		}
		if a.out.err != nil {
			return a.out.err
		}
	}
	if purged > 0 {
		a.log.line("%s not listed: a closed dossier is purged after the retention, and its id with it.", count(purged, "member"))
	} else if listed == 0 && !a.json {
		a.log.line("No member of run %s matches.", run)
	}
	return nil
}
