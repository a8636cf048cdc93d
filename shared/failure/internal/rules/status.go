package rules

import "net/http"

// statusKind is what a status means when nothing else is known.
func statusKind(status int) Kind {
	switch status {
	case 302, 303:
		return Redirected
	case 401, 407, 498, 511:
		return Unauthenticated
	case 402:
		return QuotaExhausted
	case 403, 451:
		return PermissionDenied
	case 404, 410:
		return NotFound
	case 405, 426, 501, 505:
		return Misconfigured
	case 409, 412:
		return RuleViolated
	case 423:
		return Contention
	case 420, 429, 430:
		return RateLimited
	case 421, 425, 477, 503, 529:
		return Unavailable
	case 521, 523, 525, 526:
		// Cloudflare could not open a connection to the origin. A 522 can also follow the request.
		return ConnectionFailed
	case 408, 460, 499, 504, 522, 524, 598, 599:
		// Some servers answer 408 when their own work took too long.
		return Timeout
	case 424:
		return ServerError
	}
	switch status / 100 {
	case 3:
		return Misconfigured
	case 4:
		return InvalidInput
	case 5:
		return ServerError
	}
	return Unrecognised
}

// StatusIsAmbiguous reports whether a call that got this status may have been carried out.
func StatusIsAmbiguous(status int) bool { return statusKind(status).ambiguous() }

// headers reads the signs that a 4xx will pass with time.
func (t *trial) headers() Verdict {
	v := Verdict{Rule: "headers"}
	h := t.Headers
	spent := h.Get("X-Ratelimit-Remaining") == "0" || h.Get("Ratelimit-Remaining") == "0"
	asksRetry := h.Get("Retry-After") != "" || h.Get("X-Should-Retry") == "true" || h.Get("Stripe-Should-Retry") == "true"
	switch {
	case t.Status == http.StatusForbidden && (spent || asksRetry):
		v.Kind = RateLimited
	case t.Status == http.StatusConflict && asksRetry:
		v.Kind = InProgress
	case asksRetry && statusKind(t.Status) == InvalidInput:
		v.Kind = Unavailable
	}
	return v
}
