// Package consolerig serves the console on a rig, and reads its pages as a browser would. The
// console's own tests and the browser tests share it.
package consolerig

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/engine/executor"
	"github.com/reprise/reprise/internal/operator"
	"github.com/reprise/reprise/internal/testkit/rig"
	"github.com/reprise/reprise/internal/ui/console"
	"github.com/reprise/reprise/shared/failure"
	"github.com/reprise/reprise/shared/workflow"
)

const (
	// Origin is the address at which the console is served.
	Origin   = "http://127.0.0.1:8470"
	settings = `
workflows:
  invoices: {owner: finance-ops, code: .}
  payouts: {owner: treasury, code: ., require_approval: true}
`
)

// Invoice is the message of both workflows. Trouble picks how it fails.
type Invoice struct {
	Currency string      `json:"currency"`
	Customer string      `json:"customer,omitempty"`
	Trouble  string      `json:"trouble,omitempty"`
	N        json.Number `json:"n,omitempty"`
}

// Stack is a console on a rig, and the target of its workflows.
type Stack struct {
	*rig.Rig
	T       *testing.T
	Console *console.Console
	Base    string
	Cookie  *http.Cookie

	// Refusal is the target's answer to invoices whose trouble is "denied".
	Refusal error
	// LaterRefusal is its answer to all, once it has booked RefuseAfter.
	LaterRefusal error
	RefuseAfter  int
	Booked       map[string][]Invoice
	Undone       int
	// Book is the effect of each workflow, as its worker has it.
	Book map[string]*executor.Effect
}

// New returns an empty stack whose console is signed in to.
func New(t *testing.T) *Stack {
	t.Helper()
	s := &Stack{T: t, Booked: map[string][]Invoice{}, Refusal: failure.Permanent("permission_denied", "the ledger refused the key: it lacks the scope records.write")}
	var err error
	defined := executor.Unwrap(s.define("invoices"), s.define("payouts"))
	s.Book = map[string]*executor.Effect{"invoices": defined[0].Effects[0], "payouts": defined[1].Effects[0]}
	if s.Rig, err = rig.New(settings, defined...); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	s.Console = console.New(s.Operator, console.Stack{Name: "Production", Flag: "--stack", Value: "Production"})
	answer := s.Serve(httptest.NewRequest(http.MethodGet, s.Console.Link(Origin), nil))
	s.Base, s.Cookie = answer.Header().Get("Location"), answer.Result().Cookies()[0]
	return s
}

func (s *Stack) define(name string) workflow.Definition {
	book := &workflow.Effect[Invoice, string]{
		Name: "book", Timeout: time.Second,
		Do: func(ctx context.Context, _ string, in Invoice) (string, error) {
			switch {
			case in.Trouble == "silent":
				return "", failure.Unknown("timeout", "the ledger did not answer within its time limit")
			case in.Trouble == "denied" && s.Refusal != nil:
				return "", s.Refusal
			case s.LaterRefusal != nil && len(s.Booked) >= s.RefuseAfter:
				return "", s.LaterRefusal
			}
			id := workflow.OperationID(ctx)
			s.Booked[id] = append(s.Booked[id], in)
			return "booked", nil
		},
		Undo: func(context.Context, string, string) error { s.Undone++; return nil },
	}
	spec := workflow.Spec{Name: name, Version: "1", Effects: []workflow.AnyEffect{book}}
	return workflow.New(spec, func(ctx context.Context, in Invoice) (string, error) {
		read, err := workflow.Step(ctx, "extract", in, func(ctx context.Context, in Invoice) (Invoice, error) {
			workflow.RecordUsage(ctx, workflow.Usage{Model: "stand-in", InputTokens: 1200, OutputTokens: 80, Cost: 0.004})
			if in.Trouble == "busy" {
				return in, failure.Temporary("rate_limited", "the model asks for fewer requests")
			}
			return in, nil
		})
		if err != nil {
			return "", err
		}
		if read, err = workflow.Step(ctx, "check", read, check); err != nil {
			return "", err
		}
		if in.Trouble == "large" {
			if read.Customer, err = workflow.Await[string](ctx, "validation", 72*time.Hour); err != nil {
				return "", err
			}
		}
		booked, err := book.Run(ctx, read)
		if err == nil && in.Trouble == "late" && in.Customer == "Ada" {
			return "", failure.Business("wrong_customer", "it was booked for another customer")
		}
		return booked, err
	})
}

func check(_ context.Context, in Invoice) (Invoice, error) {
	switch {
	case in.Trouble == "markup":
		return in, failure.Business("odd", "it said <img src=x onerror=alert(1)> and stopped")
	case in.Trouble == "blank":
		return in, failure.Insufficient("supplier")
	case in.Currency != "EUR":
		return in, failure.Business("currency_mismatch", "the invoice is not in the currency of its order")
	}
	return in, nil
}

// Must ends the test on an error.
func (s *Stack) Must(err error) {
	s.T.Helper()
	if err != nil {
		s.T.Fatal(err)
	}
}

// WrongCurrency is a message that fails the check step.
const WrongCurrency = `{"currency":"GBP","customer":"Ottoline Vane"}`

// Troubled returns a message that fails in the named way: silent, denied, busy, markup or blank.
func Troubled(trouble string) string { return `{"currency":"EUR","trouble":"` + trouble + `"}` }

// Fail sends the same body under each id, and runs until the queues are empty.
func (s *Stack) Fail(workflow, body string, ids ...string) {
	s.T.Helper()
	for _, id := range ids {
		s.Must(s.Send(s.T.Context(), workflow, operator.Work{ID: id, Body: []byte(body)}))
	}
	s.Must(s.Pump(s.T.Context()))
}

// Numbered returns n ids with a prefix.
func Numbered(prefix string, n int) []string {
	ids := make([]string, n)
	for i := range ids {
		ids[i] = fmt.Sprintf("%s%04d", prefix, i+1)
	}
	return ids
}

// Pass runs the stack for a time on its fake clock.
func (s *Stack) Pass(d time.Duration) { s.T.Helper(); s.Must(s.Run(s.T.Context(), d)) }

// Show returns a dossier.
func (s *Stack) Show(workflow, id string) *operator.Detail {
	s.T.Helper()
	d, err := s.Operator.Show(s.T.Context(), operator.Target{Workflow: workflow, ID: id})
	s.Must(err)
	return d
}

// WantState checks the state of an invoice's dossier.
func (s *Stack) WantState(id string, want operation.State) {
	s.T.Helper()
	if got := s.Show("invoices", id).CurrentState; got != want {
		s.T.Fatalf("%s is %s, want %s", id, got, want)
	}
}

// Unknown leaves an operation whose effect only a person can settle.
func (s *Stack) Unknown(id string) {
	s.Fail("invoices", Troubled("silent"), id)
	s.Pass(5 * time.Minute)
}

// InReview leaves an operation whose effect was found to differ from what was sent.
func (s *Stack) InReview(id string) {
	s.Unknown(id)
	s.Get(About("reconcile", "invoices", id)).Press("Record the answer", "finding", "different", "evidence", "another total", "output", `"x"`).Want(200)
}

// Changed leaves an operation in review because it was booked for Ada, and then corrected to be for Bo.
func (s *Stack) Changed(id string) {
	s.Fail("invoices", `{"currency":"EUR","customer":"Ada","trouble":"late"}`, id)
	_, err := s.Operator.Correct(s.T.Context(), operator.Target{Workflow: "invoices", ID: id}, operator.Correction{Note: "it is Bo's", Patch: []byte(`{"customer":"Bo"}`)})
	s.Must(err)
	s.Get(About("redrive", "invoices", id)).Press("Preview").Press("Start the redrive").Want(200)
	s.Pass(time.Minute)
}

// CorrectAs mends an operation's currency in the name of an operator.
func (s *Stack) CorrectAs(name, workflow, id string) {
	_, err := operator.New(s.Env, name).Correct(s.T.Context(), operator.Target{Workflow: workflow, ID: id}, operator.Correction{Note: "the order says EUR", Patch: []byte(`{"currency":"EUR"}`)})
	s.Must(err)
}
