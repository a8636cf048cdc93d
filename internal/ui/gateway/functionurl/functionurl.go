// Package functionurl serves the gateway behind a Lambda function URL.
package functionurl

import (
	"context"
	"encoding/base64"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/aws/aws-lambda-go/events"

	"github.com/reprise/reprise/internal/ui/gateway"
)

// Handler is what Lambda calls. aws-lambda-go's own adapter is not used, because it needs response streaming.
type Handler = func(context.Context, events.LambdaFunctionURLRequest) (events.LambdaFunctionURLResponse, error)

// Serve adapts a handler whose answers are text.
func Serve(handler http.Handler) Handler {
	return func(ctx context.Context, event events.LambdaFunctionURLRequest) (events.LambdaFunctionURLResponse, error) {
		if a := event.RequestContext.Authorizer; a != nil && a.IAM != nil && a.IAM.UserARN != "" {
			ctx = gateway.Signed(ctx, a.IAM.UserARN)
		}
		var body io.Reader = strings.NewReader(event.Body)
		if event.IsBase64Encoded {
			body = base64.NewDecoder(base64.StdEncoding, body)
		}
		request := &http.Request{
			Method: event.RequestContext.HTTP.Method, URL: &url.URL{Path: event.RawPath, RawQuery: event.RawQueryString},
			Header: http.Header{}, Body: io.NopCloser(body),
		}
		for name, value := range event.Headers {
			request.Header.Set(name, value)
		}
		answer := &recorder{header: http.Header{}, status: http.StatusOK}
		handler.ServeHTTP(answer, request.WithContext(ctx))

		response := events.LambdaFunctionURLResponse{StatusCode: answer.status, Body: answer.String(), Headers: map[string]string{}}
		for name := range answer.header {
			response.Headers[name] = answer.header.Get(name)
		}
		return response, nil
	}
}

type recorder struct {
	strings.Builder
	header http.Header
	status int
}

func (r *recorder) Header() http.Header    { return r.header }
func (r *recorder) WriteHeader(status int) { r.status = status }
