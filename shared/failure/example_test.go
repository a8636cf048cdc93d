package failure_test

import (
	"fmt"
	"net/http"
	"time"

	"github.com/reprise/reprise/shared/failure"
)

func judge(resp *http.Response, body []byte, period string) error {
	switch resp.Header.Get("Ledger-State") {
	case "closed":
		return failure.Business("period_closed", "period %s is closed", period)
	case "loading":
		return failure.Temporary("warming_up", "the index is loading").After(30 * time.Second)
	case "incomplete":
		return failure.Insufficient("total", "due_date")
	}
	return failure.FromResponse(resp, body) // nil only for a real success
}

func Example() {
	closed := &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Ledger-State": {"closed"}}}
	for _, resp := range []*http.Response{closed, {StatusCode: http.StatusBadGateway}} {
		f := failure.Classifier{Effect: true}.Error(judge(resp, nil, "2030-01"))
		fmt.Println(f.Family, f.Code)
	}
	// Output:
	// business period_closed
	// unknown server_error
}
