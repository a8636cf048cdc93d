// Package settings imports so little that Go initialises it before any package of Reprise.
package settings

import "os"

var Key = os.Getenv("MODEL_KEY")
