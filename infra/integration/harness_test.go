//go:build integration

package integration

import (
	"strings"
	"testing"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// must unwraps a result: must(f())(t).
func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func executionARN(stateMachine, name string) *string {
	return new(strings.Replace(stateMachine, ":stateMachine:", ":execution:", 1) + ":" + name)
}
