// Package worker is not a main package, which the construct must notice.
package worker
