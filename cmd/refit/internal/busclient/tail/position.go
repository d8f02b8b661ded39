package tail

import (
	"time"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/text"
)

// position is how far a reader has read in the event log.
type position struct {
	// log is the creation time of the event log. It changes if the bus loses its store.
	log   time.Time
	after uint64
	// since is where to go on if the sequence number, after, is unknown or no longer valid.
	since time.Time
	// notBefore is the time that the user asked for.
	notBefore time.Time
}

func (p position) started() bool { return !p.log.IsZero() }

// resume returns where to go on reading after a new connection, and a notice for the user, if any.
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
		// The bus lost its newest events, as in a power cut, and will use their sequence numbers again.
		p.after = 0
	}
	return p, "Reconnected."
}
