//go:build browser

package browser

import (
	"net/http/httptest"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/reprise/reprise/internal/operator"
	"github.com/reprise/reprise/internal/testkit/consolerig"
)

func TestBrowserClosesAndMovesTheWorkOfAWorkflowThatIsGone(t *testing.T) {
	s := consolerig.New(t)
	s.Fail("invoices", `{"currency":"XXX"}`, "INV-1", "INV-2")
	_, err := s.Sweep(t.Context())
	s.Must(err)
	s.Must(s.Send(t.Context(), "invoices", operator.Work{ID: "INV-3", Body: []byte(`{}`)}))
	delete(s.Env.Config.Workflows, "invoices")
	server := httptest.NewServer(s.Console)
	defer server.Close()
	b := newBrowser(t)

	b.do(chromedp.Navigate(s.Console.Link(server.URL)))
	b.want("document.body.innerText", "2 open dossiers and 1 queued message")
	b.inspect("gone-overview")
	b.do(chromedp.Navigate(server.URL + s.Base + consolerig.About("dossier", "invoices", "INV-1")))
	b.inspect("gone-dossier")
	b.open(chromedp.Click(`//*[@class="buttons"]/a[normalize-space()="Abandon"]`))
	b.do(chromedp.SendKeys(`//input[@name="reason"]`, "withdrawn"), chromedp.Click(`//input[@name="confirm"]`))
	b.open(chromedp.Click(`//button[@class="danger"]`))
	b.want("document.body.innerText", "The operation is abandoned")

	b.do(chromedp.Navigate(server.URL + s.Base))
	b.click("Move or close them")
	b.inspect("gone")
	b.click("Collect")
	b.eval(`document.querySelector("select[name=to]").value = "payouts"`)
	b.open(chromedp.Click(`//button[@value="move"]`))
	b.want("document.body.innerText", "Moved 2 dossiers to payouts")
}
