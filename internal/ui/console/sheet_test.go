package console_test

import (
	"bytes"
	"io"
	"mime/multipart"
	"strings"
	"testing"
	"time"

	"github.com/reprise/reprise/internal/testkit/consolerig"
)

// upload posts a file of invoices with the page's form for it.
func upload(p consolerig.Page, content string) consolerig.Page {
	path, form := p.Form("Read and check every row", "workflow", "invoices")
	var body bytes.Buffer
	parts := multipart.NewWriter(&body)
	for name := range form {
		p.Stack.Must(parts.WriteField(name, form.Get(name)))
	}
	file, err := parts.CreateFormFile("sheet", "<b>filled.csv")
	p.Stack.Must(err)
	_, _ = io.WriteString(file, content)
	p.Stack.Must(parts.Close())
	r := p.Stack.Request(path, form)
	r.Body, r.ContentLength = io.NopCloser(&body), int64(body.Len())
	r.Header.Set("Content-Type", parts.FormDataContentType())
	return p.Stack.Load(r)
}

func TestASheetIsDownloadedFilledInAndApplied(t *testing.T) {
	s := consolerig.New(t)
	failInOrder(s, "invoices", consolerig.WrongCurrency, "a", "b", "untouched", "changes")
	s.Fail("payouts", consolerig.WrongCurrency, "p")
	page := s.Get("select?do=correct").Follow("Use a sheet").Want(200, "A sheet is for one workflow").Follow("invoices").Follow("Use a sheet")
	page.Press("Read them into a sheet", "fields", " , ").Want(400, "Name at least one field")
	exported := page.Press("Read them into a sheet", "fields", "currency, customer").Want(200).Without("Ottoline")
	rows := strings.Split(exported.Follow("Download 4 rows").Body, "\n")
	for i, cells := range map[int]string{1: "EUR,01067", 2: "EUR,<i>Ada", 4: "EUR,Late"} {
		rows[i] = strings.Replace(rows[i], "GBP,Ottoline Vane", cells, 1)
	}

	preview := upload(s.Get("dossiers").Follow("Upload a sheet"), strings.Join(rows, "\r\n")).Without("<i>").
		Want(200, "Correct 3 dossiers", "6 changes to the input", "4 rows checked", `2 a customer "Ottoline Vane" "01067"`)
	preview.Press("Correct 3").Want(400, "A note is required")
	s.CorrectAs("colleague", "invoices", "changes")
	result := ended(preview.Press("Correct 3", "note", "from the orders")).Want(200, "2 corrected, 1 refused")
	result.Follow("Redrive these 2").Press("Preview").Press("Start the redrive")
	if s.Pass(time.Minute); len(s.Booked) != 2 || s.Booked["a"][0].Customer != "01067" || s.Booked["b"][0].Customer != "<i>Ada" {
		t.Errorf("booked %v", s.Booked)
	}
}

func TestAnUploadSaysWhatIsWrongWithIt(t *testing.T) {
	s := consolerig.New(t)
	s.Fail("invoices", `{"currency":"GBP","n":1}`, "a", "b")
	page := s.Get("sheet")
	page.Press("Read and check every row").Want(400, "Choose the sheet")
	upload(page, "operation_id,n\na,2\nb,many\nnobody,3\n").Without("<b>filled").
		Want(400, "2 problems in <b>filled.csv", "3 b n", "4 nobody Invoices has no dossier with this id")
	upload(page, "name,n\na,2\n").Want(400, "The sheet cannot be used", "operation_id")
	upload(page, "").Want(400, "The sheet cannot be used")
	upload(page, "operation_id,n\na,1\n").Want(200, "The sheet changes nothing")
	s.Get("download?file=x").Want(200, "Choose them again")
	if d := s.Show("invoices", "a"); d.Correction != nil {
		t.Errorf("a was corrected: %+v", d.Correction)
	}
}

func TestEveryChangeOfASheetIsOnSomePage(t *testing.T) {
	s := consolerig.New(t)
	ids := []string{"a", "b", "c"}
	s.Fail("invoices", consolerig.WrongCurrency, ids...)
	sheet := "operation_id," + strings.Join(consolerig.Numbered("f", 70), ",")
	for _, id := range ids {
		sheet += "\n" + id + strings.Repeat(",x", 70)
	}
	upload(s.Get("sheet"), sheet).Want(200, "Changes 1 to 200", "c f0060").Without("Previous page").
		Follow("Next page").Want(200, "Changes 201 to 210", "c f0061", "c f0070").Without("Next page").
		Follow("Previous page").Want(200, "a f0001")
}
