//go:build integration

package integration

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/lambda"
	lambdatypes "github.com/aws/aws-sdk-go-v2/service/lambda/types"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/reprise/reprise/internal/cli"
	"github.com/reprise/reprise/internal/doctor"
)

// diagnose runs `reprise doctor --json`, and lists its findings as "status check resource".
func diagnose(t *testing.T, wantStatus int, args ...string) (findings []string) {
	t.Helper()
	var stdout, stderr bytes.Buffer
	status := cli.Run(t.Context(), cli.Process{Stdout: &stdout, Stderr: &stderr, Getenv: os.Getenv}, append([]string{"doctor", "--json"}, args...))
	var report doctor.Report
	if err := json.Unmarshal(stdout.Bytes(), &report); err != nil {
		t.Fatalf("doctor %v: %v\n%s", args, err, &stderr)
	}
	for _, f := range report.Findings {
		findings = append(findings, fmt.Sprint(f.Status, " ", f.Check, " ", f.Resource))
		if status != wantStatus && f.Status != doctor.OK {
			t.Logf("%+v", f)
		}
	}
	if status != wantStatus {
		t.Errorf("doctor %v exits %d, want %d", args, status, wantStatus)
	}
	return findings
}

func wantDiagnosed(t *testing.T, findings []string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !slices.Contains(findings, want) {
			t.Errorf("%q is not among the %d findings", want, len(findings))
		}
	}
}

// It runs before the parallel tests, some of which pause a workflow.
func TestDoctorPassesTheDeployedStack(t *testing.T) {
	prefix := deployed.Resources.Prefix
	work := prefix.WorkQueue(deployed.Env.Config.Workflows["invoices"])
	wantDiagnosed(t, diagnose(t, 0, "--stack", stackName),
		"ok redrive_policy queue "+work,
		"ok item_failures mapping "+work+" -> "+prefix.Worker("invoices"),
		"ok drift function "+prefix.Worker("invoices"),
		"ok table_ttl table "+deployed.Resources.DossiersTable,
		"ok table_recovery table "+deployed.Resources.IdempotencyTable,
		"ok schedule function "+prefix.Function("sweeper"))
	// This fails on any call that the operator's policy does not allow.
	flow{t: t}.reprise("Operator", "", "doctor")
	wantDiagnosed(t, diagnose(t, 1, "--stack", stackName, "--config", "../../reprise.yaml"),
		"warning drift file ../../reprise.yaml", "warning drift function "+prefix.Worker("invoices"))
}

func TestDoctorCatchesABadlySetUpConsumer(t *testing.T) {
	t.Parallel()
	const arns, name = "arn:aws:sqs:us-east-1:000000000000:", "careless"
	queues, functions := sqs.NewFromConfig(deployed.Settings), lambda.NewFromConfig(deployed.Settings)
	create := func(name string, attributes map[string]string) string {
		return *must(queues.CreateQueue(t.Context(), &sqs.CreateQueueInput{QueueName: &name, Attributes: attributes}))(t).QueueUrl
	}
	create("careless-bare", nil)
	create("careless-dlq.fifo", map[string]string{"FifoQueue": "true", "MessageRetentionPeriod": "3600"})
	url := create("careless.fifo", map[string]string{
		"FifoQueue": "true", "ContentBasedDeduplication": "true", "VisibilityTimeout": "5", "SqsManagedSseEnabled": "false",
		"RedrivePolicy": `{"deadLetterTargetArn":"` + arns + `careless-dlq.fifo","maxReceiveCount":1}`,
	})

	// The function never runs, so it borrows a role and its code is empty.
	var code bytes.Buffer
	archive := zip.NewWriter(&code)
	must(archive.Create("bootstrap"))(t)
	check(t, archive.Close())
	sweeper := must(functions.GetFunctionConfiguration(t.Context(), &lambda.GetFunctionConfigurationInput{FunctionName: new(deployed.Resources.Prefix.Function("sweeper"))}))(t)
	must(functions.CreateFunction(t.Context(), &lambda.CreateFunctionInput{
		FunctionName: new(name), Role: sweeper.Role, Runtime: lambdatypes.RuntimeProvidedal2023, Handler: new("bootstrap"),
		Code: &lambdatypes.FunctionCode{ZipFile: code.Bytes()},
	}))(t)
	must(functions.PutFunctionConcurrency(t.Context(), &lambda.PutFunctionConcurrencyInput{FunctionName: new(name), ReservedConcurrentExecutions: new(int32(0))}))(t)
	must(functions.PutFunctionRecursionConfig(t.Context(), &lambda.PutFunctionRecursionConfigInput{FunctionName: new(name), RecursiveLoop: lambdatypes.RecursiveLoopAllow}))(t)
	must(functions.CreateEventSourceMapping(t.Context(), &lambda.CreateEventSourceMappingInput{
		FunctionName: new(name), EventSourceArn: new(arns + "careless.fifo"), Enabled: new(false),
		FilterCriteria: &lambdatypes.FilterCriteria{Filters: []lambdatypes.Filter{{Pattern: new(`{"body":{"kind":["order"]}}`)}}},
	}))(t)

	const queue, dlq, mapping = " queue careless.fifo", " queue careless-dlq.fifo", " mapping careless.fifo -> careless"
	for _, args := range [][]string{{"--queue", url}, {"--queue", arns + "careless.fifo"}, {"--queue", "careless.fifo"}, {"--function", name}} {
		wantDiagnosed(t, diagnose(t, 1, args...),
			"problem item_failures"+mapping, "problem filter"+mapping, "problem mapping_enabled"+mapping, "warning visibility"+mapping,
			"problem concurrency function careless", "warning timeout function careless", "warning recursion function careless",
			"warning max_receives"+queue, "warning content_dedup"+queue, "warning encryption"+queue,
			"warning dlq_retention"+dlq, "warning dlq_drained"+dlq)
	}
	wantDiagnosed(t, diagnose(t, 1, "--queue", "careless-bare"), "problem redrive_policy queue careless-bare")
	wantDiagnosed(t, diagnose(t, 1, "--queue", "absent", "--function", "absent"), "problem exists queue absent", "problem exists function absent")
}
