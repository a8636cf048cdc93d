// Command worker is a workflow that does what its input says, however unwise.
package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/aws/aws-lambda-go/lambdacontext"

	"github.com/reprise/reprise/shared/failure"
	"github.com/reprise/reprise/shared/worker"
	"github.com/reprise/reprise/shared/workflow"
	"github.com/reprise/reprise/test/integration/testdata/worker/settings"
)

type job struct {
	Reference string `json:"reference"`
	// Crash kills the process once the source has answered.
	Crash bool `json:"crash"`
	// Seconds is a number of further steps, each of which takes one.
	Seconds int `json:"seconds"`
	// Parts are booked one after another, ahead of the job itself.
	Parts []string `json:"parts"`
	// Refusal, if set, is quoted in a failure that comes after the parts.
	Refusal string `json:"refusal"`
	// Echo awaits the signal "size", and returns so many letters.
	Echo bool `json:"echo"`
}

func call(ctx context.Context, method, path, key, body string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, method, os.Getenv("STANDINS")+path, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("Idempotency-Key", key)
	request.Header.Set("Authorization", settings.SourceKey)
	response, err := workflow.HTTPClient().Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		return "", err
	}
	return response.Status, failure.FromResponse(response, answer)
}

var book = &workflow.Effect[string, string]{
	Name: "book",
	Do: func(ctx context.Context, key, reference string) (string, error) {
		return call(ctx, http.MethodPost, "/target/records", key, fmt.Sprintf(`{"reference":%q}`, reference))
	},
	Lookup: func(ctx context.Context, key, _ string) (string, workflow.Finding, error) {
		status, err := call(ctx, http.MethodGet, "/target/records/"+key, "", "")
		if strings.HasPrefix(status, "404") {
			return "", workflow.Absent, nil
		}
		return status, workflow.Matching, err
	},
	Undo: func(ctx context.Context, key, _ string) error {
		_, err := call(ctx, http.MethodDelete, "/target/records/"+key, "", "")
		return err
	},
}

func handle(ctx context.Context, j job) (string, error) {
	if j.Echo {
		size, err := workflow.Await[int](ctx, "size", time.Hour)
		return strings.Repeat("x", size), err
	}
	for i := range j.Seconds + 1 {
		if _, err := workflow.Step(ctx, fmt.Sprint("read-", i), i, func(ctx context.Context, i int) (string, error) {
			invocation, _ := lambdacontext.FromContext(ctx)
			status, err := call(ctx, http.MethodGet, fmt.Sprintf("/source/news?job=%s&step=%d&invocation=%s", j.Reference, i, invocation.AwsRequestID), "", "")
			if j.Crash && err == nil {
				os.Exit(1)
			}
			if i > 0 {
				time.Sleep(time.Second)
			}
			return status, err
		}); err != nil {
			return "", err
		}
	}
	for _, part := range j.Parts {
		if _, err := book.RunAs(ctx, part, part); err != nil {
			return "", err
		}
	}
	if j.Refusal != "" {
		return "", failure.Business("over_limit", "the limit is spent: %s (asked with %s)", j.Refusal, settings.SourceKey)
	}
	return book.Run(ctx, j.Reference)
}

func main() {
	spec := workflow.Spec{Name: os.Getenv("REPRISE_WORKFLOW"), Version: "1", Effects: []workflow.AnyEffect{book}}
	definition := workflow.New(spec, handle)
	if spec.Name == "waits" {
		spec.Items = []workflow.AnyItem{part}
		definition = workflow.New(spec, travel)
	}
	worker.Main(definition)
}
