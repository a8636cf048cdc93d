package simulation

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"go/build"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

var mutateFlag = flag.Bool("mutate", false, "run TestMutants, which breaks each safety rule in turn")

const (
	repositoryRoot = "../.."
	// mutantOperations is how long the simulation may look for a mutant, in seeds of mutantSeedSize.
	mutantOperations = 4000
	mutantSeedSize   = 400
)

var (
	failedCheck  = regexp.MustCompile(`seed (\d+): check "(\w+)"`)
	failedTest   = regexp.MustCompile(`(?m)^--- FAIL: (\w+)`)
	declaredTest = regexp.MustCompile(`(?m)^func (Test\w+)\(`)
)

// namedTests gives a mutant, by its name, a test to run in place of its safety rule's tests. The test
// may be in any package of either module.
var namedTests = map[string]string{
	"an effect is judged at a new address":                   "TestNothingIsUndoneAtANewAddress",
	"only a signal's message wakes its operation":            "TestASignalWhoseMessageIsLostStillWakes",
	"a lookup URL's error counts as absent":                  "TestAProvedLookupsErrorIsNoAbsence",
	"a logged refusal counts as not done":                    "TestALoggedRefusalIsTheCauseAndClearsNothing",
	"a rescue's evidence counts for a later replay":          "TestAWrongFixHaltsWithinFiveAndTheRightOneReplaysOneTenantOnce",
	"a rescue removes a dead letter whose replay failed":     "TestADeadLetterStaysUnlessItsReplayIsAccepted",
	"a rescue sends a dead letter that it no longer holds":   "TestAMessageThatAnotherOperatorTookIsNotSentAgain",
	"a rescue forgets what it sent before a kill":            "TestAfterAKillAtAnyPointTheSameCommandGoesOn",
	"the HTTP client follows redirects":                      "TestSendOnceFollowsNoRedirect",
	"a corrected message closes before its items are stored": "TestAMessageStaysOpenUntilEveryItemIsStored",
	"a signal that comes under a lease wakes nobody":         "TestASignalBetweenTheLookAndTheSuspensionIsNotMissed",
	"an item that dies with its parent gets no dossier":      "TestAnItemThatDiesWithItsParentIsNotLeftBehind",
}

// TestMutants demands that the simulation, or a test of the mutant's, notices each broken rule.
func TestMutants(t *testing.T) {
	if !*mutateFlag {
		t.Skip("ask for it with -mutate")
	}
	rows := make([]string, len(mutants))
	t.Cleanup(func() { t.Log("\n| Rule | Mutant | Caught by |\n|---|---|---|\n" + strings.Join(rows, "\n")) })
	for i, m := range mutants {
		t.Run(fmt.Sprintf("%02d %s", m.rule, m.name), func(t *testing.T) {
			t.Parallel()
			overlay := m.overlay(t)
			rule, caught := "", bySimulation(t, overlay)
			if m.rule > 0 {
				rule = strconv.Itoa(m.rule)
			}
			if pattern := m.testPattern(); caught == "" && pattern != "" {
				caught = byTests(t, overlay, pattern)
			}
			rows[i] = fmt.Sprintf("| %s | %s | %s |", rule, m.name, cmp.Or(caught, "nothing"))
			if t.Log(rows[i]); caught == "" {
				t.Error("nothing noticed")
			}
		})
	}
	t.Run("nothing broken", func(t *testing.T) {
		t.Parallel()
		overlay, patterns := mutant{}.overlay(t), []string{"^TestSafetyRule"}
		for _, name := range namedTests {
			patterns = append(patterns, "^"+name+"$")
		}
		if caught := cmp.Or(bySimulation(t, overlay), byTests(t, overlay, strings.Join(patterns, "|"))); caught != "" {
			t.Errorf("%s fails with nothing broken, so the table proves nothing", caught)
		}
	})
}

func TestEveryMutantStillApplies(t *testing.T) {
	for _, m := range mutants {
		m.overlay(t)
		if pattern := m.testPattern(); pattern != "" {
			packagesWith(t, pattern)
		}
	}
	for name := range namedTests {
		if !slices.ContainsFunc(mutants, func(m mutant) bool { return m.name == name }) {
			t.Errorf("namedTests has %q, which is not the name of a mutant", name)
		}
	}
}

// overlay writes the mutated files to a temporary folder, and returns the file that tells `go` to use them.
func (m mutant) overlay(t *testing.T) string {
	dir, replace := t.TempDir(), map[string]string{}
	for i, e := range m.edits {
		original, err := filepath.Abs(filepath.Join(repositoryRoot, e.file))
		if err != nil {
			t.Fatal(err)
		}
		source, err := os.ReadFile(cmp.Or(replace[original], original))
		if err != nil {
			t.Fatal(err)
		}
		if n := strings.Count(string(source), e.old); n != 1 {
			t.Fatalf("%s has %q %d times, not once: bring the mutant up to date", e.file, e.old, n)
		}
		replace[original] = write(t, dir, strconv.Itoa(i)+".go", []byte(strings.Replace(string(source), e.old, e.new, 1)))
	}
	index, err := json.Marshal(map[string]any{"Replace": replace})
	if err != nil {
		t.Fatal(err)
	}
	return write(t, dir, "overlay.json", index)
}

func write(t *testing.T, dir, name string, data []byte) string {
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// goTest runs the tests of one folder, and returns their output. It fails if none ran, so that a
// mutant that does not compile is not counted as caught.
func goTest(t *testing.T, overlay, dir string, args ...string) string {
	command := exec.CommandContext(t.Context(), "go", append([]string{"test", "-vet=off", "-count=1", "-v", "-overlay", overlay}, args...)...)
	command.Dir = dir
	output, err := command.CombinedOutput()
	if !strings.Contains(string(output), "=== RUN") {
		t.Fatalf("no test ran (%v):\n%s", err, output)
	}
	return string(output)
}

// bySimulation names the check that failed on the lowest seed, if one did.
func bySimulation(t *testing.T, overlay string) (caught string) {
	output := goTest(t, overlay, ".", "-run", "^TestSoak$",
		"-soak", strconv.Itoa(mutantOperations), "-operations", strconv.Itoa(mutantSeedSize))
	lowest := mutantOperations
	for _, found := range failedCheck.FindAllStringSubmatch(output, -1) {
		if seed, _ := strconv.Atoi(found[1]); seed < lowest {
			lowest, caught = seed, fmt.Sprintf("`%s`, seed %d", found[2], seed)
		}
	}
	return caught
}

// testPattern matches the tests that must notice the mutant if the simulation does not: the one that
// namedTests gives it, or else those of its safety rule. It is empty if there are none.
func (m mutant) testPattern() string {
	if name := namedTests[m.name]; name != "" {
		return "^" + name + "$"
	}
	if m.rule > 0 {
		return fmt.Sprintf("^TestSafetyRule%02d", m.rule)
	}
	return ""
}

// byTests runs the tests that match a pattern, and names one that failed, if any did.
func byTests(t *testing.T, overlay, pattern string) string {
	for _, dir := range packagesWith(t, pattern) {
		if found := failedTest.FindStringSubmatch(goTest(t, overlay, dir, "-failfast", "-run", pattern)); found != nil {
			return "`" + found[1] + "`"
		}
	}
	return ""
}

// packagesWith returns the folders, in either module, that hold a test whose name matches.
func packagesWith(t *testing.T, pattern string) (dirs []string) {
	tests, err := testsByFolder()
	if err != nil {
		t.Fatal(err)
	}
	for _, dir := range slices.Sorted(maps.Keys(tests)) {
		if slices.ContainsFunc(tests[dir], regexp.MustCompile(pattern).MatchString) {
			dirs = append(dirs, dir)
		}
	}
	if len(dirs) == 0 {
		t.Fatalf("no package has a test that matches %s", pattern)
	}
	return dirs
}

// testsByFolder lists the tests that need no build tag. It reads the source, as `go test -list`
// would link every package.
var testsByFolder = sync.OnceValues(func() (map[string][]string, error) {
	tests := map[string][]string{}
	err := filepath.WalkDir(repositoryRoot, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == repositoryRoot {
			return err
		}
		dir, name := filepath.Split(path)
		if entry.IsDir() && (name[0] == '.' || name == "testdata" || name == "node_modules") {
			return filepath.SkipDir
		}
		if !strings.HasSuffix(name, "_test.go") {
			return nil
		}
		if compiled, err := build.Default.MatchFile(dir, name); !compiled {
			return err
		}
		source, err := os.ReadFile(path)
		for _, found := range declaredTest.FindAllSubmatch(source, -1) {
			tests[dir] = append(tests[dir], string(found[1]))
		}
		return err
	})
	return tests, err
})
