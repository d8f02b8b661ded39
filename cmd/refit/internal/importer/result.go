package importer

import (
	"fmt"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// MaxUnavailable is the largest count that a policy's budget.maxUnavailable accepts.
const MaxUnavailable = 100000

// Result is another updater's settings in Refit's terms.
type Result struct {
	Policy v1.UpdatePolicySpec
	Values Values
	Notes  []Note
}

// Note is something that a user must know before they apply a Result.
type Note struct {
	Kind NoteKind
	// Subject is a setting as the other tool spells it, or a word for a behaviour.
	Subject string
	Text    string
}

// NoteKind is the heading that a note stands under.
type NoteKind string

// The kinds of note.
const (
	NoEquivalent NoteKind = "No equivalent"
	Differs      NoteKind = "Will differ"
	ToDo         NoteKind = "Left for you to do"
)

// NoteKinds is the order in which notes are shown.
var NoteKinds = []NoteKind{NoEquivalent, Differs, ToDo}

// Note adds a note.
func (r *Result) Note(kind NoteKind, subject, format string, args ...any) {
	r.Notes = append(r.Notes, Note{kind, subject, fmt.Sprintf(format, args...)})
}
