// Package bus is the typed client of Refit's message bus. It owns the subjects, the messages,
// acknowledgement and reconnecting. It reads a token and the bus's ConfigMap from files, and talks
// only to NATS.
//
// The agent links this package, so it imports nothing from k8s.io.
package bus

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

// Prefix starts every subject of this version of the protocol.
const Prefix = "refit.v1"

// Kind is the first token after Prefix. It fixes the type of the payload.
type Kind string

// The kinds of message.
const (
	KindState   Kind = "state"
	KindCommand Kind = "cmd"
	KindTask    Kind = "task"
	KindResult  Kind = "result"
	KindView    Kind = "view"
	KindEvent   Kind = "event"
)

// policyToken stands where a node's UID would, in subjects about a policy.
const policyToken = "policy"

// These stand there in the views of other objects. No UID has an underscore, so a
// program that does not know them drops the message, and does not take it for a node's.
const (
	budgetToken  = "update_budget"
	requestToken = "maintenance_request"
)

// Node names one Node object. A Node re-created under its name is another Node.
type Node struct {
	UID  string
	Name string
}

// Topic is what a view or an event is about. One of its fields is set.
type Topic struct {
	Node   Node
	Policy string
	// Budget names an UpdateBudget, and Request a MaintenanceRequest. They have views, and no events.
	Budget  string
	Request string
}

// Subject is a parsed subject. Step is set for tasks and results only.
type Subject struct {
	Kind Kind
	Step Step
	Topic
}

var (
	uidPattern  = regexp.MustCompile(`^[0-9A-Za-z-]{1,64}$`)
	namePattern = regexp.MustCompile(`^[0-9a-z-]+(\.[0-9a-z-]+)*$`)
	stepPattern = regexp.MustCompile(`^[a-z]{1,32}$`)
)

const maxNameLength = 253

// Validate refuses a node whose UID or name would change the shape of a subject.
func (n Node) Validate() error {
	if !uidPattern.MatchString(n.UID) || n.UID == policyToken {
		return fmt.Errorf("%q is not a node UID", n.UID)
	}
	return validateName(n.Name)
}

func validateName(name string) error {
	if len(name) > maxNameLength || !namePattern.MatchString(name) {
		return fmt.Errorf("%q is not the name of a Kubernetes object", name)
	}
	return nil
}

func (k Kind) hasStep() bool { return k == KindTask || k == KindResult }

// Validate refuses a subject that String could not write unambiguously.
func (s Subject) Validate() error {
	switch s.Kind {
	case KindState, KindCommand:
	case KindTask, KindResult:
		if !stepPattern.MatchString(string(s.Step)) {
			return fmt.Errorf("%q is not a step", s.Step)
		}
	case KindView, KindEvent:
		if s.Policy != "" {
			return validateName(s.Policy)
		}
		if name := cmp.Or(s.Budget, s.Request); name != "" && s.Kind == KindView {
			return validateName(name)
		}
	default:
		return fmt.Errorf("%q is not a kind of message", s.Kind)
	}
	return s.Node.Validate()
}

// String returns the NATS subject. The name comes last because it has dots.
func (s Subject) String() string {
	head := Prefix + "." + string(s.Kind)
	if s.Kind.hasStep() {
		head += "." + string(s.Step)
	}
	switch {
	case s.Policy != "":
		return head + "." + policyToken + "." + s.Policy
	case s.Budget != "":
		return head + "." + budgetToken + "." + s.Budget
	case s.Request != "":
		return head + "." + requestToken + "." + s.Request
	default:
		return head + "." + s.Node.UID + "." + s.Node.Name
	}
}

// ParseSubject is the inverse of Subject.String.
func ParseSubject(subject string) (Subject, error) {
	rest, ok := strings.CutPrefix(subject, Prefix+".")
	if !ok {
		return Subject{}, fmt.Errorf("subject %q does not start with %s", subject, Prefix)
	}
	kind, rest, _ := strings.Cut(rest, ".")
	s := Subject{Kind: Kind(kind)}
	if s.Kind.hasStep() {
		var step string
		step, rest, _ = strings.Cut(rest, ".")
		s.Step = Step(step)
	}
	switch uid, name, _ := strings.Cut(rest, "."); uid {
	case policyToken:
		s.Policy = name
	case budgetToken:
		s.Budget = name
	case requestToken:
		s.Request = name
	default:
		s.Node = Node{UID: uid, Name: name}
	}
	if err := s.Validate(); err != nil {
		return Subject{}, fmt.Errorf("subject %q: %w", subject, err)
	}
	return s, nil
}
