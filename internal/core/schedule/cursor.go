package schedule

import (
	"slices"
	"time"

	"github.com/reprise/reprise/internal/core/config"
	"github.com/reprise/reprise/internal/core/operation"
)

const (
	// maxClaimed is how many firings one sweep starts. The rest of a backlog is left for the next.
	maxClaimed = 100
	// maxOpen bounds the cursor's size, and the records that a sweep reads for it.
	maxOpen = 2 * maxClaimed
	// leastTime is what a firing gets to complete in, however soon the next one comes.
	leastTime = time.Minute
	// Remembered is a time for which every retention keeps an operation's record. After that, a firing
	// with no record may have run.
	Remembered = 14 * 24 * time.Hour
)

// Cursor is how far a workflow's schedule has come. A sweep claims firings by saving it, then sends them, and
// saves it again. Its methods leave the slices of a copy alone, as a compare-and-swap needs.
type Cursor struct {
	Format int `json:"format"`
	// Cron and TimeZone are the settings that sweeps last saw. They are empty once the schedule is removed.
	Cron     string `json:"cron,omitempty"`
	TimeZone string `json:"time_zone,omitempty"`
	// Through is the time up to which every firing was claimed or skipped. It never goes back.
	Through time.Time `json:"through"`
	// Last is the latest firing that was claimed, and LastProgress is what sweeps last saw of it.
	Last         time.Time          `json:"last,omitzero"`
	LastProgress operation.Progress `json:"last_progress,omitempty"`
	// Open are the claimed firings that have not been seen to close, oldest first.
	Open []Firing `json:"open,omitempty"`
	// Input is the body of the unsent firings. A second message with a newer one would conflict with the first.
	Input   config.Body `json:"input,omitempty"`
	Skipped Skipped     `json:"skipped,omitzero"`
}

// Firing is a time of the schedule that a sweep has claimed.
type Firing struct {
	At        time.Time `json:"at"`
	ClaimedAt time.Time `json:"claimed_at"`
	// Unsent means that its message is not known to be in the queue.
	Unsent bool `json:"unsent,omitempty"`
	// By is when it should have completed. Overdue means that a sweep has since found that it had not.
	By      time.Time `json:"by"`
	Overdue bool      `json:"overdue,omitempty"`
}

// Skipped is a row of firings that were not started.
type Skipped struct {
	Count int       `json:"count"`
	First time.Time `json:"first"`
	Last  time.Time `json:"last"`
	// NotedAt is when the last of them was given up.
	NotedAt time.Time `json:"noted_at"`
}

func (s *Skipped) add(at, now time.Time) {
	if s.Count++; s.Count == 1 || at.Before(s.First) {
		s.First = at
	}
	s.Last, s.NotedAt = later(s.Last, at), now
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// Sweep is what one sweep knows of a workflow.
type Sweep struct {
	Now time.Time
	// Workflow is nil if it is no longer deployed.
	Workflow *config.Workflow
	Paused   bool
	// Records has an entry for each open firing that was looked for, by its id. It is nil if none was found.
	Records map[string]*operation.Record
}

// Advance follows the open firings, and claims those that are due. It returns those that it skipped.
func (c *Cursor) Advance(s Sweep) (skipped Skipped, err error) {
	before := c.Last
	c.follow(s, &skipped)
	err = c.claim(s, &skipped)
	switch {
	case skipped.Count == 0:
	case c.Skipped.Count > 0 && before.Before(c.Skipped.First):
		// Nothing was started in between, so it is the same outage or pause.
		c.Skipped.Count += skipped.Count
		c.Skipped.Last, c.Skipped.NotedAt = later(c.Skipped.Last, skipped.Last), s.Now
	default:
		c.Skipped = skipped
	}
	return skipped, err
}

func (c *Cursor) follow(s Sweep, skipped *Skipped) {
	var open []Firing
	for _, f := range c.Open {
		r, looked := s.Records[operation.FiringID(f.At)]
		if looked && f.At.Equal(c.Last) {
			c.LastProgress = r.Progress()
		}
		switch forgotten := s.Now.Sub(f.ClaimedAt) >= Remembered; {
		case !looked:
			// An overlapping sweep has just claimed it, or the records could not be read.
		case r != nil && (r.Closed() || r.Purged()):
			continue
		case r != nil:
			f.Unsent, f.Overdue = false, !s.Now.Before(f.By)
		case f.Unsent && (forgotten || s.Workflow == nil):
			skipped.add(f.At, s.Now)
			continue
		case forgotten && f.Overdue && s.Now.Sub(f.By) >= Remembered:
			// Its message has expired, and its owner has been told.
			continue
		default:
			f.Overdue = !s.Now.Before(f.By)
		}
		if f.Unsent || s.Workflow != nil && s.Workflow.Schedule != nil {
			open = append(open, f)
		}
	}
	c.Open = open
	c.Sent(nil)
}

// claim applies the one rule for catching up: a firing starts unless it is later than catch_up.
func (c *Cursor) claim(s Sweep, skipped *Skipped) (err error) {
	var settings config.Schedule
	var times Times
	if s.Workflow != nil && s.Workflow.Schedule != nil {
		settings = *s.Workflow.Schedule
		if times, err = Parse(settings.Cron, settings.TimeZone); err != nil {
			return err
		}
	}
	owed, changed := times, c.Cron != settings.Cron || c.TimeZone != settings.TimeZone
	if changed && s.Now.Before(c.Through) {
		// A later sweep has overtaken this one, whose settings are those of the deployment before.
		return nil
	}
	if changed {
		// A new schedule has no earlier settings to parse, and owes nothing.
		owed, _ = Parse(c.Cron, c.TimeZone)
	}
	room := maxClaimed
	if s.Paused || c.hasUnsent() {
		room = 0
	}
	by := later(times.Next(s.Now), s.Now.Add(leastTime))
	for at := owed.Next(c.Through); !at.IsZero() && !at.After(s.Now); at = owed.Next(at) {
		late := s.Now.Sub(at) > settings.CatchUp.Std()
		if room == 0 && !late && !changed {
			break
		}
		if c.Through = at; late || room == 0 || changed && !times.Next(at.Add(-time.Second)).Equal(at) {
			skipped.add(at, s.Now)
			continue
		}
		c.Open = append(c.Open, Firing{At: at, ClaimedAt: s.Now, Unsent: true, By: by})
		c.Last, c.LastProgress, c.Input = at, operation.NeverSeen, settings.Input
		room--
	}
	if changed {
		c.Format, c.Cron, c.TimeZone, c.Through = operation.Format, settings.Cron, settings.TimeZone, later(c.Through, s.Now)
		for i, f := range c.Open {
			if !f.Overdue {
				c.Open[i].By = by
			}
		}
	}
	c.Open = c.Open[max(0, len(c.Open)-maxOpen):]
	return nil
}

func (c *Cursor) hasUnsent() bool {
	return slices.ContainsFunc(c.Open, func(f Firing) bool { return f.Unsent })
}

// Sendable lists the firings whose messages the sweep must send, oldest first. One that an earlier sweep claimed
// may have run. It is sent only if it has no record: that might expire while a second message waits in the queue.
func (c *Cursor) Sendable(s Sweep) []time.Time {
	return c.where(func(f Firing) bool {
		_, looked := s.Records[operation.FiringID(f.At)]
		return f.Unsent && s.Workflow != nil && (looked || f.ClaimedAt.Equal(s.Now))
	})
}

// Overdue lists the firings that had not completed by the next, and still have not, oldest first.
func (c *Cursor) Overdue() []time.Time { return c.where(func(f Firing) bool { return f.Overdue }) }

func (c *Cursor) where(is func(Firing) bool) (times []time.Time) {
	for _, f := range c.Open {
		if is(f) {
			times = append(times, f.At)
		}
	}
	return times
}

// Sent notes that the queue has taken the messages of some firings.
func (c *Cursor) Sent(times []time.Time) {
	c.Open = slices.Clone(c.Open)
	for i, f := range c.Open {
		c.Open[i].Unsent = f.Unsent && !slices.ContainsFunc(times, f.At.Equal)
	}
	if !c.hasUnsent() {
		c.Input = ""
	}
}
