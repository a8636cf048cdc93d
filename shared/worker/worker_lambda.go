//go:build !reprise_local

package worker

import (
	"github.com/reprise/reprise/internal/aws/edge"
	"github.com/reprise/reprise/internal/config"
	"github.com/reprise/reprise/internal/executor"
	"github.com/reprise/reprise/internal/operation"
	"github.com/reprise/reprise/shared/workflow"
)

func serve(definitions []workflow.Definition) {
	edge.StartWorker(func(env *operation.Env, w *config.Workflow) (edge.Executor, error) {
		return executor.New(env, w.Name, executor.Unwrap(definitions...)...)
	})
}
