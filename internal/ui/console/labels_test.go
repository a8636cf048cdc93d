package console_test

import (
	"testing"

	"github.com/reprise/reprise/internal/testkit/consolerig"
)

func TestLabelsAreShownCountedAndKeptAsAFilter(t *testing.T) {
	s := consolerig.New(t)
	s.Env.Config.Workflows["invoices"].Labels = map[string]string{"customer": ".customer"}
	s.Fail("invoices", `{"currency":"USD","customer":"<i>a&b=c"}`, "a", "b")
	s.Fail("invoices", `{"currency":"USD","customer":"other"}`, "c")
	s.Fail("invoices", `{"currency":"USD"}`, "d")

	s.Get("dossiers").Follow("Count by customer").Want(200, "By customer <i>a&b=c 2 Without it 1 other 1").Without("<i>").
		Follow("other 1").Want(200, "1 dossier on this page")
	// The advice for the whole cause would name a wider set than the page shows.
	list := s.Get(consolerig.About("dossier", "invoices", "a")).Follow("<i>a&b=c").Want(200, "2 dossiers on this page").Without("reprise correct")
	list.Follow("Redrive all that match…").Press("Preview", "fixed", "mended").Want(200, "2 operations would be replayed")

	s.Get("dossiers?label=tenant%3Dx").Want(400, `no label "tenant"`)
	s.Get("dossiers?label=customer").Want(400, "NAME=VALUE")
	s.Get("dossiers?count_by=.currency").Want(400, `no label ".currency"`).Without("USD")
	for _, query := range []string{"message_id=m", "sent_since=2h", "sent_until=2h"} {
		s.Get("dossiers?"+query).Want(200, "No dossier matches").Without("reprise correct")
		s.Get("redrive?"+query).Press("Preview", "fixed", "mended").Want(200, "Nothing would be replayed")
	}
}
