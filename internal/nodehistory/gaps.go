package nodehistory

import (
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const (
	// WriteEvery is how often the record is written when nothing happens, to show that it is still being kept.
	WriteEvery = time.Hour
	// gapAfter is the silence that counts as a gap, as during a downgrade or without the right to write.
	gapAfter = 3 * WriteEvery
	maxGaps  = 20
)

// WhyNotWritten says what to do about a record that is absent, or out of date.
const WhyNotWritten = "Unless the install value history.days is 0, the status writer's log says why."

func (c *Current) noteGaps(lostSince, now time.Time) {
	from := lostSince
	if written := c.index.Written.Time; !written.IsZero() && (now.Sub(written) > gapAfter || !lostSince.IsZero() && written.Before(lostSince)) {
		from = written
	}
	if c.damaged {
		// The newest records reach back to the last part.
		if from = c.index.Since.Time; len(c.index.Parts) > 0 {
			from = c.index.Parts[len(c.index.Parts)-1].Until.Time
		}
	}
	if from.IsZero() {
		return
	}
	gaps := append(c.index.Gaps, v1.HistoryGap{From: metav1.NewTime(from), Until: metav1.NewTime(now)})
	if len(gaps) > maxGaps {
		// The two oldest become one, which overstates what is missing and hides nothing.
		gaps[1].From = gaps[0].From
		gaps = gaps[1:]
	}
	c.index.Gaps = gaps
}

// Lacks says, in sentences, what the record lacks of the time since from.
func Lacks(index v1.HistoryIndex, from, now time.Time) (notes []string) {
	if from.Before(index.Since.Time) {
		cause := "Refit began to record them then"
		switch index.DroppedFor {
		case v1.HistoryAge:
			cause = "They were older than the install value history.days allows"
		case v1.HistorySize:
			cause = "The record reached its size limit, and the oldest were dropped"
		}
		notes = append(notes, fmt.Sprintf("Deleted nodes and older attempts from before %s are missing. %s.", text.Time(index.Since.Time), cause))
	}
	for _, gap := range index.Gaps {
		if gap.Until.After(from) {
			notes = append(notes, fmt.Sprintf("Refit kept no record from %s to %s, so nodes and attempts of that time may be missing.", text.Time(gap.From.Time), text.Time(gap.Until.Time)))
		}
	}
	if now.Sub(index.Written.Time) > gapAfter {
		notes = append(notes, fmt.Sprintf("Nodes that were deleted after %s are missing, since the status writer has recorded nothing. %s", text.Time(index.Written.Time), WhyNotWritten))
	}
	return notes
}
