gateway: {token: "${ssm:/reprise/token}"}
workflows:
  news:
    owner: editorial
    code: ./worker
    source: {sns: "arn:aws:sns:eu-west-1:123456789012:news"}
