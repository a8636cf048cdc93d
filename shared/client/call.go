package client

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
)

// Auth adds proof of the caller to a request that has the given body.
type Auth func(r *http.Request, body []byte) error

// Token is for a gateway with `auth: token`, and for `reprise dev`.
func Token(token string) Auth {
	return func(r *http.Request, _ []byte) error {
		r.Header.Set("Authorization", "Bearer "+strings.TrimSpace(token))
		return nil
	}
}

// IAM is for a gateway with `auth: iam`. The settings' Region must be the gateway's.
func IAM(settings aws.Config) Auth {
	signer := v4.NewSigner()
	return func(r *http.Request, body []byte) error {
		if settings.Credentials == nil || settings.Region == "" {
			return errors.New("the AWS settings need credentials and a Region")
		}
		credentials, err := settings.Credentials.Retrieve(r.Context())
		if err != nil {
			return err
		}
		sum := sha256.Sum256(body)
		return signer.SignHTTP(r.Context(), credentials, r, hex.EncodeToString(sum[:]), "lambda", settings.Region, time.Now())
	}
}

// Error is a refusal by the gateway, or by whatever stands in front of it.
type Error struct {
	// Status is the HTTP status. Code is the gateway's, such as not_allowed, or empty if it did not answer itself.
	Status  int    `json:"-"`
	Code    string `json:"code"`
	Message string `json:"message"`
}

func (e *Error) Error() string {
	return strings.TrimSpace(fmt.Sprintf("the gateway answered %d %s", e.Status, e.Code)) + ": " + e.Message
}

var errNoGateway = errors.New("the answer is not the gateway's: check its URL")

const (
	tries      = 4
	firstPause = 250 * time.Millisecond
	// maxAnswer is more than a function URL can return.
	maxAnswer = 8 << 20
)

// call may repeat any request, since none of this package's does harm twice.
func call[T any](ctx context.Context, c *Client, method, route string, query url.Values, body string) (answer T, err error) {
	for try := range tries {
		r, failed := http.NewRequestWithContext(ctx, method, c.url+route+"?"+query.Encode(), strings.NewReader(body))
		if failed == nil && c.auth != nil {
			r.Header.Set("Content-Type", "application/json")
			failed = c.auth(r, []byte(body))
		}
		if failed != nil {
			return answer, failed
		}
		var again bool
		if again, err = c.send(r, &answer); !again || try == tries-1 {
			break
		}
		select {
		case <-ctx.Done():
			return answer, ctx.Err()
		case <-time.After(firstPause << try):
		}
	}
	return answer, err
}

// send reports whether another try may do better.
func (c *Client) send(r *http.Request, answer any) (again bool, err error) {
	response, err := c.HTTP.Do(r)
	if err != nil {
		return true, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	if err != nil {
		return true, fmt.Errorf("read the gateway's answer: %w", err)
	}
	if status := response.StatusCode; status != http.StatusOK {
		refusal := struct {
			Error Error `json:"error"`
		}{Error{Status: status, Message: http.StatusText(status)}}
		// Lambda's own refusals have another shape, and keep the status's text.
		_ = json.Unmarshal(data, &refusal)
		return status == http.StatusTooManyRequests || status >= http.StatusInternalServerError, &refusal.Error
	}
	if json.Unmarshal(data, answer) != nil {
		return false, errNoGateway
	}
	return false, nil
}
