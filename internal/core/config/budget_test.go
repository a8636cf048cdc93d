package config_test

import (
	"testing"

	"github.com/reprise/reprise/internal/core/config"
)

func TestStepKey(t *testing.T) {
	retry := config.Retry{Steps: map[string]config.Budget{
		"turn-*": {}, "turn-*/tool-*": {}, "turn-1": {}, "*-save": {}, "ab*ba": {}, "a[1]?": {}, "x*": {}, "*x": {},
	}}
	for step, want := range map[string]string{
		"turn-1": "turn-1", "turn-12": "turn-*", "turn-": "turn-*", "turn-2/plan": "turn-*", "turn-2/tool-1": "turn-*/tool-*",
		"my-turn-2": "", "draft-save": "*-save", "abba": "ab*ba", "aba": "", "a[1]?": "a[1]?", "a1b": "", "xx": "*x", "": "",
	} {
		if key, found := retry.StepKey(step); key != want || found != (want != "") {
			t.Errorf("%q is covered by %q (%t), want %q", step, key, found, want)
		}
	}
	if key, found := (config.Retry{Steps: map[string]config.Budget{"*": {}}}).StepKey(""); found {
		t.Errorf("a failure outside any step is covered by %q", key)
	}
}

func TestACostIsRoundedAndNeverToNothing(t *testing.T) {
	for cost, want := range map[float64]string{0.30000000000000004: "0.3", 12.3456789: "12.3457", 100: "100", 0.000012345: "0.000012", 0: "0"} {
		if got := config.FormatCost(cost); got != want {
			t.Errorf("%v is written %s, want %s", cost, got, want)
		}
	}
}
