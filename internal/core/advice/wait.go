package advice

import "strconv"

// Join sets a semicolon between those of the texts that are not empty.
func Join(texts ...Text) (joined Text) {
	for _, text := range texts {
		if len(joined) > 0 && len(text) > 0 {
			joined = joined.Words("; ")
		}
		joined = joined.Add(text)
	}
	return joined
}

// SendSignal is the advice on an operation that awaits the signal with that name.
func SendSignal(s Scope, name string) Text {
	return Words("answer with ").On(s, "signal", Argument(name), "--data JSON")
}

// SeeDossier is the advice to a sender whose operation has failed.
func SeeDossier(s Scope) Text { return On(s, "show").Words(" says why") }

// OnlyWaits refuses an action that needs a dossier.
func OnlyWaits(s Scope, name string) Text {
	return Words("it waits at "+name+" and has not failed, so it has no dossier; to give it up, use ").On(s, "cancel", "--reason TEXT")
}

// NotWaiting refuses to cancel an operation that has an open dossier.
func NotWaiting(s Scope) Text {
	return Words("it has failed, and waits for nothing; to give it up, use ").On(s, "abandon", "--reason TEXT")
}

// ItemsGoOn is for a parent that was abandoned before its items had ended.
func ItemsGoOn(s Scope) Text {
	return Words("its open items go on; to give them up too, use ").On(s, "cancel", "--reason TEXT")
}

// ItemsLeftOpen is for a cancellation that could not close so many items.
func ItemsLeftOpen(s Scope, n int) Text {
	return Words(strconv.Itoa(n)+" of its items could not be cancelled, and go on; try again with ").On(s, "cancel", "--reason TEXT")
}

// ItemsNotErased is for a parent whose own content was erased.
func ItemsNotErased(s Scope) Text {
	return Words("its items are operations of their own, and keep their content; erase each with ").
		Command("payload", s.Workflow, Argument(s.ID+"/MAP/ITEM"), "--erase")
}

// SignalForNobody is for a signal that was stored under an unknown id.
var SignalForNobody = Words("no operation with that id has been seen; unless its message is still to run, check the id")

// SignalForAnotherWait is for a signal that was stored while its operation waits at another name.
func SignalForAnotherWait(name string) Text {
	return Words("the operation waits at " + name + "; unless this signal is for a later wait, check its name")
}

// AnswerStands is for a correction of what a signal may have approved.
func AnswerStands(s Scope, name string) Text {
	return Words("the answer to "+name+" was given before this correction, and a replay reuses it; to ask again, use ").
		On(s, "correct", "--rerun-step", ShellWord(name), "--note TEXT")
}

// NotUndone is for a cancellation that has ended the wait, and could not undo the effects.
func NotUndone(s Scope) Text {
	return Words("it no longer waits, and is in quarantine; to close it with its effects standing, use ").On(s, "abandon", "--reason TEXT")
}
