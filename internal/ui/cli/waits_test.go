package cli

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/reprise/reprise/shared/workflow"
)

func TestWaitsAreAnsweredCancelledAndErased(t *testing.T) {
	run := startBills(t, workflow.New(workflow.Spec{Name: "bills", Version: "1"}, func(ctx context.Context, _ struct{}) (string, error) {
		return workflow.Await[string](ctx, "ok", time.Hour)
	}))
	for _, id := range []string{"a", "b", "c"} {
		run("send", "bills", "-", "--id", id)
		run.until(t, "waits at ok", "result", "bills", id)
	}
	for _, c := range []struct {
		command string
		status  int
		says    string
	}{
		{"waits --owner Finance --kind signal", 0, "bills b ok signal finance"},
		{"waits --kind sleep", 0, "Nothing that waits matches"},
		{"waits --kind nap", 2, "no kind of wait"},
		{"waits --limit 1", 0, "More may wait"},
		{"status", 0, "Waiting, and healthy: 3 operations"},
		{"show bills a", 0, "signal bills a ok"},
		{"result bills a --timeout 1ms --json", 6, `"waiting"`},
		{"result bills z", 7, "never seen"},
		{"payload bills a --erase", 1, "cancel it first"},

		{`signal bills a ok --data {"half`, 2, "data"},
		{"signal bills z ok", 0, "Stored"},
		{`signal bills a ok --data "paid"`, 0, "Delivered"},
		{"result bills a --wait", 0, `"paid"`},
		{`signal bills a ok --data "unpaid"`, 8, "Duplicate"},
		{"cancel bills a --reason late", 1, "already completed"},
		{"payload bills a --erase", 0, "rased"},
		{"result bills a", 0, "its result was erased"},

		{"cancel bills b", 2, "reason"},
		{"cancel bills b --reason withdrawn", 0, "withdrawn"},
		{"signal bills b ok", 9, "Too late"},
		{"result bills b --wait", 4, "abandoned with cancelled"},

		{"signal bills c ok --data 7", 0, "Delivered"},
		{"result bills c --wait", 4, "invalid_signal"},
	} {
		if status, out := run(strings.Fields(c.command)...); status != c.status || !strings.Contains(out, c.says) {
			t.Errorf("%s: exit status %d with %q, want %d with %q", c.command, status, out, c.status, c.says)
		}
	}
}
