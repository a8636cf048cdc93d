// Command http is the Lambda function that works for every http workflow.
package main

import (
	"github.com/reprise/reprise/internal/aws/edge"
	"github.com/reprise/reprise/internal/config"
	"github.com/reprise/reprise/internal/executor"
	"github.com/reprise/reprise/internal/httpflow"
	"github.com/reprise/reprise/internal/operation"
)

func main() {
	edge.StartWorker(func(env *operation.Env, w *config.Workflow) (edge.Executor, error) {
		return executor.New(env, w.Name, executor.Unwrap(httpflow.Definition(env, w))...)
	})
}
