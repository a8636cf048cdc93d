package monitor_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/reprise/reprise/internal/core/config"
	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/store"
	"github.com/reprise/reprise/internal/store/port"
	"github.com/reprise/reprise/shared/workflow"
)

func (s *shop) listed() (n int) {
	s.t.Helper()
	for _, err := range s.Env.Records().Find(s.t.Context(), operation.Filter{}, "", 50) {
		s.must(err)
		n++
	}
	return n
}

func TestChangingTheShardsLosesNoDossier(t *testing.T) {
	s := newShop(t, "max_open: 0")
	for _, shards := range []int{config.MinShards, 100, config.MaxShards, config.MinShards} {
		s.Env.Config.Shards = shards
		s.pay(10, errFrozen)
		s.pay(5, errNoReply)
	}
	s.abandon("not wanted", "order-1", "order-16", "order-31", "order-46")
	status, err := s.Operator.Status(t.Context(), "")
	s.must(err)
	equal(t, "counted", status.Open, 56)
	equal(t, "listed", s.listed(), 56)
	equal(t, "reasons", s.metrics(1).AbandonReasons[0].Count, 4)

	// Only the sweeper starts the lookup of an unknown effect, so this shows that it reads every shard.
	s.finding = new(workflow.Matching)
	s.sweep(1, 5*time.Minute)
	s.must(s.Pump(t.Context()))
	equal(t, "listed after the lookups", s.listed(), 36)

	s.takeOut("order-32")
	s.sweep(8, 16*time.Minute)
	if b := s.metrics(1).Balance; b.Stock != 35 || b.Leak != 1 {
		t.Errorf("the audit found %+v", b)
	}
	s.answerWith(nil)
	equal(t, "redriven", s.redrive().Completed, 35)
}

func TestDossiersUseEveryShardAndSlotEvenly(t *testing.T) {
	const shards, each = 40, 100
	s := newShop(t, "")
	s.Env.Config.Shards = shards
	s.park(shards * each)
	ledgers, err := s.Env.Records().SlotLedgers(t.Context(), "pay")
	s.must(err)
	counted, empty := make([]int64, shards), 0
	for slot, ledger := range ledgers {
		if counted[store.Slot(slot).Shard()] += ledger[operation.Entered]; ledger == nil {
			empty++
		}
	}
	for shard, n := range counted {
		indexed, _, err := s.Env.Records().OpenSlots(t.Context(), "pay", shard, "", 2*each)
		if s.must(err); n < each*6/10 || n > each*14/10 || int64(len(indexed)) != n {
			t.Errorf("shard %d counts %d dossiers and indexes %d, and its share is %d", shard, n, len(indexed), each)
		}
	}
	if empty > len(ledgers)/100 {
		t.Errorf("%d of %d slots are unused", empty, len(ledgers))
	}
	s.sweep(1, time.Minute)
	store := s.spy()
	if n := s.listed(); n != shards*each || store.requests > 5*shards+1 {
		t.Errorf("a walk found %d dossiers with %d queries", n, store.requests)
	}
}

// noSingleWrites refuses every write of a single item, such as the one that stores the number of shards.
type noSingleWrites struct{ port.Store }

func (s noSingleWrites) Write(ctx context.Context, writes ...port.Write) error {
	if len(writes) == 1 {
		return errors.New("throttled")
	}
	return s.Store.Write(ctx, writes...)
}

func TestNoDossierGoesWhereReadersWouldNotLook(t *testing.T) {
	s := newShop(t, "")
	store := s.Env.Store
	s.Env.Config.Shards, s.Env.Store = config.MaxShards, noSingleWrites{store}
	r := operation.NewRecord("pay", "early", "")
	r.OpenDossier(&config.Workflow{Owner: "finance"}, "", "")
	r.Quarantine(operation.Failure{Code: "frozen"}, s.Env.Act("test"))
	if err := s.Env.Records().Save(t.Context(), r); err == nil {
		t.Fatal("a dossier was written though the number of shards was not")
	}
	s.Env.Store = store
	s.must(s.Env.Records().Save(t.Context(), r))
	equal(t, "listed", s.listed(), 1)
}
