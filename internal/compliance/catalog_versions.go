package compliance

import (
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/internal/version"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Versions is what the checked hosts of a group say, if each update of theirs is a whole operating system.
type Versions struct {
	// Offered has the versions that some host lacks, and when each was first seen as far as the caller knows.
	Offered map[string]time.Time
	// Running has the versions that some host runs. The value is true if such a host lacked a newer one until just now.
	Running map[string]bool
}

// WithVersions records the versions on offer, and forgets those that were withdrawn.
func (c *Catalog) WithVersions(current Versions, order version.Order) *Catalog {
	// A host that was never offered a version says nothing about it, since its repository may be behind.
	withdrawn := func(u v1.OfferedUpdate) bool {
		_, offered := current.Offered[u.To]
		if _, runs := current.Running[u.To]; offered || runs {
			return false
		}
		for running, lostItsOffer := range current.Running {
			if lostItsOffer && order.Newer(u.To, running) {
				return true
			}
		}
		return false
	}
	var added []v1.OfferedUpdate
	for _, offered := range slices.Sorted(maps.Keys(current.Offered)) {
		if !slices.ContainsFunc(c.updates, func(u v1.OfferedUpdate) bool { return u.To == offered }) {
			added = append(added, v1.OfferedUpdate{To: offered, FirstOffered: metav1.NewTime(current.Offered[offered].Truncate(time.Second))})
		}
	}
	if len(added) == 0 && !slices.ContainsFunc(c.updates, withdrawn) {
		return c
	}
	updates := append(slices.DeleteFunc(slices.Clone(c.updates), withdrawn), added...)
	// Versions that no host is offered make room, the oldest first.
	spare := len(updates) - maxVersions
	return &Catalog{group: c.group, updates: slices.DeleteFunc(updates, func(u v1.OfferedUpdate) bool {
		if _, offered := current.Offered[u.To]; offered || spare <= 0 {
			return false
		}
		spare--
		return true
	})}
}

// LackOfVersion is for a host that runs one version and is offered a newer one. Its time counts from the
// first version in between, even if that is no longer on offer.
func (c *Catalog) LackOfVersion(running, offered string, order version.Order) Lack {
	lack := Lack{Text: "version " + offered}
	for _, u := range c.updates {
		if order.Newer(u.To, running) && !order.Newer(u.To, offered) {
			lack.Since.Note(Other, u.FirstOffered.Time)
		}
	}
	return lack
}
