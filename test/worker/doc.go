// Package worker tests what a worker shows to the outside: its spans, and how it starts on Lambda.
package worker
