package infra

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/reprise/reprise/internal/adapter/aws/layout"
	"github.com/reprise/reprise/internal/core/config"
)

func TestTheSweeperCanFireEachSchedule(t *testing.T) {
	asset := strings.TrimSuffix(plain.one(t, "Lambda::Function", "Sweeper").get("Code.S3Key"), ".zip")
	data, err := os.ReadFile(filepath.Join(plain.dir, "asset."+asset, layout.ConfigFile))
	if err != nil {
		t.Fatal(err)
	}
	packaged, err := config.FromJSON(data)
	if err != nil {
		t.Fatal(err)
	}
	policy := plain.one(t, "IAM::Policy", "Sweeper")
	for name, want := range map[string]struct{ cron, zone, input, queue string }{
		"digest":   {"0 7 * * *", "Europe/Berlin", `{"feed":"news"}`, "Plain_work_digest"},
		"crm-sync": {"@hourly", "UTC", "{}", "Plain_work_crm-sync.fifo"},
	} {
		if s := packaged.Workflows[name].Schedule; s == nil || s.Cron != want.cron || s.TimeZone != want.zone || string(s.Input) != want.input {
			t.Errorf("the sweeper has the schedule of %s as %+v", name, s)
		}
		if !strings.Contains(plain.text, `"QueueName": "`+want.queue+`"`) || !allows(policy, "sqs:SendMessage", "arn:aws:sqs:eu-west-1:123456789012:"+want.queue) {
			t.Errorf("the sweeper cannot send to %s", want.queue)
		}
	}
	for action, table := range map[string]string{"Query": "<Dossiers>", "GetItem": "<Dossiers>", "PutItem": "<Dossiers>", "BatchGetItem": "<Idempotency>"} {
		if !allows(policy, "dynamodb:"+action, table) {
			t.Errorf("the sweeper may not %s on %s", action, table)
		}
	}
}

func TestTheSweeperCarriesItsTimeZones(t *testing.T) {
	packages, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "../functions/sweeper").Output()
	if err != nil || !slices.Contains(strings.Fields(string(packages)), "time/tzdata") {
		t.Errorf("the sweeper does not link time/tzdata: %v", err)
	}
}
