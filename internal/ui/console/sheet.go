package console

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/reprise/reprise/internal/core/userfile"
	"github.com/reprise/reprise/internal/operator"
)

const (
	// maxSheet leaves a sheet that was downloaded room to grow, and still be uploaded in one form.
	maxSheet = maxForm / 2
	// sheetChangesPage is how many of a sheet's changes one page shows.
	sheetChangesPage = 200
)

type sheetPage struct {
	// Group, if set, is what a sheet can be exported of, and Key names it.
	Group     *group
	Key       string
	Workflows []string
	// Exported is set once there is a file, which File names.
	Exported *operator.BulkReport
	File     string
	// Wrong is set if the rows of an upload were refused.
	Wrong *operator.SheetError
}

// sheetPageOf needs no group, since a sheet often comes back after the console that made it has stopped.
func (c *Console) sheetPageOf(r *http.Request) *sheetPage {
	page := &sheetPage{Workflows: c.operator.Config().Names()}
	if g, key, err := c.groupOf(r); err == nil && g.Count > 0 {
		page.Group, page.Key, page.Workflows = g, key, nil
		for _, part := range g.Groups {
			page.Workflows = include(page.Workflows, part.Workflow)
		}
	}
	return page
}

func (c *Console) showSheet(w http.ResponseWriter, r *http.Request, page *sheetPage, problem error) {
	v := view{Template: "sheet", Title: "Correct from a sheet", Section: "dossiers", Data: page, Err: problem}
	if r.Method != http.MethodPost {
		v.Form = url.Values{"workflow": {r.URL.Query().Get("workflow")}}
	}
	c.render(w, r, v)
}

func (c *Console) sheet(w http.ResponseWriter, r *http.Request) error {
	page := c.sheetPageOf(r)
	switch {
	case r.Method != http.MethodPost:
		c.showSheet(w, r, page, nil)
	case r.PostForm.Get("do") != "export":
		c.checkSheet(w, r, page)
	case page.Group == nil:
		return errForgotten
	default:
		c.showSheet(w, r, page, c.exportSheet(r, page))
	}
	return nil
}

// sheetBuffer refuses a sheet that could not be uploaded again.
type sheetBuffer struct{ content bytes.Buffer }

func (b *sheetBuffer) Write(p []byte) (int, error) {
	if b.content.Len()+len(p) > maxSheet {
		return 0, invalid(fmt.Sprintf("the sheet would be larger than %d MiB; choose fewer fields or dossiers", maxSheet>>20))
	}
	return b.content.Write(p)
}

// exportSheet keeps the file for a link to fetch, so that the page can say what was left out of it.
func (c *Console) exportSheet(r *http.Request, page *sheetPage) error {
	fields := strings.FieldsFunc(r.PostForm.Get("fields"), func(r rune) bool { return r == ',' || r == '\n' || r == '\r' })
	if fields = slices.DeleteFunc(fields, func(field string) bool { return strings.TrimSpace(field) == "" }); len(fields) == 0 {
		return invalid("name at least one field, such as currency or address.zip")
	}
	var file sheetBuffer
	report, err := c.operator.ExportSheet(r.Context(), &file, page.Group.Selection, r.PostForm.Get("step"), fields)
	if err != nil {
		return err
	}
	if page.Exported = &report; report.Done > 0 {
		page.File = rand.Text()
		c.work.sheets.put(shelved{key: page.File, at: c.operator.Now(), body: file.content.Bytes()})
	}
	return nil
}

func (c *Console) downloadSheet(w http.ResponseWriter, r *http.Request) error {
	file, kept := c.work.sheets.get(r.URL.Query().Get("file"), c.operator.Now())
	if !kept {
		return errForgotten
	}
	name := "reprise-" + file.at.UTC().Format("20060102-150405") + ".csv"
	w.Header().Set("Content-Type", "text/csv; charset=utf-8")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	_, _ = w.Write(file.body)
	return nil
}

// checkSheet freezes what an upload would change, and leads to the preview of that group.
func (c *Console) checkSheet(w http.ResponseWriter, r *http.Request, page *sheetPage) {
	file, header, err := r.FormFile("sheet")
	if err != nil {
		c.showSheet(w, r, page, invalid("choose the sheet, saved as CSV"))
		return
	}
	defer func() { _ = file.Close() }()
	workflow, step := r.PostForm.Get("workflow"), strings.TrimSpace(r.PostForm.Get("step"))
	preview, err := c.operator.PreviewSheet(r.Context(), workflow, step, clip(80, header.Filename), file)
	if _, broken := errors.AsType[*userfile.Error](err); broken {
		err = invalid("the sheet cannot be used: " + err.Error())
	} else if errors.As(err, &page.Wrong) {
		err = invalid("nothing was changed; mend the rows below, and upload the sheet again")
	}
	if err != nil {
		c.showSheet(w, r, page, err)
		return
	}
	g := &group{Selection: preview.Selection, Action: operator.ActionCorrect, From: url.Values{"workflow": {workflow}}, Sheet: preview, SheetStep: step}
	c.seeOther(w, r, link("group", "key", c.work.groups.put(g)))
}
