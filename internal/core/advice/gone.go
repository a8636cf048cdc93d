package advice

// WorkflowGone says why work cannot run, and what to do with the dossiers of the scope.
func WorkflowGone(s Scope) Text {
	return Words("its workflow is no longer deployed: ").On(s, "move", "--to WORKFLOW").Words(", or ").On(s, "abandon", "--reason TEXT")
}

// NoLongerDeployed is for an action that needs a workflow's worker or its queue.
func NoLongerDeployed(workflow string) Text {
	return Words("workflow "+workflow+" is no longer deployed: ").Command("status", workflow).Words(" shows what it has left")
}

// LeftBehind is what to do with all the work of a workflow that is no longer deployed. Uncollected means that some
// of it has no dossier yet.
func LeftBehind(workflow string, uncollected bool) (next Text) {
	if uncollected {
		next = Words("give its messages and waiting operations dossiers with ").Command("collect", workflow).Words(", then ")
	}
	scope := Scope{Workflow: workflow}
	return next.On(scope, "move", "--to WORKFLOW").Words(", or ").On(scope, "abandon", "--reason TEXT")
}

// Moved is what to do with dossiers that have come to a workflow.
func Moved(workflow string) Text {
	return Words("nothing runs before a redrive; ").Command("status", workflow).Words(" says what each group needs")
}
