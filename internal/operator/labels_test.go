package operator_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/reprise/reprise/internal/core/message"
	op "github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/engine/intake"
	"github.com/reprise/reprise/internal/engine/redrive"
	"github.com/reprise/reprise/internal/operator"
	"github.com/reprise/reprise/internal/store/port"
	"github.com/reprise/reprise/internal/testkit/world"
)

type labels = map[string]string

// unreadable is the bucket of someone who may not read payloads.
type unreadable struct{ port.Blobs }

func (unreadable) Get(context.Context, string) ([]byte, error) {
	return nil, &port.DeniedError{Action: "s3:GetObject", Err: errors.New("403")}
}

func TestLabelsFollowTheInputUntilItIsErased(t *testing.T) {
	w, _ := world.Refused(t, "labels: {item: .item, broken: .item.name}", "a")
	world.Equal(t, "at first", w.Show("a").Labels, labels{"item": "pen"})
	w.Patch("a", `{"item":"ink"}`)
	world.Equal(t, "patched", w.Show("a").Labels, labels{"item": "ink"})

	blind := *w.Env
	blind.Blobs = unreadable{w.Env.Blobs}
	w.Done(operator.New(&blind, "bo").Correct(w.Ctx, w.Target("a"), operator.Correction{Note: "n", Replace: []byte(`{"item":"nib"}`)}))
	world.Equal(t, "replaced", w.Show("a").Labels, labels{"item": "nib"})

	w.Done(perform(w, operator.ActionAbandon, w.Target("a")))
	w.Done(w.Operator.Erase(w.Ctx, w.Target("a")))
	world.Equal(t, "erased", len(w.Show("a").Labels)+len(w.Record("a").Labels()), 0)
}

func relabel(w *world.World, id string, declared labels) (changed bool) {
	settings := w.Env.Config.Workflows[w.Name]
	settings.Labels = declared
	_, err := w.Env.Records().Apply(w.Ctx, w.Record(id), func(r *op.Record) (err error) {
		changed, err = intake.Relabel(w.Ctx, w.Env, settings, r)
		return err
	})
	w.OK(err)
	return changed
}

func TestAnOpenDossierIsRelabeledFromWithinItsEnvelope(t *testing.T) {
	w := world.NewAdopted(t)
	w.Read(message.Incoming{ID: "m1", Body: `{"Type":"Notification","TopicArn":"t","MessageId":"n1","Message":"{\"id\":\"a\",\"tenant\":\"acme\"}",
		"MessageAttributes":{"region":{"Type":"String","Value":"eu"}}}`})
	declared := labels{"tenant": ".tenant", "region": "$attributes.region"}
	world.Equal(t, "changes", []bool{relabel(w, "a", declared), relabel(w, "a", declared)}, []bool{true, false})
	world.Equal(t, "labels", w.Show("a").Labels, labels{"tenant": "acme", "region": "eu"})

	w.Read(message.Incoming{ID: "m2", Body: `{"id":"b"}`, Attributes: map[string]message.Attribute{"region": message.StringAttribute("us")}})
	world.Equal(t, "a new dossier's", w.Show("b").Labels, labels{"region": "us"})
	world.Equal(t, "changed by reading it again", relabel(w, "b", declared), false)

	w.Env.Blobs = unreadable{w.Env.Blobs}
	world.Equal(t, "changed by removing them", relabel(w, "a", nil), true)
	world.Equal(t, "labels left", len(w.Show("a").Labels), 0)
}

func TestALabelThatComesAfterAPreviewDoesNotWidenItsAction(t *testing.T) {
	w, _ := world.Refused(t, "", "shown", "later")
	relabel(w, "shown", labels{"item": ".item"})
	filter := op.Filter{Labels: labels{"item": "pen"}}
	selection, err := w.Operator.Choose(w.Ctx, operator.Query{Filter: filter})
	w.OK(err)
	w.Clock.Advance(time.Second)
	relabel(w, "later", labels{"item": ".item"})

	world.Equal(t, "replayed", w.Redrive(selection.Confine(redrive.Request{Filter: filter, Fixed: "f"})).Initial, 1)
	world.Equal(t, "abandoned", abandonAll(w, selection).Done, 0)
}

func TestOnlyARunWithANewerFilterHasFormat2(t *testing.T) {
	w, _ := world.Refused(t, "labels: {item: .item}", "a")
	for input, want := range map[string][2]int{
		`{"fixed":"f","labels":{"item":"ink"}}`:             {2, 0},
		`{"fixed":"f","message_id":"m"}`:                    {2, 0},
		`{"fixed":"f","sent_since":"2020-01-01T00:00:00Z"}`: {2, 0},
		`{"fixed":"f","sent_until":"2999-01-01T00:00:00Z"}`: {2, 0},
		`{"fixed":"f","code":"other"}`:                      {1, 0},
		`{"fixed":"f","labels":{"item":"pen"}}`:             {2, 1},
	} {
		name := op.Digest(input)
		w.OK(w.Env.Executions.Start(w.Ctx, name, []byte(input)))
		id := "sfn-" + op.Digest(name)[:16]
		w.AwaitRun(id)
		run, err := redrive.Load(w.Ctx, w.Env, id)
		w.OK(err)
		world.Equal(t, "format and members of "+input, [2]int{run.Format, run.Initial}, want)
	}
}
