package config

// Gateway is the HTTP entrance for work, failure reports and outcomes.
type Gateway struct {
	Auth GatewayAuth `json:"auth"`
	// Token names the secret that holds the bearer token, as in "${ssm:/reprise/token}".
	Token string `json:"token,omitempty"`
	// Signals names the workflows to which callers may send signals, and Results those whose results they may read.
	Signals []string `json:"signals,omitempty"`
	Results []string `json:"results,omitempty"`
	// Concurrency caps the requests that the function serves at once. Zero leaves it to Lambda.
	Concurrency int `json:"concurrency,omitempty"`
}

// GatewayAuth is how callers prove who they are. There is no way to turn it off.
type GatewayAuth string

// The ways to authenticate.
const (
	GatewayIAM   GatewayAuth = "iam"
	GatewayToken GatewayAuth = "token"
)

// SecretReferences lists the secret that holds the token, if there is one.
func (g *Gateway) SecretReferences() []string { return referencesIn(g.Token) }
