package compliance

import (
	"fmt"
	"slices"

	"github.com/refit-operator/refit/internal/patchset"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Lack is the updates that a host should have, and has not.
type Lack struct {
	// Text describes them. It is empty if there are none.
	Text  string
	Since Since
	// Excluded names the packages whose security updates do not count, since the policy excludes them.
	Excluded string
}

// Updates returns all that the hosts with a list are offered, whether or not their policy takes it.
func (c *Catalog) Updates(list *List) (updates []v1.OfferedUpdate) {
	for i := range places(&list.updates) {
		updates = append(updates, c.updates[i])
	}
	return updates
}

// Advisories returns those that apply to the hosts with a list.
func (c *Catalog) Advisories(list *List) (advisories []v1.OfferedAdvisory) {
	for i := range places(&list.advisories) {
		advisories = append(advisories, c.advisories[i])
	}
	return advisories
}

// counts reports whether an update has a deadline. A security update does even if the host holds it back.
func counts(u v1.OfferedUpdate, selection patchset.Selection) bool {
	return (u.SecuritySince != nil || selection.Updates == v1.UpdatesAll && !u.Held) && !selection.Excludes(u.Package)
}

// LackOfPackages is for the hosts that have a list, and whose policy has a selection.
func (c *Catalog) LackOfPackages(list *List, selection patchset.Selection) (lack Lack) {
	updates, counted, rated := c.Updates(list), map[string]bool{}, map[string]bool{}
	var security, others, excluded []string
	for _, u := range updates {
		switch {
		case counts(u, selection) && u.SecuritySince != nil:
			counted[u.Package], security = true, append(security, u.Package)
		case counts(u, selection):
			counted[u.Package], others = true, append(others, u.Package)
		case u.SecuritySince != nil:
			excluded = append(excluded, u.Package)
		}
	}
	for _, advisory := range c.Advisories(list) {
		for _, fix := range advisory.FixedBy {
			if counted[fix.Name] {
				rated[fix.Name] = true
				lack.Since.Note(severityOf(advisory.Severity), advisory.FirstOffered.Time)
			}
		}
	}
	for _, u := range updates {
		if !counts(u, selection) {
			continue
		}
		if u.SecuritySince != nil && !rated[u.Package] {
			lack.Since.Note(Security, u.SecuritySince.Time)
		}
		// An update that was on offer before it became a security update keeps that deadline too.
		if selection.Updates == v1.UpdatesAll && (u.SecuritySince == nil || u.OutdatedSince.Before(u.SecuritySince)) {
			lack.Since.Note(Other, timeOf(u.OutdatedSince))
		}
	}
	lack.Text, lack.Excluded = describe(security, others), text.List(excluded)
	return lack
}

func describe(security, others []string) string {
	listed := func(names []string, noun string) string {
		// A package may be installed for two architectures.
		names = slices.Compact(slices.Sorted(slices.Values(names)))
		return fmt.Sprintf("%s (%s)", text.Count(len(names), noun), text.List(names))
	}
	switch {
	case len(security) > 0 && len(others) > 0:
		return listed(security, "security update") + " and " + listed(others, "other update")
	case len(security) > 0:
		return listed(security, "security update")
	case len(others) > 0:
		return listed(others, "update")
	default:
		return ""
	}
}
