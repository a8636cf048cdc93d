package console_test

import (
	"net/http"
	"testing"

	"github.com/reprise/reprise/internal/operator"
	"github.com/reprise/reprise/internal/testkit/consolerig"
)

func TestTheWorkOfAWorkflowThatIsGoneIsMovedAsShown(t *testing.T) {
	s := consolerig.New(t)
	s.Fail("invoices", `{"currency":"XXX"}`, "a", "b")
	_, err := s.Sweep(t.Context())
	s.Must(err)
	s.Must(s.Send(t.Context(), "invoices", operator.Work{ID: "c", Body: []byte(`{}`)}))
	renamed := *s.Env.Config.Workflows["invoices"]
	renamed.Name, s.Env.Config.Workflows["bills"] = "bills", &renamed
	delete(s.Env.Config.Workflows, "invoices")

	s.Get("dossiers?workflow=invoices").Want(http.StatusOK, "2 dossiers")
	s.Get(consolerig.About("dossier", "invoices", "a")).Want(http.StatusOK, "no longer deployed")
	before := s.Get("").Want(http.StatusOK, "2 open dossiers and 1 queued message").Follow("Move or close them")
	before.Press("Collect").Want(http.StatusOK, "Opened 1 dossier", "3 dossiers")
	before.Press("Move", "to", "bills").Want(http.StatusBadRequest, "nothing was moved")
	s.Get(consolerig.About("dossier", "invoices", "a")).Follow("Move").Press("Move", "to", "bills").Want(http.StatusOK, "Moved 1 dossier to bills").
		Press("Move", "to", "bills").Want(http.StatusOK, "Moved 2 dossiers to bills", "no work left")
}
