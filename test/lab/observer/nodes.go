package observer

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	refitv1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// mark is a cordon, taint, label or annotation on a Node.
type mark struct{ kind, key string }

var (
	cordonMark = mark{kind: "cordon"}
	grantMark  = mark{"annotation", refitv1.GrantAnnotation}
	// recordMark is the annotation that lists the shields against autoscalers, and is removed with them.
	recordMark  = mark{"annotation", refitv1.MarksAnnotation}
	pendingMark = mark{"taint", refitv1.PendingTaint + ":" + string(corev1.TaintEffectPreferNoSchedule)}
	avoidMark   = mark{"taint", refitv1.AvoidTaint + ":" + string(corev1.TaintEffectPreferNoSchedule)}
	// rolloutMarks may be on a node that has no grant, while another has one or a suspect holds the rollout.
	rolloutMarks = []mark{
		recordMark, pendingMark,
		{"annotation", "cluster-autoscaler.kubernetes.io/scale-down-disabled"}, {"annotation", "karpenter.sh/do-not-disrupt"},
	}
)

func (m mark) String() string { return strings.TrimSpace(m.kind + " " + m.key) }

// named is true of a mark whose key belongs to Refit, whoever wrote it.
func (m mark) named() bool {
	domain, _, _ := strings.Cut(m.key, "/")
	return strings.HasSuffix("."+domain, ".refit.dev") && m.key != refitv1.IgnoreLabel
}

func marksOf(node *corev1.Node) map[mark]string {
	marks := map[mark]string{}
	for key, value := range node.Labels {
		marks[mark{"label", key}] = value
	}
	for key, value := range node.Annotations {
		marks[mark{"annotation", key}] = value
	}
	for _, taint := range node.Spec.Taints {
		marks[mark{"taint", taint.Key + ":" + string(taint.Effect)}] = taint.Value
	}
	if node.Spec.Unschedulable {
		marks[cordonMark] = ""
	}
	return marks
}

// nodeState is a Node at one point of the replay.
type nodeState struct {
	node  *corev1.Node
	marks map[mark]string
	// ours holds the marks that Refit made.
	ours map[mark]bool
	// lostSince is when the node became NotReady or cordoned by others.
	lostSince time.Time
}

// refitRevisions finds the versions of Nodes that Refit wrote. A write that
// changes nothing returns the present version too, as the controllers' often do.
// So a version is another's only if that one had it before Refit asked.
func (h history) refitRevisions() map[int64]bool {
	refitAsked, othersHad := map[int64]time.Time{}, map[int64]time.Time{}
	for _, request := range h.requests {
		if request.Resource != "nodes" || request.Code >= http.StatusMultipleChoices || request.DryRun {
			continue
		}
		at, first, when := revision(request.NodeVersion), othersHad, request.Answered
		if request.Account(Namespace) != "" {
			first, when = refitAsked, request.Received
		}
		if earlier, ok := first[at]; !ok || when.Before(earlier) {
			first[at] = when
		}
	}
	ours := map[int64]bool{}
	for at, asked := range refitAsked {
		had, ok := othersHad[at]
		ours[at] = !ok || had.After(asked)
	}
	return ours
}

// judgeNodes replays every version of every Node.
func (h history) judgeNodes(r *Report) {
	byRefit, fleet, reboots, cordoned := h.refitRevisions(), map[string]*nodeState{}, h.reboots, map[string]bool{}
	// A node that Refit has cordoned was checked at that time, and its reboot takes no further node out of service.
	rebootsUntil := func(until time.Time) {
		for ; len(reboots) > 0 && (until.IsZero() || reboots[0].time.Before(until)); reboots = reboots[1:] {
			if name := reboots[0].name; fleet[name] != nil && !cordoned[name] {
				h.judgeBudget(r, fleet, name, reboots[0].time)
			}
		}
	}
	for _, v := range h.nodes {
		rebootsUntil(v.time)
		name := v.object.Name
		if v.deleted || fleet[name] != nil && fleet[name].node.UID != v.object.UID {
			delete(fleet, name)
			delete(cordoned, name)
		}
		if v.deleted {
			continue
		}
		if fleet[name] == nil {
			fleet[name] = &nodeState{ours: map[mark]bool{}}
		}
		state := fleet[name]
		state.advance(r, v, byRefit[v.revision], h.askedFor)
		if !state.ours[cordonMark] {
			delete(cordoned, name)
		} else if !cordoned[name] {
			cordoned[name] = true
			r.MostCordoned = max(r.MostCordoned, len(cordoned))
			if byRefit[v.revision] {
				h.judgeBudget(r, fleet, name, v.time)
				h.judgeSchedule(r, name, "cordoned", v.time)
			}
		}
	}
	rebootsUntil(time.Time{})
	h.judgeLeftovers(r, fleet)
}

// askedFor is true of a label that some policy's nodeLabels name.
func (h history) askedFor(m mark) bool {
	return m.kind == "label" && slices.ContainsFunc(h.policies, func(v version[*refitv1.UpdatePolicy]) bool {
		_, during := v.object.Spec.NodeLabels.During[m.key]
		_, after := v.object.Spec.NodeLabels.After[m.key]
		return during || after
	})
}

// meantToStay is true of a label with the value that some policy's nodeLabels.after gives it.
func (h history) meantToStay(m mark, value string) bool {
	return m.kind == "label" && slices.ContainsFunc(h.policies, func(v version[*refitv1.UpdatePolicy]) bool {
		after, named := v.object.Spec.NodeLabels.After[m.key]
		return named && after == value
	})
}

func (s *nodeState) advance(r *Report, v version[*corev1.Node], byRefit bool, askedFor func(mark) bool) {
	before, after := s.marks, marksOf(v.object)
	for m, old := range before {
		value, kept := after[m]
		if kept && value == old {
			continue
		}
		if byRefit && !s.ours[m] && !askedFor(m) {
			r.violate(ForeignChange, v.object.Name, "Refit changed or removed the %s", m)
		}
		if !kept || !byRefit && !m.named() {
			delete(s.ours, m)
		}
	}
	_, granted := after[grantMark]
	_, wasGranted := before[grantMark]
	for m := range after {
		// What comes with a grant is Refit's, also if a test planted it as a restored backup would,
		// or if the drainer died during its request, which the audit log then shows as failed.
		if _, old := before[m]; !old && (byRefit || m.named() || granted && !wasGranted) {
			s.ours[m] = true
		}
	}
	s.node, s.marks = v.object, after
	if nodeReady(s.node) && (!s.node.Spec.Unschedulable || s.ours[cordonMark]) {
		s.lostSince = time.Time{}
	} else if s.lostSince.IsZero() {
		s.lostSince = v.time
	}
}

// inFlight is true if a node that is not Failed still has a grant.
func (h history) inFlight() bool {
	return slices.ContainsFunc(h.slots, func(s slot) bool { return s.end.IsZero() && !slices.Contains(h.failed, s.node) })
}

// stillNeeded is true of a mark that may be on a node with no grant, as the ledger stands.
func (h history) stillNeeded(m mark) bool {
	if m == avoidMark {
		return h.barred || h.suspected
	}
	return (h.inFlight() || h.suspected) && slices.Contains(rolloutMarks, m)
}

// Tidying reports whether a node that should end clean still has a rollout's
// taint or shields. Refit lifts those a moment after the last node is done.
func (o *Observer) Tidying() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	excused := func(node string) bool { return slices.Contains(o.allowed, Violation{Rule: Leftover, Subject: node}) }
	h := o.history
	if slices.ContainsFunc(h.slots, func(s slot) bool { return s.end.IsZero() && excused(s.node) && !slices.Contains(h.failed, s.node) }) {
		return false
	}
	seen := map[string]bool{}
	for _, v := range slices.Backward(h.nodes) {
		name := v.object.Name
		if !seen[name] && !v.deleted && !excused(name) && !slices.Contains(h.failed, name) {
			marks := marksOf(v.object)
			_, shielded := marks[recordMark]
			_, pending := marks[pendingMark]
			_, avoided := marks[avoidMark]
			if (shielded || pending) && !h.suspected || avoided && !h.stillNeeded(avoidMark) {
				return true
			}
		}
		seen[name] = true
	}
	return false
}

func (h history) judgeLeftovers(r *Report, fleet map[string]*nodeState) {
	for _, name := range slices.Sorted(maps.Keys(fleet)) {
		var left []string
		for m := range fleet[name].ours {
			if !h.stillNeeded(m) && !h.meantToStay(m, fleet[name].marks[m]) {
				left = append(left, m.String())
			}
		}
		slices.Sort(left)
		if failed := slices.Contains(h.failed, name); failed && !fleet[name].ours[cordonMark] {
			r.violate(Leftover, name, "it should be Failed, but Refit's cordon is gone")
		} else if !failed && len(left) > 0 {
			r.violate(Leftover, name, "Refit left its %s", strings.Join(left, ", "))
		}
	}
}
