package operator

import (
	"context"

	"github.com/reprise/reprise/internal/core/operation"
)

// Histories is Sift, with each dossier's history. It holds only as many as it reads at once.
func (o *Operator) Histories(ctx context.Context, q Query, visit func(Detail) error) (Sifted, error) {
	var batch []Detail
	flush := func() error {
		err := o.env.Try(len(batch), bulkParallel, func(i int) (err error) {
			batch[i].History, err = o.records.History(ctx, batch[i].IdempotencyKey)
			return err
		})
		for i := 0; i < len(batch) && err == nil; i++ {
			err = visit(batch[i])
		}
		batch = nil
		return err
	}
	sifted, err := o.Sift(ctx, q, func(d *operation.Dossier) error {
		if batch = append(batch, Detail{Dossier: d}); len(batch) < bulkParallel {
			return nil
		}
		return flush()
	})
	if err != nil {
		return sifted, err
	}
	return sifted, flush()
}
