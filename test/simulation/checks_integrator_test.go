package simulation

import (
	"fmt"
	"slices"
	"time"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// The checks of this file are about silences, surges and placeholders, and require that nothing of the integrator's outlasts its use.

const (
	// searchAllEvery is how long an integrator may take to find what a dead one has left.
	searchAllEvery = 5 * time.Minute
	// resolveWithin is how long a silence may wait for its alerts to resolve.
	resolveWithin = 2 * time.Minute
)

// leftover is something that an integrator has made for a grant or a sequence.
type leftover struct {
	name, id string
	silence  bool
}

// leftovers leaves out the Jobs of a rollout that a blocked node keeps open.
func (w *world) leftovers() (left []leftover) {
	for _, job := range w.api.jobs.objects {
		id := job.Labels[v1.GrantLabelKey]
		if !slices.ContainsFunc(w.ledger().HookSequences, func(s v1.HookSequence) bool { return s.ID == id }) {
			left = append(left, leftover{name: "Job " + job.Name, id: id})
		}
	}
	for _, pod := range w.api.pods.objects {
		if (pod.Surged || isPlaceholder(pod)) && pod.DeletionTimestamp == nil {
			left = append(left, leftover{name: "pod " + pod.Name, id: pod.Labels[v1.GrantLabelKey]})
		}
	}
	for _, s := range w.silencesInForce() {
		left = append(left, leftover{name: "silence " + s.ID, id: s.grant(), silence: true})
	}
	return left
}

// watchLeftovers goes by the world's clock. A silence would in the end lapse by itself, which is not soon enough.
func (w *world) watchLeftovers() {
	w.after(10*time.Second, w.watchLeftovers)
	unwanted := map[string]time.Time{}
	for _, l := range w.leftovers() {
		g, limit := findGrant(w.grants(), func(g *v1.Grant) bool { return g.ID == l.id }), reactWithin
		switch {
		case g == nil && l.silence:
			limit += resolveWithin
		case g != nil && (!l.silence || g.Failure == nil):
			continue
		}
		// Another replica does not know that a dead one has written.
		if w.history.integratorDied || w.history.ledgerLost {
			limit += searchAllEvery
		}
		since, known := w.history.unwanted[l.name]
		if !known {
			since = w.now
		}
		if unwanted[l.name] = since; w.now.Sub(later(since, w.history.disturbedUntil)) > limit {
			w.fail("promise 5: %s is still there, %s after %s ended or failed", l.name, w.now.Sub(since), l.id)
		}
	}
	w.history.unwanted = unwanted
}

func (w *world) extraReplica() string {
	for _, l := range w.workloads {
		if pods := w.replicasOf(l); w.uses(surge) && len(pods) != l.replicas {
			return fmt.Sprintf("%s has %d pods", l.name, len(pods))
		}
	}
	return ""
}

func (w *world) checkNewSilence(s *silence) {
	node := w.history.grants[s.grant()].node
	if len(s.nodes) == 0 || slices.ContainsFunc(s.nodes, func(name string) bool { return name != node }) {
		w.fail("silences: that of %s matches the alerts of %v", node, s.nodes)
	}
}

func (w *world) countEndedSilence(s *silence) {
	w.reachIf(silenceEndedAtFailure, findGrant(w.grants(), func(g *v1.Grant) bool { return g.ID == s.grant() && g.Failure != nil }) != nil)
}

// checkSilenced runs as a host is asked to reboot. A silence that fails holds nothing up, so only an undisturbed update must have one.
func (w *world) checkSilenced(m *machine, t *grantHistory) {
	policy := w.api.policies.get(t.policy)
	if policy == nil || len(policy.Spec.Silences) == 0 {
		return
	}
	// No alert fires as soon as this, and no host is back.
	w.after(4*time.Second, func() {
		silenced := len(w.silencesOf(m.node.Name)) > 0
		w.reachIf(rebootSilenced, silenced)
		troubled := w.tally.failed > 0 || w.tally.barred > 0 || w.history.hooks.anyFailed || w.history.ledgerLost || w.history.nodesDeleted > 1
		if !silenced && !troubled && w.history.disturbedUntil.Before(t.started) {
			w.fail("silences: %s reboots, and its alerts are not silenced", m.node.Name)
		}
	})
}

// checkStaysUp runs as Refit has a pod stopped: by an eviction, or by putting a pod back into its ReplicaSet.
func (w *world) checkStaysUp(pod *cluster.Pod) {
	if l := w.workload(pod.Workload); pod.Namespace == soloApp && l.protected && pod.Ready && w.spare(l) <= 0 {
		w.fail("drain.surge: the last ready pod of %s is stopped", pod.Workload)
	}
}

// checkWaitsBeforeEviction requires that a pod which was on the node from the start leaves only once the waits for room and for its replacement are over.
func (w *world) checkWaitsBeforeEviction(drain v1.DrainPolicy, t *grantHistory, pod *cluster.Pod) {
	w.reachIf(singleReplicaSurged, pod.Surged && pod.Namespace == soloApp)
	w.reachIf(roomGiven, t.gotRoom)
	w.reachIf(roomNotGiven, t.askedForRoom && !t.gotRoom)
	if pod.Owner != cluster.OwnerService || !w.history.bound[pod.UID].Before(t.started) || w.faults.cachesLag() || t.lostByLedger || !w.history.neverReplaced(t.policy) {
		return
	}
	// The ledger rounds its times down to the second.
	waited := w.now.Sub(t.cordonSent) + time.Second
	if room := drain.SpareRoom; room != nil && !t.gotRoom && waited < duration(room.Timeout) {
		w.fail("drain.spareRoom: pod %s is evicted with no room made for it", pod.Name)
	}
	if picks(drain.Surge, pod) && pod.Ready && pod.ReadyChanged.Before(t.started.Add(-time.Second)) && !pod.Surged && waited < duration(drain.Timeout)/2 {
		w.fail("drain.surge: pod %s is evicted with no replacement", pod.Name)
	}
}

// noteTold runs for each of a drainer's events.
func (p *workerProcess) noteTold(event bus.Event) {
	about := event.Object
	p.reachIf(teamToldOfBudget, about.Kind == "PodDisruptionBudget" && about.Namespace == about.Name)
	p.untold = filter(p.untold, func(pod *cluster.Pod) bool {
		return about != bus.Object{APIVersion: "v1", Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: string(pod.UID)}
	})
}

// checkTeamsTold runs after each reconcile.
func (p *workerProcess) checkTeamsTold() {
	for _, pod := range p.untold {
		p.fail("events: pod %s was evicted, and its namespace has no Event about that", pod.Name)
	}
}
