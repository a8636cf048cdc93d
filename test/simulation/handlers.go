package simulation

import (
	"context"
	"time"

	httpkind "github.com/reprise/reprise/internal/engine/kind/http"
	"github.com/reprise/reprise/shared/workflow"
)

// path lists the effects that an order has in a version, in order. The second version renames one.
func (f *flow) path(in order, version string) []effect {
	switch {
	case f.name == versionedFlow && version == "1":
		return []effect{post, charge}
	case f.name == versionedFlow:
		return []effect{publish, charge}
	case f.name != bookingFlow:
		return f.effects
	}
	path := []effect{giftWrap, ship, charge}
	if in.Collect {
		path[1] = collect
	}
	if in.Plain {
		return path[1:]
	}
	return path
}

// prompt is a step's input. The second version words its last one differently.
type prompt struct {
	Order   order  `json:"order"`
	Wording string `json:"wording,omitempty"`
}

type draft struct {
	Memo  string `json:"memo"`
	Notes string `json:"notes,omitempty"`
}

func (w *world) define(f *flow, version string) workflow.Definition {
	if f.http != "" {
		return httpkind.Definition(w.env, f.settings)
	}
	spec := workflow.Spec{Name: f.name, Version: version}
	effects := map[effect]*workflow.Effect[order, receipt]{}
	for _, e := range f.effects {
		effects[e] = w.bind(f, e)
		spec.Effects = append(spec.Effects, effects[e])
	}
	if len(f.steps) == 0 {
		return workflow.FromEffect(spec, effects[f.effects[0]])
	}
	var options []workflow.StepOption
	if f.breaker {
		options = append(options, workflow.DependsOn(dependency))
	}
	// An item is handled as its parent is, and has no items of its own.
	line := &workflow.Item[order, receipt]{Name: "line"}
	spec.Items = []workflow.AnyItem{line}
	line.Do = func(ctx context.Context, in order) (out receipt, err error) {
		in = w.fired(ctx, in)
		deadline := w.now + timeLeft(ctx)
		for i, name := range f.steps {
			asked := prompt{Order: in}
			if i > 0 {
				asked.Wording = version
			}
			written, err := workflow.Step(ctx, name, asked, func(_ context.Context, asked prompt) (draft, error) {
				return w.askModel(name, asked, deadline)
			}, options...)
			if err != nil {
				return out, err
			}
			in.Memo = written.Memo
		}
		o := w.check.operations[in.Ref]
		if err := w.mapLines(ctx, o, line); err != nil {
			return out, err
		}
		if err := w.sitOut(ctx, o); err != nil {
			return out, err
		}
		// Clear the fields that choose the path, so that a correction of them
		// changes no effect's request.
		path := f.path(in, version)
		in.Collect, in.Plain = false, false
		if len(path) > 1 && in.Ref%2 == 0 {
			in.Memo = ""
		}
		for _, e := range path {
			if out, err = effects[e].Run(ctx, in); err != nil {
				break
			}
		}
		return out, err
	}
	return workflow.New(spec, line.Do)
}

func (w *world) bind(f *flow, e effect) *workflow.Effect[order, receipt] {
	bound := &workflow.Effect[order, receipt]{
		Name: e.name, Timeout: callTimeout, Settle: settleTime, Undo: w.undo,
		Do: func(ctx context.Context, key string, in order) (receipt, error) {
			return w.request(ctx, e, key, in, w.check.operations[in.Ref].store)
		},
	}
	if e.lookup {
		bound.Lookup = w.lookUp
	}
	if e.dedup {
		bound.DedupWindow = dedupWindow
	}
	if f.breaker {
		bound.Dependency = dependency
	}
	return bound
}

// timeLeft is what the engine allowed when it made the context. Real time stands still, so it is exact.
func timeLeft(ctx context.Context) time.Duration {
	deadline, _ := ctx.Deadline()
	return time.Until(deadline)
}
