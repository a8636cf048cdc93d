// Package redrive replays a frozen set of dossiers in rising stages, judges each stage by its
// recorded outcomes, and halts by itself when they are bad.
package redrive

import (
	"time"

	"github.com/reprise/reprise/internal/core/advice"
	"github.com/reprise/reprise/internal/core/config"
	"github.com/reprise/reprise/internal/core/operation"
	"github.com/reprise/reprise/internal/store/port"
)

// Request is what an operator asks a run to do.
type Request struct {
	Filter operation.Filter `json:"filter"`
	// Fixed, if set, is the note of one correction that is recorded on every quarantined match.
	Fixed string `json:"fixed,omitempty"`
	// Kind is that correction's kind.
	Kind    string             `json:"kind,omitempty"`
	Version port.VersionChoice `json:"version,omitempty"`
	// AsOf is when the set was reviewed. What failed or moved later never joins.
	AsOf     time.Time      `json:"as_of"`
	Settings config.Redrive `json:"settings"`
	// Shown, if not nil, holds the mark of each dossier that may join. See Preview.Pin.
	Shown []string `json:"-"`
	// RunID, if set, is the id that the run gets, so that starting it again starts no other.
	RunID string `json:"-"`
	// SharedIDs means that only Shown tells which workflow's operation each of the filter's ids is.
	SharedIDs bool `json:"-"`
	// Accept lists failure codes that never halt the run.
	Accept []string `json:"-"`
}

// Status is where a run stands.
type Status string

// The statuses. A paused or halted run keeps its members, and can be resumed.
const (
	Running   Status = "running"
	Paused    Status = "paused"
	Halted    Status = "halted"
	Cancelled Status = "cancelled"
	Completed Status = "completed"
)

// Ended reports whether the run is over for good, so that its members may join
// another.
func (s Status) Ended() bool { return s == Cancelled || s == Completed }

// Run is a redrive's stored state. Its size does not grow with its members, which are in pages.
type Run struct {
	Format    int       `json:"format"`
	ID        string    `json:"run_id"`
	Status    Status    `json:"status"`
	StartedBy string    `json:"started_by"`
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`
	ResumedAt time.Time `json:"resumed_at,omitzero"`
	// StoppedAt is when a paused, halted or cancelled run last ran. Its counts may be written later.
	StoppedAt time.Time `json:"stopped_at,omitzero"`
	Request   Request   `json:"request"`
	// IDs is the blob that holds the filter's ids, when they are too many to keep here.
	IDs string `json:"ids,omitempty"`
	// Shown is the blob that holds the request's. A reader of format 1 goes by the filter and AsOf alone.
	Shown string `json:"shown,omitempty"`
	// Previewed is how many operations the preview counted, if the run had one.
	Previewed int `json:"previewed,omitempty"`

	Phase port.Phase `json:"phase"`
	// Execution is the only one that may advance the run. Rounds counts its calls.
	Execution  string `json:"execution"`
	Executions int    `json:"executions"`
	Rounds     int    `json:"rounds"`
	// Step rises with every write except one that only sets StopRequest. The execution can then tell
	// that it lost a race to an operator, and merge the request into its own write.
	Step int64 `json:"step"`
	// StopRequest is an operator's request that the running execution stop.
	StopRequest *Stop `json:"wish,omitempty"`
	// Stop is why the run stopped or, while it is running, why it sends no more.
	Stop *Stop `json:"stop,omitempty"`
	// Halt is why a cancelled run had halted.
	Halt     *Stop    `json:"halt,omitempty"`
	Accepted []string `json:"accepted_codes,omitempty"`
	// Errors counts the rounds in a row in which nothing could be sent.
	Errors int `json:"errors,omitempty"`

	// Cursor is how far freezing has come, and Pages how many it has written.
	Cursor  string  `json:"cursor,omitempty"`
	Pages   int     `json:"pages"`
	Initial int     `json:"initial"`
	Causes  []Cause `json:"causes,omitempty"`
	// HeldBy counts the matches that other runs held when the set was frozen, by run.
	HeldBy map[string]int `json:"held_by,omitempty"`
	// KnownCodes are those that the members had failed with before the run.
	KnownCodes []string `json:"known_codes,omitempty"`
	// Pass is how far a walk over the causes or the pages has come.
	Pass int `json:"pass,omitempty"`
	// Retry is set while a resumed run takes back the members that failed in it.
	Retry *Retry `json:"retry,omitempty"`
	// Audit is the recount of the pages with which a run ends.
	Audit map[MemberState]int `json:"audit,omitempty"`

	// Members counts the members by state. Skipped counts those left alone, by reason.
	Members map[MemberState]int     `json:"members"`
	Skipped map[advice.Obstacle]int `json:"skipped,omitempty"`
	// NotRetried counts the failed members that the latest resume could not try again, by reason.
	NotRetried map[advice.Obstacle]int `json:"not_retried,omitempty"`
	// Waits is what the rehearsal said of the time to an outcome.
	Waits port.Waits `json:"waits,omitzero"`
	// NextPage is the first that may hold a pending member. OpenPages hold members in flight.
	NextPage  int     `json:"next_page"`
	OpenPages []int   `json:"open_pages,omitempty"`
	Stages    []Stage `json:"stages,omitempty"`
	Pace      Pace    `json:"pace"`
	Recent    Recent  `json:"recent"`

	token string
}

// Retry is the correction that a resume records on the members that failed.
type Retry struct {
	By   string `json:"by"`
	Note string `json:"note"`
	// Then and ThenPass are the Phase and Pass that the run goes back to
	// afterwards.
	Then     port.Phase `json:"then"`
	ThenPass int        `json:"then_pass"`
}

// Cause is the members that failed in one way.
type Cause struct {
	Cause    string `json:"cause"`
	Workflow string `json:"workflow_name"`
	Code     string `json:"failure_code"`
	Step     string `json:"failed_step,omitempty"`
	Count    int    `json:"count"`
	// Samples are the members that are rehearsed, and sent first.
	Samples []Place `json:"samples,omitempty"`
}

// Stage is one step of the ramp.
type Stage struct {
	Number int     `json:"number"`
	Size   int     `json:"size"`
	Rate   float64 `json:"rate"`
	// Canary marks a first stage: of the run, or after a halt.
	Canary    bool      `json:"canary,omitempty"`
	StartedAt time.Time `json:"started_at"`
	EndedAt   time.Time `json:"ended_at,omitzero"`

	Sent int `json:"sent"`
	// Rejected members failed their checks, and were not sent.
	Rejected  int `json:"rejected,omitempty"`
	Completed int `json:"completed"`
	// Unconfirmed counts the adopted operations that are taken as completed only
	// because their message did not come back.
	Unconfirmed int `json:"unconfirmed,omitempty"`
	// Waiting members have reached a wait, and the run went on without their outcome.
	Waiting      int            `json:"waiting,omitempty"`
	Abandoned    int            `json:"abandoned"`
	FailedAgain  int            `json:"failed_again"`
	FailedByCode map[string]int `json:"failed_by_code,omitempty"`
	Duplicates   int            `json:"duplicates"`
	Throttles    int            `json:"throttles"`
}

// Bounds that keep a Run small.
const (
	maxCauses = 50
	maxCodes  = 200
	maxStages = 40
)

func (r *Run) stage() *Stage {
	if len(r.Stages) == 0 {
		return nil
	}
	return &r.Stages[len(r.Stages)-1]
}

// stageNumbered returns the stage of that number, or the one that it was folded into.
func (r *Run) stageNumbered(number int) *Stage {
	for i := range r.Stages {
		if r.Stages[i].Number >= number {
			return &r.Stages[i]
		}
	}
	return r.stage()
}

func (s *Stage) add(other Stage) {
	s.Size += other.Size
	s.Sent += other.Sent
	s.Rejected += other.Rejected
	s.Completed += other.Completed
	s.Unconfirmed += other.Unconfirmed
	s.Waiting += other.Waiting
	s.Abandoned += other.Abandoned
	s.FailedAgain += other.FailedAgain
	s.Duplicates += other.Duplicates
	s.Throttles += other.Throttles
	for code, n := range other.FailedByCode {
		count(&s.FailedByCode, code, n)
	}
}

// count adds to a bounded map of counts.
func count[K ~string](counts *map[K]int, key K, n int) {
	if *counts == nil {
		*counts = map[K]int{}
	}
	if _, known := (*counts)[key]; !known && len(*counts) >= maxCauses {
		key = "other"
	}
	if (*counts)[key] += n; (*counts)[key] == 0 {
		delete(*counts, key)
	}
}
