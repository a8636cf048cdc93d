# A Go template: see configValues in standins_test.go. Each workflow has stand-ins of its own.
{{- define "env"}}
    env:
      AWS_ENDPOINT_URL_DYNAMODB: {{.}}/dynamodb
{{- end}}
{{- define "code"}}
    owner: tests
    timeout: 20s
    retry: {base: 1s}
    {{- template "env" .}}
      MODEL_BASE_URL: {{.}}/model/v1
      SOURCE_URL: {{.}}/source
      TARGET_URL: {{.}}/target
      TARGET_TIMEOUT: 3s
      TARGET_SETTLE: 1s
{{- end}}
{{- define "http"}}
    owner: tests
    timeout: 20s
    retry: {base: 1s}
    {{- template "env" .}}
    http:
      url: {{.}}/target/records
      lookup: {{.}}/target/records/{key}
      timeout: 5s
      settle: 1s
{{- end}}
workflows:
  invoices:
    code: {{.Root}}/functions/worker
    {{- template "code" printf "%s/invoices" .StandIns}}
  digest:
    code: {{.Root}}/functions/worker
    {{- template "code" printf "%s/digest" .StandIns}}
{{- range .Plain}}
  {{.}}:
    {{- template "http" printf "%s/%s" $.StandIns .}}
{{- end}}
  fifo-advance:
    ordering: advance
    {{- template "http" printf "%s/fifo-advance" .StandIns}}
  fifo-pause:
    ordering: pause
    {{- template "http" printf "%s/fifo-pause" .StandIns}}
