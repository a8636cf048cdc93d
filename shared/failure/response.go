package failure

import (
	"errors"
	"net/http"

	"github.com/reprise/reprise/shared/failure/internal/reply"
)

// FromResponse returns nil if the response is a success. A 200 is not always one: it can hold a
// model's refusal, a truncated answer or an error envelope.
//
// Return the error from a step or an effect, wrapped or not. It keeps the status, headers and body
// for a Classifier, and its text never holds a 2xx body.
func FromResponse(resp *http.Response, body []byte) error {
	if resp == nil {
		return errors.New("no response")
	}
	text := string(body)
	if resp.StatusCode/100 == 2 && reply.Inspect(resp.Header, text) == nil {
		return nil
	}
	return &responseError{Observation{Status: resp.StatusCode, Headers: canonical(resp.Header), Body: text}}
}

type responseError struct{ Observation }

func (e *responseError) Error() string {
	if e.Status/100 == 2 {
		return describe(e.Status) + ", but the body reports a failure"
	}
	var p reply.Problem
	p.ReadBody(e.Body)
	if message := Redact(p.Message()); message != "" {
		return describe(e.Status) + ": " + message
	}
	return describe(e.Status)
}
