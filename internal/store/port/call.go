package port

import (
	"time"

	"github.com/reprise/reprise/internal/core/operation"
)

// Verb is what a Call asks of a worker.
type Verb string

// The verbs.
const (
	// VerbCheck changes nothing: it picks each operation's version and validates its input.
	VerbCheck Verb = "check"
	// VerbPlan is VerbCheck, and also runs the handler on its saved results alone, to say which would be reused.
	VerbPlan Verb = "plan"
	// VerbRehearse runs steps, and saves their results, up to the first effect that would be sent.
	VerbRehearse Verb = "rehearse"
	// VerbReconcile asks the target about unknown effects.
	VerbReconcile Verb = "reconcile"
	// VerbUndo compensates standing effects, latest first.
	VerbUndo Verb = "undo"
	// VerbAbilities changes nothing, and fills in Result.Abilities. The operation needs no dossier.
	VerbAbilities Verb = "abilities"
	// VerbTryLookup names no operation. It tries the lookup on known work, and Reply.Access says why that failed.
	VerbTryLookup Verb = "try_lookup"
)

// VersionChoice says which version a replay runs.
type VersionChoice string

// The choices. With none, an operation whose original version is not the current one is refused.
const (
	VersionOriginal VersionChoice = "original"
	VersionCurrent  VersionChoice = "current"
	// VersionEither validates a correction before anyone has chosen.
	VersionEither VersionChoice = "either"
)

// Call is a direct request to a workflow's worker.
type Call struct {
	Format int  `json:"format"`
	Verb   Verb `json:"verb"`
	// Workflow tells the sweeper, which answers for several, which one is meant.
	Workflow string             `json:"workflow,omitempty"`
	Handles  []operation.Handle `json:"operations"`
	Actor    string             `json:"actor,omitempty"`
	Version  VersionChoice      `json:"version,omitempty"`
	// Access asks the worker also to run the workflow's Spec.Check, once for the
	// call.
	Access bool `json:"access,omitempty"`
	// Revision, if set, is the one that the operator saw.
	Revision int64 `json:"revision,omitempty"`
	// Steps limits an undo to these effects, and a rehearsal to these steps.
	Steps []string `json:"steps,omitempty"`
	// Proposed has a plan made as if this correction of the input or of a step's output were saved.
	Proposed *operation.Correction `json:"proposed,omitempty"`
}

// Reply answers a Call, with a Result for each handle in order.
type Reply struct {
	Format int `json:"format"`
	// Access is the failure of the workflow's Spec.Check, if it failed.
	Access  *operation.Failure `json:"access,omitempty"`
	Results []Result           `json:"results"`
}

// Result is a Reply's part for one operation.
type Result struct {
	// Revision is the one that was checked.
	Revision int64  `json:"revision,omitempty"`
	Version  string `json:"version,omitempty"`
	// Problem is a fault in the operation. Refused says why the verb was not carried out this time.
	Problem   *operation.Failure `json:"problem,omitempty"`
	Refused   string             `json:"refused,omitempty"`
	Plan      *Plan              `json:"plan,omitempty"`
	Waits     Waits              `json:"waits,omitzero"`
	Abilities Abilities          `json:"abilities,omitzero"`
}

// Abilities is what cannot be done about an operation's effects. The zero value rules nothing out.
type Abilities struct {
	// NoAsk says why the target cannot be asked now about any of those that are unknown.
	NoAsk string `json:"no_ask,omitempty"`
	// NoUndo names those that stand and have no undo.
	NoUndo []string `json:"no_undo,omitempty"`
}

// Waits is how long a stage of a redrive is expected to wait for its outcomes, if they do not come at once.
type Waits struct {
	// First is for a first stage, Later for the others, and Most for any that gets no sign of them.
	First time.Duration `json:"first"`
	Later time.Duration `json:"later"`
	Most  time.Duration `json:"most"`
}

// Max returns the longer of each wait.
func (w Waits) Max(other Waits) Waits {
	return Waits{max(w.First, other.First), max(w.Later, other.Later), max(w.Most, other.Most)}
}

// Plan is what a replay would do.
type Plan struct {
	// Reused steps are certain to be reused, and Run ones to run.
	Reused []string `json:"reused,omitempty"`
	Run    []string `json:"run,omitempty"`
	// IfUnchanged steps are reused if what runs before them gives them the same input.
	IfUnchanged []string `json:"reused_if_unchanged,omitempty"`
	// Review names an effect that stands and would send the operation to review.
	Review string `json:"review,omitempty"`
	// Effects are the registered effects that do not stand yet.
	Effects []string `json:"effects_to_come,omitempty"`
	// Unread names a field that a correction added to the input, and that the handler's type does not have.
	Unread string `json:"unread_field,omitempty"`
}

// MaxCall is the most operations that one Call names.
const MaxCall = 100
