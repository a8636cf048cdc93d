package infra

import (
	"path"
	"strings"
	"testing"
)

// allows reports whether a policy has a statement for the action and the resource, whatever its
// conditions.
func allows(policy cfnResource, action, resource string) bool {
	matches := func(patterns any, name string) bool {
		for _, pattern := range flattenEach(patterns) {
			// IAM's star also matches slashes.
			if ok, _ := path.Match(strings.ReplaceAll(pattern, "/", "|"), strings.ReplaceAll(name, "/", "|")); ok {
				return true
			}
		}
		return false
	}
	for _, s := range list(policy.Properties["PolicyDocument"].(object)["Statement"]) {
		if s := s.(object); s["Effect"] == "Allow" && matches(s["Action"], action) && matches(s["Resource"], resource) {
			return true
		}
	}
	return false
}

func TestWhoMayDoWhat(t *testing.T) {
	policies := map[string]cfnResource{}
	for _, name := range []string{"invoices", "crmsync", "Classifier", "Sweeper", "RedriveRole"} {
		policies[name] = plain.one(t, "IAM::Policy", name)
	}
	for _, name := range []string{"Producer", "Viewer", "Operator", "PayloadReader"} {
		policies[name] = plain.one(t, "IAM::ManagedPolicy", name)
	}
	arn := func(service, resource string) string {
		return "arn:aws:" + service + ":eu-west-1:123456789012:" + resource
	}
	for _, c := range []struct{ action, resource, who string }{
		{"dynamodb:GetItem", "<Idempotency>", "invoices crmsync Classifier Sweeper RedriveRole Operator"},
		{"dynamodb:GetItem", "<Dossiers>", "invoices crmsync Classifier Sweeper RedriveRole Operator Viewer"},
		{"dynamodb:PutItem", "<Dossiers>", "invoices crmsync Classifier Sweeper RedriveRole Operator"},
		{"dynamodb:Query", "<Dossiers>/index/due", "Sweeper RedriveRole Operator Viewer"},
		{"dynamodb:Scan", "<Dossiers>", ""},
		{"s3:GetObject", "<Payloads>/v1/invoices/a/b", "invoices Classifier Sweeper RedriveRole PayloadReader"},
		{"s3:PutObject", "<Payloads>/v1/invoices/a/b", "invoices Classifier Operator"},
		{"s3:DeleteObjectVersion", "<Payloads>/v1/invoices/a/b", "invoices Sweeper Operator"},
		{"s3:DeleteObjectVersion", "<Payloads>/v1/raw.d/raw-a/b", "Classifier Sweeper Operator"},
		{"sqs:SendMessage", arn("sqs", "Plain_work_invoices"), "Sweeper RedriveRole Producer Operator"},
		{"sqs:SendMessage", arn("sqs", "Plain-2_work_invoices"), ""},
		{"sqs:SendMessage", "<WorkflowinvoicesQueue>", ""},
		{"sqs:SendMessage", "<WorkflowinvoicesDeadLetters>", "invoices"},
		{"sqs:SendMessage", arn("sqs", "orders"), "Sweeper RedriveRole"},
		{"sqs:SendMessage", arn("sqs", "orders-dlq"), "Operator"},
		{"sqs:ChangeMessageVisibility", "<WorkflowinvoicesQueue>", "invoices"},
		{"sqs:ReceiveMessage", arn("sqs", "Plain_dlq_invoices"), "Classifier PayloadReader"},
		{"sqs:ReceiveMessage", arn("sqs", "Plain_work_renamed"), "PayloadReader"},
		{"sqs:DeleteMessage", arn("sqs", "Plain_work_renamed"), "Operator"},
		{"sqs:ReceiveMessage", arn("sqs", "orders-dlq"), "Classifier"},
		{"lambda:InvokeFunction", arn("lambda", "function:Plain_worker_invoices"), "RedriveRole Operator"},
		{"lambda:InvokeFunction", arn("lambda", "function:Plain_sweeper"), "RedriveRole Operator"},
		{"lambda:InvokeFunction", arn("lambda", "function:find"), "crmsync"},
		{"execute-api:Invoke", arn("execute-api", "a1b2c3/prod/GET/orders/1"), "Sweeper"},
		{"ssm:GetParameter", arn("ssm", "parameter/orders/key"), "Sweeper"},
		{"logs:FilterLogEvents", arn("logs", "log-group:/aws/lambda/orders:log-stream:"), "Sweeper"},
		{"logs:FilterLogEvents", arn("logs", "log-group:/aws/lambda/orders-admin:log-stream:"), ""},
		{"logs:Unmask", arn("logs", "log-group:/aws/lambda/orders:log-stream:"), ""},
		{"s3:PutObject", "<Payloads>/v1/orders/a/b", "Classifier Sweeper RedriveRole Operator"},
		{"states:StartExecution", arn("states", "stateMachine:Plain_redrive"), "RedriveRole Operator"},
		{"states:DescribeExecution", arn("states", "execution:Plain_redrive:run"), "Sweeper RedriveRole Operator Viewer"},
		{"secretsmanager:GetSecretValue", arn("secretsmanager", "secret:crm/api-AbC123"), "crmsync"},
		{"secretsmanager:GetSecretValue", arn("secretsmanager", "secret:crm/api-admin-AbC123"), ""},
		{"secretsmanager:GetSecretValue", arn("secretsmanager", "secret:invoices/db-AbC123"), "invoices"},
		{"ssm:GetParameter", arn("ssm", "parameter/crm/tenant"), "crmsync"},
		{"ssm:GetParameter", arn("ssm", "parameter/reprise/Plain/config/0"), "Viewer Operator"},
	} {
		for name, policy := range policies {
			if got, want := allows(policy, c.action, c.resource), strings.Contains(c.who, name); got != want {
				t.Errorf("%s may %s on %s: %t, want %t", name, c.action, c.resource, got, want)
			}
		}
	}
}

func TestALogGroupIsGrantedByItsARN(t *testing.T) {
	var granted []string
	for _, s := range list(connected.one(t, "IAM::Policy", "Sweeper").Properties["PolicyDocument"].(object)["Statement"]) {
		if s := s.(object); strings.Contains(flatten(s["Action"]), "logs:FilterLogEvents") {
			granted = append(granted, flattenEach(s["Resource"])...)
		}
	}
	if got, want := strings.Join(granted, " "), "arn:aws:logs:us-east-2:210987654321:log-group:media/thumbnails:*"; got != want {
		t.Errorf("the sweeper may read %q, want %q", got, want)
	}
}

func TestAWorkerReachesOnlyItsOwnItems(t *testing.T) {
	statements := list(plain.one(t, "IAM::Policy", "invoices").Properties["PolicyDocument"].(object)["Statement"])
	for _, s := range flattenEach(statements) {
		if strings.Contains(s, "dynamodb:PutItem") && !strings.Contains(s, "ForAllValues:StringLike={dynamodb:LeadingKeys=invoices/* ") {
			t.Errorf("not confined: %s", s)
		}
	}
}

func TestUsersCanGrantToAWorker(t *testing.T) {
	if !allows(private.one(t, "IAM::Policy", "blueWorkflowdigest"), "sns:Publish", "arn:aws:sns:eu-west-1:123456789012:news") {
		t.Error("the grant did not reach the worker's role")
	}
}
