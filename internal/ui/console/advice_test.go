package console_test

import (
	"context"
	"errors"
	"html"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/reprise/reprise/internal/store/port"
	"github.com/reprise/reprise/internal/testkit/consolerig"
	"github.com/reprise/reprise/shared/failure"
)

var (
	flagOrCommand = regexp.MustCompile("(^|[^-\\w])--[a-z]\\S*|reprise [a-z]+ ?\\S*|`")
	linkTarget    = regexp.MustCompile(`<a [^>]*href="([^"#]+)"`)
	tooltip       = regexp.MustCompile(` title="([^"]*)"`)
	actor         = regexp.MustCompile(`<bdi>reprise</bdi>`)
)

func wantNoFlags(t *testing.T, where string, p consolerig.Page) {
	t.Helper()
	text := consolerig.TextOf(actor.ReplaceAllString(p.Body, ""))
	for _, m := range tooltip.FindAllStringSubmatch(p.Body, -1) {
		text += " " + html.UnescapeString(m[1])
	}
	if found := flagOrCommand.FindAllString(text, -1); found != nil {
		t.Errorf("%s holds %q", where, found)
	}
}

func TestNoPageOfAMixedBacklogNamesAFlagOrACommand(t *testing.T) {
	s := consolerig.New(t)
	s.Fail("invoices", consolerig.Troubled("denied"), consolerig.Numbered("INV-", 2)...)
	s.Refusal = failure.Permanent("not_found", "there is no such ledger")
	startRun(s)
	s.Pass(time.Minute)
	s.Get("runs").Want(200, "Halted")
	s.Fail("invoices", consolerig.WrongCurrency, "wrong", "ready")
	s.Fail("invoices", consolerig.Troubled("blank"), "wrong", "blank")
	s.Fail("invoices", consolerig.Troubled("large"), "waits")
	s.Fail("payouts", consolerig.WrongCurrency, "mine", "theirs")
	s.CorrectAs("colleague", "invoices", "ready")
	s.CorrectAs("operator", "payouts", "mine")
	s.CorrectAs("colleague", "payouts", "theirs")
	s.Unknown("unknown")
	s.InReview("review")

	// Lists link to ever narrower lists, so the walk takes each shape of address a limited number of times.
	queue, seen, shapes := []string{"", "dossiers", "waits", "runs", "run?id=none", consolerig.About("dossier", "invoices", "waits")}, map[string]bool{}, map[string]int{}
	values, advised := regexp.MustCompile(`=[^&]*`), 0
	for i := 0; i < len(queue); i++ {
		p := s.Get(queue[i])
		wantNoFlags(t, queue[i], p)
		if strings.Contains(p.Body, ">Preview<") {
			wantNoFlags(t, "the preview of "+queue[i], p.Press("Preview"))
		}
		advised += strings.Count(p.Body, `class="advised"`)
		if i >= 6 && p.Status() != 200 {
			t.Errorf("%s answers %d: %s", queue[i], p.Status(), consolerig.TextOf(p.Body))
		}
		for _, m := range linkTarget.FindAllStringSubmatch(p.Body, -1) {
			to := strings.TrimPrefix(html.UnescapeString(m[1]), "./")
			if shape := values.ReplaceAllString(to, ""); !seen[to] && shapes[shape] < 12 && strings.Count(to, "&") < 5 {
				seen[to], shapes[shape], queue = true, shapes[shape]+1, append(queue, to)
			}
		}
	}
	if advised < 20 {
		t.Errorf("only %d links of advice on %d pages", advised, len(queue))
	}

	conflict := s.Get("dossiers?code=id_conflict").Follow("wrong").Follow("Accept it as new")
	unknown := s.Get(consolerig.About("reconcile", "invoices", "unknown"))
	for phrase, p := range map[string]consolerig.Page{
		"accept it as an operation of its own": conflict.Press("Review the changes", patch...).Press("Save the correction", patch...),
		"Choose what becomes of the effect":    s.Get(consolerig.About("resolve", "invoices", "review")).Press("End the review"),
		"absent, present or different":         unknown.Press("Record the answer"),
		"The target's answer is JSON":          unknown.Press("Record the answer", "finding", "absent", "output", "1"),
		"one of its unknown effects: [book]":   unknown.Press("Record the answer", "finding", "absent", "evidence", "x", "step", "other"),
	} {
		wantNoFlags(t, phrase, p.Want(p.Status(), phrase))
	}
	wantNoFlags(t, "a warning", unknown.Press("Record the answer", "finding", "matching", "evidence", "x").Want(200, "No answer of the target was given"))
}

type deniedBlobs struct{ port.Blobs }

func (deniedBlobs) Get(context.Context, string) ([]byte, error) {
	return nil, &port.DeniedError{Action: "s3:GetObject", Err: errors.New("AccessDenied")}
}

func TestAnApproverWithoutThePermissionIsToldWhatItTakes(t *testing.T) {
	s := consolerig.New(t)
	s.Fail("payouts", consolerig.WrongCurrency, "a")
	s.CorrectAs("colleague", "payouts", "a")
	s.Env.Blobs = deniedBlobs{s.Env.Blobs}
	s.Get(consolerig.About("approve", "payouts", "a")).Press("Read the changes").Want(502, "lack the permission to read content", "PayloadReader", "Approve without reading")
}
