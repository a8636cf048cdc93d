// Command reprise operates a Reprise deployment, on AWS or on this machine.
package main

import (
	"os"

	"github.com/reprise/reprise/internal/cli"
)

func main() { os.Exit(cli.Main()) }
