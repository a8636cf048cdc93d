//go:build integration

package integration

import (
	"bytes"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	sdkconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/examples/standin"
	"github.com/reprise/reprise/internal/adapter/aws/stack"
	"github.com/reprise/reprise/shared/operator"
)

var buildCLI = sync.OnceValues(func() (string, error) {
	binary := filepath.Join(workDir, "reprise")
	if output, err := exec.Command("go", "-C", "../..", "build", "-o", binary, "./cmd/reprise").CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, output)
	}
	return binary, nil
})

// reprise runs the built binary on the stack, as someone with the named policies.
func (f flow) reprise(policies, stdin string, args ...string) string {
	f.t.Helper()
	command := exec.CommandContext(f.t.Context(), must(buildCLI())(f.t), append(args, "--stack", stackName)...)
	var stderr bytes.Buffer
	command.Stdin, command.Stderr = strings.NewReader(stdin), &stderr
	command.Env = append(command.Environ(), "AWS_ENDPOINT_URL="+audits[policies].URL)
	stdout, err := command.Output()
	if err != nil {
		f.t.Fatalf("reprise %s: %v\n%s%s", strings.Join(args, " "), err, stdout, &stderr)
	}
	return string(stdout)
}

func TestTheCommandLineWorksOnADeployedStack(t *testing.T) {
	f := use(t, "cli")
	f.inject(standin.Fault{Service: standin.Target, Kind: standin.Forbidden, Match: "closed-account"})
	f.reprise("Operator", `{"reference":"a"} {"reference":"b","account":"closed-account"}`, "send", f.name, "-", "--id-from", "reference")
	f.awaitGroups(1)
	f.awaitTarget(1)

	if status := f.reprise("Viewer", "", "status", "--workflow", f.name); !strings.Contains(status, "permission_denied") {
		t.Errorf("status printed\n%s", status)
	}
	f.reprise("Viewer", "", "status", "--json")
	if listed := f.reprise("Viewer", "", "list", "--workflow", f.name, "--json"); gjson.Get(listed, "..#.operation_id").Raw != `["b"]` {
		t.Errorf("list printed %s", listed)
	}
	if payload := f.reprise("Operator+PayloadReader", "", "payload", f.name, "b"); !strings.Contains(payload, "closed-account") {
		t.Errorf("payload printed %s", payload)
	}
	f.reprise("Operator+PayloadReader", "", "correct", f.name, "b", "--patch", `{"account":"open"}`, "--note", "The account has moved")
	sheet := f.reprise("Operator+PayloadReader", "", "list", f.name, "--fields", "account")
	f.reprise("Operator+PayloadReader", strings.Replace(sheet, ",open,", ",01067,", 1), "correct", f.name, "--from", "-", "--note", "From the bank", "--yes")
	if changes := f.reprise("Operator+PayloadReader", "", "payload", f.name, "b", "--changes"); !strings.Contains(changes, `"01067"`) {
		t.Errorf("the changes are\n%s", changes)
	}
	run := gjson.Parse(f.reprise("Operator", "", "redrive", "start", "--workflow", f.name, "--wait", "--yes", "--json"))
	if run.Get("status").Str != "completed" || run.Get("initial").Int() != 1 || run.Get("completed").Int() != 1 {
		t.Errorf("the run ended in %s", run)
	}
	f.awaitTarget(2)
	f.reprise("Viewer", "", "redrive", "status", run.Get("run_id").Str)
	f.reprise("Viewer", "", "redrive", "list")
	f.reprise("Viewer", "", "list", f.name, "--history")
	if members := f.reprise("Operator", "", "redrive", "members", run.Get("run_id").Str, "--json"); gjson.Get(members, "run_outcome").Str != "completed" {
		t.Errorf("the members are %s", members)
	}
	client := must(operator.OpenStack(t.Context(), stackName, sdkconfig.WithBaseEndpoint(audits["Viewer"].URL)))(t)
	if found := must(client.Select(t.Context(), operator.Filter{Workflow: f.name, States: []operator.State{operator.Completed}}))(t); len(found) != 1 {
		t.Errorf("a program finds %+v", found)
	}

	shown := f.reprise("Viewer", "", "show", f.name, "b", "--json")
	identity := must(stack.Identity(t.Context()))(t)
	if gjson.Get(shown, "current_state").Str != "completed" || !strings.Contains(gjson.Get(shown, "history").Raw, identity) || strings.Contains(shown, "closed-account") {
		t.Errorf("want a completed dossier whose history names %s, and no content: %s", identity, shown)
	}
	f.reprise("Operator", "", "payload", f.name, "b", "--erase", "--yes")
}
