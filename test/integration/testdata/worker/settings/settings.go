// Package settings is initialised before any package of Reprise that could resolve a secret.
package settings

import "os"

var SourceKey = os.Getenv("SOURCE_KEY")
