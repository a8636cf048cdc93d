// Package envsecret resolves the secrets that a workflow's environment names, as in
// MODEL_KEY: ${secretsmanager:model/key}.
package envsecret

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/reprise/reprise/internal/config"
	"github.com/reprise/reprise/internal/operation"
)

// References lists the secrets that an environment names, each once.
func References(env map[string]string) (references []string) {
	for _, value := range env {
		for _, match := range config.SecretReference.FindAllStringSubmatch(value, -1) {
			references = append(references, match[1])
		}
	}
	slices.Sort(references)
	return slices.Compact(references)
}

// Resolve copies an environment with each reference replaced by its secret. A secret's own text is
// never read as a reference.
func Resolve(ctx context.Context, secrets operation.Secrets, env map[string]string) (map[string]string, error) {
	resolved := make(map[string]string, len(env))
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(env)) {
		resolved[name] = config.SecretReference.ReplaceAllStringFunc(env[name], func(match string) string {
			value, err := secrets.Secret(ctx, config.SecretReference.FindStringSubmatch(match)[1])
			if err != nil {
				errs = append(errs, fmt.Errorf("env.%s: %w", name, err))
			}
			return value
		})
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return resolved, nil
}
