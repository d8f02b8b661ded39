// Package text formats the lists, counts and times in messages for people. A message must stay the
// same while its cause does, so lists are sorted. It does no I/O.
package text

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

const maxListed = 5

// List joins the first few names in order, and counts the rest.
func List(names []string) string {
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	if len(names) > maxListed {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:maxListed], ", "), len(names)-maxListed)
	}
	return strings.Join(names, ", ")
}

// Count returns "1 node" or "3 nodes".
func Count[N ~int | ~int32](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Duration writes d as people type it: 15m, not 15m0s.
func Duration(d time.Duration) string {
	s := d.String()
	if strings.HasSuffix(s, "m0s") {
		s = strings.TrimSuffix(s, "0s")
	}
	if strings.HasSuffix(s, "h0m") {
		s = strings.TrimSuffix(s, "0m")
	}
	return s
}

// Time writes t in UTC.
func Time(t time.Time) string { return t.UTC().Format(time.RFC3339) }
