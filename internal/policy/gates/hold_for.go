package gates

import (
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-operator/refit/internal/text"
)

const (
	// MaxGap is the longest time between two checks that does not restart holdFor.
	MaxGap = 15 * time.Second
	// maxCause leaves room in a status for the next closed gate.
	maxCause = 600
)

// Check is the outcome of checking one gate once.
type Check struct {
	Gate Gate
	// Blocked is nil if it was open.
	Blocked error
}

// Epoch identifies the circumstances of a check. When it changes, holdFor starts again.
type Epoch struct {
	Policy     types.UID
	Generation int64
	// Nonce changes whenever a node has returned to service.
	Nonce string
}

// OpenTimers remembers since when each gate has been open, for holdFor. Its zero value is ready for use.
type OpenTimers struct {
	epoch     Epoch
	last      time.Time
	openSince map[string]time.Time
}

// Judge records a check of all gates, and returns a message about those that block, or "" if none does.
func (t *OpenTimers) Judge(epoch Epoch, now time.Time, checks []Check) string {
	if t.openSince == nil || epoch != t.epoch || now.Sub(t.last) > MaxGap {
		t.epoch, t.openSince = epoch, map[string]time.Time{}
	}
	t.last = now
	var closed, tooRecent []string
	for _, check := range checks {
		name := check.Gate.Name
		if check.Blocked != nil {
			delete(t.openSince, name)
			closed = append(closed, fmt.Sprintf("Gate %s is closed: %s", name, shorten(check.Blocked.Error())))
			continue
		}
		if _, open := t.openSince[name]; !open {
			t.openSince[name] = now
		}
		if now.Sub(t.openSince[name]) < check.Gate.HoldFor {
			tooRecent = append(tooRecent, fmt.Sprintf("Gate %s has passed, and must keep passing until its holdFor of %s is over", name, text.Duration(check.Gate.HoldFor)))
		}
	}
	if len(closed) > 0 {
		// Gates that wait only for holdFor are left out, or the message would change as each ends.
		return strings.Join(closed, ". ")
	}
	return strings.Join(tooRecent, ". ")
}

func shorten(cause string) string {
	if len(cause) <= maxCause {
		return cause
	}
	return strings.ToValidUTF8(cause[:maxCause], "") + "…"
}
