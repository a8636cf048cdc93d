package gateway_test

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"github.com/reprise/reprise/internal/core/config/configfile"
	"github.com/reprise/reprise/internal/testkit/world"
	"github.com/reprise/reprise/internal/ui/gateway"
	"github.com/reprise/reprise/internal/ui/gateway/functionurl"
	"github.com/reprise/reprise/shared/workflow"
)

// waitingShop has the operation "a", which awaits a number and returns so many letters.
func waitingShop(t *testing.T, settings string) (*world.World, *fixture) {
	w := world.Open(t, "shop", "gateway: {"+settings+"}\nworkflows: {shop: {owner: finance, code: .}}",
		workflow.New(workflow.Spec{Name: "shop", Version: "1"}, func(ctx context.Context, _ world.Order) (string, error) {
			n, err := workflow.Await[int](ctx, "ok", time.Hour)
			return strings.Repeat("x", n), err
		}))
	f := &fixture{Rig: w.Rig, t: t}
	f.tokenIs(token)
	w.Order("a")
	w.Pump()
	return w, f
}

const (
	withToken  = `token: "${env:GATEWAY_TEST_TOKEN}"`
	sendSignal = "POST /workflows/shop/signals?id=a&name=ok"
	readResult = "GET /workflows/shop/result?id=a"
)

func TestSignalsAndResultsAreEachOpenedOnPurpose(t *testing.T) {
	for settings, want := range map[string][2]int{"": {403, 403}, ", signals: [shop]": {200, 403}, ", results: [shop]": {403, 200}} {
		_, f := waitingShop(t, withToken+settings)
		for i, line := range []string{sendSignal, readResult} {
			f.ask(line, "", want[i], map[int]string{200: "operation_id", 403: "not_allowed"}[want[i]])
			f.ask(line, "", 401, "unauthenticated", "Authorization", "")
		}
	}
}

func TestOnlyWorkflowsWithAWorkerAreOpened(t *testing.T) {
	const workflows = `
workflows:
  shop: {owner: a, code: .}
  orders: {owner: a, adopt: {dlq: "arn:aws:sqs:eu-west-1:111122223333:dlq", replay_to: "arn:aws:sqs:eu-west-1:111122223333:orders"}}`
	for settings, want := range map[string]string{"signals: [shoq]": `names no workflow "shoq"`, "results: [orders]": "adopted"} {
		if _, err := configfile.Parse("reprise.yaml", []byte("gateway: {"+settings+"}"+workflows)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", settings, err)
		}
	}
}

func TestASignalLeadsToAResult(t *testing.T) {
	w, f := waitingShop(t, withToken+", signals: [shop], results: [shop]")
	for _, c := range []struct {
		line, body string
		status     int
		want       string
	}{
		{"GET /workflows/shop/result", "", 400, "needs the operation's id"},
		{readResult + "&id=b", "", 400, "each once"},
		{readResult + "&wiat=1", "", 400, "takes id and wait"},
		{readResult + "%zz", "", 400, "percent-encoded"},
		{readResult + "&wait=21", "", 400, "from 0 to 20"},
		{readResult + "&wait=soon", "", 400, "from 0 to 20"},
		{"POST /workflows/shop/result?id=a", "", 405, "use GET"},
		{"POST /workflows/shop/signals?id=a", "1", 400, "its name must be"},
		{sendSignal, `{"hunter2"`, 400, "invalid_request"},
		{sendSignal, strings.Repeat("1", 128<<10+1), 413, "too_large"},
		{readResult + "b", "", 200, `"status":"never_seen"`},
		{readResult + "&wait=20", "", 200, `"status":"waiting","wait":{"name":"ok"`},
		{sendSignal + "ay", "", 200, "the operation waits at ok"},
		{sendSignal, "3", 200, `"result":"delivered","by":"gateway"`},
		{sendSignal, "4", 200, `"result":"duplicate"`},
		{readResult, "", 200, `{"operation_id":"a","status":"completed","result":"xxx"}`},
		{"POST /workflows/shop/signals?id=large&name=ok", "3000000", 200, `"result":"stored"`},
	} {
		f.ask(c.line, c.body, c.status, c.want)
		w.Pump()
	}
	world.Equal(t, "readings in the log", strings.Count(w.Logs.String(), "a result was read"), 1)
	w.Order("large")
	w.Pump()
	f.ask("GET /workflows/shop/result?id=large", "", 413, "has completed")
}

func TestASignedSignalIsItsSigners(t *testing.T) {
	w, _ := waitingShop(t, "signals: [shop]")
	const ada = "arn:aws:iam::111122223333:user/ada"
	event := events.LambdaFunctionURLRequest{RawPath: "/workflows/shop/signals", RawQueryString: "id=%61&name=ok", Body: "1"}
	event.RequestContext.HTTP.Method = http.MethodPost
	event.RequestContext.Authorizer = &events.LambdaFunctionURLRequestContextAuthorizerDescription{
		IAM: &events.LambdaFunctionURLRequestContextAuthorizerIAMDescription{UserARN: ada},
	}
	_, err := functionurl.Serve(gateway.New(w.Env, gateway.Configured(w.Env)))(t.Context(), event)
	w.OK(err)
	w.Pump()
	world.Equal(t, "sender", w.Record("a").Signals()[0].By, ada)
}
