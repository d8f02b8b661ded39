package compliance

import (
	"cmp"
	"iter"
	"maps"
	"math/big"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/patchset"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// listIDLength is half of a digest, which is still too long for a host to forge another's.
const listIDLength = 32

// Catalog is an UpdateCatalog, ready for use. It is read-only: a method that adds to it returns
// another, or the same one if it has nothing to add.
type Catalog struct {
	group      string
	updates    []v1.OfferedUpdate
	advisories []v1.OfferedAdvisory
	lists      map[string]*List
	// hosts counts those that had each list when the Catalog last changed.
	hosts map[string]int
}

// List is what some hosts with packages lack. Its bits are places in its Catalog.
type List struct {
	updates, advisories big.Int
	abridged            bool
}

// New returns the empty Catalog of a group.
func New(group string) *Catalog { return &Catalog{group: group} }

// Read leaves out a list that names an entry which is not there, as after an edit by hand.
func Read(spec v1.UpdateCatalogSpec) *Catalog {
	c := &Catalog{group: spec.Group, updates: spec.Updates, advisories: spec.Advisories, lists: map[string]*List{}}
	for _, stored := range spec.Lists {
		list := &List{abridged: stored.Abridged}
		if list.updates.SetBytes(stored.Updates).BitLen() <= len(c.updates) && list.advisories.SetBytes(stored.Advisories).BitLen() <= len(c.advisories) {
			c.lists[stored.ID] = list
		}
	}
	return c
}

// Empty reports whether the group's hosts have been offered nothing.
func (c *Catalog) Empty() bool { return len(c.updates)+len(c.lists) == 0 }

// ListID names the list that has this digest.
func ListID(digest string) string { return digest[:min(len(digest), listIDLength)] }

// List returns nil for a list that the Catalog lacks.
func (c *Catalog) List(id string) *List { return c.lists[id] }

// places yields the bits that are set.
func places(bits *big.Int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := range bits.BitLen() {
			if bits.Bit(i) == 1 && !yield(i) {
				return
			}
		}
	}
}

// HostList is a list that hosts have now. Content is nil if it has not been read from one of them.
type HostList struct {
	Content *patchset.List
	Hosts   int
}

// WithLists records what hosts with packages are offered, by the ID of each list. If one is new, it forgets those that no host has.
func (c *Catalog) WithLists(current map[string]HostList, now time.Time) *Catalog {
	var added []string
	for id, list := range current {
		if c.lists[id] == nil && list.Content != nil {
			added = append(added, id)
		}
	}
	if len(added) == 0 {
		return c
	}
	r := newRecorder(c, now)
	for id, list := range current {
		if known := c.lists[id]; known != nil {
			r.lists[id], r.hosts[id] = known, list.Hosts
		}
	}
	slices.Sort(added)
	for _, id := range added {
		r.lists[id], r.hosts[id] = r.addList(current[id].Content), current[id].Hosts
	}
	return r.withoutOldEntries()
}

// recorder adds to a copy of a Catalog.
type recorder struct {
	*Catalog
	now     metav1.Time
	compare func(a, b string) int
	// byPackage and byID have places in updates and advisories.
	byPackage, byID map[string][]int
}

func newRecorder(c *Catalog, now time.Time) *recorder {
	r := &recorder{
		Catalog: &Catalog{group: c.group, updates: slices.Clone(c.updates), advisories: slices.Clone(c.advisories), lists: map[string]*List{}, hosts: map[string]int{}},
		now:     metav1.NewTime(now.Truncate(time.Second)), compare: patchset.OrderOf(c.group), byPackage: map[string][]int{}, byID: map[string][]int{},
	}
	for i := range r.updates {
		r.byPackage[r.updates[i].Package] = append(r.byPackage[r.updates[i].Package], i)
	}
	for i := range r.advisories {
		r.byID[r.advisories[i].ID] = append(r.byID[r.advisories[i].ID], i)
	}
	return r
}

func (r *recorder) addList(content *patchset.List) *List {
	list, offered := &List{abridged: content.Abridged}, map[string]string{}
	for _, update := range content.Updates {
		if !update.New {
			list.updates.SetBit(&list.updates, r.addUpdate(update), 1)
			offered[update.Package.Name] = update.Package.Version
		}
	}
	for _, advisory := range content.Advisories {
		list.advisories.SetBit(&list.advisories, r.addAdvisory(advisory, offered), 1)
	}
	return list
}

// addUpdate returns the update's place. A new one takes over the times of each earlier offer that the host
// lacks too, so that neither a later version nor a later node restarts the deadline.
func (r *recorder) addUpdate(update *bus.Update) int {
	name := update.Package.Name
	next := v1.OfferedUpdate{Package: name, From: update.Installed, To: update.Package.Version, Held: update.Held, FirstOffered: r.now}
	if place := slices.IndexFunc(r.byPackage[name], func(i int) bool {
		known := &r.updates[i]
		return known.From == next.From && known.To == next.To && known.Held == next.Held && (known.SecuritySince != nil) == update.Security
	}); place >= 0 {
		return r.byPackage[name][place]
	}
	outdated, vulnerable := r.now.Time, r.now.Time
	for _, i := range r.byPackage[name] {
		switch known := &r.updates[i]; {
		case r.compare(known.To, next.From) <= 0 || r.compare(known.To, next.To) > 0:
		case r.compare(known.From, next.From) >= 0:
			// The host lacks every version that the other did.
			outdated, vulnerable = earlier(outdated, timeOf(known.OutdatedSince)), earlier(vulnerable, timeOf(known.SecuritySince))
		default:
			// The other host's times may be those of a version that this one has.
			outdated = earlier(outdated, known.FirstOffered.Time)
			if known.To == next.To && known.SecuritySince != nil {
				vulnerable = earlier(vulnerable, slices.MaxFunc([]time.Time{known.FirstOffered.Time, known.SecuritySince.Time}, time.Time.Compare))
			}
		}
	}
	if next.OutdatedSince = new(metav1.NewTime(outdated)); update.Security {
		next.SecuritySince = new(metav1.NewTime(vulnerable))
	}
	r.byPackage[name], r.updates = append(r.byPackage[name], len(r.updates)), append(r.updates, next)
	return len(r.updates) - 1
}

func timeOf(t *metav1.Time) time.Time {
	if t == nil {
		return time.Time{}
	}
	return t.Time
}

// addAdvisory returns the advisory's place. Hosts that disagree on its rating or its CVEs get an
// entry each, so that no host can change another's deadline.
func (r *recorder) addAdvisory(advisory *bus.Advisory, offered map[string]string) int {
	place, first := -1, r.now
	for _, i := range r.byID[advisory.ID] {
		known := &r.advisories[i]
		if first.Time = earlier(first.Time, known.FirstOffered.Time); known.Severity == advisory.Severity && slices.Equal(known.CVEs, advisory.CVEs) {
			place = i
		}
	}
	if place < 0 {
		place, r.byID[advisory.ID] = len(r.advisories), append(r.byID[advisory.ID], len(r.advisories))
		r.advisories = append(r.advisories, v1.OfferedAdvisory{ID: advisory.ID, Severity: advisory.Severity, CVEs: advisory.CVEs, FirstOffered: first})
	}
	entry := &r.advisories[place]
	for _, name := range advisory.Packages {
		fix := v1.PackageVersion{Name: name, Version: offered[name]}
		i, found := slices.BinarySearchFunc(entry.FixedBy, name, func(p v1.PackageVersion, name string) int { return strings.Compare(p.Name, name) })
		switch {
		case fix.Version == "":
		case !found:
			entry.FixedBy = slices.Insert(slices.Clone(entry.FixedBy), i, fix)
		case fix.Version != entry.FixedBy[i].Version && r.compare(fix.Version, entry.FixedBy[i].Version) < 0:
			entry.FixedBy = slices.Clone(entry.FixedBy)
			entry.FixedBy[i] = fix
		}
	}
	return place
}

// commonestLists has the IDs of the lists, with those that most hosts have first.
func (c *Catalog) commonestLists() []string {
	return slices.SortedFunc(maps.Keys(c.lists), func(a, b string) int { return cmp.Or(c.hosts[b]-c.hosts[a], strings.Compare(a, b)) })
}
