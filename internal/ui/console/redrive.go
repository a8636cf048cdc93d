package console

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/reprise/reprise/internal/core/advice"
	"github.com/reprise/reprise/internal/core/config"
	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/engine/redrive"
	"github.com/reprise/reprise/internal/operator"
	"github.com/reprise/reprise/internal/store/port"
)

// previewEnough is where a preview stops counting, unless it is asked to count everything.
const previewEnough = 1000

// redriveFields are the form's fields. A run starts only with the values that were previewed.
var redriveFields = []string{"fixed", "kind", "version", "limit", "max_rate"}

// redrivePreview is a posted form and what came of it, kept so that its page is a GET.
type redrivePreview struct {
	form    url.Values
	problem error
	preview *redrive.Preview
	// pinned is the request that takes what the preview counted, and nothing else.
	pinned redrive.Request
	// holders are the runs that held its operations when a start was refused.
	holders []string

	mu sync.Mutex
	// run is set once it has been started.
	run string
}

func (*redrivePreview) busy() bool { return false }

func (p *redrivePreview) bytes() int { return len(p.pinned.Shown) * memberBytes }

type redrivePage struct {
	selection
	Defaults config.Redrive
	Preview  *redrive.Preview
	Ramp     *chart
	// Key names the preview, and Started the run that was made of it.
	Key, Started string
	Holders      []string
}

func holdersOf(obstacles map[advice.Obstacle]int) (runs []string) {
	for _, why := range slices.Sorted(maps.Keys(obstacles)) {
		if run := why.Holder(); run != "" {
			runs = append(runs, run)
		}
	}
	return runs
}

func (c *Console) redriveForm(w http.ResponseWriter, r *http.Request) error {
	s, err := c.selectionOf(r.Context(), r.URL.Query())
	if err != nil {
		return err
	}
	page := &redrivePage{selection: s, Defaults: c.operator.Config().Redrive, Key: r.URL.Query().Get("preview")}
	v := view{Template: "redrive", Title: "New redrive", Section: "runs", Data: page}
	if p := c.work.previews.get(page.Key); p != nil {
		p.mu.Lock()
		v.Form, v.Err, page.Preview, page.Holders, page.Started = p.form, p.problem, p.preview, p.holders, p.run
		p.mu.Unlock()
	}
	if page.Preview != nil {
		page.Ramp, page.Holders = plannedRamp(page.Preview.Stages), holdersOf(page.Preview.Ineligible)
	}
	c.render(w, r, v)
	return nil
}

func (c *Console) redrive(w http.ResponseWriter, r *http.Request) error {
	s, err := c.selectionOf(r.Context(), r.URL.Query())
	if err != nil {
		return err
	}
	form := r.PostForm
	next := &redrivePreview{form: form}
	seen := c.work.previews.get(form.Get("previewed"))
	switch {
	case form.Get("do") != "start":
		c.previewRedrive(r, s, next)
	case seen == nil || seen.preview == nil || slices.ContainsFunc(redriveFields, func(name string) bool { return form.Get(name) != seen.form.Get(name) }):
		next.problem = invalid("these settings had not been previewed, so nothing was started; check the preview below, then start")
		c.previewRedrive(r, s, next)
	default:
		run, err := c.startPreviewed(r, seen)
		if err == nil {
			c.seeOther(w, r, link("run", "id", run))
			return nil
		}
		if gone, ok := errors.AsType[*redrive.GoneError](err); ok {
			next.holders, err = holdersOf(gone.Reasons), runRefusal{sentence(gone.Advice()).Err()}
		}
		next.problem = err
	}
	c.seeOther(w, r, with("redrive", s.Query, "preview", c.work.previews.put(next)))
	return nil
}

func (c *Console) previewRedrive(r *http.Request, s selection, p *redrivePreview) {
	request, err := requestOf(s.Filter, p.form)
	if err == nil && s.Set != nil {
		request, err = c.confineRun(r.Context(), s, request)
	}
	enough := previewEnough
	if p.form.Get("do") == "count" {
		enough = 0
	}
	if err == nil {
		p.preview, err = c.operator.PreviewRedrive(r.Context(), request, enough)
	}
	if err != nil {
		p.problem = err
		return
	}
	p.pinned = p.preview.Pin(request)
}

// confineRun limits a request to the selection's set. A member that has no mark is taken as it is now.
func (c *Console) confineRun(ctx context.Context, s selection, request redrive.Request) (redrive.Request, error) {
	set := s.Set
	if slices.ContainsFunc(set.Members, func(t operator.Target) bool { return t.Mark == "" }) || len(s.Filter.IDs) != set.Count {
		var err error
		set, err = c.operator.Choose(ctx, operator.Query{Filter: s.Filter, Suits: func(d *operation.Dossier) bool {
			mark, member := s.markOf(d)
			return member && (mark == "" || mark == d.Mark())
		}})
		if err != nil {
			return request, err
		}
	}
	return set.Confine(request), nil
}

// startPreviewed starts a preview's run, or returns the one that it already has.
func (c *Console) startPreviewed(r *http.Request, p *redrivePreview) (string, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.run != "" {
		return p.run, nil
	}
	report, err := c.operator.StartRedrive(lasting(r), p.pinned)
	if err == nil {
		p.run, p.problem = report.RunID, nil
	}
	return p.run, err
}

func requestOf(filter operation.Filter, form url.Values) (request redrive.Request, err error) {
	request = redrive.Request{
		Filter: filter, Fixed: strings.TrimSpace(form.Get("fixed")), Kind: form.Get("kind"),
		Version: port.VersionChoice(form.Get("version")),
	}
	if text := strings.TrimSpace(form.Get("limit")); text != "" {
		if request.Filter.Limit, err = strconv.Atoi(text); err != nil || request.Filter.Limit < 1 {
			return request, inputError{fmt.Errorf("the limit must be a whole number above zero, not %q", text)}
		}
	}
	if text := strings.TrimSpace(form.Get("max_rate")); text != "" {
		if request.Settings.MaxRate, err = strconv.ParseFloat(text, 64); err != nil || request.Settings.MaxRate <= 0 {
			return request, inputError{fmt.Errorf("the top rate must be a number above zero, not %q", text)}
		}
	}
	return request, nil
}
