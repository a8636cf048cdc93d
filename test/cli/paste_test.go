package cli_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/internal/ui/cli"
)

// awkwardIDs are some known ones, and others put together from what shells, flags and terminals give a meaning to.
func awkwardIDs() []string {
	ids := []string{"plain", "-y", "-42", "--", "--yes", "a\nb", "a\n", `a\nb`, "\x00", "escaped:-y", "escaped:x", "a  b", " a", "it's", "`id`", "$HOME", "*", "~"}
	parts := []string{"-", "y", " ", "\t", "\n", "'", `"`, "`", `\`, "$(id)", ";", "#", "!", "%0A", "+", "é", "\u202e", "\u00a0", "\x1b[2J", "escaped:", "="}
	for random := rand.New(rand.NewPCG(1, 6)); len(ids) < 30; {
		var id string
		for range 2 + random.IntN(3) {
			id += parts[random.IntN(len(parts))]
		}
		if strings.TrimSpace(id) != "" && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// terminal is an operator at a running local stack.
type terminal struct {
	*testing.T
	dir string
}

func (t terminal) run(ctx context.Context, stdin string, stdout io.Writer, args ...string) int {
	process := cli.Process{Stdin: strings.NewReader(stdin), Stdout: stdout, Stderr: stdout, Getenv: func(string) string { return "" }}
	return cli.Run(ctx, process, append([]string{"--dir", t.dir}, args...))
}

func (t terminal) must(stdin string, args ...string) string {
	t.Helper()
	var out bytes.Buffer
	if t.run(t.Context(), stdin, &out, args...) != 0 {
		t.Fatalf("reprise %q: %s", args, &out)
	}
	return out.String()
}

func (t terminal) until(done func(status gjson.Result) bool) {
	t.Helper()
	for deadline := time.Now().Add(scriptPatience); ; time.Sleep(50 * time.Millisecond) {
		var out bytes.Buffer
		if t.run(t.Context(), "", &out, "status", "--json"); done(gjson.Parse(out.String())) {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("the status is still %s", &out)
		}
	}
}

// dossiers returns each as JSON, by its id.
func (t terminal) dossiers() map[string]string {
	all := map[string]string{}
	for line := range strings.Lines(t.must("", "list", "--state", "all", "--json")) {
		all[gjson.Get(line, "operation_id").Str] = line
	}
	return all
}

var (
	printedCommand = regexp.MustCompile("`(reprise [^`]*)`")
	blanks         = strings.NewReplacer("--patch JSON", `--patch '{"mended":true}'`, "--absent|--present|--different", "--present")
)

// paste runs a printed command through a shell as someone else, and checks that it changes exactly those dossiers.
// It returns what that printed.
func (t terminal) paste(command string, want ...string) string {
	t.Helper()
	before := t.dossiers()
	shell := exec.CommandContext(t.Context(), "sh", "-c", blanks.Replace(command))
	shell.Dir, shell.Env = filepath.Dir(t.dir), []string{"PATH=" + os.Getenv("PATH"), "REPRISE_OPERATOR=" + strings.Fields(command)[1]}
	out, err := shell.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, out)
	}
	changed := t.dossiers()
	maps.DeleteFunc(changed, func(id, now string) bool { return before[id] == now })
	if got := slices.Sorted(maps.Keys(changed)); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Fatalf("%s changed %q, want %q", command, got, want)
	}
	return string(out)
}

// failAll starts a stack whose target gives every delivery that status, and fails an operation for each id.
func failAll(test *testing.T, status int, ids []string) terminal {
	test.Parallel()
	target := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }))
	test.Cleanup(target.Close)
	t := terminal{test, filepath.Join(test.TempDir(), "it's a stack")}
	settings := filepath.Join(filepath.Dir(t.dir), "reprise.yaml")
	text := "breaker: {failures: 1000}\nworkflows: {pay: {owner: o, id_from: id, require_approval: true, http: {url: '" + target.URL + "', settle: 0s}}}"
	if err := os.WriteFile(settings, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	stopped := make(chan int)
	go func() { stopped <- t.run(t.Context(), "", io.Discard, "dev", "--config", settings) }()
	t.Cleanup(func() { <-stopped })
	t.until(func(s gjson.Result) bool { return s.Get("workflows.0").Exists() })
	var lines bytes.Buffer
	for _, id := range ids {
		_ = json.NewEncoder(&lines).Encode(map[string]string{"id": id})
	}
	t.must(lines.String(), "send", "pay", "-")
	t.until(func(s gjson.Result) bool { return s.Get("needs_person").Int() == int64(len(ids)) })
	return t
}

func (t terminal) firstCommand(verb, output string) string {
	t.Helper()
	for _, found := range printedCommand.FindAllStringSubmatch(output, -1) {
		if strings.HasPrefix(found[1], "reprise "+verb+" ") {
			return found[1]
		}
	}
	t.Fatalf("no %s is advised in\n%s", verb, output)
	return ""
}

func TestAPastedCommandChangesOnlyItsOwnDossier(t *testing.T) {
	for status, verbs := range map[int][]string{http.StatusBadRequest: {"correct", "approve"}, http.StatusGatewayTimeout: {"reconcile"}} {
		t.Run(verbs[0], func(test *testing.T) {
			t := failAll(test, status, awkwardIDs())
			for id := range t.dossiers() {
				for _, verb := range verbs {
					t.paste(t.firstCommand(verb, t.must("", "show", "--", "pay", escapedOnce(id))), id)
				}
			}
		})
	}
}

// escapedOnce lets the test name the one id that is itself another's escape.
func escapedOnce(id string) string {
	return strings.Replace(id, "escaped:-y", "escaped:escaped%3A-y", 1)
}

func TestAPastedCommandChangesOnlyItsOwnGroup(test *testing.T) {
	owners := []string{"-y", "it's $HOME; *", "a  b"}
	t := failAll(test, http.StatusBadRequest, append(awkwardIDs()[:8], "0", "1", "2"))
	for i, owner := range owners {
		t.must("", "assign", "pay", strconv.Itoa(i), "--to", owner)
	}
	for _, group := range gjson.Get(t.must("", "status", "--json"), "groups").Array() {
		var members []string
		for id, d := range t.dossiers() {
			if gjson.Get(d, "owner").Str == group.Get("owner").Str {
				members = append(members, id)
			}
		}
		next := t.paste(t.firstCommand("correct", group.Get("next_action").Str)+" --yes --dir "+`"it's a stack"`, members...)
		t.paste(t.firstCommand("approve", next)+" --yes", members...)
	}
}
