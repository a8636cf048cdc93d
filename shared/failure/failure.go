// Package failure names what went wrong, so that Reprise can decide what is safe to do next.
//
// Return one of its typed errors from a step or an effect to decide the matter yourself. Any
// other error is classified by rules.
package failure

import (
	"fmt"
	"time"
)

// Family says what kind of remedy a failure needs.
type Family string

// The five families.
const (
	// FamilyTemporary can succeed unchanged, and is retried within a budget.
	FamilyTemporary Family = "temporary"
	// FamilyPermanent is not mended by waiting: credentials, permission, invalid input.
	FamilyPermanent Family = "permanent"
	// FamilyBusiness is well formed, but a rule forbids it.
	FamilyBusiness Family = "business"
	// FamilyContent is a model's refusal, or output that is filtered, cut short or off schema.
	FamilyContent Family = "content"
	// FamilyUnknown means that an effect was sent and no clear answer came.
	FamilyUnknown Family = "unknown"
)

// Error is a classified failure.
type Error struct {
	Family Family
	// Code is short and stable, such as "rate_limited". Dossiers are grouped and filtered by it.
	Code string
	// Message says what went wrong. It is redacted before it is stored or logged.
	Message string
	// Status is the HTTP status, if there was one.
	Status int
	// ProviderCode is the provider's own name for the failure.
	ProviderCode string
	// RetryAfter is the shortest wait that the provider asked for.
	RetryAfter time.Duration
	// Missing names the fields that the source lacks.
	Missing []string
	// Rule names the rule that decided. It is empty for an error that the handler typed.
	Rule string
	// Err is the error underneath, if any.
	Err error
}

func (e *Error) Error() string {
	if e.Message == "" {
		return e.Code
	}
	return e.Code + ": " + e.Message
}

// Unwrap returns the error underneath.
func (e *Error) Unwrap() error { return e.Err }

// After sets the shortest wait before the next attempt, and returns e.
func (e *Error) After(wait time.Duration) *Error {
	e.RetryAfter = wait
	return e
}

// Temporary reports a failure that can succeed unchanged. From an effect, it also asserts that
// the effect did not happen. The format is that of fmt.Errorf, %w included.
func Temporary(code, format string, args ...any) *Error {
	return newError(FamilyTemporary, code, format, args)
}

// Permanent reports a failure that waiting will not mend.
func Permanent(code, format string, args ...any) *Error {
	return newError(FamilyPermanent, code, format, args)
}

// Business reports well-formed work that a rule forbids.
func Business(code, format string, args ...any) *Error {
	return newError(FamilyBusiness, code, format, args)
}

// Content reports model output that cannot be used. CodeTruncated and CodeOffSchema get one more
// attempt; every other code is quarantined at once.
func Content(code, format string, args ...any) *Error {
	return newError(FamilyContent, code, format, args)
}

// Unknown reports an effect that may or may not have happened.
func Unknown(code, format string, args ...any) *Error {
	return newError(FamilyUnknown, code, format, args)
}

// Insufficient reports a source that lacks the named fields, so that an operator supplies them
// and no model invents them.
func Insufficient(fields ...string) *Error {
	e := Content(CodeSourceInsufficient, "the source lacks required data")
	e.Missing = fields
	return e
}

func newError(family Family, code, format string, args []any) *Error {
	err := fmt.Errorf(format, args...)
	return &Error{Family: family, Code: code, Message: err.Error(), Err: err}
}
