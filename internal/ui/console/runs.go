package console

import (
	"errors"
	"net/http"
	"time"

	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/engine/redrive"
	"github.com/reprise/reprise/internal/operator"
	"github.com/reprise/reprise/internal/store/port"
)

// endedRuns is how many finished runs a page lists.
const endedRuns = 25

type runsPage struct {
	clock
	operator.RunPage
	Before string
}

func (c *Console) runs(w http.ResponseWriter, r *http.Request) error {
	before := r.URL.Query().Get("before")
	page, err := c.operator.ListRuns(r.Context(), before, endedRuns)
	// If that run has been purged, so have those before it.
	if err != nil && !errors.Is(err, port.ErrNotFound) {
		return err
	}
	c.render(w, r, view{Template: "runs", Title: "Redrives", Section: "runs", Refresh: 5, Data: runsPage{c.clock(), page, before}})
	return nil
}

type runPage struct {
	clock
	redrive.Report
	Ramp *chart
	// Cancelling asks for the confirmation.
	Cancelling bool
}

// Conditions words the filter that the run was started with.
func (p runPage) Conditions() []chip {
	var chips []chip
	add := func(name, value string) {
		if value != "" {
			chips = append(chips, chip{Name: name, Value: value})
		}
	}
	f := p.Filter
	for _, pair := range [][2]string{
		{"workflow", f.Workflow}, {"family", string(f.Family)}, {"code", f.Code}, {"cause", f.Cause}, {"step", f.Step},
		{"owner", f.Owner}, {"run", f.Run}, {"message id", f.MessageID},
	} {
		add(pair[0], pair[1])
	}
	for _, state := range f.States {
		add("state", string(state))
	}
	for _, label := range operation.LabelPairs(f.Labels) {
		add("label", label)
	}
	for i, at := range []time.Time{f.Since, f.Until, f.SentSince, f.SentUntil} {
		if !at.IsZero() {
			add([]string{"since", "until", "sent since", "sent until"}[i], at.UTC().Format(time.DateTime)+" UTC")
		}
	}
	if f.Limit > 0 {
		add("at most", number(f.Limit))
	}
	if p.ByIDs {
		add("ids", "from a list")
	}
	return chips
}

func (c *Console) run(w http.ResponseWriter, r *http.Request) error { return c.showRun(w, r, nil) }

func (c *Console) showRun(w http.ResponseWriter, r *http.Request, problem error) error {
	query := r.URL.Query()
	report, err := c.operator.Run(r.Context(), query.Get("id"))
	if err != nil {
		return err
	}
	page := runPage{c.clock(), report, ramp(report.Stages), query.Has("cancel") && !report.Status.Ended()}
	v := view{Template: "run", Title: "Redrive " + report.RunID, Section: "runs", Data: page, Err: problem}
	switch {
	case page.Cancelling:
	case report.Status == redrive.Running:
		v.Refresh = 1
	case !report.Status.Ended() || report.InFlight > 0:
		// Someone else may resume it, and outcomes still come in.
		v.Refresh = 3
	}
	c.render(w, r, v)
	return nil
}

// runRefusal is why a run could not be paused, resumed or cancelled.
type runRefusal struct{ error }

func (r runRefusal) Unwrap() error { return r.error }

func (c *Console) controlRun(w http.ResponseWriter, r *http.Request) (err error) {
	ctx, form, id := lasting(r), r.PostForm, r.URL.Query().Get("id")
	switch form.Get("do") {
	case "pause":
		_, err = c.operator.PauseRun(ctx, id)
	case "cancel":
		_, err = c.operator.CancelRun(ctx, id)
	case "resume":
		seen, _ := time.Parse(time.RFC3339Nano, form.Get("seen"))
		_, err = c.operator.ResumeRun(ctx, id, redrive.Resumption{
			Seen:        seen,
			AcceptCodes: form["accept"], Fixed: form.Get("fixed"), SkipFailed: form.Has("skip_failed"),
			Version: port.VersionChoice(form.Get("version")),
		})
	default:
		return invalid("a run can be paused, resumed or cancelled")
	}
	if errors.Is(err, port.ErrNotFound) {
		return err
	} else if err != nil {
		return c.showRun(w, r, runRefusal{err})
	}
	c.done(w, r, link("run", "id", id), notice{})
	return nil
}
