package config

// Adopt drains a dead-letter queue that already exists.
type Adopt struct {
	DLQ      string `json:"dlq"`
	ReplayTo string `json:"replay_to,omitempty"`
}
