//go:build browser

package browser

import (
	"context"
	"maps"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/operator"
	"github.com/reprise/reprise/internal/testkit/consolerig"
)

// groupConsole returns a stack, a browser that is signed in to it, and the address of its pages.
func groupConsole(t *testing.T) (*consolerig.Stack, browser, string) {
	s := consolerig.New(t)
	server := httptest.NewServer(s.Console)
	t.Cleanup(server.Close)
	b := newBrowser(t)
	b.do(chromedp.Navigate(s.Console.Link(server.URL)), chromedp.Navigate("about:blank"))
	return s, b, server.URL + s.Base
}

func (b browser) tickRow(id string) {
	b.t.Helper()
	b.do(chromedp.Click(`//input[@aria-label="Tick ` + id + `"]`))
}

// finishGroup presses the button that starts a job, and waits for its result.
func (b browser) finishGroup(button, result string) {
	b.t.Helper()
	b.click(button)
	for b.eval(`!!document.getElementById("progress")`) == "true" {
		b.open(chromedp.Reload())
	}
	b.want(`document.querySelector("#result h2").innerText`, result)
}

// wantBooked leaves the page, since the rig is not safe for concurrent use, and lets a redrive run.
func wantBooked(s *consolerig.Stack, b browser, ids ...string) {
	s.T.Helper()
	b.do(chromedp.Navigate("about:blank"))
	s.Pass(time.Minute)
	if got := slices.Sorted(maps.Keys(s.Booked)); !slices.Equal(got, ids) {
		s.T.Errorf("booked %q, want %q", got, ids)
	}
}

func TestBrowserTakesAGroupFromTicksToItsRedrive(t *testing.T) {
	s, b, pages := groupConsole(t)
	const awkward = "INV-5\r\n請求/<b>+?#"
	s.Fail("invoices", consolerig.WrongCurrency, "INV-1", "INV-2", "INV-3", "INV-4", awkward)
	b.do(chromedp.Navigate(pages+"dossiers"), chromedp.Click(`//input[@id="tick-page"]`))
	b.tickRow("INV-4")
	b.want(`document.getElementById("ticked").innerText`, "4 ticked")
	b.inspect("group-ticks")
	b.click("Correct…")
	b.do(chromedp.SendKeys(`//textarea[@name="value"]`, `{"currency": "EUR"}`), chromedp.SendKeys(`//input[@name="note"]`, "the orders say EUR"))
	b.inspect("group-preview")
	s.CorrectAs("colleague", "invoices", "INV-3")
	b.finishGroup("Correct 4 dossiers", "3 corrected, 1 refused")
	b.want(`document.getElementById("refused").innerText`, "INV-3")
	b.inspect("group-result")

	b.open(chromedp.Reload())
	b.want("document.body.innerText", "3 corrected, 1 refused")
	b.travel("history.back()")
	b.want("document.body.innerText", "is not done twice")
	b.click("See the result")
	b.click("Redrive these 3…")
	b.click("Preview")
	b.open(chromedp.Reload())
	b.want("document.body.innerText", "3 operations would be replayed")
	b.click("Start the redrive")
	b.travel("history.back()")
	b.want("document.body.innerText", "This preview has been started")
	wantBooked(s, b, "INV-1", "INV-2", awkward)
	if n := s.Show("invoices", "INV-1").Correction.Number; n != 1 {
		t.Errorf("INV-1 was corrected %d times", n)
	}
}

func TestBrowserApprovesAGroupWithoutScripts(t *testing.T) {
	s, b, pages := groupConsole(t)
	s.Fail("payouts", consolerig.WrongCurrency, "P-1", "P-2", "P-3", "P-4")
	for _, id := range []string{"P-1", "P-2", "P-3"} {
		s.CorrectAs("colleague", "payouts", id)
	}
	b.do(chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.Call(ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
		return err
	}), chromedp.Navigate(pages+"dossiers"))
	b.want(`document.getElementById("tick-page").hidden`, "true")
	for _, id := range []string{"P-1", "P-2", "P-4"} {
		b.tickRow(id)
	}
	b.click("Approve…")
	b.want("document.body.innerText", "1 left out, such as P-4")
	b.want(`document.getElementById("corrections").innerText`, "the order says EUR")
	b.click("Read the changes")
	b.want(`[...document.querySelectorAll("del")].filter((line) => line.innerText.includes("GBP")).length`, "2")
	b.inspect("group-changes")
	b.finishGroup("Approve 2 dossiers", "2 approved")
	b.click("Redrive these 2…")
	b.click("Preview")
	b.click("Start the redrive")
	wantBooked(s, b, "P-1", "P-2")
}

func TestBrowserStartsNothingInPlaceOfWhatAnotherTabTook(t *testing.T) {
	s, b, pages := groupConsole(t)
	denied := consolerig.Numbered("DENIED-", 10)
	s.Fail("invoices", consolerig.Troubled("denied"), denied...)
	s.Clock.Advance(time.Second)
	declined := consolerig.Numbered("DECLINED-", 10)
	s.Fail("invoices", consolerig.WrongCurrency, declined...)
	b.do(chromedp.Navigate(pages+"redrive"), chromedp.SendKeys(`//input[@name="fixed"]`, fixed[1]),
		chromedp.Click(`//summary`), chromedp.SendKeys(`//input[@name="limit"]`, "10"))
	b.click("Preview")
	b.want(`document.getElementById("preview").innerText`, "10 operations would be replayed")
	b.want(`document.getElementById("preview").innerText.includes("currency_mismatch")`, "false")

	// The other tab's run halts, and so holds them.
	s.Get("redrive?code=permission_denied").Press("Preview", fixed...).Press("Start the redrive", fixed...).Want(200)
	s.Pass(time.Minute)
	b.click("Start the redrive")
	b.want("document.body.innerText", "Another run holds these")
	b.inspect("redrive-held")
	runs, err := s.Operator.Runs(t.Context(), 10)
	if err != nil || len(runs) != 1 {
		t.Fatalf("got %d runs, %v", len(runs), err)
	}
	b.click("See run " + runs[0].RunID)
	b.want("document.body.innerText", "Halted")
	wantBooked(s, b)
	for _, id := range declined {
		if d := s.Show("invoices", id); d.CurrentState != operation.Quarantined || d.Correction != nil || d.RunID != "" {
			t.Errorf("%s was touched: %+v", id, d.Dossier)
		}
	}
}

func TestBrowserOffersOnlyTheRowsOfAListByOwner(t *testing.T) {
	s, b, pages := groupConsole(t)
	others := consolerig.Numbered("INV-", 61)
	s.Fail("invoices", consolerig.WrongCurrency, append(others, "hers")...)
	_, err := s.Operator.Assign(t.Context(), operator.Target{Workflow: "invoices", ID: "hers"}, "ada")
	s.Must(err)
	b.do(chromedp.Navigate(pages + "dossiers?owner=ada&state=quarantined"))
	b.inspect("list-by-owner")
	offered := strings.Fields(b.eval(`[...document.querySelectorAll(".heading a[href^=redrive], .next a")].map((a) => a.href).join(" ")`))
	if len(offered) < 2 {
		t.Fatalf("the list offers only %q", offered)
	}
	for _, link := range offered {
		if !strings.Contains(link, "owner=ada") || !strings.Contains(link, "state=quarantined") {
			t.Errorf("%s drops part of the filter", link)
		}
	}
	b.do(chromedp.Click(`//input[@name="scope"][@value="all"]`))
	b.click("Abandon…")
	b.want(`document.querySelector("h1").innerText`, "Abandon 1 dossier")
	b.travel("history.back()")
	b.click("Correct this one…")
	b.do(chromedp.SendKeys(`//input[@name="note"]`, "mended at the source"), chromedp.SendKeys(`//textarea[@name="value"]`, `{"currency": "EUR"}`))
	b.finishGroup("Correct 1 dossier", "1 corrected")
	s.WantState("hers", operation.ReplayReady)
	for _, id := range others {
		s.WantState(id, operation.Quarantined)
	}
}

func TestBrowserCorrectsFromASheet(t *testing.T) {
	s, b, pages := groupConsole(t)
	s.Fail("invoices", consolerig.WrongCurrency, "INV-1", "INV-2", "INV-3")
	b.do(chromedp.Navigate(pages + "select?do=correct"))
	b.click("Use a sheet…")
	b.do(chromedp.SendKeys(`//input[@name="fields"]`, "currency, customer"))
	b.click("Read them into a sheet")
	b.inspect("sheet")
	sheet := s.Get(b.eval(`document.querySelector("a[href^=download]").getAttribute("href")`)).Body
	upload := func(content string) {
		path := filepath.Join(t.TempDir(), "filled.csv")
		s.Must(os.WriteFile(path, []byte(content), 0o600))
		b.do(chromedp.SetUploadFiles(`//input[@name="sheet"]`, []string{path}))
		b.click("Read and check every row")
	}
	upload(strings.Replace(sheet, "INV-2,GBP", "INV-2,", 1))
	b.open(chromedp.Reload())
	b.want(`document.getElementById("problems").innerText`, "The cell was emptied")
	b.inspect("sheet-problems")
	upload(strings.NewReplacer("INV-1,GBP,Ottoline Vane", "INV-1,EUR,01067", "INV-2,GBP", "INV-2,EUR").Replace(sheet))
	b.want(`document.getElementById("preview").innerText`, `"01067"`)
	b.inspect("sheet-preview")
	b.do(chromedp.SendKeys(`//input[@name="note"]`, "from the orders"))
	b.finishGroup("Correct 2 dossiers", "2 corrected")
	b.click("Redrive these 2…")
	b.click("Preview")
	b.click("Start the redrive")
	wantBooked(s, b, "INV-1", "INV-2")
}
