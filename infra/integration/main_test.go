//go:build integration

package integration

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"text/template"

	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"

	"github.com/reprise/reprise/internal/aws"
	"github.com/reprise/reprise/internal/aws/stack"
)

const stackName = "Reprise"

// deployed is the stack that all tests share. To stay apart, a test that fails or redrives
// operations has a workflow of its own in testdata/reprise.yaml.
var deployed *stack.Deployment

func TestMain(m *testing.M) {
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) error {
	endpoint, err := url.Parse(os.Getenv("AWS_ENDPOINT_URL"))
	if err != nil || endpoint.Hostname() != "127.0.0.1" && endpoint.Hostname() != "localhost" {
		return errors.New("these tests need an emulator on loopback: run `make test-integration`")
	}
	root, err := filepath.Abs("../..")
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "reprise-integration")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	settings, err := aws.LoadSettings(context.Background())
	if err != nil {
		return err
	}
	guard := newPartitionGuard(endpoint, settings.HTTPClient.(*awshttp.BuildableClient).GetTransport())
	stop := startStandIns(guard)
	defer stop()
	configPath := filepath.Join(dir, "reprise.yaml")
	if err := writeConfig(configPath, root); err != nil {
		return err
	}
	deploy := exec.Command(filepath.Join(root, "scripts", "emulator"), "deploy", configPath)
	deploy.Env = append(deploy.Environ(), "EMULATOR_URL="+endpoint.String(), "REPRISE_STACK="+stackName, "REPRISE_ENVIRONMENT=")
	if output, err := deploy.CombinedOutput(); err != nil {
		return fmt.Errorf("deploy: %w\n%s", err, output)
	}
	if deployed, err = stack.Open(context.Background(), stackName); err != nil {
		return err
	}
	schedule, err := os.ReadFile("../../events/sweeper-schedule.json")
	if err != nil {
		return err
	}
	ctx, stopSweeping := context.WithCancel(context.Background())
	swept := make(chan error, 1)
	go func() { swept <- sweepOften(ctx, schedule) }()
	m.Run()
	stopSweeping()
	return errors.Join(<-swept, guard.verdict())
}

func writeConfig(path, root string) error {
	config, err := template.ParseFiles("testdata/reprise.yaml")
	if err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(config.Execute(file, configValues(root)), file.Close())
}
