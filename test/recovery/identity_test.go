package recovery

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/reprise/reprise/internal/core/message"
	op "github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/engine/intake"
	"github.com/reprise/reprise/internal/engine/kind"
	"github.com/reprise/reprise/internal/engine/redrive"
	"github.com/reprise/reprise/internal/operator"
	"github.com/reprise/reprise/internal/store/port"
	"github.com/reprise/reprise/internal/testkit/world"
)

func orderWith(id string) string { return fmt.Sprintf(`{"id":%q,"item":"pen","cents":100}`, id) }

// produce sends bodies as a producer does, with no attribute, and lets them run.
func produce(w *world.World, bodies ...string) {
	for _, body := range bodies {
		m := message.Outgoing{Body: body, Group: "g", DedupID: w.Env.NewToken()}
		w.OK(w.Env.Queues.Send(w.Ctx, port.WorkQueue(w.Name), []message.Outgoing{m})[0])
		w.Settle()
	}
}

// refusedOnce returns a shop whose target has refused the first charge of a message.
func refusedOnce(t *testing.T, settings, body string) (*world.World, *world.Shop) {
	w, s := world.NewShop(t, "id_from: id, "+settings)
	s.Fail("charge", world.ErrDenied)
	produce(w, body)
	return w, s
}

func tryPatch(w *world.World, id, patch string) (*operator.Result, error) {
	return w.Operator.Correct(w.Ctx, w.Target(id), operator.Correction{Note: "mended", Patch: []byte(patch)})
}

func openCodes(w *world.World) (codes []string) {
	for _, d := range w.Dossiers() {
		codes = append(codes, d.FailureCode)
	}
	return codes
}

func TestACorrectedIDIsADuplicateToo(t *testing.T) {
	inSNS := func(body string) string {
		return fmt.Sprintf(`{"Type":"Notification","MessageId":%q,"TopicArn":"arn:aws:sns:eu-west-1:111122223333:t","Message":%q}`, op.Digest(body), body)
	}
	for settings, wrap := range map[string]func(string) string{
		"": strings.Clone, "ordering: advance": strings.Clone, "ordering: pause": strings.Clone, "ordering: move_group": strings.Clone,
		"keep_only: [id, item, cents]":                          func(body string) string { return `{"card":"4242",` + body[1:] },
		"keep_only: [item, cents]":                              strings.Clone,
		"source: {sns: 'arn:aws:sns:eu-west-1:111122223333:t'}": inSNS,
	} {
		t.Run(settings, func(t *testing.T) {
			w, s := refusedOnce(t, settings, wrap(orderWith("INV 1")))
			world.Equal(t, "the corrected id", w.Patch("INV 1", `{"id":"INV-1"}`).CorrectedID, "INV-1")
			produce(w, wrap(orderWith("INV-1")))
			world.Equal(t, "charges before the redrive", len(s.Standing), 0)
			w.Redrive(world.Ready)
			produce(w, wrap(orderWith("INV-1")), wrap(orderWith("INV 1")))
			world.Equal(t, "charges", len(s.Standing), 1)
			world.Equal(t, "open", openCodes(w), nil)
			world.Equal(t, "shown under its new id", w.Show("INV-1").OperationID, "INV 1")
		})
	}
}

func TestAMendedMessageIsADuplicateWhateverWasCorrected(t *testing.T) {
	for name, broken := range map[string]string{"another field": `{"id":"a","item":"pen"}`, "no id": `{"item":"pen"}`, "not JSON": `{"id":"a",`} {
		t.Run(name, func(t *testing.T) {
			w, s := refusedOnce(t, "", broken)
			w.Correct(w.Dossiers()[0].OperationID, operator.Correction{Replace: []byte(orderWith("a"))})
			if run := w.Redrive(world.Fixed); run.Status == redrive.Halted {
				_, err := w.Operator.ResumeRun(w.Ctx, run.RunID, redrive.Resumption{})
				w.OK(err)
				w.AwaitRun(run.RunID)
			}
			produce(w, orderWith("a"))
			world.Equal(t, "charges", len(s.Standing), 1)
			world.Equal(t, "open", openCodes(w), nil)
		})
	}
}

func TestAnotherBodyUnderACorrectedIDGoesToAPerson(t *testing.T) {
	w, s := refusedOnce(t, "", orderWith("INV 1"))
	w.Patch("INV 1", `{"id":"INV-1"}`)
	w.Redrive(world.Ready)
	produce(w, `{"id":"INV-1","item":"ink"}`)
	world.Equal(t, "charges", len(s.Standing), 1)
	world.Equal(t, "the conflict", w.Dossiers()[0].ConflictsWith, "INV-1")

	// The conflict was another invoice, with a mistaken id.
	w.Correct(w.Dossiers()[0].OperationID, operator.Correction{AsNew: true, Patch: []byte(`{"id":"INV-2"}`)})
	w.Redrive(world.Ready)
	produce(w, `{"id":"INV-2","item":"ink"}`)
	world.Equal(t, "charges after it was accepted", len(s.Standing), 2)
}

func TestTheMendedMessageOfAnAbandonedOperationIsNotDropped(t *testing.T) {
	w, _ := refusedOnce(t, "", orderWith("INV 1"))
	w.Patch("INV 1", `{"id":"INV-1"}`)
	w.Done(w.Operator.Abandon(w.Ctx, w.Target("INV 1"), operator.Abandonment{Reason: "the producer will send it again"}))
	produce(w, orderWith("INV-1"))
	world.Equal(t, "open", openCodes(w), []string{op.CodeIDConflict})
}

func TestAnIDThatIsCorrectedTwiceOrBack(t *testing.T) {
	w, s := refusedOnce(t, "", orderWith("a"))
	settings := w.Env.Config.Workflows[w.Name]
	world.Equal(t, "renamed before", w.Record("a").Renamed(), false)
	for _, id := range []string{"b", "c", "b", "a", "c"} {
		w.Patch("a", fmt.Sprintf(`{"id":%q}`, id))
		r := w.Record("a")
		world.Equal(t, "renamed, and the id", fmt.Sprint(r.Renamed(), r.CurrentID()), "true"+id)
	}
	for input, id := range map[string]string{orderWith("a"): "a", orderWith("b"): "b", orderWith("c"): "c", orderWith("z"): "a", `{}`: "a"} {
		world.Equal(t, "the id of "+input, intake.IDOf(settings, w.Record("a"), []byte(input)), id)
	}
	w.Redrive(world.Ready)
	produce(w, orderWith("a"), orderWith("b"), orderWith("c"))
	world.Equal(t, "charges", len(s.Standing), 1)
	world.Equal(t, "a person decides on the id that was given up", w.Dossiers()[0].ConflictsWith, "b")
}

func TestAnOperationHasALimitedNumberOfIDs(t *testing.T) {
	w, _ := refusedOnce(t, "", orderWith("a"))
	for _, id := range world.Numbered(op.MaxAliases) {
		w.Patch("a", fmt.Sprintf(`{"id":%q}`, id))
	}
	w.RefusedWith("ids already")(tryPatch(w, "a", `{"id":"one more"}`))
}

func TestAnIDFromTheAttributeIsNotCorrected(t *testing.T) {
	for body, taken := range map[string]bool{orderWith("a"): false, `{"item":"pen"}`: true} {
		w, s := world.NewShop(t, "id_from: id")
		s.Fail("charge", world.ErrDenied)
		w.Send("ticket-7", body)
		w.Settle()
		w.Patch("ticket-7", `{"id":"b"}`)
		r := w.Record("ticket-7")
		world.Equal(t, "renamed, and the id", fmt.Sprint(r.Renamed(), r.CurrentID()), "falseticket-7")
		// `reprise send` makes up an id for a body with none, and would send the mended one under its own.
		world.Equal(t, "the field's id is taken", r.HasAlias("b"), taken)
	}
}

func TestACorrectionCannotTakeAnotherOperationsID(t *testing.T) {
	w, s := world.NewShop(t, "id_from: id")
	s.Fail("charge", world.ErrDenied, world.ErrDenied, world.ErrDenied)
	produce(w, orderWith("a"), orderWith("b"), orderWith("open"), orderWith("done"))
	w.Patch("b", `{"id":"alias"}`)
	before := w.Show("a").Revision
	for id, by := range map[string]string{"open": "open", "done": "done", "alias": "b"} {
		w.RefusedWith("abandon shop a --superseded-by " + by)(tryPatch(w, "a", fmt.Sprintf(`{"id":%q}`, id)))
	}
	world.Equal(t, "revision", w.Show("a").Revision, before)

	w.Clock.Advance(w.Env.Config.Retention.Std() + time.Hour)
	world.Equal(t, "an id whose retention is over", w.Patch("a", `{"id":"done"}`).CorrectedID, "done")
}

func TestABulkCorrectionGivesAnIDOnce(t *testing.T) {
	w, s := world.NewShop(t, "id_from: id")
	s.Fail("charge", world.ErrDenied, world.ErrDenied, world.ErrDenied)
	produce(w, orderWith("a"), orderWith("b"), orderWith("c"))
	selection, err := w.Operator.Select(w.Ctx, op.Filter{})
	w.OK(err)
	report, err := w.Operator.Bulk(w.Ctx, selection, func(_ context.Context, target operator.Target) (*operator.Result, error) {
		return tryPatch(w, target.ID, `{"id":"same"}`)
	}, nil)
	w.OK(err)
	world.Equal(t, "done and refused", [2]int{report.Done, report.Refused}, [2]int{1, 2})
}

// overtaken lets something else happen just before the first write of a dossier.
type overtaken struct {
	port.Store
	by func()
}

func (s *overtaken) Write(ctx context.Context, writes ...port.Write) error {
	if by := s.by; by != nil && len(writes) > 2 {
		s.by = nil
		by()
	}
	return s.Store.Write(ctx, writes...)
}

func TestAProducerThatOvertakesACorrectionKeepsTheID(t *testing.T) {
	w, s := refusedOnce(t, "", orderWith("INV 1"))
	w.Env.Store = &overtaken{w.Env.Store, func() { produce(w, orderWith("INV-1")) }}
	w.RefusedWith("already another operation's")(tryPatch(w, "INV 1", `{"id":"INV-1"}`))
	w.Redrive(world.Ready)
	world.Equal(t, "charges", len(s.Standing), 1)
}

func TestACorrectedIDLastsAsLongAsItsOperation(t *testing.T) {
	w, s := refusedOnce(t, "", orderWith("INV 1"))
	w.Patch("INV 1", `{"id":"INV-1"}`)
	afterRetention := func() {
		w.Clock.Advance(w.Env.Config.Retention.Std() + time.Hour)
		_, err := w.Sweep(w.Ctx)
		w.OK(err)
		produce(w, orderWith("INV-1"))
	}
	afterRetention()
	world.Equal(t, "charges while it is open", len(s.Standing), 0)
	w.Redrive(world.Ready)
	w.Done(w.Operator.Erase(w.Ctx, w.Target("INV-1")))
	produce(w, orderWith("INV-1"))
	world.Equal(t, "charges once it is erased", len(s.Standing), 1)
	afterRetention()
	world.Equal(t, "charges once it is purged", len(s.Standing), 2)
}

func TestOnlyACorrectedIDIsKeptFromTheFirstRelease(t *testing.T) {
	w, _ := refusedOnce(t, "", orderWith("a"))
	format := func(id string) string { return string(w.RecordItem(id).Data[:7]) }
	w.Patch("a", `{"cents":5}`)
	world.Equal(t, "with another field corrected", format("a"), `{"f":1,`)
	w.Patch("a", `{"id":"b"}`)
	world.Equal(t, "with its id corrected", format("a"), `{"f":2,`)
	world.Equal(t, "its dossier", w.Show("a").Format, 1)

	// The first release does not follow an alias, and finds a closed operation that no body matches.
	alias, err := op.DecodeRecord("", "", w.RecordItem("b").Data)
	w.OK(err)
	world.Equal(t, "the alias", fmt.Sprintln(format("b"), alias.Closed(), alias.Purged(), alias.Fingerprint() == ""), "{\"f\":1, true true true\n")
}

// report records failures that another system reports, and returns the dossier of the last.
func report(w *world.World, text string) (d *op.Dossier) {
	workflow := kind.Of(w.Env, w.Name)
	for r, err := range workflow.ReadReports("the report", strings.NewReader(text)) {
		w.OK(err)
		result, err := workflow.RecordReport(w.Ctx, r, "reporter")
		w.OK(err)
		d = result.Dossier
	}
	return d
}

func TestACapturedOperationTakesItsCorrectedID(t *testing.T) {
	for name, text := range map[string]string{
		"with a payload": `{"payload":` + orderWith("INV 1") + `,"status":403}`,
		"with none":      `{"operation_id":"run-9","status":403}`,
	} {
		t.Run(name, func(t *testing.T) {
			w, s := world.NewShop(t, "id_from: id")
			id := report(w, text).OperationID
			w.Patch(id, orderWith("INV-1"))
			world.Equal(t, "its id", w.Record(id).CurrentID(), "INV-1")
			world.Equal(t, "a later report joins", report(w, `{"payload":`+orderWith("INV-1")+`,"status":403}`).OperationID, id)
			w.Redrive(world.Ready)
			produce(w, orderWith("INV-1"))
			world.Equal(t, "charges", len(s.Standing), 1)
		})
	}
}

func TestADeadLetterWithACorrectedIDJoinsItsAdoptedOperation(t *testing.T) {
	w := world.NewAdopted(t)
	w.Read(w.Letter(map[string]any{"status": 403}), w.Letter(nil))
	w.Patch("a", `{"id":"b"}`)
	mended := w.Letter(nil)
	mended.Body = `{"id":"b"}`
	w.Read(mended)
	world.Equal(t, "open", len(w.Dossiers()), 1)
	w.Want("a", op.NeedsReconciliation, op.CodeNoCause)
}
