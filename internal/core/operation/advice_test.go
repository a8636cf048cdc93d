package operation

import (
	"strings"
	"testing"
	"time"

	"github.com/reprise/reprise/internal/core/config"
	"github.com/reprise/reprise/shared/failure"
)

func TestADossiersAdviceIsWhatItStoresWithTypedCommands(t *testing.T) {
	act := Act{By: "test", At: time.Unix(1, 0)}
	denied := Failure{Family: failure.FamilyPermanent, Code: "denied", Cause: "c"}
	correct := func(r *Record) { r.Correct(Correction{}, act) }
	for _, c := range []struct {
		want            string
		requireApproval bool
		change          func(*Record)
	}{
		{"mend the cause, then `reprise redrive start --workflow pay --cause c --fixed NOTE --stack S`", false, func(*Record) {}},
		{"replay with `reprise redrive start --workflow pay --cause c --stack S`", false, correct},
		{"have someone else run `reprise approve pay 'a b' --stack S`", true, correct},
		{"compare with the target, then `reprise resolve pay 'a b' --keep|--redo --note TEXT --stack S`, or abandon", false,
			func(r *Record) { r.Reclassify(Failure{Review: true}) }},
		{"nothing, it is abandoned", false, func(r *Record) { r.Close(Closure{Outcome: OutcomeAbandoned}, act) }},
	} {
		w, r := &config.Workflow{Owner: "finance", RequireApproval: c.requireApproval}, NewRecord("pay", "a b", "")
		r.OpenDossier(w, "input", "")
		r.Quarantine(denied, act)
		c.change(r)
		d := r.Dossier(w, func(key string) string { return key })
		if got := d.Advice().For("--stack", "S").String(); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
		if want := "finance: " + strings.ReplaceAll(c.want, " --stack S", ""); d.NextOwnerAndAction != want {
			t.Errorf("it stores %s, want %s", d.NextOwnerAndAction, want)
		}
	}
}

func TestTheFirstReleasesAdviceOnAnIDThatIsAFlagIsWordedAnew(t *testing.T) {
	d := &Dossier{
		WorkflowName: "w", OperationID: "-y", Owner: "o", NeedsPerson: true, CurrentState: Quarantined, FailureCode: "invalid_input",
		NextOwnerAndAction: "o: `reprise correct w '-y' --patch JSON --note TEXT`, or abandon",
	}
	if d.MendAdvice(); d.NextOwnerAndAction != "o: `reprise correct w escaped:-y --patch JSON --note TEXT`, or abandon" {
		t.Errorf("the advice is %s", d.NextOwnerAndAction)
	}
}
