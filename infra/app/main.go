// Command app is the CDK app that cdk.json names: one stack with one Reprise construct.
//
// Each setting comes from CDK's context (-c config=...) or the environment (REPRISE_CONFIG=...):
// config, stack, environment, architecture and nested.
package main

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/jsii-runtime-go"

	"github.com/reprise/reprise/infra"
)

func main() {
	if err := synthesise(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func synthesise() error {
	defer jsii.Close()
	app := awscdk.NewApp(nil)
	setting := func(name string) string {
		if value := app.Node().TryGetContext(&name); value != nil {
			return fmt.Sprint(value)
		}
		return os.Getenv("REPRISE_" + strings.ToUpper(name))
	}
	nested, err := strconv.ParseBool(cmp.Or(setting("nested"), "false"))
	if err != nil {
		return fmt.Errorf("nested is %q: use true or false", setting("nested"))
	}
	props := infra.Props{
		Config:       setting("config"),
		Environment:  setting("environment"),
		Architecture: infra.Architecture(setting("architecture")),
		NestedStacks: nested,
	}
	name := cmp.Or(setting("stack"), strings.TrimSuffix("Reprise-"+props.Environment, "-"))
	stack := awscdk.NewStack(app, &name, &awscdk.StackProps{Description: new("Reprise: failure recovery for SQS and Lambda workflows")})
	if _, err := infra.New(stack, "Reprise", props); err != nil {
		return err
	}
	app.Synth(nil)
	return nil
}
