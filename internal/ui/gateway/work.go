package gateway

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/reprise/reprise/internal/core/message"
	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/core/userfile"
	httpkind "github.com/reprise/reprise/internal/engine/kind/http"
	"github.com/reprise/reprise/internal/operator"
)

const (
	groupHeader = "Reprise-Group"
	// maxWorkBytes leaves room for the id and the trace context within SQS's 1 MiB.
	maxWorkBytes = message.MaxBytes - 2*maxIDBytes
	maxIDBytes   = 1024
	// notInSQS are the characters that JSON allows and SQS does not.
	notInSQS = "\uFFFE\uFFFF"
)

// accepted names the operation of a message. IDs is only for an S3 event with several records.
type accepted struct {
	ID  string   `json:"operation_id"`
	IDs []string `json:"operation_ids,omitempty"`
}

// work queues the body as one message.
func (c *call) work(ctx context.Context) (int, any, error) {
	if !c.workflow.Parts().Worker {
		return 0, nil, problemf(http.StatusConflict, "wrong_kind", "workflow %s is adopted: send work to its own queue", c.workflow.Name)
	}
	body, err := userfile.Document("the body", c.body)
	if err != nil {
		return 0, nil, invalid(err)
	}
	work := operator.Work{Body: body, ID: c.header.Get(httpkind.OperationHeader), Group: c.header.Get(groupHeader), Attributes: traceContext(c.header)}
	if err := checkWork(work); err != nil {
		return 0, nil, invalid(err)
	}
	sent, err := operator.New(c.env, actor).Send(ctx, c.workflow.Name, []operator.Work{work})
	if err != nil {
		return 0, nil, err
	}
	answer := accepted{ID: operation.ShortID(sent[0].ID())}
	if len(sent[0].IDs) > 1 {
		for _, id := range sent[0].IDs {
			answer.IDs = append(answer.IDs, operation.ShortID(id))
		}
	}
	return http.StatusAccepted, answer, sent[0].Err
}

// checkWork finds what the queue would refuse, so that the caller is not told to send it again.
func checkWork(w operator.Work) error {
	switch {
	case len(w.ID) > maxIDBytes || !utf8.ValidString(w.ID) || strings.ContainsFunc(w.ID, unicode.IsControl) || strings.ContainsAny(w.ID, notInSQS):
		return fmt.Errorf("%s must be UTF-8 text of at most %d bytes", httpkind.OperationHeader, maxIDBytes)
	case w.Group != "" && !message.ValidID(w.Group):
		return errors.New(groupHeader + " must be at most 128 ASCII letters, digits and punctuation marks, without spaces")
	case len(w.Body) > maxWorkBytes:
		return fmt.Errorf("the body has more than %d bytes in UTF-8", maxWorkBytes)
	case bytes.ContainsAny(w.Body, notInSQS):
		return errors.New(`the body holds U+FFFE or U+FFFF, which SQS refuses: write it as \uFFFE or \uFFFF`)
	}
	return operation.CheckJSON(w.Body)
}

var traceParent, traceState = regexp.MustCompile(`^[0-9a-f-]{55}$`), regexp.MustCompile(`^[ -~]{1,512}$`)

// traceContext lets the worker continue the caller's trace. As W3C asks, a malformed header is ignored.
func traceContext(header http.Header) map[string]string {
	parent, state := header.Get(message.TraceParent), header.Get(message.TraceState)
	switch {
	case !traceParent.MatchString(parent):
		return nil
	case !traceState.MatchString(state):
		return map[string]string{message.TraceParent: parent}
	}
	return map[string]string{message.TraceParent: parent, message.TraceState: state}
}
