package operator_test

import (
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/reprise/reprise/internal/core/config/configfile"
	internal "github.com/reprise/reprise/internal/operator"
	"github.com/reprise/reprise/internal/ui/devstack"
	"github.com/reprise/reprise/shared/operator"
)

// invoices runs what `reprise dev` would, with an invoice in each currency, whose ids are 0, 1 and so on. Its target takes
// dollars, hangs up on "lost", and refuses the rest. It returns the directory, a client, and the dossiers in order.
func invoices(t *testing.T, currencies ...string) (string, *operator.Client, []operator.Dossier) {
	t.Parallel()
	target := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch body, _ := io.ReadAll(r.Body); {
		case strings.Contains(string(body), "lost"):
			panic(http.ErrAbortHandler)
		case !strings.Contains(string(body), "USD"):
			w.WriteHeader(http.StatusForbidden)
		}
	}))
	t.Cleanup(target.Close)
	settings, err := configfile.Parse("reprise.yaml", fmt.Appendf(nil,
		"breaker: {failures: 1000}\nworkflows: {invoices: {owner: finance, labels: {currency: .currency}, http: {url: %q, timeout: 1s, settle: 1s}}}", target.URL))
	ok(t, err)
	dir := t.TempDir()
	stack, err := devstack.Start(t.Context(), devstack.Options{Config: settings, Dir: dir, Logger: slog.New(slog.DiscardHandler)})
	ok(t, err)
	t.Cleanup(func() { ok(t, stack.Stop()) })
	client := open(t, dir, "ada")
	dossiers := make([]operator.Dossier, len(currencies))
	for i, currency := range currencies {
		body, _ := json.Marshal(map[string]string{"currency": currency})
		_, err := internal.New(stack.Env(), "producer").Send(t.Context(), "invoices", []internal.Work{{ID: fmt.Sprint(i), Body: body}})
		ok(t, err)
		eventually(t, func() (bool, error) {
			dossiers[i], _, err = client.Get(t.Context(), "invoices", fmt.Sprint(i))
			return dossiers[i].NeedsPerson, err
		})
	}
	return dir, client, dossiers
}

func eventually(t *testing.T, try func() (done bool, err error)) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if done, err := try(); done {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("gave up waiting: %v", err)
		}
	}
}

func open(t *testing.T, dir, name string) *operator.Client {
	client, err := operator.OpenDir(dir, name)
	ok(t, err)
	t.Cleanup(func() { ok(t, client.Close()) })
	return client
}

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}
