package advice

import "strings"

// Action is what happens next to a dossier, or to a group of them.
type Action int

// What Reprise does by itself.
const (
	Handled Action = iota
	RunInOrder
	RunAfterOutage
	RunAfterWait
	AwaitOutcome
	Classify
	LookUp
	AwaitConfirmation
	RunReplay
	Retry
)

// What the owner does.
const (
	Reconcile Action = Retry + 1 + iota
	Approve
	Redrive
	Resolve
	GivePayload
	AcceptAsNew
	MendGroup
	MoveDeadline
	DeployVersion
	MendRoute
	RestoreContent
	CorrectData
	MendCause
	MendLookup
	CorrectOutput
	RaiseCap
	MoveOrAbandon
	MendForApproval
)

var automatic = map[Action]string{
	Handled:           "nothing: Reprise is handling it",
	RunInOrder:        "run it when the earlier messages of its group have closed",
	RunAfterOutage:    "run it when its dependency answers again",
	RunAfterWait:      "go on when its wait is over",
	AwaitOutcome:      "wait for its outcome",
	Classify:          "classify the failure",
	LookUp:            "ask the target what happened, once it has settled",
	AwaitConfirmation: "wait for its confirmation, or for its message to come back",
	RunReplay:         "replay it",
	Retry:             "retry it",
}

// Next is an action, and the dossiers that it is for.
type Next struct {
	Action Action
	// Scope.Cause must be set even if ID or Code is, because the redrive command
	// always selects by cause.
	Scope Scope
	// Missing lists the fields that the source lacks.
	Missing []string
	// Outputs names the steps whose saved output may be wrong. For CorrectOutput it is the one that is.
	Outputs []string
	// Compared means that the two sides of a review are stored. Scope.ID is then set.
	Compared bool
}

// Text returns the advice as words and commands.
func (n Next) Text() Text {
	if len(n.Missing) > 0 {
		return Words("the source lacks " + strings.Join(n.Missing, ", ") + "; ").Add(n.action())
	}
	return n.action()
}

func (n Next) action() Text {
	scope, cause := n.Scope, n.Scope.byCause()
	switch n.Action {
	case Reconcile:
		return Words("check the target, then ").On(scope, "reconcile", "--absent|--present|--different --evidence TEXT")
	case Approve:
		return Text{}.Either(askAnother, "have someone else ").On(scope, "approve")
	case Redrive:
		return Words("replay with ").On(cause, "redrive start")
	case MendLookup:
		return Words("mend the lookup and ask again with ").On(scope, "reconcile").Words(", or check the target, then ").
			On(scope, "reconcile", "--absent|--present|--different --evidence TEXT")
	case Resolve:
		compare := Words("compare with the target, then ")
		if n.Compared {
			compare = Words("compare the two sides with ").On(scope, "payload", "--differences").Words(", then ")
		}
		return compare.On(scope, "resolve", "--keep|--redo --note TEXT").Words(", or abandon")
	case GivePayload:
		return Words("it has no payload to replay: give one with ").On(scope, "correct", "--patch JSON --note TEXT").Words(", or abandon")
	case AcceptAsNew:
		return Words("its id came before with another body: ").On(scope, "correct", "--as-new --note TEXT").Words(", or abandon")
	case MendGroup:
		return Words("mend the first failure of its group; a redrive then takes the group along in order")
	case MoveDeadline:
		return On(scope, "abandon", "--reason TEXT").Words(", or ").On(scope, "correct", "--deadline TIME --note TEXT")
	case RaiseCap:
		return Words("raise the cap with ").On(scope, "correct", "--cap-tokens N|--cap-cost AMOUNT --note TEXT").Words(", or abandon")
	case MoveOrAbandon:
		return WorkflowGone(scope)
	case DeployVersion:
		return Words("deploy its version again, or ").On(cause, "redrive start", "--fixed NOTE --version current")
	case MendRoute:
		return Words("mend replay_to and ").On(scope, "correct", "--note TEXT").Words(", or recover it at its source and abandon")
	case RestoreContent:
		return Words("restore its content from a backup, or ").On(scope, "abandon", "--reason TEXT")
	case CorrectOutput:
		return Words("the output of "+n.outputs()+" is wrong: ").On(scope, "correct", "--step", n.step(), "--patch JSON --note TEXT").
			Words(", or ").On(scope, "correct", "--rerun-step", n.step(), "--note TEXT").Words(", or abandon")
	case CorrectData:
		return On(scope, "correct", "--patch JSON --note TEXT").Words(", or abandon").Add(n.orOutput())
	case MendForApproval:
		return Words("mend the cause and record that with ").On(scope, "correct", "--note TEXT").Words(", so that someone else can approve it").Add(n.orOutput())
	case MendCause:
		return Words("mend the cause, then ").On(cause, "redrive start", "--fixed NOTE").Add(n.orOutput())
	}
	return Words(automatic[n.Action])
}

func (n Next) orOutput() Text {
	if len(n.Outputs) == 0 {
		return nil
	}
	return Words("; if the output of "+n.outputs()+" is wrong, ").On(n.Scope, "correct", "--step", n.step(), "--patch JSON --note TEXT")
}

func (n Next) outputs() string {
	if len(n.Outputs) == 0 {
		return "a step"
	}
	return "step " + strings.Join(n.Outputs, " or ")
}

func (n Next) step() string {
	if len(n.Outputs) != 1 {
		return "STEP"
	}
	return ShellWord(n.Outputs[0])
}

// Closed is the advice on a dossier that has ended with the given outcome.
func Closed(outcome string) Text { return Words("nothing, it is " + outcome) }

// Refusals that name the action to take instead.
var (
	ReconcileFirst = Words("nobody knows whether an effect happened; use ").Command("reconcile").Words(" first")
	CorrectFirst   = Words("it is quarantined; use ").Command("correct").Words(" first")
	ResolveFirst   = Words("an effect is in review; use ").Command("resolve").Words(" first")
)

// NotAStep refuses to correct the answer of an effect.
func NotAStep(name string) Text {
	return Words(name + " is an effect, whose answer is the target's; see ").Command("resolve").Words(" and ").Command("reconcile")
}

// NoSuchOperation is for an id that the workflow does not have.
func NoSuchOperation(workflow string) Text {
	return Words("no such operation; ").On(Scope{Workflow: workflow}, "list").Words(" shows the open ones")
}

// AsksForApproval reports whether stored words are those of Approve.
func AsksForApproval(stored string) bool { return strings.Contains(stored, askAnother) }

const askAnother = "have someone else run "
