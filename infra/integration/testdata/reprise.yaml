workflows:
  crm:
    owner: x
    http: {url: "http://127.0.0.1:1/x"}
  ord:
    owner: x
    ordering: pause
    http: {url: "http://127.0.0.1:1/x"}
