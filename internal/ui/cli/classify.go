package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"strconv"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/core/userfile"
	"github.com/reprise/reprise/shared/failure"
)

func init() { register(groupInspect, classifyCommand) }

type classification struct {
	Family            failure.Family `json:"family"`
	Code              string         `json:"code"`
	RetryAfterSeconds float64        `json:"retry_after_seconds"`
	Rule              string         `json:"rule"`
	ProviderCode      string         `json:"provider_code,omitempty"`
}

// unreadLine stands in the place of a classification.
type unreadLine struct {
	Error string `json:"error"`
	Line  int    `json:"line"`
}

// maxHeaderBytes bounds the headers of one line, which take many times their length once parsed.
const maxHeaderBytes = 1 << 20

func classifyCommand(a *app) *cobra.Command {
	var file, workflow string
	cmd := &cobra.Command{
		Use:   "classify [FILE]",
		Short: "Name the failure family of responses and errors",
		Long: `Reads lines of {effect, status, headers, body, error, request} from a file or standard input, and
prints for each {family, code, retry_after_seconds, rule}. The family of a success is "none".
"effect" says that the call changes the outside world. "request" is the body that was sent, as text
or JSON: what an answer only echoes of it is no sign of a failure. It needs no stack.`,
		Example: `  echo '{"status":429,"headers":{"Retry-After":"20"}}' | reprise classify
  reprise classify failures.jsonl --config reprise.yaml --workflow crm`,
		Args: arguments(0, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			rules, err := a.userRules(file, workflow)
			if err != nil {
				return err
			}
			return a.classifyFile(append(args, "-")[0], rules)
		},
	}
	cmd.Flags().StringVar(&file, "config", "", "add the rules of this settings `FILE`")
	cmd.Flags().StringVar(&workflow, "workflow", "", "add this `WORKFLOW`'s rules too")
	_ = cmd.RegisterFlagCompletionFunc("workflow", a.completeWorkflow)
	return cmd
}

// userRules reads a file's rules, or a stack's if only that and a workflow are named.
func (a *app) userRules(file, workflow string) ([]failure.Rule, error) {
	switch {
	case file == "" && workflow == "":
		return nil, nil
	case file == "" && a.named():
		w, err := a.workflow(workflow)
		if err != nil {
			return nil, err
		}
		return a.env.Config.RulesFor(w), nil
	case file == "":
		file = defaultConfig
	}
	settings, err := loadConfig(file)
	if err != nil {
		return nil, err
	}
	if workflow == "" {
		return settings.Rules, nil
	}
	if workflow, err = operation.WorkflowNamed(settings, workflow); err != nil {
		return nil, usageError{err}
	}
	return settings.RulesFor(settings.Workflows[workflow]), nil
}

// classifyFile reads any JSON file. If that is broken it takes each line alone,
// so that the lines that are valid are still classified.
func (a *app) classifyFile(path string, rules []failure.Rule) error {
	input, err := a.snapshot(path)
	if err != nil {
		return err
	}
	defer input.close()
	for _, err := range userfile.Documents(fileName(path), input.Open()) {
		if a.ctx.Err() != nil {
			return a.ctx.Err()
		}
		if err != nil {
			return a.classifyAll(userfile.Lines(input.Open), rules, checkThenClassify)
		}
	}
	return a.classifyAll(userfile.Documents(fileName(path), input.Open()), rules, classify)
}

type classifyFunc func(value []byte, rules []failure.Rule) (classification, error)

func (a *app) classifyAll(values iter.Seq2[userfile.Value, error], rules []failure.Rule, classify classifyFunc) error {
	const maxNamed = 10
	var unread []error
	buffer := bufio.NewWriter(a.Stdout)
	out := newPrinter(buffer, a.Getenv)
	for value, err := range values {
		if err := cmp.Or(err, a.ctx.Err()); err != nil {
			return errors.Join(err, buffer.Flush())
		}
		var answer any
		if answer, err = classify(value.JSON, rules); err != nil {
			if answer = (unreadLine{err.Error(), value.Line}); len(unread) < maxNamed {
				unread = append(unread, fmt.Errorf("line %d: %w", value.Line, err))
			}
		}
		if err := out.json(answer); err != nil {
			return err
		}
	}
	return cmp.Or(buffer.Flush(), errors.Join(unread...))
}

func checkThenClassify(line []byte, rules []failure.Rule) (classification, error) {
	if _, err := userfile.Document("", bytes.NewReader(bytes.ToValidUTF8(line, []byte("?")))); err != nil {
		if fault, ok := errors.AsType[*userfile.Error](err); ok {
			err = errors.New(fault.Cause)
		}
		return classification{}, err
	}
	return classify(line, rules)
}

func classify(line []byte, rules []failure.Rule) (classification, error) {
	fields := gjson.ParseBytes(line)
	observation, err := observationIn(fields)
	if err != nil {
		return classification{}, err
	}
	// Reading a doubtful value as false could turn an unknown effect into a retry.
	effect, err := strconv.ParseBool(fields.Get("effect").String())
	if err != nil && fields.Get("effect").Type != gjson.Null {
		return classification{}, errors.New("effect must be true or false")
	}
	found := failure.Classifier{Effect: effect, Rules: rules}.Observe(observation)
	if found == nil {
		return classification{Family: "none"}, nil
	}
	return classification{found.Family, found.Code, found.RetryAfter.Seconds(), found.Rule, found.ProviderCode}, nil
}

// observationIn takes a body, an error or a request that is not a string as its JSON text.
func observationIn(fields gjson.Result) (o failure.Observation, err error) {
	o = failure.Observation{
		Headers: http.Header{}, Body: fields.Get("body").String(), Error: fields.Get("error").String(), Request: fields.Get("request").String(),
	}
	if status := fields.Get("status").String(); status != "" {
		number, err := strconv.ParseFloat(status, 64)
		if o.Status = int(number); err != nil || float64(o.Status) != number || number < 0 || number > 999 {
			return o, errors.New("status must be an HTTP status, such as 429")
		}
	}
	headers := fields.Get("headers")
	if !headers.IsObject() && headers.Type != gjson.Null {
		return o, errors.New("headers must be an object of names and values")
	}
	if len(headers.Raw) > maxHeaderBytes {
		return o, errors.New("headers are longer than the limit of 1 MiB")
	}
	for name, values := range headers.Map() {
		for _, value := range values.Array() {
			o.Headers.Add(name, value.String())
		}
	}
	if !fields.IsObject() || o.Status == 0 && o.Body == "" && o.Error == "" {
		return o, errors.New("expected an object with a status, a body or an error")
	}
	return o, nil
}
