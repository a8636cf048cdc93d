package config

// Gateway is the HTTP entrance for work, failure reports and outcomes.
type Gateway struct{}
