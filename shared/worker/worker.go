// Package worker turns workflow definitions into the program that Reprise runs.
//
//	func main() { worker.Main(invoicesV1, invoicesV2) }
//
// Built as it is, the program is a Lambda function. `reprise dev` builds it with the tag
// reprise_local, for the local stack. Neither build links the other's adapters.
package worker

import "github.com/reprise/reprise/shared/workflow"

// Main serves the definitions, and does not return. One program may hold several workflows, and
// several versions of each: the last given is the current one, and the others finish the
// operations that began on them.
func Main(definitions ...workflow.Definition) { serve(definitions) }
