package advice

import "fmt"

// FiringsOverdue goes with the alert on a firing that has not completed by the next.
func FiringsOverdue(workflow string, overdue int) Text {
	return Words(fmt.Sprintf("Firings that are overdue: %d. The schedule goes on. See where the latest stands with ", overdue)).
		On(Scope{Workflow: workflow}, "status").Words(".")
}

// FiringsSkipped goes with the alert on firings that were not started.
func FiringsSkipped(workflow string, skipped int) Text {
	return Words(fmt.Sprintf("Skipped so far: %d. They were later than catch_up, after an outage or a pause, or the schedule changed before they started. See which with ", skipped)).
		On(Scope{Workflow: workflow}, "status").Words(".")
}
