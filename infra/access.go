package infra

import (
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/reprise/reprise/internal/adapter/aws/layout"
	"github.com/reprise/reprise/internal/core/config"
)

// What each function may do. A transaction needs no action of its own, only those of its writes.

var (
	readItems    = []string{"dynamodb:GetItem", "dynamodb:BatchGetItem", "dynamodb:Query"}
	changeItems  = slices.Concat(readItems, []string{"dynamodb:PutItem", "dynamodb:UpdateItem", "dynamodb:DeleteItem"})
	receive      = []string{"sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:ChangeMessageVisibility", "sqs:GetQueueAttributes", "sqs:GetQueueUrl"}
	send         = []string{"sqs:SendMessage", "sqs:GetQueueUrl"}
	measureQueue = []string{"sqs:GetQueueAttributes", "sqs:GetQueueUrl"}
	invoke       = []string{"lambda:InvokeFunction"}
)

const (
	allBlobs = "v1/*"
	// rawCopies are where the classifier keeps a dead letter while it parses it.
	rawCopies = "v1/raw.d/"
)

func (d *deployment) workerAccess(w *config.Workflow, queue, deadLetters string) []statement {
	blobs := "v1/" + w.Name + "/*"
	items := d.changeTables().when("ForAllValues:StringLike", "dynamodb:LeadingKeys", layout.WorkerPartitions(w.Name)...)
	secrets := append(config.SecretsIn(w.Env), w.Parts().Secrets()...)
	return slices.Concat(
		[]statement{items, d.writeBlobs(blobs), allow(receive, queue), allow(send, deadLetters)},
		d.readBlobs(blobs), d.eraseBlobs(blobs), d.readSecrets(secrets), callTargets(w.Parts().Requests),
	)
}

func (d *deployment) classifierAccess() []statement {
	return slices.Concat(
		[]statement{d.changeTables(), d.writeBlobs(allBlobs), allow(receive, d.deadLetterQueues()...), d.useQueueKeys(false, d.adoptedQueues())},
		d.readBlobs(allBlobs), d.eraseBlobs(rawCopies+"*"),
	)
}

func (d *deployment) sweeperAccess() []statement {
	lookups := d.privateLookups()
	return slices.Concat(
		[]statement{d.changeTables(), d.queryIndexes(), d.measureQueues(), d.describeExecutions(), d.writeComparisons(), d.readLogs()},
		d.readBlobs(allBlobs), d.eraseBlobs(allBlobs), d.replay(), d.readSecrets(config.SecretReferences(lookups...)), callTargets(lookups),
	)
}

// readLogs allows the log groups of adopted consumers. IAM knows a group's events by its ARN with ":*".
func (d *deployment) readLogs() statement {
	var groups []string
	for _, name := range d.config.Names() {
		if adopt := d.config.Workflows[name].Adopt; adopt != nil && adopt.Logs != "" {
			group := strings.TrimSuffix(adopt.Logs, ":*") + ":*"
			if !arn.IsARN(adopt.Logs) {
				group = d.arn("logs", "log-group:"+group)
			}
			groups = append(groups, group)
		}
	}
	return allow([]string{"logs:FilterLogEvents"}, groups...)
}

// privateLookups are the adopted lookups that only the sweeper may ask.
func (d *deployment) privateLookups() (requests []*config.Request) {
	for _, name := range d.config.Names() {
		if parts := d.config.Workflows[name].Parts(); parts.SweeperAnswers {
			requests = append(requests, parts.Requests...)
		}
	}
	return requests
}

// writeComparisons lets an adopted lookup that compares fields store the two sides for a review.
func (d *deployment) writeComparisons() statement {
	var objects []string
	for _, name := range d.config.Names() {
		if parts := d.config.Workflows[name].Parts(); !parts.Worker && parts.Lookup != nil && len(parts.Lookup.Compare) > 0 {
			objects = append(objects, *d.bucket.ArnForObjects(new("v1/" + name + "/*")))
		}
	}
	return allow([]string{"s3:PutObject"}, objects...)
}

// callTargets allows the functions that requests invoke, and the APIs and function URLs that they name for SigV4.
func callTargets(requests []*config.Request) []statement {
	var functions []string
	signed := map[string][]string{}
	for _, r := range requests {
		if r.IsFunction() {
			functions = append(functions, r.URL)
		}
		if r.Auth != nil && r.Auth.SigV4 != nil {
			for _, resource := range r.Auth.SigV4.Resources {
				signed[fieldsOf(resource).Service] = append(signed[fieldsOf(resource).Service], resource)
			}
		}
	}
	return []statement{
		allow(invoke, functions...), allow([]string{"execute-api:Invoke"}, signed["execute-api"]...),
		allow([]string{"lambda:InvokeFunctionUrl"}, signed["lambda"]...).when("StringEquals", "lambda:FunctionUrlAuthType", "AWS_IAM"),
		allow(invoke, signed["lambda"]...).when("Bool", "lambda:InvokedViaFunctionUrl", "true"),
	}
}

func (d *deployment) redriveAccess() []statement {
	return slices.Concat(
		[]statement{d.changeTables(), d.queryIndexes(), d.measureQueues(), d.callWorkers(), d.startExecutions(), d.describeExecutions(), d.writeComparisons()},
		d.readBlobs(allBlobs), d.replay(),
	)
}

func (d *deployment) changeTables() statement {
	return allow(changeItems, *d.idempotency.TableArn(), *d.dossiers.TableArn())
}

func (d *deployment) queryIndexes() statement {
	return allow([]string{"dynamodb:Query"}, *d.dossiers.TableArn()+"/index/*")
}

// readBlobs includes listing the bucket, without which S3 answers "denied" for a missing object.
func (d *deployment) readBlobs(pattern string) []statement {
	return []statement{
		allow([]string{"s3:GetObject"}, *d.bucket.ArnForObjects(&pattern)),
		allow([]string{"s3:ListBucket"}, *d.bucket.BucketArn()),
	}
}

func (d *deployment) writeBlobs(pattern string) statement {
	return allow([]string{"s3:PutObject"}, *d.bucket.ArnForObjects(&pattern))
}

func (d *deployment) eraseBlobs(pattern string) []statement {
	return []statement{
		allow([]string{"s3:DeleteObject", "s3:DeleteObjectVersion"}, *d.bucket.ArnForObjects(&pattern)),
		allow([]string{"s3:ListBucketVersions"}, *d.bucket.BucketArn()).when("StringLike", "s3:prefix", pattern),
	}
}

// Queues and workers are granted by pattern, so that a policy does not grow with each workflow.

func (d *deployment) workQueues() string { return d.arn("sqs", d.prefix.WorkQueues()+"*") }

func (d *deployment) ownQueues() []string {
	return []string{d.workQueues(), d.arn("sqs", d.prefix.DeadLetterQueues()+"*")}
}

func (d *deployment) workers() string { return d.arn("lambda", "function:"+d.prefix.Workers()+"*") }

func (d *deployment) deadLetterQueues() []string {
	return append(d.adoptedQueues(), d.arn("sqs", d.prefix.DeadLetterQueues()+"*"))
}

func (d *deployment) adoptedQueues() (queues []string) {
	for _, name := range d.config.Names() {
		if adopt := d.config.Workflows[name].Adopt; adopt != nil {
			queues = append(queues, adopt.DLQ)
		}
	}
	return queues
}

// replayTargets lists what adopted workflows replay to in one service.
func (d *deployment) replayTargets(service string) (arns []string) {
	for _, name := range d.config.Names() {
		if adopt := d.config.Workflows[name].Adopt; adopt != nil && fieldsOf(adopt.ReplayTo).Service == service {
			arns = append(arns, adopt.ReplayTo)
		}
	}
	return arns
}

func (d *deployment) replay() []statement {
	queues := d.replayTargets("sqs")
	return []statement{d.useQueueKeys(true, queues), allow(send, append(queues, d.workQueues())...), allow(invoke, d.replayTargets("lambda")...)}
}

func (d *deployment) measureQueues() statement {
	return allow(measureQueue, slices.Concat([]string{d.workQueues()}, d.deadLetterQueues(), d.replayTargets("sqs"))...)
}

func (d *deployment) callWorkers() statement {
	if len(d.privateLookups()) > 0 {
		return allow(invoke, d.workers(), d.arn("lambda", "function:"+d.prefix.Function("sweeper")))
	}
	return allow(invoke, d.workers())
}

func (d *deployment) startExecutions() statement {
	return allow([]string{"states:StartExecution"}, d.stateMachineARN())
}

func (d *deployment) describeExecutions() statement {
	return allow([]string{"states:DescribeExecution"}, d.executionARNs())
}

// readSecrets allows exactly the secrets and parameters that are named, under whichever key.
func (d *deployment) readSecrets(references []string) []statement {
	var secrets, parameters []string
	for _, reference := range references {
		source, name, _ := strings.Cut(reference, ":")
		name, _, _ = strings.Cut(name, "#")
		parsed, err := arn.Parse(name)
		isARN := err == nil
		switch {
		case source == "env":
		case source == "ssm" && isARN:
			parsed.Resource, _, _ = strings.Cut(parsed.Resource, ":") // A version or a label may follow.
			parameters = append(parameters, parsed.String())
		case source == "ssm":
			name, _, _ = strings.Cut(name, ":") // A version or a label may follow.
			parameters = append(parameters, d.arn("ssm", "parameter/"+strings.TrimPrefix(name, "/")))
		case isARN:
			secrets = append(secrets, name, name+secretSuffix)
		default:
			secrets = append(secrets, d.arn("secretsmanager", "secret:"+name+secretSuffix))
		}
	}
	return []statement{
		allow([]string{"secretsmanager:GetSecretValue"}, secrets...), d.useKeysOf(false, "secretsmanager", "SecretARN", secrets),
		allow([]string{"ssm:GetParameter"}, parameters...), d.useKeysOf(false, "ssm", "PARAMETER_ARN", parameters),
	}
}

// secretSuffix matches the six random characters that end a secret's ARN.
const secretSuffix = "-??????"
