//go:build unix

package worker

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	// The worker in testdata needs these, and go mod tidy does not look there.
	_ "go.opentelemetry.io/contrib/instrumentation/net/http/otelhttp"
	_ "go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/reprise/reprise/internal/adapter/aws/layout"
	"github.com/reprise/reprise/internal/core/config/configfile"
	"github.com/reprise/reprise/internal/testkit/world"
)

const (
	module = "github.com/reprise/reprise/"
	// secret holds what looks like a reference, which must not be resolved in its turn.
	secret    = "sk-9fJq2LmX7vTz${ssm:/other}"
	reference = "${secretsmanager:model/api#key}"
)

// invocation is what the stand-ins had seen when the worker answered, and Lambda would have frozen it.
type invocation struct {
	answer, arguments, output string
	model                     http.Header
	spans                     []*otlp.Span
}

// invoke runs a program of the bundle on one message. One server stands in for all that it calls.
func invoke(t *testing.T, bundle, program, key string) (in invocation) {
	var mu sync.Mutex
	var seen invocation
	events, answered := make(chan string, 1), make(chan invocation, 1)
	events <- `{"Records":[{"eventSource":"aws:sqs","messageId":"m1","body":"{}",
		"messageAttributes":{"traceparent":{"dataType":"String","stringValue":"` + traceParent + `"}}}]}`
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if strings.HasSuffix(r.URL.Path, "/invocation/next") {
			select {
			case event := <-events:
				w.Header().Set("Lambda-Runtime-Aws-Request-Id", "r1")
				w.Header().Set("Lambda-Runtime-Deadline-Ms", fmt.Sprint(time.Now().Add(time.Minute).UnixMilli()))
				_, _ = io.WriteString(w, event)
			case <-r.Context().Done():
			}
			return
		}
		mu.Lock()
		defer mu.Unlock()
		switch target := r.Header.Get("X-Amz-Target"); {
		case strings.Contains(r.URL.Path, "/invocation/r1/"):
			seen.answer = string(body)
			answered <- seen
			w.WriteHeader(http.StatusAccepted)
		case r.URL.Path == "/model":
			seen.model = r.Header
		case r.URL.Path == "/v1/traces":
			var data otlp.TracesData
			if err := proto.Unmarshal(body, &data); err != nil {
				t.Error(err)
			}
			for _, scope := range data.ResourceSpans[0].ScopeSpans {
				seen.spans = append(seen.spans, scope.Spans...)
			}
		case strings.HasPrefix(target, "DynamoDB"):
			_, _ = io.WriteString(w, "{}")
		case strings.HasSuffix(target, "GetSecretValue") && bytes.Contains(body, []byte(`"model/api"`)):
			_ = json.NewEncoder(w).Encode(map[string]string{"SecretString": `{"key":"` + secret + `"}`})
		default:
			http.Error(w, `{"__type":"ResourceNotFoundException"}`, http.StatusBadRequest)
		}
	}))
	defer server.Close()

	resources, _ := json.Marshal(layout.Resources{Prefix: layout.NewPrefix("test"), IdempotencyTable: "idempotency", DossiersTable: "dossiers", Bucket: "bucket"})
	var output bytes.Buffer
	cmd := exec.Command(filepath.Join(bundle, program))
	cmd.Dir, cmd.Stdout, cmd.Stderr = bundle, &output, &output
	cmd.Env = []string{
		"AWS_LAMBDA_RUNTIME_API=" + server.Listener.Addr().String(), "LAMBDA_TASK_ROOT=" + bundle, "TMPDIR=" + bundle, "HOME=" + bundle,
		"AWS_ENDPOINT_URL=" + server.URL, "AWS_REGION=eu-west-1", "AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test", "AWS_EC2_METADATA_DISABLED=true",
		layout.ResourcesVariable + "=" + string(resources), layout.WorkflowVariable + "=chat",
		"OTEL_EXPORTER_OTLP_ENDPOINT=" + server.URL, "OTEL_BSP_SCHEDULE_DELAY=3600000", "MODEL_URL=" + server.URL + "/model", "MODEL_KEY=" + key,
	}
	check(t, cmd.Start())
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	select {
	case <-exited:
		return invocation{output: output.String()}
	case in = <-answered:
	case <-time.After(2 * time.Minute):
		t.Error("the worker never answered")
	}
	// Only Linux has this file.
	arguments, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", cmd.Process.Pid))
	check(t, cmd.Process.Kill())
	<-exited
	in.arguments, in.output = string(arguments), output.String()
	return in
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func goCommand(t *testing.T, args ...string) string {
	t.Helper()
	output, err := exec.Command("go", args...).CombinedOutput()
	if err != nil {
		t.Fatalf("go %v: %v\n%s", args, err, output)
	}
	return string(output)
}

func TestABuiltWorker(t *testing.T) {
	bundle := t.TempDir()
	goCommand(t, "build", "-ldflags=-s -w", "-o", filepath.Join(bundle, "bootstrap"), module+"functions/launcher")
	goCommand(t, "build", "-ldflags=-s -w", "-o", filepath.Join(bundle, layout.WorkerFile), "./testdata/traced")
	settings, err := configfile.Parse("reprise.yaml", []byte("workflows: {chat: {owner: ops, code: .}}"))
	check(t, err)
	packaged, _ := json.Marshal(settings)
	check(t, os.WriteFile(filepath.Join(bundle, layout.ConfigFile), packaged, 0o600))
	in := invoke(t, bundle, "bootstrap", "Bearer "+reference)
	if in.answer != `{"batchItemFailures":[]}` || !strings.Contains(in.output, `"msg":"completed"`) {
		t.Fatalf("it answered %q:\n%s", in.answer, in.output)
	}

	t.Run("has its secret as its packages are initialised, and leaves it nowhere", func(t *testing.T) {
		world.Equal(t, "the key", []string{in.model.Get("Key-At-Init"), in.model.Get("Key-Now")}, []string{"Bearer " + secret, "Bearer " + secret})
		places := map[string]string{"its log": in.output, "its arguments": in.arguments, "its spans": fmt.Sprint(in.spans)}
		check(t, filepath.WalkDir(bundle, func(path string, _ fs.DirEntry, err error) error {
			content, _ := os.ReadFile(path)
			places[path] = string(content)
			return err
		}))
		for place, content := range places {
			if strings.Contains(content, secret[:12]) {
				t.Errorf("the secret is in %s", place)
			}
		}
	})
	t.Run("has it only by main without the launcher", func(t *testing.T) {
		alone := invoke(t, bundle, layout.WorkerFile, reference)
		world.Equal(t, "the key", []string{alone.model.Get("Key-At-Init"), alone.model.Get("Key-Now")}, []string{reference, secret})
	})
	t.Run("does not start without it", func(t *testing.T) {
		if in := invoke(t, bundle, "bootstrap", "${ssm:/missing}"); in.model != nil || !strings.Contains(in.output, "env.MODEL_KEY: read ssm:/missing") {
			t.Errorf("it called the model with %v, and logged %s", in.model, in.output)
		}
	})
	t.Run("has sent its spans when it answers", func(t *testing.T) {
		children := map[string]*otlp.Span{}
		for _, span := range in.spans {
			children[hex.EncodeToString(span.ParentSpanId)] = span
		}
		var chain []string
		id := producerSpan
		for children[id] != nil {
			chain, id = append(chain, children[id].Name), hex.EncodeToString(children[id].SpanId)
		}
		world.Equal(t, "spans under the producer's", chain, []string{"attempt chat", "step ask", "GET"})
		world.Equal(t, "the trace that the model saw", in.model.Get("traceparent"), "00-"+producerTrace+"-"+id+"-01")
	})
}

func TestOnlyAWorkerThatAsksLinksOpenTelemetry(t *testing.T) {
	for _, tags := range []string{"-tags=lambda.norpc", "-tags=reprise_local"} {
		if linked := goCommand(t, "list", tags, "-deps", module+"functions/...", module+"shared/worker", module+"cmd/..."); strings.Contains(linked, "opentelemetry") || !strings.Contains(linked, "engine/executor") {
			t.Errorf("with %s, the functions link:\n%s", tags, linked)
		}
	}
	linked := goCommand(t, "list", "-deps", module+"shared/tracing")
	if !strings.Contains(linked, "opentelemetry.io/otel/trace") || strings.Contains(linked, "otel/sdk") || strings.Contains(linked, "otel/exporters") {
		t.Errorf("package tracing must link the API alone:\n%s", linked)
	}
}
