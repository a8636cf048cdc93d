package advice

import "fmt"

// Unsplit is the obstacle of a whole message whose workflow runs items.
var Unsplit = obstacle(Words("not split into its items: use ").Command("correct"))

// Split says what became of a corrected message's items: how many wait for a redrive, have a fault of
// their own, or were operations already. The scope is the message's cause, which the first kind share.
func Split(scope Scope, waiting, quarantined, known int) Text {
	text := Words("its items are now operations of their own")
	if known > 0 {
		text = text.Words(fmt.Sprintf("; %d had come before", known))
	}
	if quarantined > 0 {
		text = text.Words(fmt.Sprintf("; %d went to quarantine: see ", quarantined)).On(Scope{Workflow: scope.Workflow}, "list")
	}
	if waiting > 0 {
		text = text.Words(fmt.Sprintf("; replay %d with ", waiting)).On(scope, "redrive start")
	}
	return text
}

// AliasTaken refuses a correction that would give an operation the id of another.
func AliasTaken(scope Scope, alias, by string) Text {
	whose := "another operation's"
	if by != alias {
		whose = "the corrected id of " + ShellWord(by)
	}
	return Words("the correction would give it the id "+ShellWord(alias)+", which is already "+whose+"; if they are the same work, ").
		On(scope, "abandon", "--superseded-by", Argument(by), "--reason TEXT")
}
