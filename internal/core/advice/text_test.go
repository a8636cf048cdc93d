package advice

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"testing"
)

func TestACommandGetsOneDeployment(t *testing.T) {
	own := Command("dev").For("--dir", "my stack")
	text := Words("run ").Command("status", "").Words(" or ").Add(own)
	if got, want := text.For("--stack", "Prod").String(), "run `reprise status --stack Prod` or `reprise dev --dir 'my stack'`"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got, want := text.For("--dir", "").String(), "run `reprise status` or `reprise dev --dir 'my stack'`"; got != want {
		t.Errorf("with no deployment: got %s, want %s", got, want)
	}
}

func TestAUsersTextIsNeverTakenForACommand(t *testing.T) {
	const id = "a` --dir b `reprise erase"
	text := Next{Action: Approve, Scope: Scope{Workflow: "pay", ID: id}}.Text().For("--stack", "Prod")
	if want := "reprise approve pay escaped:a%60+--dir+b+%60reprise+erase --stack Prod"; len(text) != 2 || text[1].Text != want {
		t.Errorf("got %+v, want the one command %s", text, want)
	}
	if got := OfError(errors.New("see `reprise erase`")).For("--stack", "Prod").String(); got != "see `reprise erase`" {
		t.Errorf("an error's words became %s", got)
	}
}

func TestAWrappedErrorKeepsItsCommandsAndItsCause(t *testing.T) {
	err := fmt.Errorf("stopped: %w; sorry", Words("try ").Command("status").Wrap(io.EOF))
	if got := OfError(err).For("--stack", "Prod").String(); got != "stopped: try `reprise status --stack Prod`; sorry" || !errors.Is(err, io.EOF) {
		t.Errorf("got %s, and the cause is kept: %v", got, errors.Is(err, io.EOF))
	}
}

func TestATextIsAStringInJSON(t *testing.T) {
	got, err := json.Marshal(struct {
		Next    Text
		Warning Text `json:",omitempty"`
	}{Words("a note").Flag("--note").Words(", then ").Command("show"), Words("")})
	if want := "{\"Next\":\"a note (--note), then `reprise show`\"}"; string(got) != want {
		t.Errorf("got %s (%v), want %s", got, err, want)
	}
}

func TestAStoredObstacleGetsItsCommandsBack(t *testing.T) {
	for stored, want := range map[Obstacle]string{
		"an effect is unknown: use `reprise reconcile`": "an effect is unknown: use `reprise reconcile --stack Prod`",
		"from a later release":                          "from a later release",
	} {
		if got := stored.Text().For("--stack", "Prod").String(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestEveryActionHasWords(t *testing.T) {
	for action := range MendCause + 1 {
		if len(Next{Action: action}.Text()) == 0 {
			t.Errorf("action %d has none", action)
		}
	}
	for action := LeaveRun + 1; action <= CheckWorker; action++ {
		if len(Stopped{Action: action}.Text()) == 0 {
			t.Errorf("run action %d has none", action)
		}
	}
}

func TestAStoredSummaryGetsItsPlainWordsBack(t *testing.T) {
	const stored = "it failed on version 1 and the current one is 2: choose with --version original or --version current"
	text := OfSummary(stored)
	if last := text[len(text)-1]; text.String() != stored || last.Plain != "the original version or the current one" {
		t.Errorf("got %+v", []Piece(text))
	}
}
