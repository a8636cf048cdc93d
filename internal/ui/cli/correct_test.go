package cli

import (
	"context"
	"strings"
	"testing"

	"github.com/reprise/reprise/shared/failure"
	"github.com/reprise/reprise/shared/workflow"
)

func TestAWrongCorrectionFailsTheCommandWithItsReason(t *testing.T) {
	type fields struct {
		Amount int    `json:"amount"`
		Date   string `json:"date"`
	}
	bills := workflow.New(workflow.Spec{Name: "bills", Version: "1"}, func(ctx context.Context, _ struct{}) (fields, error) {
		read, err := workflow.Step(ctx, "extract", 1, func(context.Context, int) (fields, error) { return fields{120, "2062-01-31"}, nil })
		if err == nil && read.Date > "2030" {
			err = workflow.Blame(ctx, "extract", failure.Business("postdated", "its date lies in the future"))
		}
		return read, err
	})
	run := startBills(t, bills)
	run("send", "bills", "-", "--id", "b1")
	run.until(t, "correct bills b1 --step extract --patch", "show", "bills", "b1")
	for _, c := range []struct {
		which, patch, says string
		status             int
	}{
		{"b1", `{"amount":"1.200,50"}`, "field amount holds a JSON string where int is expected", 1},
		{"b1", `{"daet":"2026-01-31"}`, `no field "daet"`, 1},
		{"--code=postdated", `{"daet":"2026-01-31"}`, `no field "daet"`, 1},
		{"b1", `{"date":"2031-01-31"}`, "its date lies in the future", 1},
		{"b1", `{"date":"2026-01-31"}`, "is replay_ready", 0},
	} {
		if status, out := run("correct", "bills", c.which, "--step", "extract", "--patch", c.patch, "--note", "misread"); status != c.status || !strings.Contains(out, c.says) {
			t.Errorf("%s: exit status %d with %q, want %d with %q", c.patch, status, out, c.status, c.says)
		}
	}
}
