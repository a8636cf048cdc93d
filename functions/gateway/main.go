// Command gateway is the Lambda function behind the URL that takes work, failure reports and outcomes.
package main

import (
	"github.com/reprise/reprise/internal/aws/edge"
	"github.com/reprise/reprise/internal/aws/layout"
	"github.com/reprise/reprise/internal/gateway"
	"github.com/reprise/reprise/internal/gateway/functionurl"
	"github.com/reprise/reprise/internal/operation"
)

func main() {
	edge.Start(func(env *operation.Env, _ layout.Resources) (functionurl.Handler, error) {
		return functionurl.Serve(gateway.New(env, gateway.Configured(env))), nil
	})
}
