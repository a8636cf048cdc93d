package console_test

import (
	"testing"

	"github.com/reprise/reprise/internal/core/config"
	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/testkit/consolerig"
)

func TestRaiseACap(t *testing.T) {
	s := consolerig.New(t)
	s.Env.Config.Workflows["invoices"].Cap = config.Cap{Tokens: 1000, Cost: 0.5}
	s.Fail("invoices", `{"currency":"EUR"}`, "INV-1")
	form := s.Get(consolerig.About("dossier", "invoices", "INV-1")).Want(200, "raise the cap with Correct", "1000 tokens and a cost of 0.5").
		Follow("Correct").Want(200, "New cap on tokens", "New cap on cost")
	for _, field := range [][2]string{{"cap_tokens", "5,000"}, {"cap_tokens", "0"}, {"cap_cost", "2,50"}, {"cap_cost", "NaN"}} {
		form.Press("Review the changes", "part", "input", "note", "n", field[0], field[1]).Want(400, "above zero")
	}
	raise := []string{"part", "input", "note", "a long invoice", "cap_tokens", "5000"}
	form.Press("Review the changes", raise...).Want(200, "Its cap is raised to 5000 tokens").
		Press("Save the correction", raise...).Want(200, "to 5000 tokens and a cost of 0.5")
	s.WantState("INV-1", operation.ReplayReady)
}
