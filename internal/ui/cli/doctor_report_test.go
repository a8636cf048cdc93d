package cli

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/reprise/reprise/internal/operator/doctor"
)

func TestDoctorExplainsWhatRepeatsOnce(t *testing.T) {
	survey := doctor.Survey{Region: "eu-west-1", Queues: map[string]doctor.Fact[doctor.Queue]{}, Functions: map[string]doctor.Fact[doctor.Function]{
		"consumer": doctor.Seen(doctor.Function{Name: "consumer", Timeout: time.Minute, Reserved: doctor.Seen[*int](nil), AllowsLoops: doctor.Seen(false)}),
	}}
	var mappings []doctor.Mapping
	for i := range 30 {
		name := fmt.Sprintf("orders-%02d", i)
		q := doctor.Queue{Name: name, ARN: "arn:aws:sqs:eu-west-1:123456789012:" + name, URL: "https://sqs.test/" + name, Retention: time.Hour, Visibility: time.Duration(i+1) * time.Second}
		survey.Queues[name] = doctor.Seen(q)
		mappings = append(mappings, doctor.Mapping{UUID: name, QueueARN: q.ARN, Function: "consumer", State: "Enabled", BatchSize: 10, Filtered: doctor.Seen(false)})
	}
	survey.Mappings = doctor.Seen(mappings)
	report := doctor.NewReport(doctor.Existing(survey, "", "consumer"))
	for all, explained := range map[bool]int{false: 1, true: 30} {
		var out strings.Builder
		newPrinter(&out, func(string) string { return "" }).diagnosis(report, all)
		text := out.String()
		if !strings.HasPrefix(text, "Not healthy: ") || strings.Count(text, "[item_failures]") != explained || strings.Count(text, "[visibility]") != explained ||
			strings.Count(text, "orders-29") < 4 {
			t.Errorf("with all=%t:\n%s", all, text)
		}
	}
}
