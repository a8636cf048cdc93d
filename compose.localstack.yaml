# LocalStack, for the integration suite. See docs/testing.md.
#
#   docker compose -f compose.localstack.yaml up --wait
#   EMULATOR_URL=http://127.0.0.1:4566 make test-integration
services:
  localstack:
    # Later images need an auth token.
    image: localstack/localstack:4.14.0
    ports:
      - 127.0.0.1:4566:4566
    environment:
      DISABLE_EVENTS: "1"
      DNS_ADDRESS: "0"
      SKIP_SSL_CERT_DOWNLOAD: "1"
      SQS_ENDPOINT_STRATEGY: dynamic
    volumes:
      # LocalStack runs each function in a container.
      - /var/run/docker.sock:/var/run/docker.sock
