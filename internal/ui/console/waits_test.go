package console_test

import (
	"testing"
	"time"

	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/operator"
	"github.com/reprise/reprise/internal/testkit/consolerig"
)

func TestAPersonFindsAWaitAndAnswersIt(t *testing.T) {
	s := consolerig.New(t)
	const id = "<img src=x> #1"
	s.Fail("invoices", consolerig.Troubled("large"), id)
	s.Fail("payouts", consolerig.Troubled("large"), "P-1")
	s.Get("waits?kind=sleep").Want(200, "Nothing waits here")
	s.Get("waits?kind=nap").Want(400, "no kind of wait")
	page := s.Get("waits?owner=finance-ops&kind=signal").Want(200, "validation", "1 wait,").Without("<img src=x", "P-1").Follow(id)
	page.Without("<img src=x").Press("Send the signal", "data", `{"half`).Want(400, "data", `{"half`)
	page.Press("Send the signal", "data", `"Ada"`, "form_key", "forged").Want(403)
	page.Press("Send the signal", "data", `"Ada"`).Want(200, "Delivered", "it is woken").Follow(id).Want(200, "It is woken").Without("Send the signal")
	page.Press("Send the signal", "data", `"Bob"`).Want(200, "Duplicate")
	s.Pass(time.Second)
	page.Press("Send the signal", "data", `"Bob"`).Want(409, "no longer waits", "Completed", "from operator")
	if booked := s.Booked[id]; len(booked) != 1 || booked[0].Customer != "Ada" {
		t.Errorf("booked %v", booked)
	}
}

func TestAWaitIsCancelledWithAReason(t *testing.T) {
	s := consolerig.New(t)
	s.Fail("invoices", consolerig.Troubled("large"), "a")
	page := s.Get("dossiers?id=a").Follow("Look in invoices")
	page.Press("Cancel the operation", "reason", "withdrawn").Want(400, "Tick the box")
	page.Press("Cancel the operation", "confirm", "on").Want(400, "is required")
	page.Press("Cancel the operation", "reason", "withdrawn", "confirm", "on", "seen", "another wait").Want(409, "no longer waits")
	page.Press("Cancel the operation", "reason", "withdrawn", "confirm", "on").Want(200, "The operation is cancelled", "withdrawn")
	s.WantState("a", operation.Abandoned)
}

func TestADossierThatOnlyWaitsIsNoOpenFailure(t *testing.T) {
	s := consolerig.New(t)
	s.Fail("invoices", `{"currency":"USD","trouble":"large"}`, "a")
	_, err := s.Operator.Correct(t.Context(), operator.Target{Workflow: "invoices", ID: "a"}, operator.Correction{Patch: []byte(`{"currency":"EUR"}`), Note: "euros"})
	s.Must(err)
	s.Get(consolerig.About("redrive", "invoices", "a")).Press("Preview").Press("Start the redrive").Want(200)
	s.Pass(time.Minute)
	s.Get("").Want(200, "Nothing needs you", "1 waiting", "Waits begun 1")
	s.Get(consolerig.About("dossier", "invoices", "a")).Want(200, "Waits at validation").Follow("See its wait").Want(200, "Answer validation")
}
