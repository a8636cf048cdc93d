//go:build browser

package browser

import (
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/reprise/reprise/internal/engine/redrive"
	"github.com/reprise/reprise/internal/testkit/consolerig"
)

func TestBrowserAHaltedRunKeepsItsFailuresAndWhatIsTyped(t *testing.T) {
	s := consolerig.New(t)
	// The rig is not safe for concurrent use, and these pages refresh themselves.
	var rig sync.Mutex
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		rig.Lock()
		defer rig.Unlock()
		s.Console.ServeHTTP(w, r)
	}))
	defer server.Close()
	meanwhile := func(do func()) {
		rig.Lock()
		defer rig.Unlock()
		do()
		s.Pass(time.Minute)
	}
	start := func() (id string) {
		meanwhile(func() {
			run, err := s.Operator.StartRedrive(t.Context(), redrive.Request{Fixed: fixed[1]})
			s.Must(err)
			id = run.RunID
		})
		return id
	}
	s.Fail("invoices", consolerig.Troubled("denied"), consolerig.Numbered("INV-", 12)...)
	halted := start()
	b := newBrowser(t)
	b.do(chromedp.Navigate(s.Console.Link(server.URL)))
	b.inspect("overview-halted")

	b.do(chromedp.Navigate(server.URL + s.Base + "run?id=" + start()))
	b.want(`document.getElementById("status").innerText`, "Empty")
	b.inspect("run-empty")
	b.click("redrive " + halted)
	b.want("document.body.innerText", "the ledger refused the key")
	b.inspect("run-halted")

	b.do(chromedp.SendKeys(`//input[@name="fixed"]`, "half a thought"), chromedp.Click(`//input[@name="skip_failed"]`), chromedp.KeyEvent("\x1b"))
	b.eval(`document.getElementById("live").dataset.old = "yes"`)
	b.do(chromedp.WaitVisible(`//*[@id="live" and not(@data-old)]`))
	b.want(`document.querySelector("[name=fixed]").value + document.querySelector("[name=skip_failed]").checked`, "half a thoughttrue")
	meanwhile(func() {
		_, err := s.Operator.CancelRun(t.Context(), halted)
		s.Must(err)
	})
	b.do(chromedp.WaitVisible(`//*[@id="status"]/*[text()="Cancelled"]`))
	b.want("document.body.innerText", "It had halted")
	b.inspect("run-cancelled")

	b.open(chromedp.Click(`//a[starts-with(@aria-label, "Failed again")]`))
	failed := b.eval(`[...document.querySelectorAll("a.name")].map((a) => a.innerText)`)
	b.want("document.body.innerText", "Act on")
	b.inspect("members")
	meanwhile(func() { s.Refusal = nil })
	later := start()
	b.open(chromedp.Reload())
	b.want(`[...document.querySelectorAll("a.name")].map((a) => a.innerText)`, failed)
	b.want("document.body.innerText", "Taken by run "+later)
	b.inspect("members-taken")
	b.click("Redrives")
	b.inspect("runs-ended")
}
