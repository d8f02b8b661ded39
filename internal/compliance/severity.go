// Package compliance works out what a host lacks, since when, and by when it must have it. It does no
// I/O and reads no clock.
//
// Start with catalog.go (what a group of hosts has been offered) and lack.go (what one of them lacks).
package compliance

import (
	"strings"
	"time"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Severity is how urgent an update is. A lower one is more urgent.
type Severity int

// The severities. Security is for a fix without a rating, and Other for an update that is not known to be a fix.
const (
	Critical Severity = iota
	Important
	Moderate
	Low
	Security
	Other
	severities
)

func (s Severity) String() string {
	return [severities]string{"Critical", "Important", "Moderate", "Low", "Security", "Other"}[s]
}

// severityOf reads an advisory's rating. Distributions differ in their words and their letter case.
func severityOf(rating string) Severity {
	switch strings.ToLower(rating) {
	case "critical":
		return Critical
	case "important", "high":
		return Important
	case "moderate", "medium":
		return Moderate
	case "low":
		return Low
	default:
		return Security
	}
}

// Since has, for each severity, when the oldest update that a host lacks was first offered, or the zero time.
type Since [severities]time.Time

// Deadlines has, for each severity, how long a host may lack an update, or 0 for no limit.
type Deadlines [severities]time.Duration

// Note keeps the earlier of two times for a severity.
func (s *Since) Note(severity Severity, offered time.Time) {
	s[severity] = earlier(s[severity], offered)
}

// With keeps the earlier time of each severity.
func (s Since) With(other Since) Since {
	for severity, offered := range other {
		s.Note(Severity(severity), offered)
	}
	return s
}

// Oldest is zero if the host lacks nothing.
func (s Since) Oldest() (oldest time.Time) {
	for _, offered := range s {
		oldest = earlier(oldest, offered)
	}
	return oldest
}

// Worst is Other if the host lacks no security update.
func (s Since) Worst() Severity {
	for severity, offered := range s {
		if !offered.IsZero() {
			return Severity(severity)
		}
	}
	return Other
}

// Due returns when the first deadline ends, or the zero time, and how long that deadline is.
func (s Since) Due(deadlines Deadlines) (due time.Time, length time.Duration) {
	for severity, offered := range s {
		if limit := deadlines[severity]; limit > 0 && !offered.IsZero() && (due.IsZero() || offered.Add(limit).Before(due)) {
			due, length = offered.Add(limit), limit
		}
	}
	return due, length
}

// earlier takes the zero time for none.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

func fieldsOf(stored *v1.OfferedSince) [severities]*v1.Timestamp {
	return [severities]*v1.Timestamp{&stored.Critical, &stored.Important, &stored.Moderate, &stored.Low, &stored.Security, &stored.Other}
}

// SinceOf reads the times from a node's status.
func SinceOf(stored v1.OfferedSince) (s Since) {
	for severity, field := range fieldsOf(&stored) {
		s[severity] = field.Time()
	}
	return s
}

// Stored is the reverse of SinceOf.
func (s Since) Stored() (stored v1.OfferedSince) {
	for severity, field := range fieldsOf(&stored) {
		*field = v1.TimestampOf(s[severity])
	}
	return stored
}
