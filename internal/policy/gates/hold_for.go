package gates

import (
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-operator/refit/internal/text"
)

const (
	// MaxGap is the longest time between two looks that still counts as watching.
	MaxGap = 15 * time.Second
	// maxCause leaves room in a status for the next closed gate.
	maxCause = 600
)

// Look is how one gate was found.
type Look struct {
	Gate Gate
	// Blocked is nil if it was open.
	Blocked error
}

// Epoch is what a hold counts under.
type Epoch struct {
	Policy     types.UID
	Generation int64
	// Nonce changes whenever a node has returned to service.
	Nonce string
}

// Holds remembers since when gates have been open. Its zero value has seen nothing.
type Holds struct {
	epoch     Epoch
	last      time.Time
	openSince map[string]time.Time
}

// Judge records a look at all gates, and says what blocks, or nothing. Looks
// under another epoch no longer count.
func (h *Holds) Judge(epoch Epoch, now time.Time, looks []Look) string {
	if h.openSince == nil || epoch != h.epoch || now.Sub(h.last) > MaxGap {
		h.epoch, h.openSince = epoch, map[string]time.Time{}
	}
	h.last = now
	var closed, holding []string
	for _, look := range looks {
		name := look.Gate.Name
		if look.Blocked != nil {
			delete(h.openSince, name)
			closed = append(closed, fmt.Sprintf("Gate %s is closed: %s", name, shorten(look.Blocked.Error())))
			continue
		}
		if _, open := h.openSince[name]; !open {
			h.openSince[name] = now
		}
		if now.Sub(h.openSince[name]) < look.Gate.HoldFor {
			holding = append(holding, fmt.Sprintf("Gate %s is open, and must stay so for %s", name, text.Duration(look.Gate.HoldFor)))
		}
	}
	if len(closed) > 0 {
		// The holds are left out, or the message would change as each ends.
		return strings.Join(closed, ". ")
	}
	return strings.Join(holding, ". ")
}

func shorten(cause string) string {
	if len(cause) <= maxCause {
		return cause
	}
	return strings.ToValidUTF8(cause[:maxCause], "") + "…"
}
