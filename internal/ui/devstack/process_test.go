package devstack

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/reprise/reprise/internal/adapter/local"
	"github.com/reprise/reprise/internal/core/config/configfile"
	"github.com/reprise/reprise/internal/engine/kind"
	"github.com/reprise/reprise/internal/store"
	"github.com/reprise/reprise/internal/store/port"
)

const settingsVariable, dirVariable = "REPRISE_TEST_SETTINGS", "REPRISE_TEST_DIR"

// TestMain runs a stack instead of the tests if dirVariable is set, which gives the tests a process to kill.
func TestMain(m *testing.M) {
	if os.Getenv(dirVariable) == "" {
		m.Run()
		return
	}
	cfg, err := configfile.Parse("reprise.yaml", []byte(os.Getenv(settingsVariable)))
	if err == nil {
		_, err = Start(context.Background(), Options{Config: cfg, ConfigDir: "testdata", Dir: os.Getenv(dirVariable)})
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	fmt.Println("ready")
	_, _ = io.Copy(io.Discard, os.Stdin)
}

func workerSettings(t *testing.T, timeout string, names ...string) string {
	settings := "workflows:\n"
	for _, name := range names {
		settings += fmt.Sprintf("  %s: {owner: ops, code: ./worker, timeout: %s, retry: {base: 10ms}, env: {MARKERS: %q}}\n", name, timeout, t.TempDir())
	}
	return settings
}

// hang sends a message on which the worker hangs, and returns a connection that ends with its process.
func hang(t *testing.T, env *store.Env) net.Conn {
	t.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	check(t, err)
	defer func() { check(t, listener.Close()) }()
	send(t, env, port.WorkQueue("hangs"), "h", fmt.Sprintf(`{"id":"h","first":"hang","witness":%q}`, listener.Addr()))
	check(t, listener.SetDeadline(time.Now().Add(patience)))
	witness, err := listener.Accept()
	check(t, err)
	t.Cleanup(func() { _ = witness.Close() })
	return witness
}

func awaitExit(t *testing.T, witness net.Conn) {
	t.Helper()
	check(t, witness.SetDeadline(time.Now().Add(patience)))
	if _, err := io.ReadAll(witness); errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatal("the worker is still running")
	}
}

func TestAWorkerHasItsSecretAsItsPackagesAreInitialised(t *testing.T) {
	t.Setenv("MODEL_KEY", "k-123")
	options, said := optionsFor(t, strings.Replace(workerSettings(t, "1m", "healthy"), "env: {", `env: {KEY: "Bearer ${ssm:/model/key}", `, 1))
	s := start(t, options)
	send(t, s.Env(), port.WorkQueue("healthy"), "a", `{"id":"a"}`)
	await(t, "the worker to print its key", func() bool { return strings.Contains(said.String(), "printed by a Bearer k-123") })
}

func TestWorkersThatCrashOrHangAreRecovered(t *testing.T) {
	t.Parallel()
	options, said := optionsFor(t, workerSettings(t, "1s", "healthy", "crashes", "hangs"))
	s := start(t, options)
	send(t, s.Env(), port.WorkQueue("healthy"), "a", `{"id":"a"}`)
	send(t, s.Env(), port.WorkQueue("crashes"), "c", `{"id":"c","first":"crash"}`)
	witness := hang(t, s.Env())

	awaitRecord(t, s.Env(), "healthy", "a", completed)
	for workflow, id := range map[string]string{"crashes": "c", "hangs": "h"} {
		if r := awaitRecord(t, s.Env(), workflow, id, completed); r.Attempts() < 2 {
			t.Errorf("%s took %d attempts, want at least 2", workflow, r.Attempts())
		}
		await(t, "the message to be deleted", func() bool { return depth(t, s.Env(), workflow) == port.Depth{} })
	}
	check(t, s.Stop())
	awaitExit(t, witness)
	for _, want := range []string{"printed by init", "printed by a", "exit status 3", "metric of healthy"} {
		if !strings.Contains(said.String(), want) {
			t.Errorf("%q was not said", want)
		}
	}
}

func TestKillAndRestart(t *testing.T) {
	t.Parallel()
	settings := workerSettings(t, "1s", "hangs")
	options, said := optionsFor(t, settings)
	dev := exec.CommandContext(t.Context(), os.Args[0])
	dev.Env, dev.Stderr = append(dev.Environ(), settingsVariable+"="+settings, dirVariable+"="+options.Dir), said
	dev.WaitDelay = time.Second
	_, err := dev.StdinPipe()
	check(t, err)
	out, err := dev.StdoutPipe()
	check(t, err)
	check(t, dev.Start())
	_, err = fmt.Fscanln(out, new(string))
	check(t, err)

	_, err = Start(t.Context(), options)
	wantError(t, err, "another `reprise dev` is running")
	cli, err := local.Open(options.Dir)
	check(t, err)
	defer func() { check(t, cli.Close()) }()
	ask := func() error {
		_, err := kind.Of(cli.Env(), "hangs").Call(t.Context(), port.Call{Verb: port.VerbCheck})
		return err
	}
	check(t, ask())

	witness := hang(t, cli.Env())
	check(t, dev.Process.Kill())
	_ = dev.Wait()
	awaitExit(t, witness)
	if err := ask(); !errors.Is(err, port.ErrWorkerUnavailable) {
		t.Errorf("with no stack running, a call gave %v", err)
	}
	check(t, cli.Env().Executions.Start(t.Context(), "while-down", []byte(`{"run_id":"no-such-run"}`)))

	start(t, options)
	check(t, ask())
	awaitRecord(t, cli.Env(), "hangs", "h", completed)
	await(t, "the execution to end", func() bool {
		running, err := cli.Env().Executions.Running(t.Context(), "while-down")
		check(t, err)
		return !running
	})
}

func TestStopKillsWhatOutlastsTheGrace(t *testing.T) {
	t.Parallel()
	options, _ := optionsFor(t, workerSettings(t, "15m", "hangs"))
	options.Grace = time.Millisecond
	s := start(t, options)
	witness := hang(t, s.Env())
	check(t, s.Stop())
	awaitExit(t, witness)

	after, err := local.Open(options.Dir)
	check(t, err)
	if got := depth(t, after.Env(), "hangs"); got != (port.Depth{InFlight: 1}) {
		t.Errorf("depth = %+v, want the message kept", got)
	}
	check(t, after.Close())
}

func TestStartSaysWhatIsWrongWithAWorker(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for code, want := range map[string]string{
		"absent": "is no folder",
		"broken": "undefined: missing",
		"nomain": "did not reach worker.Main",
		"..":     "main package",
		"worker": `registers no workflow named "invoices"`,
	} {
		options, _ := optionsFor(t, "workflows: {invoices: {owner: ops, code: "+code+"}}")
		// A failed start must release the directory for the next.
		options.Dir = dir
		_, err := Start(t.Context(), options)
		wantError(t, err, "workflow invoices: ")
		wantError(t, err, want)
	}
}
