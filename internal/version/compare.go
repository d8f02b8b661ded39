package version

import (
	"strings"

	"github.com/Masterminds/semver/v3"
)

// Normalize returns a version as hosts report it: "v1.31.0" becomes "1.31.0".
// It returns false for anything but one whole version.
func Normalize(typed string) (string, bool) {
	parsed, err := semver.StrictNewVersion(strings.TrimLeft(typed, "vV"))
	if err != nil {
		return "", false
	}
	return parsed.String(), true
}

// Valid reports whether a text is a version as hosts report it.
func Valid(text string) bool { return Order{}.Valid(text) }

// Newer reports whether a is a later version than b. It is false if either is no version.
func Newer(a, b string) bool { return Order{}.Newer(a, b) }

// Order compares versions, and parses each only once.
type Order map[string]*semver.Version

// Valid reports whether a text is a version as hosts report it.
func (o Order) Valid(text string) bool { return o.parse(text) != nil }

// Newer reports whether a is a later version than b. It is false if either is no version.
func (o Order) Newer(a, b string) bool { return a != b && o.Compare(a, b) > 0 }

// Compare is negative if a is the earlier version, and positive if it is the later.
// It is 0 if either is no version.
func (o Order) Compare(a, b string) int {
	if parsedA, parsedB := o.parse(a), o.parse(b); parsedA != nil && parsedB != nil {
		return parsedA.Compare(parsedB)
	}
	return 0
}

func (o Order) parse(text string) *semver.Version {
	parsed, known := o[text]
	if !known {
		parsed, _ = semver.StrictNewVersion(text)
		o[text] = parsed
	}
	return parsed
}
