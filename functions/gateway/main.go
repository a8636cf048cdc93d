// Command gateway is the Lambda function behind the URL that takes work, failure reports, outcomes and signals,
// and gives results.
package main

import (
	"github.com/reprise/reprise/internal/adapter/aws/edge"
	"github.com/reprise/reprise/internal/adapter/aws/layout"
	"github.com/reprise/reprise/internal/store"
	"github.com/reprise/reprise/internal/ui/gateway"
	"github.com/reprise/reprise/internal/ui/gateway/functionurl"
)

func main() {
	edge.Start(func(env *store.Env, _ layout.Resources) (functionurl.Handler, error) {
		return functionurl.Serve(gateway.New(env, gateway.Configured(env))), nil
	})
}
