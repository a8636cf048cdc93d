package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/reprise/reprise/internal/core/advice"
	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/core/userfile"
	"github.com/reprise/reprise/internal/operator"
)

// correctInEditor replaces the content with what the operator makes of it, unless the dossier
// changes meanwhile.
func (a *app) correctInEditor(ctx context.Context, t operator.Target, c operator.Correction) (*operator.Result, error) {
	// Check first, so that the operator does not type a correction that would be
	// refused anyway.
	c.Replace = json.RawMessage("{}")
	if err := c.Check(); err != nil {
		return nil, err
	}
	detail, err := a.operator.Show(ctx, t)
	if err != nil {
		return nil, err
	}
	if why := operator.WhyNot(operator.ActionCorrect, detail.Dossier, a.operator.Now()); why != nil {
		return nil, &operator.Refusal{Workflow: t.Workflow, ID: detail.OperationID, Reason: why}
	}
	content, dossier, err := a.operator.Payload(ctx, t, operator.Part{Step: c.Step})
	if err != nil {
		return nil, err
	}
	edited, err := a.edit(content, content)
	for err == nil {
		c.Replace = edited
		var result *operator.Result
		if result, err = a.operator.Correct(ctx, operator.AsSeen(dossier), c); result != nil || err == nil {
			return result, err
		}
		// The edit is carried over to what someone else has made of the content, and the operator looks at it again.
		theirs, now := a.correctedMeanwhile(ctx, dossier, operator.Part{Step: c.Step})
		if now == nil {
			return nil, a.keepEdit(edited, err)
		}
		merged, clashes := operator.CarryOver(content, edited, theirs)
		p := a.talk()
		p.line("%s corrected it meanwhile: %s", now.Correction.Author, now.Correction.Note)
		p.diff(operator.Diff(content, theirs))
		if len(clashes) > 0 {
			p.line("You both changed %s.", strings.Join(clashes, ", "))
		}
		if a.yes || !isTerminal(a.Stdin) || a.confirm("Edit it again, with your edits on top of theirs?") != nil {
			return nil, a.keepEdit(merged, err)
		}
		content, dossier = theirs, now
		edited, err = a.edit(content, merged)
	}
	return nil, err
}

// correctedMeanwhile returns the content and its dossier, if that has a later correction than the one that was seen.
func (a *app) correctedMeanwhile(ctx context.Context, seen *operation.Dossier, part operator.Part) ([]byte, *operation.Dossier) {
	now, err := a.operator.Show(ctx, operator.Target{Workflow: seen.WorkflowName, ID: seen.OperationID})
	if err != nil || now.Correction == nil || seen.Correction != nil && seen.Correction.Number == now.Correction.Number {
		return nil, nil
	}
	content, dossier, err := a.operator.Payload(ctx, operator.AsSeen(now.Dossier), part)
	if err != nil {
		return nil, nil
	}
	return content, dossier
}

// keepEdit shows an edit that was not saved, since its file is gone. It leaves no content on the disk.
func (a *app) keepEdit(edited []byte, cause error) error {
	p := a.talk()
	p.line("No correction was recorded. Your edit was:")
	for line := range strings.Lines(string(indented(edited))) {
		p.line("%s", strings.TrimSuffix(line, "\n"))
	}
	return cause
}

// edit opens a draft of the content in the operator's editor, and removes the temporary
// file afterwards.
func (a *app) edit(content, draft []byte) (json.RawMessage, error) {
	dir, err := os.MkdirTemp("", "reprise-edit-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	file, before := filepath.Join(dir, "content.json"), indented(content)
	if err := os.WriteFile(file, indented(draft), 0o600); err != nil {
		return nil, err
	}
	for {
		if err := a.runEditor(file); err != nil {
			return nil, err
		}
		after, err := readFile(a, file, userfile.Document)
		if err == nil && bytes.Equal(indented(after), before) {
			return nil, errors.New("nothing was edited, so no correction was recorded")
		} else if err == nil {
			var compact bytes.Buffer
			err = json.Compact(&compact, after)
			return compact.Bytes(), err
		}
		if a.yes || !isTerminal(a.Stdin) {
			return nil, fmt.Errorf("%w\nno correction was recorded", err)
		}
		a.warn(advice.OfError(err))
		if err := a.confirm("Edit it again?"); err != nil {
			return nil, err
		}
	}
}

func (a *app) runEditor(file string) error {
	editor := cmp.Or(a.Getenv("VISUAL"), a.Getenv("EDITOR"))
	// The variable may hold arguments, as in "code --wait".
	cmd := exec.Command("sh", "-c", cmp.Or(editor, "vi")+` "$1"`, "editor", file)
	if runtime.GOOS == "windows" {
		cmd = exec.Command("cmd", "/c", cmp.Or(editor, "notepad"), file)
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = a.Stdin, a.talk().to, a.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("the editor failed, so no correction was recorded; set EDITOR to one that works: %w", err)
	}
	return nil
}

// indented lays JSON out for reading, and leaves anything else as it is.
func indented(content []byte) []byte {
	var out bytes.Buffer
	if json.Indent(&out, bytes.TrimSpace(content), "", "  ") != nil {
		return content
	}
	return append(out.Bytes(), '\n')
}
