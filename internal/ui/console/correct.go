package console

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/reprise/reprise/internal/core/config"
	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/operator"
)

// The correction form keeps its state in hidden fields. "before" is the content
// that was read, and "read" names which part that was, so that comparing again
// needs no second reading. "reviewed" is the digest of the correction that the
// page showed: only that one is saved. "before" and "seen" only ever move on together.

var errNotReviewed = invalid("the form changed after it was compared, so nothing was saved; check the changes below, then save")

type correctPage struct {
	*dossierPage
	Review *review
	Rerun  []string
	// Aim is the field that advice led here for.
	Aim string
}

// review is what a correction would change.
type review struct {
	Digest string
	operator.Correction
	Lines []operator.DiffLine
	// Clashes names the fields in which it overrides a correction that was saved meanwhile.
	Clashes []string
	// Edits means that content changes, and Compared that Lines is a diff against
	// content that was read.
	Edits, Compared bool
}

// Reruns reports whether the form asks for a step to run again.
func (p *correctPage) Reruns(step string) bool { return slices.Contains(p.Rerun, step) }

func (c *Console) correctForm(w http.ResponseWriter, r *http.Request) error {
	dossier, err := c.load(r, operator.ActionCorrect)
	if err != nil {
		return err
	}
	form, aim := url.Values{"mode": {"patch"}, "part": {"input"}}, r.URL.Query().Get("to")
	if outputs := dossier.OutputsAtIssue; len(outputs) == 1 && dossier.FailedStep != "" || len(outputs) > 0 && aim == "output" {
		form.Set("part", "step:"+outputs[0])
	}
	c.drawCorrection(w, r, &correctPage{dossierPage: dossier, Aim: aim}, form, nil)
	return nil
}

func (c *Console) drawCorrection(w http.ResponseWriter, r *http.Request, page *correctPage, form url.Values, problem error) {
	page.Rerun = form["rerun"]
	v := page.view("correct", page, page.problem(problem))
	v.Form = form
	c.render(w, r, v)
}

// showCorrection draws a posted form again. If the dossier has changed since it was seen, the form offers
// no saving, and shows what became of the content that it had read.
func (c *Console) showCorrection(w http.ResponseWriter, r *http.Request, form url.Values, seen sight, compared *review, problem error) error {
	dossier, err := c.loadSeen(r, operator.ActionCorrect, seen)
	if err != nil {
		return err
	}
	if conflict := dossier.Conflict; conflict != nil {
		compared = nil
		if before, err := beforeIn(form); err == nil && form.Get("read") != "" && dossier.WhyNot() == nil {
			// Without the content, the conflict still shows the history.
			if theirs, err := c.readPart(r, conflict.Now, form); err == nil {
				conflict.Diff = operator.Diff(before, theirs)
			}
		}
	}
	c.drawCorrection(w, r, &correctPage{dossierPage: dossier, Review: compared}, form, problem)
	return nil
}

func (c *Console) correct(w http.ResponseWriter, r *http.Request) error {
	form := maps.Clone(r.PostForm)
	seen, err := postedSight(r)
	if err != nil {
		return err
	}
	do := form.Get("do")
	if before, _ := beforeIn(form); do == "edit" && form.Get("read") != "" && operator.Diff(before, []byte(form.Get("value"))) == nil {
		// Nothing has been edited, so nothing is lost by reading over it.
		form.Set("value", "")
	}
	if form.Get("read") != form.Get("part") {
		form.Del("before")
		form.Del("read")
	}
	var clashes []string
	switch {
	case do == "edit" && (form.Get("mode") != "replace" || strings.TrimSpace(form.Get("value")) == ""):
		return c.showCorrection(w, r, form, seen, nil, c.readToEdit(r, seen, form))
	case do == "edit", do == "compare":
		var content []byte
		if content, err = c.readPart(r, seen, form); err == nil {
			setBefore(form, content)
		}
	case do == "carry":
		seen, clashes, err = c.carryOver(r, seen, form)
	}
	if err != nil {
		return c.showCorrection(w, r, form, seen, nil, err)
	}
	compared, err := c.reviewOf(form)
	if err != nil {
		return c.showCorrection(w, r, form, seen, nil, err)
	}
	if compared.Clashes = clashes; do != "save" {
		return c.showCorrection(w, r, form, seen, compared, nil)
	} else if form.Get("reviewed") != compared.Digest {
		return c.showCorrection(w, r, form, seen, compared, errNotReviewed)
	}
	result, err := c.operator.Correct(lasting(r), seen.target(r), compared.Correction)
	if result == nil {
		return c.showCorrection(w, r, form, seen, nil, err)
	}
	c.acted(w, r, operator.ActionCorrect, result, err)
	return nil
}

func (c *Console) correctionOf(form url.Values) (operator.Correction, error) {
	correction := operator.Correction{
		Note: form.Get("note"), Kind: form.Get("kind"), Rerun: form["rerun"], NewKey: form.Has("new_key"), AsNew: form.Has("as_new"),
	}
	part, _, err := partOf(form.Get("part"))
	if err != nil || part.Original || part.Attributes {
		return correction, invalid("only the input or a step's output can be corrected")
	}
	value, err := jsonOf("the JSON", form.Get("value"))
	switch {
	case err != nil:
		return correction, err
	case value == nil:
	case form.Get("mode") == "replace":
		correction.Replace, correction.Step = value, part.Step
	default:
		correction.Patch, correction.Step = value, part.Step
	}
	if correction.Deadline, err = c.timeOf("the deadline", strings.TrimSpace(form.Get("deadline"))); err != nil {
		return correction, err
	}
	if !correction.Deadline.IsZero() && !correction.Deadline.After(c.operator.Now()) {
		return correction, invalid("the deadline has already passed; give a date and time to come")
	}
	if correction.Cap, err = capOf(form); err != nil {
		return correction, err
	}
	return correction, correction.Check()
}

func capOf(form url.Values) (limit config.Cap, err error) {
	if text := strings.TrimSpace(form.Get("cap_tokens")); text != "" {
		if limit.Tokens, err = strconv.Atoi(text); err != nil || limit.Tokens <= 0 {
			return limit, invalid("the cap on tokens is a whole number above zero, such as 500000")
		}
	}
	if text := strings.TrimSpace(form.Get("cap_cost")); text != "" {
		if limit.Cost, err = strconv.ParseFloat(text, 64); err != nil || limit.Cost <= 0 {
			return limit, invalid("the cap on cost is a number above zero, such as 2.50")
		}
	}
	return limit, nil
}

func (c *Console) reviewOf(form url.Values) (*review, error) {
	correction, err := c.correctionOf(form)
	if err != nil {
		return nil, err
	}
	compared := &review{Correction: correction, Edits: correction.Patch != nil || correction.Replace != nil, Compared: form.Get("read") != ""}
	before, err := beforeIn(form)
	if err != nil {
		return nil, err
	}
	after := []byte(correction.Replace)
	switch {
	case !compared.Edits:
	case correction.Patch != nil && !compared.Compared:
		compared.Lines = operator.PatchDiff(correction.Patch)
	case correction.Patch != nil:
		if after, err = operator.ApplyPatch(before, correction.Patch); err != nil {
			return nil, inputError{err}
		}
		fallthrough
	default:
		compared.Lines = operator.Diff(before, after)
	}
	asked, _ := json.Marshal(correction)
	compared.Digest = operation.Digest(string(asked), strconv.FormatBool(compared.Compared))
	return compared, nil
}
