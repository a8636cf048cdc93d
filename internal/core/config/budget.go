package config

import (
	"cmp"
	"math"
	"strconv"
	"strings"
)

// Budget bounds retries.
type Budget struct {
	Attempts int      `json:"attempts,omitempty"`
	Base     Duration `json:"base,omitempty"`
	Max      Duration `json:"max,omitempty"`
	Within   Duration `json:"within,omitempty"`
}

// Retry is a workflow's budget, and the separate budgets of some steps and codes. Loading fills
// what those leave out from the workflow's.
type Retry struct {
	Budget `json:",inline"`
	Steps  map[string]Budget `json:"steps,omitempty"`
	Codes  map[string]Budget `json:"codes,omitempty"`
}

// StepKey returns the key of Steps that covers a step: its name, or else the pattern that matches it with the
// most characters other than *. Of two such, it is the first in alphabetical order.
func (r Retry) StepKey(step string) (key string, found bool) {
	if _, named := r.Steps[step]; named || step == "" {
		return step, named
	}
	fixed := func(pattern string) int { return len(pattern) - strings.Count(pattern, "*") }
	for pattern := range r.Steps {
		if matches(pattern, step) && (!found || cmp.Or(fixed(key)-fixed(pattern), strings.Compare(pattern, key)) < 0) {
			key, found = pattern, true
		}
	}
	return key, found
}

// matches takes * for any text. path.Match would not do: it stops at a slash, and gives a meaning to ?, [ and \,
// all of which the names of steps may hold.
func matches(pattern, name string) bool {
	parts := strings.Split(pattern, "*")
	rest, ok := strings.CutPrefix(name, parts[0])
	if !ok || len(parts) == 1 {
		return pattern == name
	}
	for _, part := range parts[1 : len(parts)-1] {
		if _, rest, ok = strings.Cut(rest, part); !ok {
			return false
		}
	}
	return strings.HasSuffix(rest, parts[len(parts)-1])
}

// Cap bounds what one operation spends on models. Zero is no bound.
type Cap struct {
	Tokens int `json:"tokens,omitempty"`
	// Cost is in the currency in which the handler records it.
	Cost float64 `json:"cost,omitempty"`
}

func (c Cap) String() string {
	var bounds []string
	if c.Tokens != 0 {
		bounds = append(bounds, strconv.Itoa(c.Tokens)+" tokens")
	}
	if c.Cost != 0 {
		bounds = append(bounds, "a cost of "+FormatCost(c.Cost))
	}
	return strings.Join(bounds, " and ")
}

// FormatCost rounds a cost for people to read: to four decimals, or to two digits if it is smaller than those show.
func FormatCost(cost float64) string {
	decimals := 4
	if cost > 0 {
		decimals = max(decimals, 1-int(math.Floor(math.Log10(cost))))
	}
	return strings.TrimSuffix(strings.TrimRight(strconv.FormatFloat(cost, 'f', decimals, 64), "0"), ".")
}
