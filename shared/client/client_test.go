package client_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/reprise/reprise/internal/testkit/world"
	"github.com/reprise/reprise/internal/ui/gateway"
	"github.com/reprise/reprise/shared/client"
	"github.com/reprise/reprise/shared/workflow"
)

const token = "a-token-for-these-tests"

// handlerTransport serves requests in the caller's goroutine.
type handlerTransport http.HandlerFunc

func (h handlerTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	answer := httptest.NewRecorder()
	h(answer, r)
	return answer.Result(), r.Context().Err()
}

func clientOf(auth client.Auth, serve http.HandlerFunc) *client.Client {
	c := client.New("http://127.0.0.1/", "shop", auth)
	c.HTTP.Transport = handlerTransport(serve)
	return c
}

func TestASignalAndItsResultThroughTheGateway(t *testing.T) {
	w := world.Open(t, "shop", "gateway: {signals: [shop], results: [shop]}\nworkflows: {shop: {owner: finance, code: .}}",
		workflow.New(workflow.Spec{Name: "shop", Version: "1"}, func(ctx context.Context, _ world.Order) (string, error) {
			return workflow.Await[string](ctx, "ok?", time.Hour)
		}))
	serve := gateway.New(w.Env, gateway.Bearer(token)).ServeHTTP
	c := clientOf(client.Token(token), func(answer http.ResponseWriter, r *http.Request) {
		serve(answer, r)
		w.Pump()
	})
	const id = "a+b /#1&é"
	w.Order(id)
	answer, err := c.Result(w.Ctx, id)
	w.OK(err)
	world.Equal(t, "before it ran", []any{answer.Status, errors.Is(answer.Decode(new(string)), client.ErrNoResult)}, []any{client.NeverSeen, true})

	ctx, cancel := context.WithCancel(w.Ctx)
	polls := 0
	answer, err = clientOf(client.Token(token), func(answer http.ResponseWriter, r *http.Request) {
		if polls++; polls == 3 {
			cancel()
		}
		serve(answer, r)
	}).Wait(ctx, id)
	world.Equal(t, "a wait that was given up", []any{answer.Status, answer.Wait.Name, errors.Is(err, context.Canceled)}, []any{client.Waiting, "ok?", true})

	for _, want := range []client.Delivery{client.Delivered, client.Duplicate} {
		receipt, err := c.Signal(w.Ctx, id, "ok?", "<"+string(want)+">")
		w.OK(err)
		world.Equal(t, "receipt", []any{receipt.Result, receipt.By, receipt.Counts()}, []any{want, "gateway", want == client.Delivered})
	}
	var result string
	answer, err = c.Wait(w.Ctx, id)
	w.OK(errors.Join(err, answer.Decode(&result)))
	world.Equal(t, "result", result, "<delivered>")
}

func TestWhichAnswersAreTriedAgain(t *testing.T) {
	for _, c := range []struct {
		status     int
		body, want string
		tries      int
	}{
		{503, `{"error":{"code":"unavailable","message":"again"}}`, "503 unavailable: again", 4},
		{429, `{"Message":"Rate exceeded"}`, "429: Too Many Requests", 4},
		{403, `{"error":{"code":"not_allowed","message":"no"}}`, "403 not_allowed: no", 1},
		{302, "", "302: Found", 1},
		{200, "<html>", "not the gateway's", 1},
		{200, "{}", "not the gateway's", 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			var bodies []string
			_, err := clientOf(client.Token(token), func(w http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				bodies = append(bodies, string(body))
				w.Header().Set("Location", "/elsewhere")
				w.WriteHeader(c.status)
				_, _ = io.WriteString(w, c.body)
			}).Signal(t.Context(), "a", "ok", 7)
			if err == nil || !strings.Contains(err.Error(), c.want) || strings.Join(bodies, "") != strings.Repeat("7", c.tries) {
				t.Errorf("%+v: got %v after %q", c, err, bodies)
			}
		})
	}
}

func TestIAMSignsForLambda(t *testing.T) {
	settings := aws.Config{Region: "eu-west-1", Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
		return aws.Credentials{AccessKeyID: "test", SecretAccessKey: "test"}, nil
	})}
	var authorization string
	serve := func(w http.ResponseWriter, r *http.Request) {
		authorization = r.Header.Get("Authorization")
		_, _ = io.WriteString(w, `{"status":"running"}`)
	}
	if _, err := clientOf(client.IAM(settings), serve).Result(t.Context(), "a"); err != nil || !strings.Contains(authorization, "/eu-west-1/lambda/aws4_request") {
		t.Errorf("got %v, with %q", err, authorization)
	}
	if _, err := clientOf(client.IAM(aws.Config{}), serve).Result(t.Context(), "a"); err == nil {
		t.Error("a request went out unsigned")
	}
}
