package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reprise/reprise/internal/adapter/local"
	"github.com/reprise/reprise/internal/core/config"
	"github.com/reprise/reprise/internal/core/message"
	"github.com/reprise/reprise/internal/core/userfile"
	"github.com/reprise/reprise/internal/engine/intake"
	"github.com/reprise/reprise/internal/operator"
)

func init() { register(groupStart, sendCommand) }

type sendFlags struct {
	id, group         string
	idFrom, groupFrom []string
	whole             bool
	attributes        map[string]string
}

func sendCommand(a *app) *cobra.Command {
	var f sendFlags
	cmd := &cobra.Command{
		Use:   "send WORKFLOW FILE",
		Short: "Send JSON, a JSON array or JSON Lines to a workflow",
		Long: `Sends each JSON value of a file as one message; - is standard input. The whole file is checked
before anything is sent. Messages with ids are safe to send again: a duplicate does not run.`,
		Example: `  reprise send invoices invoices.jsonl --id-from id
  echo '{"email":"ada@example.com"}' | reprise send crm - --id contact-42
  reprise send orders orders.json --group-from customer.id`,
		Args: arguments(2, 2), ValidArgsFunction: a.workflowThen(cobra.ShellCompDirectiveDefault),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := refuseEmpty(cmd, "id", "id-from", "group", "group-from"); err != nil {
				return err
			}
			w, err := a.workflow(args[0])
			if err != nil {
				return err
			}
			return a.send(w, args[1], f)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.id, "id", "", "the operation `ID` of a single message")
	flags.StringSliceVar(&f.idFrom, "id-from", nil, "the `FIELDS` that hold each id (default the workflow's id_from)")
	flags.StringVar(&f.group, "group", "", "the FIFO `GROUP`, or the tenant, of every message")
	flags.StringSliceVar(&f.groupFrom, "group-from", nil, "the `FIELDS` that hold each group")
	flags.Func("attribute", "a message attribute, as `NAME=VALUE`; may be repeated", f.addAttribute)
	flags.BoolVar(&f.whole, "whole", false, "send an array as one message")
	cmd.MarkFlagsMutuallyExclusive("id", "id-from")
	cmd.MarkFlagsMutuallyExclusive("group", "group-from")
	return cmd
}

func (a *app) send(w *config.Workflow, path string, f sendFlags) error {
	input, err := a.snapshot(path)
	if err != nil {
		return fmt.Errorf("%w\nnothing was sent", err)
	}
	defer input.close()
	file := fileName(path)
	if err := a.checkMessages(w, file, f, input.Open()); err != nil {
		return err
	}
	// Everything was checked, so this is set only if the snapshot cannot be read again.
	var unread error
	results, err := a.operator.SendEach(a.ctx, w.Name, func(yield func(operator.Work) bool) {
		for value, err := range f.messages(w, file, input.Open()) {
			var work operator.Work
			if unread = err; unread == nil {
				work, unread = f.prepare(w, value)
			}
			if unread != nil || !yield(work) {
				return
			}
		}
	})
	if err != nil {
		return err
	}
	var report sendReport
	defer report.close()
	for result := range results {
		report.add(result, a.json)
	}
	if unread != nil {
		unread = fmt.Errorf("%w\nnothing after message %d was sent", unread, report.sent+report.failed)
	}
	return errors.Join(a.reportSend(w, file, &report), unread)
}

func (f sendFlags) messages(w *config.Workflow, file string, r io.Reader) iter.Seq2[userfile.Value, error] {
	// A workflow with split.items "." splits an array itself, so it gets the
	// array as one message.
	if whole := f.whole || w.Split != nil && w.Split.Items == "."; !whole {
		return userfile.Documents(file, r)
	}
	return func(yield func(userfile.Value, error) bool) {
		value, err := userfile.Document(file, r)
		yield(userfile.Value{JSON: value, Line: 1}, err)
	}
}

// checkMessages checks every message of a file, and names the first few that are wrong.
func (a *app) checkMessages(w *config.Workflow, file string, f sendFlags, r io.Reader) error {
	const maxNamed = 20
	total, wrong := 0, 0
	var problems []error
	for value, err := range f.messages(w, file, r) {
		if err := cmp.Or(err, a.ctx.Err()); err != nil {
			return fmt.Errorf("%w\nnothing was sent", err)
		}
		total++
		if _, err := f.prepare(w, value); err != nil {
			if wrong++; wrong <= maxNamed {
				problems = append(problems, &userfile.Error{Name: file, Line: value.Line, Cause: err.Error()})
			}
		}
	}
	switch {
	case f.id != "" && total > 1:
		return usagef("--id names one operation, and %s holds %d: use --id-from FIELD", file, total)
	case wrong > 0:
		return fmt.Errorf("%w\nnothing was sent: mend %s", errors.Join(problems...), count(wrong, "message"))
	}
	return nil
}

func (f *sendFlags) addAttribute(pair string) error {
	name, value, _ := strings.Cut(pair, "=")
	if _, repeated := f.attributes[name]; repeated || name == intake.IDAttribute {
		return errors.New("give each name once, and the id with --id")
	}
	if err := message.CheckAttribute(name, "String", value, nil); err != nil {
		return fmt.Errorf("the attribute %w", err)
	}
	if f.attributes == nil {
		f.attributes = map[string]string{}
	}
	f.attributes[name] = value
	return nil
}

func (f *sendFlags) prepare(w *config.Workflow, value userfile.Value) (operator.Work, error) {
	body := value.JSON
	id, idErr := fieldOr(w, f.id, "id-from", f.idFrom, body)
	group, groupErr := fieldOr(w, f.group, "group-from", f.groupFrom, body)
	if err := cmp.Or(idErr, groupErr); err != nil {
		return operator.Work{}, err
	}
	work := operator.Work{Body: body, ID: id, Group: group, Attributes: f.attributes, Line: value.Line}
	if fitsSQS(w, work) == nil {
		return work, nil
	}
	// Indentation alone may be what takes it over the limit.
	var compact bytes.Buffer
	if json.Compact(&compact, body) == nil {
		work.Body = compact.Bytes()
	}
	return work, fitsSQS(w, work)
}

// fieldOr looks in the value as it is written, and then inside an envelope that the workflow opens.
func fieldOr(w *config.Workflow, fixed, flag string, paths []string, body []byte) (string, error) {
	if len(paths) == 0 {
		return fixed, nil
	}
	fields := &config.Workflow{IDFrom: paths}
	if value := intake.IDIn(fields, body); value != "" {
		return value, nil
	}
	if letters := intake.Letters(w, "", message.Payload{Body: body}); len(letters) > 0 {
		if value := intake.IDIn(fields, letters[0].Body); value != "" {
			return value, nil
		}
	}
	return "", fmt.Errorf("--%s needs a string or a number in %s", flag, strings.Join(paths, " and "))
}

func fitsSQS(w *config.Workflow, work operator.Work) error {
	const likeANewID = "0123456789abcdef"
	m, _ := work.Message(w, func() string { return likeANewID })
	return local.CheckMessage(m)
}
