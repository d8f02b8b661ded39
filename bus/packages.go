package bus

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	// MaxPackages is how many packages a PatchSet, and how many updates an UpdateList, can hold.
	MaxPackages = 1500
	// MaxSetSize and MaxListSize are their largest sizes in bytes. A list fits the burst that the bus
	// allows one agent.
	MaxSetSize  = 120 << 10
	MaxListSize = 200 << 10
	// MaxPages is how many pages a list can have.
	MaxPages = 2*MaxListSize/pageSize + 1
	// MaxAdvisoryItems is how many CVEs, and how many packages, one Advisory can name.
	MaxAdvisoryItems = 200
	// MaxSkipped is how many skipped packages a State names.
	MaxSkipped = 16

	pageSize    = 24 << 10
	maxPrevious = 16
)

// These are narrower than what dpkg and rpm allow. Nothing may begin or end with a hyphen, which apt reads
// as an option or as a removal, and nothing holds a character that a shell or a glob acts on.
var (
	packageName    = regexp.MustCompile(`^[A-Za-z0-9]([A-Za-z0-9._+-]{0,126}[A-Za-z0-9_+])?$`)
	packageArch    = regexp.MustCompile(`^[a-z0-9][a-z0-9_]{0,31}$`)
	packageVersion = regexp.MustCompile(`^[A-Za-z0-9]([A-Za-z0-9._+~^:-]{0,126}[A-Za-z0-9._+~^])?$`)
	releaseVersion = regexp.MustCompile(`^([0-9]{1,8}\.[0-9]{1,8}\.[0-9]{1,8})?$`)
	advisoryWord   = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._:-]{0,63}$`)
)

// Package is one version of one package. In JSON it is the text NAME:ARCH=VERSION.
type Package struct {
	Name, Arch, Version string
}

// Key identifies the package, whatever its version.
func (p Package) Key() string { return p.Name + ":" + p.Arch }

func (p Package) String() string { return p.Key() + "=" + p.Version }

// MarshalText implements encoding.TextMarshaler.
func (p Package) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText takes any text, so that Validate can say what is wrong with it.
func (p *Package) UnmarshalText(text []byte) error {
	var key string
	key, p.Version, _ = strings.Cut(string(text), "=")
	p.Name, p.Arch, _ = strings.Cut(key, ":")
	return nil
}

// Validate refuses a package that a package manager or a shell could take for anything else.
func (p Package) Validate() error {
	switch {
	case !packageName.MatchString(p.Name):
		return fmt.Errorf("%q is not the name of a package", CleanText(p.Name, maxWord))
	case !packageArch.MatchString(p.Arch):
		return fmt.Errorf("%q is not an architecture, for package %s", CleanText(p.Arch, maxWord), p.Name)
	case !packageVersion.MatchString(p.Version):
		return fmt.Errorf("%q is not a version, for package %s", CleanText(p.Version, maxWord), p.Name)
	}
	return nil
}

// All lists every package of the set.
func (s PatchSet) All() []Package { return slices.Concat(s.Packages, s.Unconfirmed, s.Carried) }

// Validate refuses a set that is too large, or that holds anything but names and versions.
func (s PatchSet) Validate() error {
	if err := validatePackages(s.Release, s.All()); err != nil {
		return err
	}
	return within(jsonSize(s), MaxSetSize, "bytes")
}

// Validate refuses a list that is too large, or that holds anything but names, versions and IDs.
func (l UpdateList) Validate() error {
	packages := make([]Package, len(l.Updates))
	for i, update := range l.Updates {
		if packages[i] = update.Package; update.Installed != "" && !packageVersion.MatchString(update.Installed) {
			return fmt.Errorf("%q is not a version, for package %s", CleanText(update.Installed, maxWord), CleanText(update.Package.Name, maxWord))
		}
	}
	if err := validatePackages(l.Release, packages); err != nil {
		return err
	}
	for _, advisory := range l.Advisories {
		if err := advisory.Validate(); err != nil {
			return err
		}
	}
	return within(l.size(), MaxListSize, "bytes")
}

// Validate refuses an advisory that is too large, or that holds anything but IDs and names.
func (a Advisory) Validate() error {
	notWord := func(text string) bool { return !advisoryWord.MatchString(text) }
	notName := func(text string) bool { return !packageName.MatchString(text) }
	if notWord(a.ID) || a.Severity != "" && notWord(a.Severity) || slices.ContainsFunc(a.CVEs, notWord) || slices.ContainsFunc(a.Packages, notName) {
		return fmt.Errorf("advisory %q holds text that is no ID or name", CleanText(a.ID, maxWord))
	}
	if err := within(max(len(a.CVEs), len(a.Packages)), MaxAdvisoryItems, "CVEs or packages in one advisory"); err != nil {
		return err
	}
	return within(jsonSize(a), pageSize, "bytes in one advisory")
}

func validatePackages(release string, packages []Package) error {
	if !releaseVersion.MatchString(release) {
		return fmt.Errorf("%q is not a release", CleanText(release, maxWord))
	}
	if err := within(len(packages), MaxPackages, "packages"); err != nil {
		return err
	}
	seen := make(map[string]bool, len(packages))
	for _, p := range packages {
		if err := p.Validate(); err != nil {
			return err
		}
		if seen[p.Key()] {
			return fmt.Errorf("it has package %s twice", p.Key())
		}
		seen[p.Key()] = true
	}
	return nil
}

func within(count, limit int, unit string) error {
	if count > limit {
		return fmt.Errorf("it has %d %s, and the limit is %d", count, unit, limit)
	}
	return nil
}

func jsonSize[T any](value T) int {
	data, _ := json.Marshal(value) // These types always encode.
	return len(data) + 1
}

func (l UpdateList) size() (size int) {
	for _, update := range l.Updates {
		size += jsonSize(update)
	}
	for _, advisory := range l.Advisories {
		size += jsonSize(advisory)
	}
	return size
}

// Abridge leaves out the first advisories, which are the oldest, until the list is within MaxListSize.
func (l UpdateList) Abridge() UpdateList {
	for size := l.size(); size > MaxListSize && len(l.Advisories) > 0; l.Advisories = l.Advisories[1:] {
		size, l.Abridged = size-jsonSize(l.Advisories[0]), true
	}
	return l
}

// Digest identifies the list's content. A reader checks it after joining the pages, so that a node
// cannot supply the list of another.
func (l UpdateList) Digest() string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(l) // A hash takes every write.
	return hex.EncodeToString(hash.Sum(nil))
}

// Pages splits the list into parts that fit a State. There is at least one.
func (l UpdateList) Pages() []UpdateList {
	pages, room := []UpdateList{{Release: l.Release, Abridged: l.Abridged}}, pageSize
	pageFor := func(size int) *UpdateList {
		if size > room {
			pages, room = append(pages, UpdateList{}), pageSize
		}
		room -= size
		return &pages[len(pages)-1]
	}
	for _, update := range l.Updates {
		page := pageFor(jsonSize(update))
		page.Updates = append(page.Updates, update)
	}
	for _, advisory := range l.Advisories {
		page := pageFor(jsonSize(advisory))
		page.Advisories = append(page.Advisories, advisory)
	}
	return pages
}

// JoinPages is the reverse of Pages.
func JoinPages(pages []UpdateList) (list UpdateList) {
	for i, page := range pages {
		if i == 0 {
			list.Release, list.Abridged = page.Release, page.Abridged
		}
		list.Updates = append(list.Updates, page.Updates...)
		list.Advisories = append(list.Advisories, page.Advisories...)
	}
	return list
}

// normalized returns a copy with its text trimmed. A page is checked once the list is whole.
func (p Packages) normalized() *Packages {
	clean(maxWord, &p.Kernel, &p.Digest, &p.CheckedFor, &p.Fetch.Target, &p.Plan.Target, &p.Unfinished.Target)
	clean(maxWord, &p.Fetch.Phase)
	clean(maxPackagesMessage, &p.RebootRequired, &p.Fetch.Message, &p.Plan.RebootFor, &p.Plan.NoWayBack, &p.NoWayBack, &p.Unfinished.Message)
	for _, count := range []*int{&p.Missing, &p.Security, &p.Plan.Packages} {
		*count = min(max(*count, 0), maxCount)
	}
	p.Previous, p.Skipped = firstWords(p.Previous, maxPrevious), firstWords(p.Skipped, MaxSkipped)
	return &p
}

func firstWords(words []string, limit int) []string {
	words = slices.Clone(words[:min(len(words), limit)])
	for i := range words {
		clean(maxWord, &words[i])
	}
	return words
}
