package cli

import (
	"cmp"
	"encoding/csv"
	"strconv"
	"strings"
	"time"

	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/operator"
)

func (a *app) listHistory(q operator.Query, asCSV bool) error {
	if len(q.Filter.States) == 0 {
		// What has closed is part of an incident too.
		q.Filter.States = operation.States
	}
	write, flush := a.historyTable()
	switch {
	case asCSV:
		write, flush = a.historyCSV()
	case a.json:
		write = func(d operator.Detail) error { return a.out.json(d) }
	}
	n := 0
	sifted, err := a.operator.Histories(a.ctx, q, func(d operator.Detail) error { n++; return write(d) })
	if err := cmp.Or(err, flush()); err != nil {
		return err
	}
	if a.warnOfSifting(q, sifted); n == 0 && !asCSV && !a.json {
		a.sayNoMatch(q)
	}
	return nil
}

func (a *app) historyTable() (write func(operator.Detail) error, flush func() error) {
	t, rows := a.out.table("", "WORKFLOW", "ID", "TIME", "STATE", "BY", "WHAT"), 0
	flush = func() error {
		if rows > 0 {
			t.flush()
		}
		return a.out.err
	}
	return func(d operator.Detail) error {
		for _, e := range d.History {
			t.row(d.WorkflowName, d.OperationID, e.At.Local().Format(time.DateTime), a.out.state(e.To), e.Actor, e.Reason)
			if rows++; rows%listPage == 0 {
				t.flush()
			}
		}
		return a.out.err
	}, flush
}

// sortableTime has a fixed width, so a spreadsheet that sorts it as text gives the order of events.
const sortableTime = "2006-01-02T15:04:05.000Z"

func (a *app) historyCSV() (write func(operator.Detail) error, flush func() error) {
	w := csv.NewWriter(a.Stdout)
	_ = w.Write([]string{
		"operation_id", "workflow_name", "at", "actor", "from", "to", "reason", "attempt", "workflow_version", "build",
		"correction_kind", "correction_step", "rerun_steps",
	})
	flush = func() error {
		w.Flush()
		return w.Error()
	}
	return func(d operator.Detail) error {
		for _, e := range d.History {
			c := cmp.Or(e.Correction, &operation.Correction{})
			if err := w.Write(guarded(
				d.OperationID, d.WorkflowName, e.At.UTC().Format(sortableTime), e.Actor, string(e.From), string(e.To), e.Reason,
				strconv.Itoa(e.Attempt), e.Version, e.Build, c.Kind, c.Step, strings.Join(c.Rerun, " "),
			)); err != nil {
				return err
			}
		}
		return nil
	}, flush
}
