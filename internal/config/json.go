package config

import (
	"encoding/json"
	"errors"
	"fmt"
)

// FromJSON reads what json.Marshal wrote of a loaded Config. It ignores unknown keys, so that an
// older command line can still operate a newer stack.
func FromJSON(data []byte) (*Config, error) {
	var c Config
	if err := json.Unmarshal(data, &c); err != nil {
		return nil, fmt.Errorf("reading the deployed configuration: %w", err)
	}
	if len(c.Workflows) == 0 {
		return nil, errors.New("the deployed configuration has no workflows")
	}
	for name, w := range c.Workflows {
		if w == nil || w.Timeout <= 0 || w.BatchSize <= 0 {
			return nil, fmt.Errorf("the deployed configuration of workflow %q is incomplete: deploy again", name)
		}
		w.Name = name
	}
	return &c, nil
}
