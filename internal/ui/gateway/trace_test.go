package gateway

import (
	"maps"
	"net/http"
	"testing"
)

func TestOnlyAWellFormedTraceContextIsPassedOn(t *testing.T) {
	const parent = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01"
	for sent, want := range map[[2]string]map[string]string{
		{parent, "a=1"}:  {"traceparent": parent, "tracestate": "a=1"},
		{parent, "\xff"}: {"traceparent": parent},
		{"00-x", "a=1"}:  nil,
	} {
		if got := traceContext(http.Header{"Traceparent": {sent[0]}, "Tracestate": {sent[1]}}); !maps.Equal(got, want) {
			t.Errorf("%q gave %v", sent, got)
		}
	}
}
