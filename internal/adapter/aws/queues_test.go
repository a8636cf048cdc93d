package aws

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reprise/reprise/internal/core/message"
	"github.com/reprise/reprise/internal/store"
	"github.com/reprise/reprise/internal/store/port"
	"github.com/reprise/reprise/shared/failure"
)

var (
	outsideQueue    = port.Queue{ARN: "arn:aws:sqs:eu-west-1:123456789012:q"}
	outsideFunction = port.Queue{ARN: "arn:aws:lambda:eu-west-1:123456789012:function:f"}
	foundQueue      = success(`{"QueueUrl":"http://127.0.0.1:1/1/q"}`)
)

func worded(code, message string) answer {
	return refusal(code, fmt.Sprintf(`{"message":%q}`, message))
}

func TestADenialNamesItsAction(t *testing.T) {
	one := []message.Outgoing{{Body: "x"}}
	calls := map[string]func(*testing.T, port.Queues) error{
		"receive": func(t *testing.T, q port.Queues) error {
			_, err := q.Receive(t.Context(), outsideQueue, 1, 0)
			return err
		},
		"depth":  func(t *testing.T, q port.Queues) error { _, err := q.Depth(t.Context(), outsideQueue); return err },
		"delete": func(t *testing.T, q port.Queues) error { return q.Delete(t.Context(), outsideQueue, "r") },
		"delay all": func(t *testing.T, q port.Queues) error {
			return q.DelayAll(t.Context(), outsideQueue, []string{"r"}, 0)[0]
		},
		"send":   func(t *testing.T, q port.Queues) error { return q.Send(t.Context(), outsideQueue, one)[0] },
		"invoke": func(t *testing.T, q port.Queues) error { return q.Send(t.Context(), outsideFunction, one)[0] },
	}
	denied := worded("AccessDeniedException", "not authorized")
	for _, c := range []struct {
		call   string
		answer answer
		want   string
	}{
		{"receive", denied, "sqs:ReceiveMessage"},
		{"depth", worded("AccessDenied", ""), "sqs:GetQueueAttributes"},
		{"delete", denied, "sqs:DeleteMessage"},
		{"delay all", denied, "sqs:ChangeMessageVisibility"},
		{"send", denied, "sqs:SendMessage"},
		{"invoke", denied, "lambda:InvokeFunction"},
		{"receive", worded("KmsAccessDenied", ""), "kms:Decrypt"},
		{"send", worded("KMS.AccessDeniedException", ""), "kms:GenerateDataKey"},
		{"send", worded("KmsAccessDenied", "not authorized to perform: kms:Decrypt on resource"), "kms:Decrypt"},
		{"send", success(`{"Failed":[{"Id":"0","Code":"KMS.AccessDeniedException","SenderFault":true}]}`), "kms:GenerateDataKey"},
		{"receive", worded("KmsDisabled", "kms:Decrypt"), ""},
	} {
		answers := []answer{foundQueue, c.answer}
		if c.call == "invoke" {
			answers = answers[1:]
		}
		scripted(t, answers, func(t *testing.T, env *store.Env, s *script) {
			err, got := calls[c.call](t, env.Queues), ""
			if denial, ok := errors.AsType[*port.DeniedError](err); ok {
				got = denial.Action
			}
			if err == nil || got != c.want || len(s.requests) != len(answers) {
				t.Errorf("%s: got %v after %d calls, want a denial of %q", c.call, err, len(s.requests), c.want)
			}
			if c.answer == denied && (failure.Classifier{}).Error(err).Code != "permission_denied" {
				t.Errorf("%s classifies as %+v", c.call, (failure.Classifier{}).Error(err))
			}
		})
	}
}

func TestAnARNNeedsNoPermissionToAskForItsURL(t *testing.T) {
	for refused, goesOn := range map[answer]bool{
		worded("AccessDeniedException", ""): true,
		worded("QueueDoesNotExist", "The specified queue does not exist or you do not have access to it."): true,
		worded("QueueDoesNotExist", "The specified queue does not exist."):                                 false,
	} {
		scripted(t, []answer{refused, success(`{}`)}, func(t *testing.T, env *store.Env, s *script) {
			err := env.Queues.Delete(t.Context(), outsideQueue, "r")
			if (err == nil) != goesOn || goesOn && !strings.Contains(s.lastBody, `"http://127.0.0.1:1/123456789012/q"`) {
				t.Errorf("after %s: got %v, having sent %s", refused.body, err, s.lastBody)
			}
		})
	}
}

func TestTheInFlightLimit(t *testing.T) {
	scripted(t, []answer{foundQueue, worded("OverLimit", "")}, func(t *testing.T, env *store.Env, _ *script) {
		if _, err := env.Queues.Receive(t.Context(), outsideQueue, 10, time.Minute); !errors.Is(err, port.ErrOverLimit) {
			t.Errorf("got %v", err)
		}
	})
}

func TestDelayAllRetriesOnlyWhatSQSFailed(t *testing.T) {
	const rest = `{"Id":"4"},{"Id":"5"},{"Id":"6"},{"Id":"7"},{"Id":"8"},{"Id":"9"}`
	answers := []answer{
		foundQueue,
		success(`{"Successful":[{"Id":"0"},` + rest + `],"Failed":[{"Id":"1","Code":"ReceiptHandleIsInvalid","SenderFault":true},{"Id":"2","Code":"InternalError"}]}`),
		success(`{"Successful":[{"Id":"2"}]}`), success(`{}`), success(`{}`),
		worded("QueueDoesNotExist", ""),
	}
	scripted(t, answers, func(t *testing.T, env *store.Env, s *script) {
		want := slices.Concat([]string{"<nil>", "ReceiptHandleIsInvalid", "<nil>", "did not mention"},
			slices.Repeat([]string{"<nil>"}, 6), slices.Repeat([]string{"QueueDoesNotExist"}, 15))
		errs := env.Queues.DelayAll(t.Context(), outsideQueue, slices.Repeat([]string{"r"}, len(want)), 0)
		if !slices.EqualFunc(errs, want, func(err error, want string) bool { return strings.Contains(fmt.Sprint(err), want) }) || len(s.requests) != len(answers) {
			t.Errorf("got %v after %d calls", errs, len(s.requests))
		}
		if strings.Count(s.lastBody, `"VisibilityTimeout":0`) != 10 {
			t.Errorf("want ten entries, each with its zero: %s", s.lastBody)
		}
	})
}

func TestAnInvocationIsNamedByItsRequestID(t *testing.T) {
	scripted(t, []answer{success(``), serverError}, func(t *testing.T, env *store.Env, _ *script) {
		var ids []string
		event := message.Outgoing{Body: "{}", Named: func(id string) { ids = append(ids, id) }}
		if errs := env.Queues.Send(t.Context(), outsideFunction, []message.Outgoing{event, event}); !slices.Equal(ids, []string{"request-1"}) {
			t.Errorf("got %v, %v", ids, errs)
		}
	})
}

func TestAQueueThatWasLeftBehindIsFoundByItsName(t *testing.T) {
	for name, queue := range map[string]port.Queue{
		`"Test_work_old"`:     {Workflow: "old", LeftBehind: true},
		`"Test_dlq_old.fifo"`: {Workflow: "old", LeftBehind: true, Dead: true, FIFO: true},
	} {
		scripted(t, []answer{worded("QueueDoesNotExist", "")}, func(t *testing.T, env *store.Env, s *script) {
			if _, err := env.Queues.Depth(t.Context(), queue); !errors.Is(err, port.ErrNotFound) || !strings.Contains(s.lastBody, name) {
				t.Errorf("asked for %s and got %v, want %s and that it is not found", s.lastBody, err, name)
			}
		})
	}
}
