package simulation

import (
	"bufio"
	"bytes"
	"flag"
	"fmt"
	"maps"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

var (
	seedFlag       = flag.Uint64("seed", 0, "the seed that TestSeed plays, or the first of a soak")
	operationsFlag = flag.Int("operations", 2000, "the operations of each seed of TestSeed and TestSoak")
	traceFlag      = flag.String("trace-to", "", "a file for the trace of TestSeed")
	failuresFlag   = flag.Int64("failures", 1, "start no more seeds once this many have failed")
	soakFlag       = flag.Int("soak", 0, "run TestSoak, with at least this many operations in all")
)

func TestMain(m *testing.M) {
	// A simulation's heap is small and short-lived.
	debug.SetGCPercent(400)
	os.Exit(m.Run())
}

func play(t *testing.T, options Options) (report Report) {
	t.Helper()
	var err error
	synctest.Test(t, func(*testing.T) { report, err = Run(options) })
	if err != nil {
		t.Errorf("seed %d: %v", options.Seed, err)
	}
	if report.Violation != nil {
		t.Errorf("seed %d: %v\nreproduce it with: go -C test test ./simulation -run 'TestSeed$' -seed %d -operations %d -trace-to /tmp/trace.txt",
			options.Seed, report.Violation, options.Seed, options.Operations)
	}
	return report
}

// playMany plays consecutive seeds side by side, and sums their reports.
func playMany(t *testing.T, first uint64, seeds, operations int) Report {
	t.Helper()
	total := Report{Faults: map[string]int{}, Reached: map[string]int{}}
	var taken, failed atomic.Int64
	var mu sync.Mutex
	var players sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		players.Go(func() {
			for i := taken.Add(1) - 1; i < int64(seeds) && failed.Load() < *failuresFlag; i = taken.Add(1) - 1 {
				report := play(t, Options{Seed: first + uint64(i), Operations: operations})
				if report.Violation != nil {
					failed.Add(1)
				}
				mu.Lock()
				total.add(report)
				mu.Unlock()
			}
		})
	}
	players.Wait()
	return total
}

func (r *Report) add(other Report) {
	r.Operations += other.Operations
	r.Calls += other.Calls
	r.Elapsed += other.Elapsed
	for name, n := range other.Faults {
		r.Faults[name] += n
	}
	for name, n := range other.Reached {
		r.Reached[name] += n
	}
}

func (r *Report) summary() string {
	text := fmt.Sprintf("%d operations, %d calls and faults, %s of simulated time", r.Operations, r.Calls, r.Elapsed.Round(time.Minute))
	for _, counts := range []map[string]int{r.Faults, r.Reached} {
		text += "\n"
		for _, name := range slices.Sorted(maps.Keys(counts)) {
			text += fmt.Sprintf("\n%10d  %s", counts[name], name)
		}
	}
	return text
}

// expected is what a run must come to, or it would pass without testing much.
var expected = []string{
	"operation completed", "operation abandoned", "dead-lettered by SQS", "request deduplicated", "lookup answered", "undo sent",
	"step run again after a crash or lost write", "replay granted", "run completed", "run halted", "run paused", "run cancelled",
	"operator: correct", "operator: reconcile", "operator: ask", "operator: approve", "operator: abandon", "operator: resume run",
	"operator: resolve keep", "operator: resolve redo", "operator: resolve undone", "operator: stop execution",
	"code: worker_crashed", "code: id_conflict", "code: waiting_in_order", "code: group_moved", "code: dependency_down",
	"code: effect_changed", "code: effect_not_met", "code: awaiting_outcome",
	"report applied", "report stored", "report ignored", "run of several pages completed", "dossier purged",
	"id used again after its retention", "replay to an adopted consumer", "shards raised and rolled back",
	"mended message sent", "corrected message split", "adopted work done, and then refused",
	"consumer's error read in its logs", "lookup lied", "failure under a 200",
	"sleep ended", "poll", "wait ran out", "signal delivered", "signal stored", "signal duplicate", "signal late", "item joined", "failed item left out",
	"firing sent", "firing sent again",
	"operator: cancel", "operator: preview run", "item cancelled",
}

func requireCoverage(t *testing.T, total Report) {
	t.Helper()
	if t.Failed() {
		return
	}
	for _, f := range faults {
		if total.Faults[f.name] == 0 {
			t.Errorf("no seed injected the fault %q", f.name)
		}
	}
	for _, what := range expected {
		if total.Reached[what] == 0 {
			t.Errorf("no seed reached %q", what)
		}
	}
}

func TestPromisesHoldUnderFaults(t *testing.T) {
	requireCoverage(t, playMany(t, 1, 8, 400))
}

func TestSameSeedSameTrace(t *testing.T) {
	trace := func(seed uint64) []byte {
		var lines bytes.Buffer
		play(t, Options{Seed: seed, Operations: 400, Trace: &lines})
		return lines.Bytes()
	}
	first := trace(1)
	if !bytes.Equal(first, trace(1)) {
		t.Error("one seed gave two traces")
	}
	if bytes.Equal(first, trace(2)) {
		t.Error("two seeds gave one trace")
	}
}

func TestSeed(t *testing.T) {
	if *seedFlag == 0 {
		t.Skip("choose a seed with -seed")
	}
	options := Options{Seed: *seedFlag, Operations: *operationsFlag}
	if *traceFlag != "" {
		file, err := os.Create(*traceFlag)
		if err != nil {
			t.Fatal(err)
		}
		buffer := bufio.NewWriter(file)
		options.Trace = buffer
		defer func() {
			if flushed, closed := buffer.Flush(), file.Close(); flushed != nil || closed != nil {
				t.Error(flushed, closed)
			}
		}()
	}
	report := play(t, options)
	t.Logf("trace %08x: %s", report.Digest, report.summary())
}

func TestSoak(t *testing.T) {
	if *soakFlag <= 0 || *operationsFlag <= 0 {
		t.Skip("ask for a soak with -soak 1000000")
	}
	first, seeds := max(1, *seedFlag), (*soakFlag+*operationsFlag-1) / *operationsFlag
	total := playMany(t, first, seeds, *operationsFlag)
	t.Logf("seeds %d to %d: %s", first, first+uint64(seeds)-1, total.summary())
	requireCoverage(t, total)
}
