package worker

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	op "github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/operator"
	"github.com/reprise/reprise/internal/testkit/world"
	"github.com/reprise/reprise/shared/failure"
	"github.com/reprise/reprise/shared/tracing"
	"github.com/reprise/reprise/shared/workflow"
)

const (
	producerTrace = "4bf92f3577b34da6a3ce929d0e0e4736"
	producerSpan  = "00f067aa0ba902b7"
	traceParent   = "00-" + producerTrace + "-" + producerSpan + "-01"
)

// record deploys a definition with an exporter that gets spans only when the worker flushes them.
func record(t *testing.T, w *world.World, d workflow.Definition) *tracetest.InMemoryExporter {
	exporter := tracetest.NewInMemoryExporter()
	provider := sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter, sdktrace.WithBatchTimeout(time.Hour)))
	t.Cleanup(func() { w.OK(provider.Shutdown(context.Background())) })
	w.Deploy(tracing.With(provider, d)...)
	return exporter
}

func valueOf(span tracetest.SpanStub, key attribute.Key) string {
	set := attribute.NewSet(span.Attributes...)
	value, _ := set.Value(key)
	return value.AsString()
}

// outline has a line for each span, in the order of their ends: its parent, its name and its outcome.
func outline(spans tracetest.SpanStubs) (lines []string) {
	names := map[string]string{producerSpan: "producer"}
	for _, span := range spans {
		names[span.SpanContext.SpanID().String()] = span.Name
	}
	for _, span := range spans {
		line := fmt.Sprintf("%s > %s: %s %s", names[span.Parent.SpanID().String()], span.Name, valueOf(span, "reprise.outcome"), span.Status.Description)
		lines = append(lines, strings.TrimSpace(line))
	}
	return lines
}

func TestSpansContinueTheProducersTraceThroughWaitsItemsAndReplays(t *testing.T) {
	w, s := world.NewShop(t, "")
	line := &workflow.Item[int, int]{Name: "line", Do: func(ctx context.Context, n int) (int, error) { return world.Step(ctx, s, "pick", n) }}
	spec := workflow.Spec{Name: "shop", Version: "1", Effects: []workflow.AnyEffect{s.Charge}, Items: []workflow.AnyItem{line}}
	exporter := record(t, w, workflow.New(spec, func(ctx context.Context, in world.Order) (_ world.Receipt, err error) {
		if _, err = world.Step(ctx, s, "quote", 1); err == nil {
			_, err = workflow.Await[bool](ctx, "approval", 72*time.Hour)
		}
		if err == nil {
			_, err = workflow.Map(ctx, "lines", []int{1, 2}, line, workflow.Limits{Concurrency: 1, MaxFailures: 1})
		}
		if err != nil {
			return world.Receipt{}, err
		}
		return s.Charge.Run(ctx, in)
	}))
	expect := func(what string, want ...string) tracetest.SpanStubs {
		t.Helper()
		spans := exporter.GetSpans()
		exporter.Reset()
		world.Equal(t, what, outline(spans), want)
		for _, span := range spans {
			world.Equal(t, "the trace of "+span.Name, span.SpanContext.TraceID().String()+" "+span.SpanContext.TraceState().String(), producerTrace+" vendor=7")
		}
		return spans
	}
	s.Fail("pick", world.ErrDenied)
	s.Fail("charge", world.ErrDenied, world.ErrLost)
	w.SendWith("a", "traceparent", traceParent, "tracestate", "vendor=7")
	w.Wait(5 * time.Hour)
	expect("until the wait", "attempt shop > step quote: completed", "producer > attempt shop: waiting")

	w.Signal("a", "approval", "true")
	w.Settle()
	spans := expect("after it",
		"attempt shop > wait approval: completed",
		"attempt shop/line > step pick: failed permission_denied", "attempt shop > attempt shop/line: failed permission_denied",
		"attempt shop/line > step pick: completed", "attempt shop > attempt shop/line: completed",
		"attempt shop > wait lines: completed",
		"attempt shop > effect charge: failed permission_denied", "producer > attempt shop: failed permission_denied")
	world.Equal(t, "the length of the wait", spans[0].EndTime.Sub(spans[0].StartTime).Round(time.Hour), 5*time.Hour)

	w.Correct("a/lines/#1", operator.Correction{})
	expect("in a dry run")
	run := w.Redrive(world.Ready).RunID
	spans = expect("in an item's replay",
		"rehearsal shop/line > step pick: completed", "producer > rehearsal shop/line: completed", "producer > attempt shop/line: completed")
	world.Equal(t, "the run", valueOf(spans[2], "reprise.run_id"), run)

	w.Redrive(world.Fixed)
	w.Settle()
	expect("in the parent's", "producer > rehearsal shop: yielded",
		"attempt shop > effect charge: failed connection_lost", "producer > attempt shop: failed connection_lost",
		"producer > lookup charge: completed", "producer > attempt shop: completed")
}

func TestAWaitThatRunsOutAndAnUndoHaveSpans(t *testing.T) {
	w, s := world.NewShop(t, "")
	exporter := record(t, w, world.Define("1", func(ctx context.Context, in world.Order) (world.Receipt, error) {
		receipt, err := s.Charge.Run(ctx, in)
		if err == nil {
			_, err = workflow.Await[bool](ctx, "approval", time.Hour)
		}
		return receipt, err
	}, s.Charge))
	w.SendWith("a", "traceparent", traceParent)
	w.Wait(2 * time.Hour)
	w.Settle()
	w.Done(w.Operator.Abandon(w.Ctx, w.Target("a"), operator.Abandonment{Reason: "nobody answered", Undo: true}))
	world.Equal(t, "spans", outline(exporter.GetSpans()), []string{
		"attempt shop > effect charge: completed", "producer > attempt shop: waiting",
		"attempt shop > wait approval: expired", "producer > attempt shop: failed " + op.CodeWaitExpired,
		"producer > undo charge: completed",
	})
}

func TestSpansHoldNoContent(t *testing.T) {
	const id = "ada@example.com"
	for _, sensitive := range []bool{false, true} {
		w, s := world.NewShop(t, fmt.Sprint("sensitive: ", sensitive))
		s.On = func(_ context.Context, c world.Call) error {
			if c.Name == "charge" {
				return failure.Business("Ottoline Vane", "Ottoline may not order")
			}
			return nil
		}
		exporter := record(t, w, s.Version("1"))
		w.Send(id, world.Order{Item: "Ottoline's pen"})
		w.Settle()
		spans := exporter.GetSpans()
		all, err := json.Marshal(spans)
		if w.OK(err); len(spans) != 4 || strings.Contains(string(all), "Ottoline") || strings.Contains(string(all), id) == sensitive {
			t.Errorf("with sensitive %v, the spans are %s", sensitive, all)
		}
		world.Equal(t, "the key", valueOf(spans[0], "reprise.idempotency_key"), string(w.Show(id).IdempotencyKey))
	}
}

func TestAPanicOrABadTraceParentLosesNoSpan(t *testing.T) {
	w, s := world.NewShop(t, "")
	s.On = func(context.Context, world.Call) error { panic("no ink") }
	exporter := record(t, w, s.Version("1"))
	w.SendWith("a", "traceparent", "00-not-a-trace")
	w.Settle()
	w.Want("a", op.Quarantined, op.CodePanic)
	world.Equal(t, "spans", outline(exporter.GetSpans()), []string{"attempt shop > step quote: failed panic", "> attempt shop: failed panic"})
}

// stuck is a provider whose collector never answers.
type stuck struct{ *sdktrace.TracerProvider }

func (stuck) ForceFlush(ctx context.Context) error {
	<-ctx.Done()
	return ctx.Err()
}

func TestACollectorThatHangsFailsNoWork(t *testing.T) {
	w, s := world.NewShop(t, "")
	w.Deploy(tracing.With(stuck{sdktrace.NewTracerProvider()}, s.Version("1"))...)
	w.Order("a")
	w.Work()
	if w.Queued() != 0 || !w.Record("a").Closed() || !strings.Contains(w.Logs.String(), "spans were not sent") {
		t.Errorf("%d messages are left, and the log is %s", w.Queued(), &w.Logs)
	}
}
