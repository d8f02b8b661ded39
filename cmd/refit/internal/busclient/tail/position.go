package tail

import (
	"time"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/text"
)

// place is how far a reader has come.
type place struct {
	// log is when the log that it reads was created.
	log   time.Time
	after uint64
	// since stands in for a sequence that is unknown, or no longer to be trusted.
	since time.Time
	// notBefore is the time that the user asked for.
	notBefore time.Time
}

func (p place) begun() bool { return !p.log.IsZero() }

// in finds the place in the log of a new connection, and says what the user should know of that.
func (p place) in(log bus.EventLog, opts Options) (_ place, news string) {
	switch {
	case !p.begun() && opts.Since != nil:
		since := opts.Since(log.Now)
		if since.Before(log.Since) {
			news = "The bus has events only since " + text.Time(log.Since) + "."
		}
		return place{log: log.Created, since: since, notBefore: since}, news
	case !p.begun() && opts.Follow:
		return place{log: log.Created, after: log.LastSequence, since: log.Now}, "Waiting for events. --since shows earlier ones."
	case !p.begun():
		return place{log: log.Created}, ""
	case !p.log.Equal(log.Created):
		return place{log: log.Created, notBefore: p.notBefore}, "Reconnected. The bus has lost its store, so events before " + text.Time(log.Since) + " may be missing."
	case log.LastSequence < p.after:
		// A power cut took the end of the store, whose numbers are now given out again.
		p.after = 0
	}
	return p, "Reconnected."
}
