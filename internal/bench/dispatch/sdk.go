package dispatch

import (
	"context"
	"io"
	"net/http"
	"strings"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/reprise/reprise/internal/aws"
	"github.com/reprise/reprise/internal/aws/layout"
	"github.com/reprise/reprise/internal/operation"
)

// accepting answers every request with success, and opens no connection.
type accepting struct{}

func (accepting) Do(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: io.NopCloser(strings.NewReader("{}"))}, nil
}

// timeInSDK is how long the AWS adapter takes over a transaction, without a network.
func timeInSDK(ctx context.Context, writes []operation.Write) (time.Duration, error) {
	const repeats = 2000
	store := aws.NewEnv(sdk.Config{
		Region: "us-east-1", BaseEndpoint: new("http://127.0.0.1"), HTTPClient: accepting{},
		Credentials: credentials.NewStaticCredentialsProvider("test", "test", ""),
	}, layout.Resources{IdempotencyTable: "idempotency", DossiersTable: "dossiers"}, nil).Store
	began := time.Now()
	for range repeats {
		if err := store.Write(ctx, writes...); err != nil {
			return 0, err
		}
	}
	return time.Since(began) / repeats, nil
}
