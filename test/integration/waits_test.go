//go:build integration

package integration

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/examples/standin"
	"github.com/reprise/reprise/internal/core/operation"
)

// awaitWait waits until an operation is listed at a wait.
func (f flow) awaitWait(id, name string) {
	f.t.Helper()
	f.eventually(func() string {
		listed := f.reprise("Viewer", "", "waits", f.name, "--name", name, "--json")
		if !gjson.Get(listed, fmt.Sprintf(`..#(operation_id==%q)`, id)).Exists() {
			return fmt.Sprintf("%s does not wait at %s: %s", id, name, listed)
		}
		return ""
	})
}

func (f flow) result(id string) gjson.Result {
	f.t.Helper()
	return gjson.Parse(f.reprise("Operator+PayloadReader", "", "result", f.name, id, "--timeout", patience.String()))
}

func TestAnOperationWaitsInEveryWayAndGivesItsResult(t *testing.T) {
	f := use(t, "waits")
	f.inject(standin.Fault{Service: standin.Target, Kind: standin.Forbidden, Match: "bad"})
	// Neither the message nor the result fits in a record.
	padding := strings.Repeat("x", 200_000)
	f.send(sendInput("trip", fmt.Sprintf(`{"parts":["flight","late","bad"],"padding":%q}`, padding)), sendInput("off", `{"parts":["boat"]}`))

	f.awaitWait("trip", "permit")
	f.reprise("Operator", "", "signal", f.name, "trip", "permit", "--data", `"visa"`)
	f.awaitRequests("GET /source/visa", 2)
	if found := f.dossiers(operation.States...); len(found) > 0 {
		t.Errorf("waiting counted as a failure: %+v", found[0])
	}
	f.PutDocument("visa", "granted")
	if got := f.result("trip"); got.Get("booked").Raw != `["flight","late",""]` || got.Get("padding").Str != padding || got.Get("by").Str == "" {
		t.Errorf("the result is %.200s", got.Raw)
	}

	f.await("trip/parts/bad", operation.Quarantined)
	f.Clear("", "")
	f.reprise("Operator", "", "redrive", "start", "--workflow", f.name, "--fixed", "Granted access", "--wait", "--yes")
	f.await("trip/parts/bad", operation.Completed)

	f.awaitWait("off", "permit")
	f.reprise("Operator", "", "cancel", f.name, "off", "--reason", "Called off")
	f.await("off", operation.Abandoned)
	if tally := f.Tally(); tally.Distinct != 3 || tally.Duplicates != 0 {
		t.Errorf("the target has %d records and %d duplicates, want 3 and none", tally.Distinct, tally.Duplicates)
	}
}

func TestTheSweeperFiresASchedule(t *testing.T) {
	f := use(t, "waits")
	var id string
	f.eventually(func() string {
		status := f.reprise("Viewer", "", "status", f.name, "--json")
		if id = gjson.Get(status, "schedules.0.last.operation_id").Str; id == "" {
			return "nothing has fired: " + status
		}
		return ""
	})
	if got := f.result(id); got.Get("padding").Str != "scheduled" {
		t.Errorf("%s gave %s", id, got.Raw)
	}
}
