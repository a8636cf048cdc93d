package advice

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Obstacle is why a redrive does not replay an operation. Runs store their
// counts under these strings, and each is worded to follow a number, as in "3
// already closed".
type Obstacle string

// The obstacles.
var (
	AlreadyClosed  = obstacle(Words("already closed"))
	Busy           = obstacle(Words("being handled by Reprise"))
	ChangedLater   = obstacle(Words("changed after the set was chosen"))
	Uncorrected    = obstacle(Words("not corrected: use ").Command("correct").Either(", or --fixed", ", or say what was fixed"))
	EffectUnknown  = obstacle(Words("an effect is unknown: use ").Command("reconcile"))
	EffectInReview = obstacle(Words("an effect is in review: use ").Command("resolve"))
	IDTaken        = obstacle(Words("its id is taken: use ").On(Scope{}, "correct", "--as-new"))
	PastDeadline   = obstacle(Words("past its business deadline: use ").On(Scope{}, "correct", "--deadline"))
	Unapproved     = obstacle(Words("not approved: use ").Command("correct").Words(", then have someone else ").Command("approve"))
	NotReplayable  = obstacle(Words("cannot be replayed: its dossier says why"))
	BehindInLine   = obstacle(Words("behind an earlier failure of its group"))
	TakenByRun     = obstacle(Words("taken by another run"))
	Unchecked      = obstacle(Words("the worker would not check it"))
	NotDeployed    = obstacle(Words("its workflow is no longer deployed"))
)

var obstacles = map[Obstacle]Text{}

func obstacle(text Text) Obstacle {
	o := Obstacle(text.String())
	obstacles[o] = text
	return o
}

const heldPrefix, heldSuffix = "held by run ", ": resume or cancel it"

// HeldByRun is the obstacle of an operation that another run has a use for.
func HeldByRun(run string) Obstacle { return Obstacle(heldPrefix + run + heldSuffix) }

// Holder returns the run of a HeldByRun, and nothing for any other obstacle.
func (o Obstacle) Holder() string {
	if run, held := strings.CutPrefix(string(o), heldPrefix); held {
		return strings.TrimSuffix(run, heldSuffix)
	}
	return ""
}

// NothingLeft refuses a run whose previewed operations have all been taken or changed.
func NothingLeft(reasons map[Obstacle]int) Text {
	text := Words("no run was started, since none of what was previewed can still be replayed")
	for _, why := range slices.Sorted(maps.Keys(reasons)) {
		text = text.Words(fmt.Sprintf("; %d ", reasons[why])).Add(why.Text())
	}
	return text
}

// Text returns the obstacle as words and commands. One that this build does not
// know is shown as it was stored.
func (o Obstacle) Text() Text {
	if o == Unapproved {
		// Its stored words are a key that programs read, and speak as if none had been corrected.
		return Words("not approved: have someone else ").Command("approve").Words(", after ").Command("correct").Words(" for any that is quarantined")
	} else if text, known := obstacles[o]; known {
		return text
	} else if run := o.Holder(); run != "" {
		return Words(heldPrefix+run+": see ").On(Scope{Run: run}, "redrive status")
	}
	return Words(string(o))
}

// RunAction is what to do about a run that has stopped.
type RunAction int

// The actions.
const (
	LeaveRun RunAction = iota
	ResumePaused
	ResumeInterrupted
	ChooseVersion
	MendRehearsal
	MendAccess
	CompareDuplicates
	MendFailures
	CheckTarget
	StartAnother
	CheckWorker
)

// Stopped is the advice on a run. Code is the failure code behind a halt.
type Stopped struct {
	Action    RunAction
	Run, Code string
}

// Text returns the advice as words and commands.
func (s Stopped) Text() Text {
	resume, cancel := On(Scope{Run: s.Run}, "redrive resume"), On(Scope{Run: s.Run}, "redrive cancel")
	failed := On(Scope{Run: s.Run, Code: s.Code}, "list")
	orCancel := Words(" To give up, ").Add(cancel).Words(".")
	orAccept := Words(" To go on in spite of it, ").On(Scope{Run: s.Run}, "redrive resume", "--accept-code", s.Code).Words(".").Add(orCancel)
	switch s.Action {
	case ResumePaused:
		return resume.Words(" goes on.")
	case ResumeInterrupted:
		return Words("Nothing is lost. ").Add(resume).Words(" goes on.")
	case ChooseVersion:
		return Words("Choose a version that is deployed: ").On(Scope{Run: s.Run}, "redrive resume", "--version original|current").Words(".").Add(orCancel)
	case MendRehearsal:
		return Words("No effect was sent. Mend the cause, then ").Add(resume).Words(".").Add(orAccept)
	case MendAccess:
		return Words("The workflow's own check failed. Mend its access, then ").Add(resume).Words(".").Add(orCancel)
	case CompareDuplicates:
		return Words("Compare ").Add(failed).Words(" with the target before anything else.").Add(orAccept)
	case MendFailures:
		return Words("Look at ").Add(failed).Words(" and mend the cause, then ").Add(resume).Words(", which tries them again.").Add(orAccept)
	case CheckTarget:
		return Words("Check the target and ").On(Scope{Run: s.Run}, "list").Words(", then ").Add(resume).Words(".").Add(orCancel)
	case StartAnother:
		return Words("The run's own records were altered. The dossiers are unaffected: ").Add(cancel).Words(" and start another.")
	case CheckWorker:
		return Words("Check that the worker is deployed and its workflow is not paused (").Command("status").
			Words("), then ").Add(resume).Words(".").Add(orCancel)
	}
	return nil
}

// ChooseAVersion ends the summary of a failure whose replay needs that choice. Runs store its words.
var ChooseAVersion = Words("choose ").Either("with --version original or --version current", "the original version or the current one")

// OfSummary returns a failure's summary or a halt's message, with the advice in it typed again.
func OfSummary(stored string) Text {
	if before, after, found := strings.Cut(stored, ChooseAVersion.String()); found {
		return Words(before).Add(ChooseAVersion).Words(after)
	}
	return Words(stored)
}

// NoSuchRun is for a run id that the deployment does not have.
var NoSuchRun = Words("there is no such run; ").Command("redrive list").Words(" shows them")

// MembersUnread is for a run whose list of members could not be read. It lies where a viewer may not look.
func MembersUnread(run string, cause error) Text {
	return Words("the members of run "+run+" could not be read, which takes the operator policy: "+cause.Error()+
		". A viewer can see those that no later run has taken: ").On(Scope{Run: run}, "list")
}

// RunNotStarted is for a run whose execution could not be started.
func RunNotStarted(run string, cause error) Text {
	return Words("run "+run+" is saved but did not start; ").On(Scope{Run: run}, "redrive resume").Words(" tries again: " + cause.Error())
}

// TooManyIDs refuses an execution's input that lists more ids than the limit.
func TooManyIDs(limit int) Text {
	return Words(fmt.Sprintf("an execution's input may list %d ids: give more to ", limit)).Command("redrive start --ids-from")
}

// NoneToRetry refuses to resume a run with a fix, since none of the members that failed could be tried with it.
func NoneToRetry(run string, blocked map[Obstacle]int) Text {
	text := Words("run " + run + " is still halted, since none of the members that failed can be tried again")
	for _, why := range slices.Sorted(maps.Keys(blocked)) {
		text = text.Words(fmt.Sprintf("; %d ", blocked[why]))
		if why == EffectUnknown {
			text = text.Words("may have done their work: check the target, then ").On(Scope{Run: run}, "reconcile", "--absent|--present --evidence TEXT")
		} else {
			text = text.Add(why.Text())
		}
	}
	return text.Words(". Then resume again, or go on without them: ").On(Scope{Run: run}, "redrive resume", "--skip-failed")
}
