package bus

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
)

// MaxPayload is the size in bytes of the largest message of any kind.
const MaxPayload = 128 << 10

// MaxProbes is how many probes a State can hold.
const MaxProbes = 8

// Caps on fields, in bytes. A message within them is within its size limit,
// even if JSON has to escape every character.
const (
	maxWord          = 64
	maxName          = 128
	maxMessage       = 1024
	maxResultMessage = 4096
	maxOffered       = 256
	maxProbeFailure  = 128
	// A host with packages offers no versions, which leaves its state room for these and for a page.
	maxPackagesMessage = 512
	maxCount           = 1_000_000
)

// SizeLimit is the size in bytes of the largest message of this kind.
func (k Kind) SizeLimit() int {
	switch k {
	case KindState:
		return 48 << 10
	case KindResult:
		return 16 << 10
	case KindEvent:
		return 4 << 10
	default:
		return MaxPayload
	}
}

func (k Kind) checkSize(data []byte) error {
	if len(data) > k.SizeLimit() {
		return fmt.Errorf("it has %d bytes, and the limit is %d", len(data), k.SizeLimit())
	}
	return nil
}

// payload is a message that can trim its own text and say if it is malformed.
// Sender and receiver apply the same rules, so what one sends the other takes.
type payload[T any] interface {
	normalized(Subject) (T, error)
}

func encode[T payload[T]](subject Subject, message T) ([]byte, error) {
	if err := subject.Validate(); err != nil {
		return nil, err
	}
	message, err := message.normalized(subject)
	if err != nil {
		return nil, err
	}
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(message); err != nil {
		return nil, err
	}
	data := bytes.TrimSpace(buffer.Bytes())
	return data, subject.Kind.checkSize(data)
}

// Message is any of the types that a client can publish.
type Message[T any] = payload[T]

// Encode returns a message as a client publishes it, or why it would not.
func Encode[T Message[T]](subject Subject, message T) ([]byte, error) {
	return encode(subject, message)
}

func decode[T payload[T]](kind Kind, rawSubject string, data []byte) (Subject, T, error) {
	var message T
	subject, err := ParseSubject(rawSubject)
	if err != nil {
		return subject, message, err
	}
	if subject.Kind != kind {
		return subject, message, fmt.Errorf("it is a %s, not a %s", subject.Kind, kind)
	}
	if err := kind.checkSize(data); err != nil {
		return subject, message, err
	}
	if err := json.Unmarshal(data, &message); err != nil {
		return subject, message, err
	}
	message, err = message.normalized(subject)
	return subject, message, err
}

func clean[T ~string](limit int, fields ...*T) {
	for _, field := range fields {
		*field = T(CleanText(string(*field), limit))
	}
}

func (s State) normalized(Subject) (State, error) {
	clean(maxName, &s.BootID, &s.Nonce, &s.Echo, &s.AgentVersion, &s.Host.OS, &s.Host.Variant, &s.Reboot.Grant)
	clean(maxWord, &s.Host.Driver, &s.Host.Arch, &s.Host.Version, &s.Check.Choice, &s.Check.Lock, &s.Stage.Target)
	clean(maxWord, &s.Check.Result)
	clean(maxWord, &s.Check.Image)
	clean(maxWord, &s.Stage.Phase)
	clean(maxWord, &s.Reboot.Answer)
	clean(maxMessage, &s.Check.Message, &s.Stage.Message, &s.Reboot.Message)
	var offered []string
	for _, version := range s.Check.Offered[:min(len(s.Check.Offered), maxOffered)] {
		offered = append(offered, CleanText(version, maxWord))
	}
	s.Check.Offered = offered
	var probes []Probe
	for _, probe := range s.Probes[:min(len(s.Probes), MaxProbes)] {
		// A failed probe must not look like a passed one because its text is unprintable.
		if probe.Failure != "" {
			probe.Failure = cmp.Or(CleanText(probe.Failure, maxProbeFailure), "failed")
		}
		clean(maxWord, &probe.Name)
		probes = append(probes, probe)
	}
	s.Probes = probes
	s.SelfUpdaters = knownSelfUpdaters(s.SelfUpdaters)
	if s.Packages != nil {
		s.Packages = s.Packages.normalized()
	}
	switch {
	case s.BootID == "":
		return s, errors.New("it has no boot ID")
	case s.Uptime < 0:
		return s, errors.New("its uptime is negative")
	}
	return s, nil
}

func (c Command) normalized(Subject) (Command, error) {
	if c.Action == "" {
		return c, errors.New("it has no action")
	}
	return c, nil
}

func (t Ticket) matches(subject Subject) error {
	if t.Step != subject.Step {
		return fmt.Errorf("its step is %q, but its subject's is %q", CleanText(string(t.Step), maxWord), subject.Step)
	}
	return nil
}

func (t Task) normalized(subject Subject) (Task, error) { return t, t.matches(subject) }

func (r Result) normalized(subject Subject) (Result, error) {
	clean(maxWord, &r.Reason)
	clean(maxResultMessage, &r.Message)
	if r.Outcome == "" {
		return r, errors.New("it has no outcome")
	}
	return r, r.matches(subject)
}

var reasonPattern = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9]{0,63}$`)

func (e Event) normalized(Subject) (Event, error) {
	clean(maxMessage, &e.Message)
	clean(maxName, &e.Source, &e.Grant)
	clean(maxNameLength, &e.Policy, &e.Object.Name)
	clean(maxWord, &e.Object.APIVersion, &e.Object.Kind, &e.Object.Namespace, &e.Object.UID)
	if !reasonPattern.MatchString(e.Reason) {
		return e, fmt.Errorf("its reason %q is not one word", CleanText(e.Reason, maxWord))
	}
	return e, nil
}

func (v View[Status]) normalized(Subject) (View[Status], error) { return v, nil }

// typedView reads a view's status, once its subject has told the type.
func typedView[Status any](raw View[json.RawMessage]) (View[Status], error) {
	view := View[Status]{Term: raw.Term, Sequence: raw.Sequence, Deleted: raw.Deleted}
	if len(raw.Status) == 0 || string(raw.Status) == "null" {
		return view, errors.New("it has no status")
	}
	err := json.Unmarshal(raw.Status, &view.Status)
	return view, err
}
