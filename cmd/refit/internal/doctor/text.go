package doctor

import (
	"fmt"
	"strings"

	"github.com/refit-operator/refit/cmd/refit/internal/term"
	"github.com/refit-operator/refit/internal/text"
)

// maxFindings keeps a check's output short, even if every node fails with a different message.
const maxFindings = 8

var colours = map[Status]term.Colour{OK: term.Green, Skipped: term.Faint, Warning: term.Yellow, Failed: term.Red}

// Text formats the report for a terminal.
func (r Report) Text(s term.Screen) string {
	var out strings.Builder
	line := func(status Status, name, format string, args ...any) {
		_, _ = fmt.Fprintf(&out, "%s %-14s %s\n", s.Paint(colours[status], fmt.Sprintf("%-8s", status)), name, term.Text(fmt.Sprintf(format, args...)))
	}
	counts := map[Status]int{}
	for _, check := range r.Checks {
		counts[check.Status]++
		if len(check.Findings) == 0 {
			line(check.Status, check.Name, "%s", check.Summary)
		}
		for i, f := range check.Findings {
			if i == maxFindings {
				line(f.Status, check.Name, "And %s more, which -o yaml lists.", text.Count(len(check.Findings)-i, "finding"))
				break
			}
			line(f.Status, check.Name, "%s", f.Cause)
			if len(f.Names) > 0 {
				line("", "", "%s: %s", text.Count(len(f.Names), f.Kind), text.List(f.Names))
			}
			if f.Detail != "" {
				line("", "", "Detail: %.300s", f.Detail)
			}
			line("", "", "Fix: %s", f.Fix)
		}
	}
	_, _ = fmt.Fprintf(&out, "\n%d ok, %d with warnings, %d failed, %d skipped\n", counts[OK], counts[Warning], counts[Failed], counts[Skipped])
	return out.String()
}
