package planner

import (
	"fmt"
	"strings"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// status is where a node is, and why.
type status struct {
	phase v1.Phase
	v1.Cause
}

func statusOf(phase v1.Phase, reason v1.Reason, format string, args ...any) *status {
	return &status{phase, v1.Cause{Reason: reason, Message: sentence(format, args...)}}
}

func because(reason v1.Reason, format string, args ...any) *v1.Cause {
	return &v1.Cause{Reason: reason, Message: sentence(format, args...)}
}

// sentence does not copy a fixed message, since thousands of nodes may show it.
func sentence(format string, args ...any) string {
	if len(args) == 0 && !strings.Contains(format, "%") {
		return format
	}
	return fmt.Sprintf(format, args...)
}

// into completes "a reboot" for a host that has versions.
func into(target string) string {
	if target == "" {
		return ""
	}
	return " into " + target
}
