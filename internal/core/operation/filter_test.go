package operation

import (
	"strings"
	"testing"
	"time"

	"github.com/reprise/reprise/internal/core/config"
)

func TestAFilterSelectsByLabelAndMessage(t *testing.T) {
	sent := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	letter := &Dossier{
		IdempotencyKey: "w/1", CurrentState: Quarantined, MessageID: "m1", LastMessageID: "m2", SentAt: sent,
		Labels: map[string]string{"tenant": "acme", "region": "eu"},
	}
	plain := &Dossier{IdempotencyKey: "w/1", CurrentState: Quarantined}
	for name, c := range map[string]struct {
		filter  Filter
		matches bool
	}{
		"a label":          {Filter{Labels: map[string]string{"tenant": "acme"}}, true},
		"another case":     {Filter{Labels: map[string]string{"tenant": "Acme"}}, false},
		"one label of two": {Filter{Labels: map[string]string{"tenant": "acme", "region": "us"}}, false},
		"the first id":     {Filter{MessageID: "m1"}, true},
		"the latest id":    {Filter{MessageID: "m2"}, true},
		"another id":       {Filter{MessageID: "m3"}, false},
		"since that time":  {Filter{SentSince: sent}, true},
		"until that time":  {Filter{SentUntil: sent}, true},
		"sent later":       {Filter{SentSince: sent.Add(1)}, false},
		"sent earlier":     {Filter{SentUntil: sent.Add(-1)}, false},
	} {
		if got := c.filter.Matches(letter); got != c.matches || c.filter.Matches(plain) || c.filter.FormatNeeded() != 2 {
			t.Errorf("%s: %v for the dead letter, %v for a dossier with none of it, and format %d", name, got, c.filter.Matches(plain), c.filter.FormatNeeded())
		}
	}
}

func TestAFilterThatCanMatchNothingIsRefused(t *testing.T) {
	c := &config.Config{Workflows: map[string]*config.Workflow{"a": {Labels: map[string]string{"tenant": "."}}, "b": {}}}
	for want, f := range map[string]Filter{
		`no label "tenent"`:     {Labels: map[string]string{"tenent": "x"}},
		"in the settings of b":  {Workflow: "B", Labels: map[string]string{"tenant": "x"}},
		"1 to 128 bytes, not 0": {Labels: map[string]string{"tenant": ""}},
		"ends before it starts": {SentSince: time.Unix(2, 0), SentUntil: time.Unix(1, 0)},
	} {
		if err := f.Normalize(c); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
