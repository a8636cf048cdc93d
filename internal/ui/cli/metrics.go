package cli

import (
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/operator"
	"github.com/reprise/reprise/internal/store"
)

// statusReport is what `status` prints.
type statusReport struct {
	*operator.Status
	// Waits counts the operations that wait now. MoreWaits means that the count stopped there.
	Waits     int               `json:"waits"`
	MoreWaits bool              `json:"more_waits,omitempty"`
	Metrics   *operator.Metrics `json:"metrics"`
}

func addDays(cmd *cobra.Command) *int {
	return cmd.Flags().Int("days", 7, fmt.Sprintf("show the figures of the last `N` UTC days, up to %d", store.ReportedDays))
}

func (a *app) withMetrics(status *operator.Status, workflow string, days int) (statusReport, error) {
	metrics, err := a.operator.Metrics(a.ctx, workflow, days)
	if err != nil {
		return statusReport{}, err
	}
	waits, err := a.operator.Waits(a.ctx, operator.WaitFilter{Workflow: workflow, Limit: listPage})
	if err != nil {
		return statusReport{}, err
	}
	healthy := slices.DeleteFunc(waits.Waiters, func(w operator.Waiter) bool { return w.WorkflowGone })
	return statusReport{status, len(healthy), waits.More, metrics}, nil
}

func printMetrics(p *printer, m *operator.Metrics) {
	if m.Balance.Entries > 0 {
		p.heading("Since " + m.Since.Format(time.DateOnly) + " (UTC)")
		printRecovery(p, m)
	}
	if m.DailyError != "" {
		p.line("")
		p.paragraph("", "No figures by day: "+m.DailyError)
	}
	if len(m.Daily) == 0 {
		return
	}
	p.line("")
	t := p.table("", "DAY", "WORKFLOW", "COMPLETED", "BY REDRIVE", "ITEMS", "WAITS", "FAILED ATTEMPTS", "MODEL TOKENS", "COST", "TOKENS SAVED")
	for _, d := range m.Daily {
		t.row(d.Day, d.Workflow, d.Completed, d.Replay.Completed, d.Items, d.Waits, d.Failed, d.ModelTokens, fmt.Sprintf("%.4f", d.ModelCost), d.TokensSaved)
	}
	t.flush()
}

func printRecovery(p *printer, m *operator.Metrics) {
	var entries []string
	for _, family := range operation.Families {
		if n := m.NewEntries[family]; n > 0 {
			entries = append(entries, fmt.Sprint(n, " ", family))
		}
	}
	p.field("new", joined(", ", entries...))
	if m.MedianDecisionSeconds != nil {
		p.field("decisions", fmt.Sprintf("%d, after a median of about %s", m.Decisions, seconds(*m.MedianDecisionSeconds)))
	}
	if m.RetriesPerOperation != nil {
		p.field("retries", fmt.Sprintf("%.1f per operation, over %s", *m.RetriesPerOperation, count(m.Closed, "closed dossier")))
	}
	if m.SuccessAfterCorrection != nil {
		p.field("corrections", fmt.Sprintf("%.0f%% succeeded: %d completed, %d came back",
			100**m.SuccessAfterCorrection, m.CorrectionsSucceeded, m.CorrectionsFailed))
	}
	p.field("duplicates", fmt.Sprint(m.DuplicatesAfterReplay, " found after a replay"))
	var reasons []string
	for _, r := range m.AbandonReasons {
		reasons = append(reasons, fmt.Sprintf("%s (%d)", r.Reason, r.Count))
	}
	if m.AbandonedOtherwise > 0 {
		reasons = append(reasons, fmt.Sprintf("other reasons (%d)", m.AbandonedOtherwise))
	}
	p.field("abandoned", joined("; ", reasons...))
	p.field("balance", fmt.Sprintf("%d entered and %d left in all; %s", m.Balance.Entries, m.Balance.Exits, audited(m.Balance)))
}

func audited(b operator.Balance) string {
	if b.CountedAt.IsZero() {
		return "the stock has not been counted yet"
	}
	finding := "no leak"
	if b.Leak != 0 {
		finding = fmt.Sprint("a LEAK of ", b.Leak)
	}
	return joined("; ", fmt.Sprintf("%s, with %d in stock %s ago", finding, b.Stock, span(time.Since(b.CountedAt))),
		labelled("not counted yet:", some(b.Uncounted)))
}
