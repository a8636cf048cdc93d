// Package edge stands between the Lambda runtime and the engine.
package edge

import (
	"context"
	"log/slog"
	"os"

	"github.com/aws/aws-lambda-go/lambda"

	"github.com/reprise/reprise/internal/aws"
	"github.com/reprise/reprise/internal/aws/layout"
	"github.com/reprise/reprise/internal/operation"
)

// Start sets up the running function and serves its invocations. It never returns.
func Start[In, Out any](setUp func(*operation.Env, layout.Resources) (func(context.Context, In) (Out, error), error)) {
	env, resources, err := aws.FunctionEnv(context.Background())
	if err != nil {
		exit(err)
	}
	handler, err := setUp(env, resources)
	if err != nil {
		exit(err)
	}
	lambda.StartHandlerFunc(handler)
}

func exit(err error) {
	slog.New(slog.NewJSONHandler(os.Stderr, nil)).Error("the function cannot start", "error", err)
	os.Exit(1)
}
