package patchset

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/refit-operator/refit/internal/version"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// maxCounter keeps a host that claims to run a set with a huge counter from using up the names.
const maxCounter = 99999

var (
	notInName = regexp.MustCompile(`[^a-z0-9]+`)
	// amazonRelease is such as 2023.10.20260120. No other kind of host has a version like it.
	amazonRelease = regexp.MustCompile(`^[0-9]{4}\.[0-9]+\.[0-9]{8}$`)
	// plainGroup matches the groups whose name can be told from that of every other without a hash.
	plainGroup = regexp.MustCompile(`^[a-z]{1,16}/[a-z]{1,32}(-[0-9]{1,8}(\.[0-9]{1,8})?)?/[a-z][a-z0-9]{0,15}(_64)?$`)
)

// NextVersion names a new set. The name is later than that of newest, which may be empty, and is none of those in use.
func NextVersion(set *v1.PatchSetSpec, now time.Time, newest string, inUse []string) string {
	stem := set.Release
	if stem == "" {
		stem = now.UTC().Format("2006.1.2")
	}
	if last, _, _ := strings.Cut(newest, "-"); version.Newer(last, stem) {
		stem = last
	}
	counter := 0
	for _, used := range append([]string{newest}, inUse...) {
		if digits, ok := strings.CutPrefix(used, stem+"-"); ok {
			if n, err := strconv.Atoi(digits); err == nil && (n <= maxCounter || used == newest) {
				counter = max(counter, n)
			}
		}
	}
	return fmt.Sprintf("%s-%d", stem, counter+1)
}

// ObjectName is the name of the PatchSet, such as apt-debian-12-amd64-2027.1.3-1. It depends on
// nothing else, so that two attempts to create one set collide.
func ObjectName(group, setVersion string) string { return GroupName(group) + "-" + setVersion }

// GroupName spells a group as the name of an object. No two groups have the same.
func GroupName(group string) string {
	name := notInName.ReplaceAllString(strings.ToLower(group), "-")
	if !plainGroup.MatchString(group) {
		name = fmt.Sprintf("%.64s-%.4x", name, sha256.Sum256([]byte(group)))
	}
	return strings.TrimLeft(name, "-")
}

// Names reports whether a policy's pin or deny entry means this set: by its version, or by its release of Amazon Linux.
func Names(entry string, set *v1.PatchSetSpec) bool {
	return entry == set.Version || entry != "" && entry == set.Release
}

// NamesVersion is Names for any host's version.
func NamesVersion(entry, running string) bool {
	rest, ok := strings.CutPrefix(running, entry)
	return ok && entry != "" && (rest == "" || rest[0] == '-' && amazonRelease.MatchString(entry))
}
