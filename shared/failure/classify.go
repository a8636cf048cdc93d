package failure

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"time"
)

// Observation is a call's outcome as another system reports it.
type Observation struct {
	Status  int
	Headers http.Header
	Body    string
	Error   string
}

// Classifier names failures. Its zero value is usable.
type Classifier struct {
	Effect bool
	Rules  []Rule
	Now    time.Time
}

type responseError struct{ Observation }

func (e *responseError) Error() string { return fmt.Sprintf("HTTP %d", e.Status) }

// FromResponse returns nil for a success, and otherwise an error to classify.
func FromResponse(resp *http.Response, body []byte) error {
	if resp.StatusCode/100 == 2 {
		return nil
	}
	return &responseError{Observation{Status: resp.StatusCode, Headers: resp.Header, Body: string(body)}}
}

// Error classifies err.
func (c Classifier) Error(err error) *Error {
	if err == nil {
		return nil
	}
	if typed, ok := errors.AsType[*Error](err); ok {
		e := *typed
		return &e
	}
	o := Observation{Error: err.Error()}
	if r, ok := errors.AsType[*responseError](err); ok {
		o = r.Observation
	}
	e := c.Observe(o)
	e.Err = err
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
		e.Family, e.Code = FamilyTemporary, CodeConnectionFailed
	} else if n, ok := errors.AsType[net.Error](err); ok {
		e.Family, e.Code = c.ambiguous(), CodeConnectionLost
		if n.Timeout() {
			e.Code = CodeTimeout
		}
	}
	return e
}

func (c Classifier) ambiguous() Family {
	if c.Effect {
		return FamilyUnknown
	}
	return FamilyTemporary
}

// Observe classifies an outcome, and returns nil for a success.
func (c Classifier) Observe(o Observation) *Error {
	if o.Status/100 == 2 && o.Error == "" {
		return nil
	}
	e := &Error{Family: FamilyPermanent, Code: CodeUnclassified, Status: o.Status, Message: o.Error + o.Body, Rule: "status"}
	if n, err := strconv.Atoi(o.Headers.Get("Retry-After")); err == nil {
		e.RetryAfter = time.Duration(n) * time.Second
	}
	for _, r := range c.Rules {
		if ok, _ := regexp.MatchString(r.Match, e.Message); ok && r.ProviderCode == "" && (r.Status == nil || slices.Contains(r.Status, o.Status)) {
			e.Family, e.Code, e.Rule = r.Family, r.Code, r.Name
			return e
		}
	}
	switch s := o.Status; {
	case s == 429:
		e.Family, e.Code = FamilyTemporary, CodeRateLimited
	case s == 503:
		e.Family, e.Code = FamilyTemporary, CodeUnavailable
	case s >= 500:
		e.Family, e.Code = c.ambiguous(), CodeServerError
	case s == 401:
		e.Code = CodeUnauthenticated
	case s == 403:
		e.Code = CodePermissionDenied
	case s == 404:
		e.Code = CodeNotFound
	case s >= 400:
		e.Code = CodeInvalidInput
	case c.Effect:
		e.Family = FamilyUnknown
	}
	return e
}

// Validate reports a rule that cannot be used.
func (r Rule) Validate() error {
	if r.Code == "" || r.Family == "" {
		return errors.New("a rule needs a family and a code")
	}
	_, err := regexp.Compile(r.Match)
	return err
}
