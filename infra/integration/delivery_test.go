//go:build integration

package integration

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	ssmtypes "github.com/aws/aws-sdk-go-v2/service/ssm/types"

	"github.com/reprise/reprise/internal/examples/standin"
	"github.com/reprise/reprise/internal/operation"
)

func TestAPausedWorkflowWaitsAndADuplicateRunsOnce(t *testing.T) {
	f := use(t, "deliveries")
	check(t, deployed.Env.Workers.SetPaused(t.Context(), f.name, true))
	f.send(record("a"), record("b"))
	time.Sleep(3 * time.Second) // There is nothing to wait on: a mapping that still polled would have delivered by now.
	if got := f.received(); len(got) > 0 {
		t.Errorf("%d deliveries while paused", len(got))
	}
	check(t, deployed.Env.Workers.SetPaused(t.Context(), f.name, false))
	f.awaitTarget(2)

	f.send(record("a"), record("c"))
	f.awaitTarget(3)
	if got := f.received(); len(got) != 3 {
		t.Errorf("%d deliveries of three operations", len(got))
	}
}

func TestSecrets(t *testing.T) {
	must(secretsmanager.NewFromConfig(deployed.Settings).CreateSecret(t.Context(), &secretsmanager.CreateSecretInput{
		Name: new("integration/api"), SecretString: new(`{"token":"t-123"}`),
	}))(t)
	must(ssm.NewFromConfig(deployed.Settings).PutParameter(t.Context(), &ssm.PutParameterInput{
		Name: new("/integration/tenant"), Value: new("acme"), Type: ssmtypes.ParameterTypeSecureString,
	}))(t)
	t.Setenv("INTEGRATION_SECRET", "from-env")
	for reference, want := range map[string]string{
		"secretsmanager:integration/api": `{"token":"t-123"}`, "secretsmanager:integration/api#token": "t-123",
		"ssm:/integration/tenant": "acme", "env:INTEGRATION_SECRET": "from-env",
		"secretsmanager:integration/api#none": "", "secretsmanager:none": "", "ssm:/none": "", "env:INTEGRATION_NONE": "", "vault:a": "",
	} {
		if got, err := deployed.Env.Secrets.Secret(t.Context(), reference); got != want || (err != nil) != (want == "") {
			t.Errorf("%s = %q, %v; want %q", reference, got, err, want)
		}
	}
}

// inGroups makes records whose ids start with their group and a hyphen.
func inGroups(ids ...string) (messages []*sqs.SendMessageInput) {
	for _, id := range ids {
		m := record(id)
		group, _, _ := strings.Cut(id, "-")
		m.MessageGroupId, m.MessageDeduplicationId = &group, &id
		messages = append(messages, m)
	}
	return messages
}

func TestFIFO(t *testing.T) {
	t.Parallel()
	for workflow, c := range map[string]struct {
		meanwhile int
		order     []string
	}{
		"fifo-advance": {4, []string{"a-1", "a-2", "a-3", "a-2"}},
		"fifo-pause":   {3, []string{"a-1", "a-2", "a-2", "a-3"}},
	} {
		t.Run(workflow, func(t *testing.T) {
			f := use(t, workflow)
			f.inject(standin.Fault{Service: standin.Target, Kind: standin.Forbidden, Match: "a-2"})
			f.send(inGroups("a-1", "a-2", "b-1", "a-3", "b-2")...)
			f.await("a-2", operation.Quarantined)
			f.eventually(func() string {
				if got := f.Tally().Distinct; got != c.meanwhile {
					return fmt.Sprintf("%d records while a-2 is quarantined, want %d", got, c.meanwhile)
				}
				return ""
			})

			f.Clear("", "")
			f.wantEnd(fmt.Sprintf(`{"workflow":%q,"code":"permission_denied","fixed":"Granted access"}`, workflow), operation.PhaseDone)
			f.awaitTarget(5)
			var order []string
			for _, body := range f.received() {
				if id := strings.Split(body, `"`)[3]; id[0] == 'a' {
					order = append(order, id)
				}
			}
			if !slices.Equal(order, c.order) {
				t.Errorf("the target saw %v, want %v", order, c.order)
			}
		})
	}
}
