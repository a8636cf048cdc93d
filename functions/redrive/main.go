// Command redrive is the Lambda function that every task of the redrive state machine calls.
package main

import (
	"context"

	"github.com/reprise/reprise/internal/aws/edge"
	"github.com/reprise/reprise/internal/aws/layout"
	"github.com/reprise/reprise/internal/operation"
	"github.com/reprise/reprise/internal/redrive"
)

type handler = func(context.Context, operation.Tick) (operation.Next, error)

func main() {
	edge.Start(func(env *operation.Env, _ layout.Resources) (handler, error) {
		return func(ctx context.Context, tick operation.Tick) (operation.Next, error) {
			return redrive.Advance(ctx, env, tick)
		}, nil
	})
}
