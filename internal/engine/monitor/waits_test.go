package monitor_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/reprise/reprise/internal/engine/monitor"
	"github.com/reprise/reprise/internal/operator"
	"github.com/reprise/reprise/internal/store/port"
	"github.com/reprise/reprise/internal/testkit/world"
	"github.com/reprise/reprise/shared/workflow"
)

type alertKinds map[string]bool

func (k alertKinds) Alert(_ context.Context, a port.Alert) error { k[a.Kind] = true; return nil }

func TestDossiersThatOnlyWaitAgeNothing(t *testing.T) {
	// With 201 ahead of it, the failure is found by its cause.
	for _, waiters := range []int{2, 201} {
		w, s := world.NewShop(t, "alerts: {max_age: 1h, max_open: 1}")
		w.Deploy(world.Define("1", func(ctx context.Context, in world.Order) (world.Receipt, error) {
			if _, err := world.Step(ctx, s, "quote", in); err != nil {
				return world.Receipt{}, err
			}
			return workflow.Await[world.Receipt](ctx, "ok", 24*time.Hour)
		}))
		for _, id := range world.Numbered(waiters) {
			s.Fail("quote", world.ErrDown)
			w.Order(id)
			w.Pump()
		}
		w.Wait(10 * time.Minute)
		alerts := alertKinds{}
		w.Env.Alerter = alerts
		check := func(after time.Duration) {
			w.Clock.Advance(after)
			w.OK(monitor.Check(w.Ctx, w.Env))
		}
		check(2 * time.Hour)
		s.Fail("quote", world.ErrDenied)
		w.Order("failed")
		w.Pump()
		check(time.Minute)
		equal(t, "alerts", alerts, alertKinds{monitor.KindNewCode: true})
		check(time.Hour)
		equal(t, "alerts", alerts, alertKinds{monitor.KindNewCode: true, monitor.KindAge: true})

		status, err := w.Operator.Status(w.Ctx, "")
		w.OK(err)
		equal(t, "awaiting, failing groups and the oldest", []any{status.Awaiting, len(status.Failures()), status.Oldest.OperationID}, []any{int64(waiters), 1, "failed"})
	}
}

func TestADeliveryThatAwaitsItsReportAgesNothing(t *testing.T) {
	target := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer target.Close()
	w := world.Open(t, "crm", "gateway:\nworkflows: {crm: {owner: sales, alerts: {max_age: 1h, max_open: 1}, "+
		"http: {url: '"+target.URL+"', evidence: {by: report, within: 3h}}}}")
	alerts := alertKinds{}
	w.Env.Alerter = alerts
	w.Order("a", "b")
	w.Wait(2 * time.Hour)
	w.OK(monitor.Check(w.Ctx, w.Env))
	waits, err := w.Operator.Waits(w.Ctx, operator.WaitFilter{Kind: "outcome", Limit: 10})
	w.OK(err)
	equal(t, "waits and alerts", []any{len(waits.Waiters), alerts}, []any{2, alertKinds{}})

	w.Wait(2 * time.Hour)
	w.OK(monitor.Check(w.Ctx, w.Env))
	equal(t, "an age alert once no report has come", alerts[monitor.KindAge], true)
}
