package tail

import (
	"fmt"
	"time"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/cmd/refit/internal/term"
	"github.com/refit-operator/refit/internal/text"
)

// Event is an event as tail prints it.
type Event struct {
	// Time is when the bus stored it.
	Time time.Time `json:"time"`
	// Node is empty in an event about a policy.
	Node    string `json:"node,omitempty"`
	Policy  string `json:"policy,omitempty"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
	Warning bool   `json:"warning,omitempty"`
	Source  string `json:"source"`
	Grant   string `json:"grant,omitempty"`
}

// Line formats the event as one line of text.
func (e Event) Line(s term.Screen) string {
	about, reason, colour := "node/"+e.Node, e.Reason, term.Cyan
	if e.Node == "" {
		about = "policy/" + e.Policy
	}
	if e.Warning {
		reason, colour = reason+"!", term.Yellow
	}
	return fmt.Sprintf("%s  %-16s  %s  %s\n", s.Paint(term.Faint, text.Time(e.Time)), about,
		s.Paint(colour, fmt.Sprintf("%-16s", reason)), term.Text(e.Message))
}

// policies maps each node to its policy. Only the scheduler's events name a policy, so the others take
// it from here.
type policies map[string]string

func (p policies) describe(e bus.StoredEvent) Event {
	node, policy := e.About.Node.Name, e.About.Policy
	if node != "" {
		if e.Policy != "" && e.Source == string(bus.RoleScheduler) {
			p[node] = e.Policy
		}
		policy = p[node]
	}
	return Event{
		Time: e.Stored.UTC(), Node: node, Policy: policy, Reason: e.Reason, Message: e.Message,
		Warning: e.Warning, Source: e.Source, Grant: e.Grant,
	}
}
