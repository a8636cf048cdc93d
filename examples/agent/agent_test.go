package agent

import (
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/reprise/reprise/examples/services"
	"github.com/reprise/reprise/examples/standin"
	"github.com/reprise/reprise/shared/failure"
	"github.com/reprise/reprise/shared/workflow"
	"github.com/reprise/reprise/shared/workflowtest"
)

// large is in each request to the first model.
const large = `"model":"large"`

var (
	settings = workflowtest.File("../../reprise.yaml")
	// The ticket takes four turns: it reads two documents, of which one is missing, files a note and answers.
	ticket = Ticket{Request: "Where is [order-7]?"}
)

func serve(t *testing.T, faults ...standin.Fault) (*standin.Services, workflow.Definition) {
	stand := standin.New()
	server := httptest.NewServer(stand)
	t.Cleanup(server.Close)
	stand.PutDocument("order-7", "Shipped, see [parcel-9].")
	for _, fault := range faults {
		if err := stand.Inject(fault); err != nil {
			t.Fatal(err)
		}
	}
	first, second := services.At(server.URL), services.At(server.URL)
	first.ModelName, second.ModelName = "large", "small"
	return stand, New(first, second)
}

func TestATicketIsAnsweredAndFiledOnce(t *testing.T) {
	for name, c := range map[string]struct {
		faults          []standin.Fault
		attempts, calls int
	}{
		"nothing fails":           {nil, 1, 4},
		"the first model refuses": {[]standin.Fault{{Service: standin.Model, Kind: standin.Refuse, Match: large}}, 1, 8},
		// Its breaker opens after three turns.
		"the first model is down": {[]standin.Fault{{Service: standin.Model, Kind: standin.Unavailable, Match: large}}, 1, 7},
		"a fallback, then a 429 from both after the effect": {[]standin.Fault{
			{Service: standin.Model, Kind: standin.Unavailable, Match: large, Times: 1},
			{Service: standin.Model, Kind: standin.RateLimit, Match: "filed as", Times: 2},
		}, 2, 7},
		"the effect's reply is lost": {[]standin.Fault{{Service: standin.Target, Kind: standin.DropReply, Times: 1}}, 1, 4},
	} {
		t.Run(name, func(t *testing.T) {
			stand, agent := serve(t, c.faults...)
			kit := workflowtest.New[Ticket](t, settings, agent)
			got := kit.Send("T-1", ticket)
			var answer string
			kit.Output("T-1", &answer)
			tally := stand.Tally()
			if !strings.HasPrefix(answer, "Your ticket was filed as ") || got.Attempts != c.attempts ||
				tally.Calls[standin.Model] != c.calls || tally.Calls[standin.Source] != 2 || tally.Created != 1 {
				t.Errorf("%v: %q, with %+v", got, answer, tally)
			}
		})
	}
}

func TestNoCrashFilesTwice(t *testing.T) {
	workflowtest.CrashEverywhere(t, settings, ticket, func() workflowtest.World {
		stand, agent := serve(t, standin.Fault{Service: standin.Model, Kind: standin.Truncate, Match: large})
		return workflowtest.World{Workflow: agent, Counts: func() map[string]int { return stand.Tally().Records }}
	})
}

func TestEachTurnAndToolHasItsOwnBudget(t *testing.T) {
	_, agent := serve(t)
	kit := workflowtest.New[Ticket](t, settings, agent)
	for _, step := range []string{"turn-1", "tool-1", "turn-2", "tool-2", "turn-3", "turn-4"} {
		kit.FailStep(step, 2, failure.Temporary(failure.CodeRateLimited, "slow down"))
	}
	if got := kit.Send("T-1", ticket); got.State != workflowtest.Completed || got.Attempts != 9 {
		t.Error(got)
	}
}

func TestTheModelIsToldOfARefusal(t *testing.T) {
	_, agent := serve(t)
	kit := workflowtest.New[Ticket](t, settings, agent)
	kit.FailStep("tool-3", 1, failure.Business("account_closed", "the account is closed"))
	kit.Send("T-1", ticket)
	var answer string
	if kit.Output("T-1", &answer); answer != "Your ticket was refused: account_closed." {
		t.Error(answer)
	}
}

func TestALongTicketStopsAtTheCapUntilThatIsRaised(t *testing.T) {
	stand, agent := serve(t)
	const pages = 12
	for page := 1; page < pages; page++ {
		stand.PutDocument(fmt.Sprintf("page-%d", page), fmt.Sprintf("%s Go on at [page-%d].", strings.Repeat("Small print. ", 500), page+1))
	}
	kit := workflowtest.New[Ticket](t, settings, agent)
	got := kit.Send("T-1", Ticket{Request: "What does [page-1] say?"})
	if tally := stand.Tally(); got.Failure.Code != "cap_reached" || tally.Calls[standin.Model] != 9 || tally.Created != 0 {
		t.Fatalf("%v, with %+v", got, tally)
	}
	kit.Correct("T-1", workflowtest.Correction{CapTokens: 200_000})
	if got, tally := kit.Replay("T-1"), stand.Tally(); got.State != workflowtest.Completed || tally.Calls[standin.Model] != pages+2 {
		t.Errorf("%v, with %+v", got, tally)
	}
}
