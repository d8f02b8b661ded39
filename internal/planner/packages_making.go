package planner

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/patchset"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const (
	// A set that is due waits so long for hosts that are checking or whose list is being read. It waits
	// less under an expedite, and least for nodes whose agent has never reported.
	listPatience, expeditedPatience, briefPatience = 5 * time.Minute, 2 * time.Minute, 20 * time.Second
	// expeditedSetEvery is for a fix that reaches the mirrors after an expedite began.
	expeditedSetEvery = 10 * time.Minute
	// maxWaitingSets is how many sets of a series may be too new at once. No further one is made until the oldest is not.
	maxWaitingSets = 24
)

// makePatchSets asks for the hosts' lists, and for the sets that are due.
func makePatchSets(f *fleet, out *output) {
	if f.Lists == nil || f.PatchSetsUnavailable != "" {
		return
	}
	out.WantedLists = wantedLists(f)
	askForChecks(f, out)
	for _, s := range f.series {
		if len(s.policies) == 0 && (anyPolicyAwaited(f) || slices.ContainsFunc(f.policies, (*policyState).followsRecord)) {
			continue
		}
		// Such policies take the sets that come with the record. One of this cluster's own could have the same name.
		if len(s.policies) > 0 && !slices.ContainsFunc(s.policies, func(pol *policyState) bool { return !pol.followsRecord() }) {
			continue
		}
		spec, ok := s.nextSet(f)
		// Two sets of one group would get the same counter. The second follows once the first is there.
		if !ok || slices.ContainsFunc(out.NewSets, func(other NewSet) bool { return other.Spec.Group == spec.Group }) {
			continue
		}
		newest := ""
		if len(s.group.sets) > 0 {
			newest = s.group.sets[0].Spec.Version
		}
		spec.Version = patchset.NextVersion(&spec, f.Now, newest, versionsKnown(f, s.group))
		set := NewSet{PatchSet: &v1.PatchSet{ObjectMeta: metav1.ObjectMeta{Name: patchset.ObjectName(spec.Group, spec.Version)}, Spec: spec}}
		message := fmt.Sprintf("Made patch set %s for %s hosts: %s", spec.Version, spec.Group, patchset.Summary(&spec))
		for _, pol := range s.policies {
			set.Events = append(set.Events, Event{About: bus.Topic{Policy: pol.Name}, Event: bus.Event{Reason: "PatchSetMade", Message: message}})
		}
		out.NewSets = append(out.NewSets, set)
	}
}

// hasList reports whether the host's digest is that of a check that has just succeeded.
func (h *packageHost) hasList() bool {
	return h.Digest != "" && (h.reported == bus.CheckCurrent || h.reported == bus.CheckWanted)
}

// wantedLists puts first the lists that most hosts have. A page delays its host's other
// states, so nodes that are being updated are asked last.
func wantedLists(f *fleet) []patchset.Wanted {
	var wanted []patchset.Wanted
	places := map[string]int{}
	for _, granted := range []bool{false, true} {
		for _, n := range f.nodes {
			host := n.packages
			if host == nil || host.series == nil || !host.hasList() || (n.grant != nil) != granted {
				continue
			}
			i, known := places[host.Digest]
			if !known {
				i, places[host.Digest], wanted = len(wanted), len(wanted), append(wanted, patchset.Wanted{Digest: host.Digest})
			}
			if wanted[i].Hosts++; host.list == nil {
				wanted[i].Sources = append(wanted[i].Sources, patchset.Source{Node: n.ref(), BootID: n.bootID()})
			}
		}
	}
	slices.SortStableFunc(wanted, func(a, b patchset.Wanted) int { return cmp.Compare(b.Hosts, a.Hosts) })
	return wanted
}

// nextSet returns false unless a set is due, and some host would gain by it.
func (s *setSeries) nextSet(f *fleet) (_ v1.PatchSetSpec, ok bool) {
	due := s.dueAt(f)
	if !f.clock.Reached(due) {
		s.next = due
		return v1.PatchSetSpec{}, false
	}
	offers := s.offers()
	if len(offers) == 0 {
		return v1.PatchSetSpec{}, false
	}
	spec, err := f.index.memo.make(s, s.base(f), offers)
	if s.tooLarge = err; err != nil {
		return spec, false
	}
	differs := false
	if len(s.sets) > 0 {
		// A set that no host has begun is also replaced if one of its changes was withdrawn.
		newest := &s.sets[0].Spec
		begun := func(n *node) bool {
			return n.version() == newest.Version || n.packages.Unfinished.Target == newest.Version
		}
		differs = patchset.Adds(&spec, newest) || patchset.Adds(newest, &spec) && !slices.ContainsFunc(s.nodes, begun)
	}
	ok = differs || slices.ContainsFunc(s.nodes, func(n *node) bool { return needsNewSet(f, n, spec.Release) })
	return spec, ok && !s.awaitsHosts(f, due)
}

// dueAt is zero for the first set. Policies that share a series get a set as soon as one of them may.
func (s *setSeries) dueAt(f *fleet) time.Time {
	if len(s.sets) == 0 {
		return time.Time{}
	}
	last := s.sets[0].CreationTimestamp
	every, minAge := defaultRules.NewSetEvery, time.Duration(0)
	for i, pol := range s.policies {
		if i == 0 || pol.rules.NewSetEvery < every {
			every = pol.rules.NewSetEvery
		}
		minAge = max(minAge, pol.rules.MinAge)
	}
	if expedite := s.expedite(); expedite != nil && !expedite.Started.Before(&last) {
		return minTime(expedite.Started.Time, f.Now)
	} else if expedite != nil {
		return last.Add(min(every, expeditedSetEvery))
	}
	if len(s.sets) >= maxWaitingSets {
		return maxTime(last.Add(every), s.sets[maxWaitingSets-1].CreationTimestamp.Add(minAge))
	}
	return last.Add(every)
}

func minTime(times ...time.Time) time.Time { return slices.MinFunc(times, time.Time.Compare) }
func maxTime(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

// expedite is the one that began last among the series' policies, or nil.
func (s *setSeries) expedite() (last *v1.OverrideRecord) {
	for _, pol := range s.policies {
		if pol.expedite != nil && (last == nil || last.Started.Before(&pol.expedite.Started)) {
			last = pol.expedite
		}
	}
	return last
}

// offers lists what the hosts are offered, in an order that does not depend on which hosts those are.
func (s *setSeries) offers() []patchset.Offer {
	byDigest := map[string]patchset.Offer{}
	for _, n := range s.nodes {
		if host := n.packages; host.hasList() && host.list != nil {
			// Two hosts confirm a version as well as any number, and the memo then outlasts a rollout's steps.
			byDigest[host.Digest] = patchset.Offer{List: host.list, Hosts: min(byDigest[host.Digest].Hosts+1, 2)}
		}
	}
	offers := make([]patchset.Offer, 0, len(byDigest))
	for _, digest := range slices.Sorted(maps.Keys(byDigest)) {
		offers = append(offers, byDigest[digest])
	}
	return offers
}

// base is the newest set that some host runs and that nobody has turned down, or nil.
func (s *setSeries) base(f *fleet) *v1.PatchSetSpec {
	for _, set := range s.sets {
		version := set.Spec.Version
		denies := func(pol *policyState) bool { return deniedAs(pol, s.group, version) != "" }
		runsIt := func(n *node) bool { return n.version() == version }
		if barCovering(f, s.group.name, version) == nil && !slices.ContainsFunc(s.policies, denies) && slices.ContainsFunc(s.nodes, runsIt) {
			return &set.Spec
		}
	}
	return nil
}

// needsNewSet holds for a host that lacks something, and has no newer set to take. The newest set
// may have what it lacks, as after a hold on the host was lifted, but a host takes each set only once.
func needsNewSet(f *fleet, n *node, release string) bool {
	host := n.packages
	if !host.hasList() || host.list == nil || n.grant != nil || len(host.series.newerThan(f, n.version())) > 0 {
		return false
	}
	// Until a second host is offered a new release of Amazon Linux, a set would have nothing of it, and would only delay the next.
	gains := f.index.memo.gap(host).Taken > 0 && !f.index.versions.Newer(host.list.Release, release)
	return host.RebootRequired != "" || host.Unfinished.Target != "" && !host.Unfinished.Failed || gains
}

// awaitsHosts keeps a set from being made of the first list alone. The wait begins when
// the set is due and the scheduler has a list, so no host can prolong it.
func (s *setSeries) awaitsHosts(f *fleet, due time.Time) bool {
	var first time.Time
	var unread bool
	for _, n := range s.nodes {
		switch host := n.packages; {
		case owesCheck(f, n):
			unread = true
		case host.hasList() && host.list != nil:
			if lacks := host.Missing > 0 || host.RebootRequired != ""; lacks && (first.IsZero() || host.list.Read.Before(first)) {
				first = host.list.Read
			}
		case n.grant == nil && (host.hasList() || host.reported == bus.CheckPending):
			unread = true
		}
	}
	since, patience := maxTime(due, first, f.Listening), listPatience
	if s.expedite() != nil {
		patience = expeditedPatience
	}
	var unknown bool
	for _, n := range f.nodes {
		if n.agent != nil || n.grant != nil || n.excluded || !n.ready || n.policy() != nil && !slices.Contains(s.policies, n.policy()) {
			continue
		}
		unread = unread || n.shown.Packages.Group == s.group.name && reconnecting(f, n)
		unknown = unknown || n.shown.Driver == "" && len(f.Agents[n.UID]) == 0
	}
	return unread && !f.clock.Reached(since.Add(patience)) || unknown && !f.clock.Reached(since.Add(briefPatience))
}

// versionsKnown lists the names that a new set must not take, although their PatchSet may have been deleted.
func versionsKnown(f *fleet, g *setGroup) []string {
	known := slices.Collect(maps.Keys(versionsInUse(f)[g.name]))
	for _, n := range g.nodes {
		known = append(known, n.agent.Stage.Target, n.packages.Fetch.Target)
		known = append(known, n.packages.Previous...)
	}
	slices.SortFunc(known, strings.Compare)
	return slices.Compact(known)
}
