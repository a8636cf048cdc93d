package console

import (
	"cmp"
	"slices"
	"strings"

	"github.com/reprise/reprise/internal/core/advice"
	"github.com/reprise/reprise/internal/core/operation"
)

// piece is a stretch of advice as the template "prose" draws it: words, a link, or a command that only a terminal can run.
type piece struct {
	Text, Link string
	Command    bool
}

// pieces turns commands into links, and leaves out flags, since a form has fields instead.
func (c *Console) pieces(text advice.Text) (all []piece) {
	for _, p := range text.For(c.stack.Flag, c.stack.Value) {
		switch p.Kind {
		case advice.KindFlag:
		case advice.KindWords:
			all = append(all, piece{Text: visible(cmp.Or(p.Plain, p.Text))})
		case advice.KindCommand:
			if page := pageOf(p); page != "" {
				all = append(all, piece{Text: cmp.Or(commandLabels[p.Verb+" "+p.Flag], commandLabels[p.Verb], words(p.Verb)), Link: page})
			} else {
				all = append(all, piece{Text: visible(p.Text), Command: true})
			}
		}
	}
	return all
}

// plain returns a stored summary or halt message without the flags that it may name.
func plain(stored string) string {
	var out strings.Builder
	for _, p := range advice.OfSummary(stored) {
		out.WriteString(cmp.Or(p.Plain, p.Text))
	}
	return out.String()
}

// commandLabels names a command's link, by its verb and first flag or by its verb alone. Any other is named by its verb.
var commandLabels = map[string]string{
	"list": "the list", "show": "its dossier", "status": "the overview", "signal": "a signal",
	"redrive list": "the list of redrives", "redrive status": "the run", "redrive start": "Redrive the group",
	"redrive resume": "Resume", "redrive cancel": "Cancel the redrive",
	"redrive resume --accept-code": "Accept the code and resume", "redrive resume --skip-failed": "Skip them and resume",
	"payload --differences": "Compare", "correct --step": "Correct the output", "correct --rerun-step": "Run the step again",
	"correct --as-new": "Accept it as new", "correct --deadline": "Move the deadline",
}

// stateFor is where the dossiers are that wait for a decision, for advice that names none.
var stateFor = map[string]operation.State{"correct": operation.Quarantined, "resolve": operation.Quarantined, "approve": operation.ReplayReady}

// pageOf returns the page that does a command's job, or nothing if only a terminal can.
func pageOf(p advice.Piece) string {
	s := p.Scope
	one := func(page string, more ...string) string {
		return link(page, append([]string{"workflow", s.Workflow, "id", s.ID}, more...)...)
	}
	many := func(page string, more ...string) string {
		if s.Code != "" {
			s.Cause = ""
		}
		return link(page, append([]string{"workflow", s.Workflow, "run", s.Run, "code", s.Code, "cause", s.Cause, "state", s.State, "owner", s.Owner}, more...)...)
	}
	switch p.Verb {
	case "correct", "reconcile", "resolve", "approve", "assign", "abandon":
		switch {
		case s.ID != "" && p.Verb == "correct":
			return one(p.Verb, "to", correctionAims[p.Flag])
		case s.ID != "":
			return one(p.Verb)
		case s == advice.Scope{}:
			return link("dossiers", "state", string(stateFor[p.Verb]))
		}
		return many("select", "do", p.Verb)
	case "move", "collect":
		return one("gone")
	case "list":
		return many("dossiers")
	case "show":
		return one("dossier")
	case "signal", "cancel":
		return one("wait")
	case "status":
		return link("./", "workflow", s.Workflow)
	case "redrive start":
		return many("redrive")
	case "redrive list":
		return "runs"
	case "redrive status", "redrive resume":
		return link("run", "id", s.Run)
	case "redrive cancel":
		return link("run", "id", s.Run, "cancel", "ask")
	case "payload":
		if p.Flag == "--differences" {
			return one("resolve")
		}
	}
	return ""
}

// correctionAims tells the form of a correction which of its fields the advice is about.
var correctionAims = map[string]string{"--step": "output", "--rerun-step": "rerun", "--deadline": "deadline"}

// sentence gives a text a capital and a full stop.
func sentence(text advice.Text) advice.Text {
	if len(text) == 0 {
		return nil
	}
	if text = slices.Clone(text); text[0].Kind == advice.KindWords {
		text[0].Text, text[0].Plain = capital(text[0].Text), capital(text[0].Plain)
	}
	if strings.HasSuffix(text.String(), ".") {
		return text
	}
	return text.Words(".")
}
