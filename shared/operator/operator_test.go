package operator_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/reprise/reprise/shared/operator"
)

var inDollars = operator.Correct{Note: "in dollars", Patch: []byte(`{"currency":"USD"}`)}

func decide(t *testing.T, c *operator.Client, decision operator.Decision, dossiers ...operator.Dossier) []operator.Dossier {
	t.Helper()
	result, err := c.Decide(t.Context(), decision, dossiers...)
	ok(t, err)
	return result.Decided
}

func TestTheExampleReplaysWhatItSelected(t *testing.T) {
	_, client, _ := invoices(t, "$", "XXX", "$")
	run, err := billInDollars(t.Context(), client)
	ok(t, err)
	equal(t, "run", run, operator.Run{ID: run.ID, Status: operator.RunCompleted, Initial: 2, Completed: 2})
	left, err := client.Select(t.Context(), operator.Filter{})
	ok(t, err)
	if len(left) != 1 || left[0].ID != "1" || left[0].Labels["currency"] != "XXX" {
		t.Errorf("left open: %+v", left)
	}
	d, history, err := client.Get(t.Context(), "invoices", "0")
	ok(t, err)
	equal(t, "state", d.State, operator.Completed)
	if trail := fmt.Sprint(history); !strings.Contains(trail, "ada quarantined corrected billed in dollars") {
		t.Errorf("history: %s", trail)
	}
	input, err := client.Payload(t.Context(), d, "")
	ok(t, err)
	equal(t, "input", string(input), `{"currency":"USD"}`)
}

func TestADecisionLeavesAloneWhatHasChangedSinceItWasRead(t *testing.T) {
	dir, client, seen := invoices(t, "$", "$", "$", "$")
	stored, err := json.Marshal(seen[:3])
	ok(t, err)
	other := open(t, dir, "bob")
	decide(t, other, inDollars, seen[0])
	decide(t, other, operator.Abandon{Reason: "withdrawn"}, seen[1])
	equal(t, "owner", decide(t, other, operator.Assign{Owner: "sales"}, seen[2])[0].Owner, "sales")

	var later []operator.Dossier
	ok(t, json.Unmarshal(stored, &later))
	result, err := client.Decide(t.Context(), operator.Abandon{Reason: "stale"}, append(later, later...)...)
	equal(t, "ErrRefused", errors.Is(err, operator.ErrRefused), true)
	equal(t, "decided and refused", []int{len(result.Decided), len(result.Refused)}, []int{1, 2})
	for id, want := range []operator.State{operator.ReplayReady, operator.Abandoned, operator.Abandoned, operator.Quarantined} {
		d, _, err := client.Get(t.Context(), "invoices", fmt.Sprint(id))
		ok(t, err)
		equal(t, d.ID, d.State, want)
	}
	_, err = client.Payload(t.Context(), seen[0], "")
	equal(t, "a reading's ErrRefused", errors.Is(err, operator.ErrRefused), true)
}

func TestAnUnknownEffectIsReconciledResolvedAndApproved(t *testing.T) {
	dir, client, seen := invoices(t, "lost", "lost", "lost")
	_, err := client.Decide(t.Context(), operator.Reconcile{}, seen[0])
	equal(t, "asking with no lookup is refused", errors.Is(err, operator.ErrRefused), true)
	seen, err = client.Select(t.Context(), operator.Filter{States: []operator.State{operator.NeedsReconciliation}})
	ok(t, err)
	for i, c := range []struct {
		finding operator.Finding
		want    operator.State
	}{{operator.Absent, operator.ReplayReady}, {operator.Present, operator.Completed}, {operator.Different, operator.Quarantined}} {
		// Absent is refused while the request may still land.
		eventually(t, func() (bool, error) {
			result, err := client.Decide(t.Context(), operator.Reconcile{Finding: c.finding, Evidence: "the ledger"}, seen[i])
			copy(seen[i:], result.Decided)
			return err == nil, err
		})
		equal(t, string(c.finding), seen[i].State, c.want)
	}
	kept := decide(t, client, operator.Resolve{Choice: operator.Keep, Note: "close enough"}, seen[2])
	equal(t, "kept", kept[0].State != operator.Quarantined, true)
	_, err = client.Decide(t.Context(), operator.Approve{}, seen[0])
	equal(t, "one's own is refused", errors.Is(err, operator.ErrRefused), true)
	equal(t, "another's", len(decide(t, open(t, dir, "bob"), operator.Approve{}, seen[0])), 1)
}

func TestARunTakesWhatWasPreviewedOrLess(t *testing.T) {
	_, client, seen := invoices(t, "$", "$", "$", "$")
	ready := decide(t, client, inDollars, seen[:3]...)
	none, err := client.PreviewRedrive(t.Context(), operator.Redrive{})
	ok(t, err)
	_, err = none.Start(t.Context())
	equal(t, "a start of no dossiers is refused", errors.Is(err, operator.ErrRefused), true)

	preview, err := client.PreviewRedrive(t.Context(), operator.Redrive{MaxRate: 50}, ready[0], ready[1], seen[3])
	ok(t, err)
	equal(t, "eligible and not", []int{preview.Eligible, len(preview.NotEligible)}, []int{2, 1})
	decide(t, client, operator.Correct{Note: "once more"}, ready[1])
	decide(t, client, inDollars, seen[3])
	run, err := preview.Start(t.Context())
	ok(t, err)
	run, err = client.WaitRun(t.Context(), run.ID)
	ok(t, err)
	equal(t, "completed", run.Completed, 1)
	again, err := preview.Start(t.Context())
	ok(t, err)
	equal(t, "a second start", again, run)
}

func TestAHaltedRunIsResumedOrCancelled(t *testing.T) {
	_, client, seen := invoices(t, "XXX")
	preview, err := client.PreviewRedrive(t.Context(), operator.Redrive{Fixed: "or so we thought"}, seen...)
	ok(t, err)
	run, err := preview.Start(t.Context())
	ok(t, err)
	for _, c := range []struct {
		act  func() (operator.Run, error)
		want operator.RunStatus
	}{
		{func() (operator.Run, error) { return client.Run(t.Context(), run.ID) }, operator.RunHalted},
		{func() (operator.Run, error) {
			return client.ResumeRun(t.Context(), run.ID, operator.Resume{Fixed: "now"})
		}, operator.RunHalted},
		{func() (operator.Run, error) { return client.CancelRun(t.Context(), run.ID) }, operator.RunCancelled},
	} {
		_, err := c.act()
		ok(t, err)
		got, err := client.WaitRun(t.Context(), run.ID)
		ok(t, err)
		if got.Status != c.want || got.FailedAgain != 1 || got.StoppedBecause == "" {
			t.Fatalf("got %+v, want %s", got, c.want)
		}
	}
	d, _, err := client.Get(t.Context(), "invoices", "0")
	ok(t, err)
	equal(t, "attempts", d.Attempts, 3)
}

func TestAPausedRunSendsNoMore(t *testing.T) {
	_, client, seen := invoices(t, "$", "$", "$")
	preview, err := client.PreviewRedrive(t.Context(), operator.Redrive{MaxRate: 0.01}, decide(t, client, inDollars, seen...)...)
	ok(t, err)
	run, err := preview.Start(t.Context())
	ok(t, err)
	_, err = client.PauseRun(t.Context(), run.ID)
	ok(t, err)
	if run, err = client.WaitRun(t.Context(), run.ID); err != nil || run.Status != operator.RunPaused || run.Completed > 1 {
		t.Errorf("got %+v, %v", run, err)
	}
}

func errorOf[T any](_ T, err error) error { return err }

func TestAWrongCallSaysWhy(t *testing.T) {
	dir, client, seen := invoices(t, "$")
	ctx := t.Context()
	for want, err := range map[string]error{
		"a name for the history": errorOf(operator.OpenDir(dir, " ")),
		"no local stack":         errorOf(operator.OpenDir(t.TempDir(), "ada")),
		"needs its name":         errorOf(operator.OpenStack(ctx, "")),
		`"invoice"`:              errorOf(client.Select(ctx, operator.Filter{Workflow: "invoice"})),
		`no state "stuck"`:       errorOf(client.Select(ctx, operator.Filter{States: []operator.State{"stuck"}})),
		"has no Mark":            errorOf(client.Decide(ctx, inDollars, operator.Dossier{Workflow: "invoices", ID: "0"})),
		"is nil":                 errorOf(client.Decide(ctx, nil, seen...)),
		"a note":                 errorOf(client.Decide(ctx, operator.Correct{}, seen...)),
		"the Finding must be":    errorOf(client.Decide(ctx, operator.Reconcile{Evidence: "x"}, seen...)),
		"original or current":    errorOf(client.PreviewRedrive(ctx, operator.Redrive{Version: "2"}, seen...)),
		"only a preview from":    errorOf(new(operator.Preview).Start(ctx)),
	} {
		if !strings.Contains(fmt.Sprint(err), want) || errors.Is(err, operator.ErrRefused) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	_, _, err := client.Get(ctx, "invoices", "1")
	equal(t, "a dossier's ErrNotFound", errors.Is(err, operator.ErrNotFound), true)
	equal(t, "a run's ErrNotFound", errors.Is(errorOf(client.WaitRun(ctx, "none")), operator.ErrNotFound), true)
}

func TestOpenStackFollowsItsOptions(t *testing.T) {
	cloud := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprint(w, `<ErrorResponse><Error><Code>ValidationError</Code><Message>Stack with id Prod does not exist</Message></Error></ErrorResponse>`)
	}))
	defer cloud.Close()
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_ENDPOINT_URL", cloud.URL)
	_, err := operator.OpenStack(t.Context(), "Prod", config.WithRegion("eu-north-1"),
		config.WithCredentialsProvider(credentials.NewStaticCredentialsProvider("test", "test", "")))
	if !strings.Contains(fmt.Sprint(err), `no stack "Prod" in eu-north-1`) {
		t.Errorf("got %v", err)
	}
}
