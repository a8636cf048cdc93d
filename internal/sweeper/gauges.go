package sweeper

import (
	"context"

	"github.com/reprise/reprise/internal/operation"
)

func reportGauges(ctx context.Context, env *operation.Env) error {
	tally, err := env.Records().Tally(ctx)
	if err != nil {
		return err
	}
	open := map[string]int64{}
	for group, n := range tally.Open {
		open[group.Workflow] += n
	}
	for _, workflow := range env.Config.Names() {
		env.Measure(operation.Metric{Name: "OpenDossiers", Value: float64(open[workflow]), Workflow: workflow})
	}
	return env.Records().Prune(ctx, tally, maxPruned)
}
