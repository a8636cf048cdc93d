package main

import (
	"context"
	"log"
	"net/http"
	"os"

	"go.opentelemetry.io/contrib/instrumentation/net/http/otelhttp"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/propagation"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"github.com/reprise/reprise/shared/tracing"
	"github.com/reprise/reprise/shared/worker"
	"github.com/reprise/reprise/shared/workflow"
	"github.com/reprise/reprise/test/worker/testdata/traced/settings"
)

func main() {
	exporter, err := otlptracehttp.New(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	provider := sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter))
	otel.SetTextMapPropagator(propagation.TraceContext{})
	worker.Main(tracing.With(provider, workflow.New(workflow.Spec{Name: "chat", Version: "1"}, handle))...)
}

func handle(ctx context.Context, _ struct{}) (int, error) { return workflow.Step(ctx, "ask", 1, ask) }

func ask(ctx context.Context, _ int) (int, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, os.Getenv("MODEL_URL"), nil)
	if err != nil {
		return 0, err
	}
	request.Header.Set("Key-At-Init", settings.Key)
	request.Header.Set("Key-Now", os.Getenv("MODEL_KEY"))
	client := workflow.HTTPClient()
	client.Transport = otelhttp.NewTransport(client.Transport)
	response, err := client.Do(request)
	if err != nil {
		return 0, err
	}
	return response.StatusCode, response.Body.Close()
}
