package operator

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/reprise/reprise/internal/core/advice"
	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/core/userfile"
)

// SheetPreview is what a sheet would change. It holds content.
type SheetPreview struct {
	// Selection holds the dossiers that would change, in the order of their rows.
	Selection *Selection `json:"-"`
	Rows      int        `json:"rows"`
	// Unchanged counts the rows that ask for nothing new. Their dossiers are left alone.
	Unchanged int           `json:"unchanged_rows"`
	Changes   []SheetChange `json:"changes"`
	Warnings  []advice.Text `json:"warnings,omitempty"`

	step string
	// byID holds each dossier's part of Changes.
	byID map[string][]SheetChange
}

// SheetChange is one field of one dossier. Before is nil for a field that is added.
type SheetChange struct {
	Row    int             `json:"row"`
	ID     string          `json:"operation_id"`
	Field  string          `json:"field"`
	Before json.RawMessage `json:"before,omitempty"`
	After  json.RawMessage `json:"after"`

	column column
}

// SheetError refuses a sheet for what is wrong in its rows. Problems holds the first hundred of Count.
type SheetError struct {
	Name     string         `json:"-"`
	Count    int            `json:"problem_count"`
	Problems []SheetProblem `json:"problems"`
}

// SheetProblem is a wrong row or, with a Field, a wrong cell. Its cause quotes no value.
type SheetProblem struct {
	Row   int         `json:"row"`
	ID    string      `json:"operation_id"`
	Field string      `json:"field,omitempty"`
	Cause advice.Text `json:"cause"`
}

const maxSheetProblems = 100

// Advice words the problem with its place.
func (p SheetProblem) Advice() advice.Text {
	place := fmt.Sprintf("row %d, %s", p.Row, advice.ShellWord(operation.ShortID(p.ID)))
	if p.Field != "" {
		place += ", column " + p.Field
	}
	return advice.Words(place + ": ").Add(p.Cause)
}

func (e *SheetError) Error() string {
	text := e.Name + ": nothing was changed, because of " + e.Problems[0].Advice().String()
	if e.Count > 1 {
		text += fmt.Sprintf(" (and %d more)", e.Count-1)
	}
	return text
}

// PreviewSheet checks every row of CSV with the columns operation_id and dotted paths, against each dossier's input or, if
// step is set, that step's output. It changes nothing, but each history records the reading. A broken file gives a
// *userfile.Error, and wrong rows a *SheetError.
func (o *Operator) PreviewSheet(ctx context.Context, workflow, step, name string, file io.Reader) (*SheetPreview, error) {
	w, err := o.Workflow(ctx, workflow)
	if err != nil {
		return nil, &UsageError{err}
	}
	sheet, err := userfile.ReadSheet(name, file)
	if err != nil {
		return nil, err
	}
	check := &sheetCheck{Operator: o, workflow: w.Name, step: step, wrong: SheetError{Name: name}}
	if err := check.take(sheet); err != nil {
		return nil, &userfile.Error{Name: name, Cause: err.Error()}
	}
	if err := check.read(ctx); err != nil {
		return nil, err
	}
	preview := check.judge()
	if check.wrong.Count > 0 {
		return nil, &check.wrong
	}
	return preview, nil
}

// SheetAction returns the action that makes a preview's changes, for Bulk on its Selection. The correction gives the note,
// and whatever else is the same for all.
func (o *Operator) SheetAction(p *SheetPreview, c Correction) (func(context.Context, Target) (*Result, error), error) {
	if c.edits() {
		return nil, usagef("give a sheet or a patch, not both")
	}
	c.Step, c.Replace = p.step, json.RawMessage("{}")
	return func(ctx context.Context, t Target) (*Result, error) {
		r, err := o.load(ctx, t)
		if err != nil {
			return nil, err
		}
		changes := p.byID[r.ID()]
		if len(changes) == 0 || r.Workflow() != p.Selection.Members[0].Workflow {
			return nil, refuse(r, "the preview had no change for it")
		}
		content, err := o.contentForSheet(ctx, r, p.step)
		if err != nil {
			return nil, err
		}
		// The mark does not tell of a step that a rehearsal has run again.
		for _, change := range changes {
			if present, err := change.column.valueIn(content.document); err != nil || present != string(change.Before) {
				return nil, refuse(r, "it has changed since you looked; look again first")
			}
		}
		for _, change := range changes {
			content.document = withValue(content.document, change.column.path, string(change.After))
		}
		own := c
		own.Replace, t.Mark = content.whole(), o.markOf(r)
		return o.Correct(ctx, t, own)
	}, c.Check()
}

// take sorts a sheet's columns into fields and the stamp.
func (s *sheetCheck) take(sheet *userfile.Sheet) (err error) {
	if slices.Contains(sheet.Titles, "input_reference") && slices.Contains(sheet.Titles, "current_state") {
		return errors.New("this is a list of dossiers, whose columns are not fields of their content: keep only operation_id and the fields to change")
	}
	at := slices.IndexFunc(sheet.Titles, isStampTitle)
	if at >= 0 {
		sheet.Titles = slices.Delete(sheet.Titles, at, at+1)
	}
	if slices.ContainsFunc(sheet.Titles, isStampTitle) {
		return errors.New("two columns are named " + stampTitle + ": keep one")
	}
	s.rows = make([]sheetRow, len(sheet.Rows))
	for i, row := range sheet.Rows {
		if at >= 0 {
			s.rows[i].stamp = stamp(strings.ToLower(strings.TrimSpace(row.Cells[at])))
			row.Cells = slices.Delete(row.Cells, at, at+1)
		}
		s.rows[i].Row = row
	}
	s.columns, err = parseColumns(sheet.Titles)
	return err
}
