package edge

import (
	"encoding/json"
	"testing"

	"github.com/aws/aws-lambda-go/events"
)

func TestASampledXRayHeaderBecomesTheTraceParent(t *testing.T) {
	const root, parent = "Root=1-5759e988-bd862e3fe1be46a994272793", "Parent=53995c3f42cd8ad8"
	for _, c := range []struct{ header, own, want string }{
		{root + ";" + parent + ";Sampled=1;Lineage=1:a87bd80c:0", "", "00-5759e988bd862e3fe1be46a994272793-53995c3f42cd8ad8-01"},
		{root + ";" + parent + ";Sampled=1", "the producer's", "the producer's"},
		{root + ";" + parent + ";Sampled=0", "", ""},
		{root + ";Sampled=1", "", ""},
		{"Root=1-5759e988;" + parent + ";Sampled=1", "", ""},
	} {
		record := events.SQSMessage{EventSource: "aws:sqs", Attributes: map[string]string{"AWSTraceHeader": c.header}}
		if c.own != "" {
			record.MessageAttributes = map[string]events.SQSMessageAttribute{"traceparent": {DataType: "String", StringValue: &c.own}}
		}
		event, _ := json.Marshal(events.SQSEvent{Records: []events.SQSMessage{record}})
		executor := &spy{}
		if _, err := Worker(executor)(t.Context(), event); err != nil {
			t.Fatal(err)
		}
		if got := executor.messages[0].Attributes["traceparent"].Value; got != c.want {
			t.Errorf("%s: got %q, want %q", c.header, got, c.want)
		}
	}
}
