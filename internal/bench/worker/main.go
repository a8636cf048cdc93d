// Command worker is the benchmark's Lambda function.
package main

import (
	"github.com/reprise/reprise/internal/bench/workload"
	"github.com/reprise/reprise/shared/worker"
)

func main() { worker.Main(workload.Definition()) }
