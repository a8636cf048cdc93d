package workflow

import (
	"context"

	"github.com/reprise/reprise/internal/engine/executor"
)

// Alternative is one way to get the result of a [Fallback], such as one model.
type Alternative[I, O any] struct {
	// Name is shown in dossiers, and names its circuit breaker, as [DependsOn] does.
	Name string
	// Do must be safe to repeat. Give it a timeout of its own, so that the next alternative has time left.
	Do func(ctx context.Context, in I) (O, error)
}

// Fallback is a [Step] that asks its alternatives in order, and saves the first answer. A later run gets that
// answer and asks none of them.
//
// It passes over an alternative that fails or whose breaker is open, except the last, which is treated as an
// ordinary step. If none has answered, a retry begins with the first again. It never falls back after an unknown
// outcome, a business failure, failure.Insufficient, [Blame], a panic, or an error that is [ErrStopped].
func Fallback[I, O any](ctx context.Context, name string, in I, alternatives ...Alternative[I, O]) (O, error) {
	bound := make([]executor.Alternative, len(alternatives))
	for i, a := range alternatives {
		if bound[i].Name = a.Name; a.Do != nil {
			bound[i].Work = bind(a.Do, in)
		}
	}
	return runStep[O](ctx, name, in, func(input []byte) ([]byte, error) { return executor.RunFallback(ctx, name, input, bound) })
}
