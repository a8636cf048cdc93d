package cli

import (
	"context"
	"fmt"
	"sync"

	"github.com/spf13/cobra"

	"github.com/reprise/reprise/internal/core/advice"
	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/operator"
)

type action = func(context.Context, operator.Target) (*operator.Result, error)

// decision is a command that acts on one dossier, or on all that filters match.
type decision struct {
	// verb starts the question, and done follows the count: "Abandon", "abandoned".
	verb, done string
	// prepare checks the command's own flags, and returns what it does to each
	// dossier. Its argument one is the single target, or nil for a bulk action.
	// It may change the filter.
	prepare func(one *operator.Target, filter *operation.Filter) (action, error)
	// action says which dossiers a bulk action suits. See operator.Query.For.
	action operator.Action
	// next, if set, is what to do after acting in bulk. See thenRedrive.
	next func(q operator.Query, idsFrom string, decided map[string][]string) advice.Text
	// fromSheet, if set, runs in place of all else when the command's --from is given.
	fromSheet func(d decision, workflow string, dryRun bool) error
}

// decides completes a command that already has its own flags.
func (a *app) decides(cmd *cobra.Command, d decision) *cobra.Command {
	var revision int64
	var dryRun bool
	cmd.Long += "\n\nWith filters in place of an ID, it shows what they match, asks, and acts on all of them."
	cmd.Args, cmd.ValidArgsFunction = arguments(0, 2), a.workflowThen(cobra.ShellCompDirectiveNoFileComp)
	cmd.Flags().Int64Var(&revision, "revision", 0, "refuse unless the dossier is still at this `REVISION`")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "show what the filters match, and change nothing")
	filters := a.addFilters(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		single, pinned := len(args) == 2, cmd.Flags().Changed("revision")
		switch {
		case d.fromSheet != nil && cmd.Flags().Changed("from"):
			if len(args) != 1 || pinned || filters.given() != "" || cmd.Flags().Changed("group-by") {
				return usagef("--from goes with a WORKFLOW and no ID or filter, since the sheet's rows say which dossiers")
			}
			return d.fromSheet(d, args[0], dryRun)
		case single && filters.given() != "":
			return usagef("give an ID or filters such as %s, not both", filters.given())
		case single && cmd.Flags().Changed("group-by"):
			return usagef("--group-by goes with filters, not with an ID")
		case single && dryRun:
			return usageError{advice.Words("--dry-run goes with filters: ").Command("show").Words(" shows one dossier").Err()}
		case pinned && (!single || revision < 1):
			return usageError{advice.Words("--revision goes with an ID, and is the number that ").Command("show").Words(" prints").Err()}
		case len(args) == 0 && filters.given() == "":
			return usagef("say which: WORKFLOW ID for one dossier, or filters such as --workflow and --cause for many")
		case single:
			target, err := a.target(args, revision)
			if err != nil {
				return err
			}
			return a.decideOne(d, target)
		}
		q, err := filters.resolve(a, args)
		if err != nil {
			return err
		}
		return a.decideMany(d, q, filters.idsFrom, dryRun)
	}
	return cmd
}

func (a *app) decideOne(d decision, target operator.Target) error {
	act, err := d.prepare(&target, &operation.Filter{})
	if err != nil {
		return err
	}
	// A correction that is saved but not accepted gives both a result and an error.
	result, err := act(a.ctx, target)
	if result == nil || result.Dossier == nil {
		return err
	}
	printErr := a.print(result, func(p *printer) {
		a.printLead(p, result.Dossier)
		if result.Unchanged {
			p.field("unchanged", "this had already been done")
		}
		p.plan(result.Plan)
	})
	if len(result.Warning) > 0 {
		a.warn(result.Warning)
	}
	if err != nil {
		return err
	}
	return printErr
}

type bulkResult struct {
	Matched int `json:"matched"`
	operator.BulkReport
	Groups     []operator.SelectedGroup `json:"groups"`
	MissingIDs []string                 `json:"missing_ids,omitempty"`
	DryRun     bool                     `json:"dry_run,omitempty"`
	operator.Sifted
	Sheet *operator.SheetPreview `json:"sheet,omitempty"`
}

func (a *app) decideMany(d decision, q operator.Query, idsFrom string, dryRun bool) error {
	act, err := d.prepare(nil, &q.Filter)
	if err != nil {
		return err
	}
	q = q.For(d.action)
	selection, err := a.operator.Choose(a.ctx, q)
	if err != nil {
		return err
	}
	result := bulkResult{Matched: selection.Count, Groups: selection.Groups, MissingIDs: selection.MissingIDs, DryRun: dryRun, Sifted: selection.Sifted}
	a.warnOfSifting(q, selection.Sifted)
	a.printSelection(selection, d)
	a.previewGrouping(q, selection.Sifted)
	return a.actOn(selection, d, act, result, q, idsFrom)
}

// actOn asks about a selection that has been shown, acts on it, and completes and prints the result.
func (a *app) actOn(selection *operator.Selection, d decision, act action, result bulkResult, q operator.Query, idsFrom string) (err error) {
	if result.DryRun || selection.Count == 0 {
		return a.print(result, func(*printer) {})
	}
	if err := a.confirm(d.verb + " " + count(selection.Count, "dossier") + "?"); err != nil {
		return err
	}
	decided := map[string][]string{}
	if d.next != nil {
		act = noting(act, decided)
	}
	// A sheet's preview has counted some as unchanged already.
	progress, unchanged := a.progress(), result.Unchanged
	result.BulkReport, err = a.operator.Bulk(a.ctx, selection, act, func(r operator.BulkReport) {
		progress.show(r.Seen(), selection.Count, "")
	})
	progress.clear()
	result.Unchanged += unchanged
	printErr := a.print(result, func(p *printer) {
		p.line("%d %s, %d unchanged, %d refused.", result.Done, d.done, result.Unchanged, result.Refused)
		if result.Closed > 0 {
			p.line("%d had closed meanwhile.", result.Closed)
		}
		if d.next != nil && result.Done > 0 {
			p.advice("Next: ", a.advise(d.next(q, idsFrom, decided)))
		}
	})
	a.printRemarks(result.BulkReport)
	switch {
	case err != nil:
		return fmt.Errorf("stopped partway, and the same command goes on from there: %w", err)
	case result.Refused > 0:
		return fmt.Errorf("%d of %d refused", result.Refused, selection.Count)
	}
	return printErr
}

func (a *app) printRemarks(result operator.BulkReport) {
	for _, warning := range result.Warnings {
		a.warn(warning)
	}
	for _, refusal := range result.Refusals {
		a.log.advice(a.log.sprintf("%s ", a.log.paint(bad, "refused:")), a.advise(refusal))
	}
}

func (a *app) warnOfMissing(s *operator.Selection) {
	if len(s.MissingIDs) > 0 {
		a.warn(advice.Words("no dossier matches for " + count(len(s.MissingIDs), "id") + ": " + some(s.MissingIDs)))
	}
}

// noting is the action, which also lists by workflow the ids of the dossiers that it succeeds on.
func noting(act action, decided map[string][]string) action {
	var mu sync.Mutex
	return func(ctx context.Context, t operator.Target) (*operator.Result, error) {
		result, err := act(ctx, t)
		if err == nil {
			mu.Lock()
			defer mu.Unlock()
			// The items of a message that was split are replayed in its place.
			decided[t.Workflow] = append(append(decided[t.Workflow], t.ID), result.Items...)
		}
		return result, err
	}
}

func (a *app) printSelection(s *operator.Selection, d decision) {
	const maxGroups = 20
	a.warnOfMissing(s)
	p := a.talk()
	if s.Count == 0 {
		p.line("Nothing that can be %s matches.", d.done)
		return
	}
	p.line("%s", p.paint(strong, "Selected "+count(s.Count, "dossier")+":"))
	t := p.table("  ", "COUNT", "WORKFLOW", "STATE", "CODE", "CAUSE")
	for _, g := range s.Groups[:min(len(s.Groups), maxGroups)] {
		t.row(g.Count, g.Workflow, p.state(g.State), g.Code, g.Cause)
	}
	t.flush()
	if more := len(s.Groups) - maxGroups; more > 0 {
		p.line("  and %s", count(more, "smaller group"))
	}
}

// chosen returns the key whose flag is set, or the zero value.
func chosen[T comparable](flags map[T]*bool) (choice T) {
	for key, set := range flags {
		if *set {
			choice = key
		}
	}
	return choice
}
