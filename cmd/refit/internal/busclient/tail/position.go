package tail

import (
	"time"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/text"
)

// position is how far a reader has come.
type position struct {
	// log is when the log that it reads was created.
	log   time.Time
	after uint64
	// since stands in for a sequence that is unknown, or no longer to be trusted.
	since time.Time
	// notBefore is the time that the user asked for.
	notBefore time.Time
}

func (p position) started() bool { return !p.log.IsZero() }

// resume finds the place in the log of a new connection, and says what the user should know of that.
func (p position) resume(log bus.EventLog, opts Options) (_ position, notice string) {
	switch {
	case !p.started() && opts.Since != nil:
		since := opts.Since(log.Now)
		if since.Before(log.Since) {
			notice = "The bus has events only since " + text.Time(log.Since) + "."
		}
		return position{log: log.Created, since: since, notBefore: since}, notice
	case !p.started() && opts.Follow:
		return position{log: log.Created, after: log.LastSequence, since: log.Now}, "Waiting for events. --since shows earlier ones."
	case !p.started():
		return position{log: log.Created}, ""
	case !p.log.Equal(log.Created):
		return position{log: log.Created, notBefore: p.notBefore}, "Reconnected. The bus has lost its store, so events before " + text.Time(log.Since) + " may be missing."
	case log.LastSequence < p.after:
		// A power cut took the end of the store, whose numbers are now given out again.
		p.after = 0
	}
	return p, "Reconnected."
}
