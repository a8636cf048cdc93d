// Command classifier is the Lambda function that consumes every dead-letter queue.
package main

import (
	"context"

	"github.com/reprise/reprise/internal/aws/edge"
	"github.com/reprise/reprise/internal/aws/layout"
	"github.com/reprise/reprise/internal/classifier"
	"github.com/reprise/reprise/internal/operation"
)

func main() {
	edge.Start(func(env *operation.Env, resources layout.Resources) (edge.DeadLetterHandler, error) {
		return edge.DeadLetters(env.Config, resources.Prefix, func(ctx context.Context, workflow string, messages []operation.Message) []string {
			return classifier.Batch(ctx, env, workflow, messages)
		}), nil
	})
}
