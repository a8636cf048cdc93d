package cli

import (
	"bytes"
	"io"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/reprise/reprise/internal/core/config/configfile"
	"github.com/reprise/reprise/internal/ui/devstack"
	"github.com/reprise/reprise/shared/workflow"
)

// commandLine runs a command with {} on its standard input, and returns its exit status and all its words.
type commandLine func(args ...string) (int, string)

// startBills runs a local stack with one workflow, named bills.
func startBills(t *testing.T, bills workflow.Definition) commandLine {
	t.Helper()
	cfg, err := configfile.Parse("reprise.yaml", []byte("workflows: {bills: {owner: finance, code: ./w}}"))
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	stack, err := devstack.Start(t.Context(), devstack.Options{
		Config: cfg, Dir: dir, Definitions: []workflow.Definition{bills}, Output: io.Discard, Logger: slog.New(slog.DiscardHandler),
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = stack.Stop() })
	return func(args ...string) (int, string) {
		var out bytes.Buffer
		process := Process{Stdin: strings.NewReader("{}"), Stdout: &out, Stderr: &out, Getenv: func(string) string { return "" }}
		status := Run(t.Context(), process, append(args, "--dir", dir, "--yes"))
		return status, strings.Join(strings.Fields(out.String()), " ")
	}
}

// until repeats a command until it says something.
func (run commandLine) until(t *testing.T, says string, args ...string) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if _, out := run(args...); strings.Contains(out, says) {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("%v never said %q: %s", args, says, out)
		}
	}
}
