//go:build browser

package browser

import (
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/reprise/reprise/internal/operator"
	"github.com/reprise/reprise/internal/testkit/consolerig"
)

func TestBrowserAnswersOneWaitAndCancelsAnother(t *testing.T) {
	s := consolerig.New(t)
	server := httptest.NewServer(s.Console)
	defer server.Close()
	b := newBrowser(t)
	const id = "請求/<b>1</b>?#"
	s.Fail("invoices", consolerig.Troubled("large"), id)
	s.Clock.Advance(3 * time.Hour)
	s.Fail("payouts", consolerig.Troubled("large"), "P-1", strings.Repeat("W", 300))

	b.do(chromedp.Navigate(s.Console.Link(server.URL)), chromedp.KeyEvent("g"))
	b.open(chromedp.KeyEvent("w"))
	b.want("document.body.innerText", "3 waits")
	b.inspect("waits")
	b.click(id)
	b.want(`document.querySelector("h1").innerText`, id)
	b.inspect("wait")
	b.do(chromedp.SendKeys(`//textarea`, `"Ada"`))
	b.click("Send the signal")
	b.want("document.body.innerText", "Delivered")
	b.inspect("answered")

	b.do(chromedp.Navigate(server.URL + s.Base + "waits?owner=treasury"))
	b.click("P-1")
	b.do(chromedp.SendKeys(`//input[@name="reason"]`, "withdrawn"), chromedp.Click(`//input[@name="confirm"]`))
	b.click("Cancel the operation")
	b.want("document.body.innerText", "The operation is cancelled")
	b.inspect("cancelled")

	// The rig is not safe for concurrent use, so leave the page before it refreshes itself.
	b.do(chromedp.Navigate("about:blank"))
	s.Pass(time.Second)
	if booked := s.Booked[id]; len(s.Booked) != 1 || len(booked) != 1 || booked[0].Customer != "Ada" {
		t.Errorf("booked %v", s.Booked)
	}
	if d, err := s.Operator.Show(t.Context(), operator.Target{Workflow: "payouts", ID: "P-1"}); err != nil || d.AbandonReason != "withdrawn" {
		t.Errorf("got %+v, %v", d, err)
	}
}
