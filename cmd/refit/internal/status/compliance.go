package status

import (
	"fmt"
	"strings"
	"time"

	"github.com/refit-operator/refit/cmd/refit/internal/term"
	"github.com/refit-operator/refit/internal/compliance"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func plainCompliance(c v1.Compliance) v1.Compliance {
	c.State, c.Lacks, c.Excluded, c.List = shortText(c.State), term.Text(c.Lacks), term.Text(c.Excluded), shortText(c.List)
	return c
}

// addCompliance shows a policy's next deadline. Without one, the line Progress says much the same.
func (f *form) addCompliance(c v1.ComplianceCounts, now time.Time) {
	due := c.NextDue.Time()
	if due.IsZero() {
		return
	}
	var parts []string
	add := func(count int32, state string) {
		if count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", count, state))
		}
	}
	add(c.Overdue, "overdue")
	add(c.Unknown, "unknown")
	add(c.InstalledNotRunning, "installed but not running")
	add(c.Pending, "pending")
	add(c.Compliant, "compliant")
	f.add("Compliance:", strings.Join(parts, ", "), term.Plain)
	f.addDue("First due:", due, now)
}

// addComplianceOf shows what one node lacks, since when, and when that is due.
func (f *form) addComplianceOf(c v1.Compliance, now time.Time) {
	if c.Lacks != "" {
		lacks := c.Lacks
		if since := compliance.SinceOf(c.Since).Oldest(); !since.IsZero() {
			lacks += fmt.Sprintf(", since %s (%s ago)", Clock(since, now), age(since, now))
		}
		if c.State == v1.ComplianceUnknown {
			lacks += ", as of the last check that succeeded"
		}
		f.add("Lacks:", lacks, term.Plain)
	}
	f.addDue("Due:", c.Due.Time(), now)
	if c.Excluded != "" {
		f.add("Excluded:", "The policy excludes the security updates of "+c.Excluded, term.Yellow)
	}
}

func (f *form) addDue(label string, due, now time.Time) {
	switch {
	case due.IsZero():
	case now.Before(due):
		f.add(label, soon(due, now), term.Plain)
	default:
		f.add(label, fmt.Sprintf("%s (overdue by %s)", Clock(due, now), age(due, now)), term.Red)
	}
}
