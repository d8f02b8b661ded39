package planner

import (
	"cmp"
	"slices"
	"strings"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// These stages come between the cordon and the first eviction. The drainer stops there while
// holdsEvictions is true. Neither stage can keep a drain from going on: each gives up after a limit.

func holdsEvictions(f *nodeFacts) bool {
	g := f.grant
	return g.Purpose != v1.PurposeQuarantine && (f.rules.Drain.SpareRoom.Namespace != "" && !g.SpareRoom.Over || !g.Surge.Over && len(podsToSurge(f)) > 0)
}

func readyToEvict(f *nodeFacts) bool {
	return f.result(bus.StepDrain).Reason == bus.ReasonReadyToEvict || f.grant.SpareRoom.Over
}

func beginWait(of func(*v1.Grant) *v1.EvictionWait) effect {
	return func(e *engine) {
		// The pods that had to finish have done so.
		e.switchWait("")
		of(e.grant).Since = new(e.clock.Stamp())
	}
}

// spareRoomArrives waits until an autoscaler has made room for the pods that will leave.
func spareRoomArrives(f *nodeFacts) outcome {
	room, wait := f.rules.Drain.SpareRoom, f.grant.SpareRoom
	if wait.Over || wait.Since == nil && (room.Namespace == "" || !readyToEvict(f)) {
		return done()
	}
	if wait.Since == nil {
		return repeat().with(beginWait(func(g *v1.Grant) *v1.EvictionWait { return &g.SpareRoom }))
	}
	end := func(e *engine) {
		leaveOutOfTimer(e, wait.Since)
		e.grant.SpareRoom = v1.EvictionWait{Over: true}
	}
	moving := slices.DeleteFunc(f.drain().Leaving(f.pods()), func(pod *cluster.Pod) bool {
		return !pod.Active() || pod.Owner == cluster.OwnerNone || tied(f.fleet, pod)
	})
	result := f.result(bus.StepRoom)
	waiting := f.statusFrom("integrator", result, statusOf(v1.PhaseDraining, v1.ReasonAwaitingSpareRoom, "Asking for room for the node's pods"))
	switch {
	case room.Namespace == "" || len(moving) == 0:
		return done().with(end)
	case result.Outcome == bus.OutcomeDone:
		return done().with(end, announce("SpareRoomReady", result.Message))
	case result.Outcome == bus.OutcomeFailed:
		return done().with(end, warn(because("NoSpareRoom", "The drain goes on without spare room. %s", result.Message)))
	case f.clock.TimedOut(wait.Since.Time, room.Timeout):
		return done().with(end, warn(because("NoSpareRoom", "The drain goes on without spare room, after %s. %s", text.Duration(room.Timeout), waiting.Message)))
	default:
		return waitWithoutTimeout(waiting).with(sendTask(bus.StepRoom, bus.Task{Room: &bus.RoomTask{Namespace: room.Namespace, Pods: uidsOf(moving)}}))
	}
}

func uidsOf(pods []*cluster.Pod) (uids []string) {
	for _, pod := range pods {
		uids = append(uids, string(pod.UID))
	}
	slices.Sort(uids)
	return uids
}

func podsToSurge(f *nodeFacts) []*cluster.Pod {
	if len(f.rules.Drain.Surge) == 0 {
		return nil
	}
	d := f.drain()
	return slices.DeleteFunc(slices.Clone(f.pods()), func(pod *cluster.Pod) bool { return !d.Surges(pod) })
}

// replacementsAreReady waits until each pod under drain.surge has a ready replacement.
func replacementsAreReady(f *nodeFacts) outcome {
	wait, pods := f.grant.Surge, podsToSurge(f)
	if wait.Over || wait.Since == nil && (len(pods) == 0 || !readyToEvict(f)) {
		return done()
	}
	if wait.Since == nil {
		return repeat().with(beginWait(func(g *v1.Grant) *v1.EvictionWait { return &g.Surge }))
	}
	result, end := f.result(bus.StepSurge), done().with(func(e *engine) { e.grant.Surge = v1.EvictionWait{Over: true} })
	waiting := f.statusFrom("integrator", result, statusOf(v1.PhaseDraining, v1.ReasonSurging, "Starting replacements of the pods that drain.surge selects"))
	if result.Outcome == bus.OutcomeDone {
		surged := strings.Fields(result.Surged)
		pods = slices.DeleteFunc(pods, func(pod *cluster.Pod) bool { return !slices.Contains(surged, string(pod.UID)) })
		if result.Message != "" {
			end = end.with(warn(because("SurgeSkipped", "%s", result.Message)))
		}
		if waiting = awaitedReplacement(f, pods); waiting == nil && len(pods) > 0 {
			return end.with(announce("Surged", "These pods have a ready replacement: "+text.List(cluster.Keys(pods))))
		}
	}
	switch limit := f.rules.Drain.SurgeWait(); {
	case len(pods) == 0:
		return end
	case f.clock.TimedOut(wait.Since.Time, limit):
		return end.with(warn(because("SurgeTimeout", "After %s, the pods are evicted as far as their PodDisruptionBudgets allow. %s", text.Duration(limit), waiting.Message)))
	default:
		return waitWithoutTimeout(waiting).with(sendTask(bus.StepSurge, bus.Task{Surge: &bus.SurgeTask{Pods: uidsOf(pods)}}))
	}
}

// awaitedReplacement is nil if all the surged pods have a ready replacement.
func awaitedReplacement(f *nodeFacts, surged []*cluster.Pod) *status {
	for _, pod := range slices.SortedFunc(slices.Values(surged), func(a, b *cluster.Pod) int { return cmp.Compare(a.Key(), b.Key()) }) {
		var leaving, before, ready, arrived int32
		var unready []*cluster.Pod
		for _, other := range f.Pods.OfWorkload(pod.Workload) {
			switch {
			case slices.ContainsFunc(surged, func(s *cluster.Pod) bool { return s.UID == other.UID }):
				leaving++
			case other.Surged || !other.Active():
			case !other.Ready:
				unready = append(unready, other)
			case other.CreationTimestamp.Before(f.grant.Surge.Since):
				ready++
			default:
				ready, arrived = ready+1, arrived+1
			}
		}
		for _, w := range f.grant.Workloads {
			if w.Name == pod.Workload {
				before = max(before, w.Ready)
			}
		}
		// Any two signs will do. An HPA may have lowered the count, another replica may be down for good, or the API server's clock may be behind.
		asMany, asNew, noneStarting := ready >= max(before, leaving), arrived >= leaving, len(unready) == 0
		switch {
		case asMany && (asNew || noneStarting), asNew && noneStarting:
		case slices.ContainsFunc(unready, fitsNoNode):
			return statusOf(v1.PhaseDraining, v1.ReasonSurging, "The replacement of pod %s fits on no node", pod.Key())
		case noneStarting && arrived == 0:
			return statusOf(v1.PhaseDraining, v1.ReasonSurging, "The replacement of pod %s has not been created. If that lasts, check the namespace's ResourceQuota", pod.Key())
		default:
			return statusOf(v1.PhaseDraining, v1.ReasonSurging, "The replacement of pod %s is not ready yet", pod.Key())
		}
	}
	return nil
}
