package infra_test

import (
	"log"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsec2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awskms"
	"github.com/aws/aws-cdk-go/awscdk/v2/awss3"

	"github.com/reprise/reprise/infra"
)

func ExampleNew() {
	app := awscdk.NewApp(nil)
	stack := awscdk.NewStack(app, new("Finance"), nil)
	vpc := awsec2.NewVpc(stack, new("VPC"), nil)
	key := awskms.NewKey(stack, new("Key"), nil)
	documents := awss3.NewBucket(stack, new("Documents"), nil)
	api := awsiam.NewRole(stack, new("API"), &awsiam.RoleProps{AssumedBy: awsiam.NewServicePrincipal(new("lambda.amazonaws.com"), nil)})

	reprise, err := infra.New(stack, "Reprise", infra.Props{
		Config:      "reprise.yaml",
		Environment: "staging",
		VPC:         vpc, // optional: its private subnets must reach AWS
		Key:         key, // optional: a KMS key for queues, tables, bucket and environments
	})
	if err != nil {
		log.Fatal(err)
	}
	documents.GrantRead(reprise.Workflow("invoices").Role, nil)
	api.AddManagedPolicy(reprise.Policies.Producer)

	app.Synth(nil)
}
