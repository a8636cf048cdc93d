log_retention: 14d
workflows:
  invoices:
    owner: finance-ops
    code: ./worker
    timeout: 5m
    concurrency: 12
    memory_mb: 1024
    env:
      MODEL_KEY: value-of-an-environment-variable
      DATABASE: db://app:${secretsmanager:invoices/db#password}@db.example.com
  digest:
    owner: research
    code: worker/
    schedule: {cron: "0 7 * * *", time_zone: Europe/Berlin, input: {feed: news}}
  crm-sync:
    owner: sales-ops
    timeout: 30s
    ordering: pause
    schedule: {cron: "@hourly"}
    http:
      url: https://crm.example.com/contacts
      headers:
        Authorization: Bearer ${secretsmanager:crm/api#token}
        X-Tenant: ${ssm:/crm/tenant}
        X-Literal: value-of-a-header
      lookup: arn:aws:lambda:eu-west-1:123456789012:function:find
      undo: {url: "https://crm.example.com/{key}", headers: {X-Literal: value-of-a-header}}
  orders:
    owner: shop
    adopt:
      dlq: arn:aws:sqs:eu-west-1:123456789012:orders-dlq
      replay_to: arn:aws:sqs:eu-west-1:123456789012:orders
      logs: /aws/lambda/orders
      lookup:
        url: https://a1b2c3.execute-api.eu-west-1.amazonaws.com/prod/orders/{.id}
        headers: {X-Key: "${ssm:/orders/key}"}
        auth: {sigv4: {service: execute-api, resources: "arn:aws:execute-api:eu-west-1:123456789012:a1b2c3/prod/*"}}
        compare: total
