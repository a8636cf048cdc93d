package config

// Alerts says who is told when a workflow needs attention.
type Alerts struct{}
