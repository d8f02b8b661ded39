package preview

import (
	"slices"
	"time"

	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/planner"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// pastAllWaits is longer than any back-off.
const pastAllWaits = 25 * time.Hour

// extrapolate deals out the planner's queue at the pace of the largest wave so
// far. It judges each node by itself, and moves no pod.
func (r *run) extrapolate() {
	r.pass()
	pace := 1
	for _, wave := range r.waves {
		pace = max(pace, len(wave.Nodes)+len(wave.GivenUp))
	}
	// That pass has started nodes, which head the rest.
	var turns []planner.Turn
	for _, g := range r.grants() {
		turns = append(turns, planner.Turn{Node: g.Node, Domain: r.named[g.Node].Labels[r.policy.Spec.Budget.TopologyKey]})
		r.named[g.Node].Spec.Unschedulable = false
	}
	later := r.in
	later.Now = later.Now.Add(pastAllWaits)
	moment, rooms := r.rules.Schedule.ForRollout(r.in.Now, r.record().RunningToEnd), map[roomKey]rooms{}
	for _, group := range batches(append(turns, planner.Queue(later)...), pace) {
		if !moment.End.IsZero() && !r.in.Now.Before(moment.End) {
			moment = r.rules.Schedule.ForRollout(r.in.Now, false)
		}
		if !moment.Open && moment.Start.IsZero() {
			for _, turn := range group {
				r.unable[turn.Node] = v1.Cause{Reason: v1.ReasonWindowClosed, Message: "The schedule never opens again"}
			}
			continue
		}
		if moment.Start.After(r.in.Now) {
			r.in.Now = moment.Start
		}
		wave, length := Wave{Start: r.in.Now, Domain: group[0].Domain, Extrapolated: true}, time.Duration(0)
		for _, turn := range group {
			m := r.named[turn.Node]
			pods := r.drainFrom(r.in.Now).Leaving(m.pods)
			if drain := r.judge(m, r.in.Now); drain.blocked != nil {
				wave.GivenUp, length, r.unable[m.Name] = append(wave.GivenUp, m.Name), max(length, drain.delay), *drain.blocked
			} else {
				wave.Nodes, length = append(wave.Nodes, m.Name), max(length, drain.delay+r.nodeTime+r.rules.Gap)
				r.foresee(m, pods, rooms)
			}
		}
		r.in.Now = r.in.Now.Add(length)
		wave.End = r.in.Now
		r.waves = append(r.waves, wave)
	}
}

// batches cuts a queue into waves that keep to one domain.
func batches(turns []planner.Turn, pace int) (waves [][]planner.Turn) {
	var kinds []planner.Turn
	alike := map[planner.Turn][]planner.Turn{}
	for _, turn := range turns {
		kind := turn
		if !turn.Alone {
			kind.Node = ""
		}
		if alike[kind] == nil {
			kinds = append(kinds, kind)
		}
		alike[kind] = append(alike[kind], turn)
	}
	for _, kind := range kinds {
		waves = slices.AppendSeq(waves, slices.Chunk(alike[kind], pace))
	}
	return waves
}

// roomKey is the same for pods that fit the same nodes.
type roomKey struct {
	needs    *needs
	workload string
}

// rooms has two nodes that fit, so that one is not the pod's own, and otherwise why it has fewer.
type rooms struct {
	first, second *machine
	why           fit
}

// foresee notes what a drain would do to a node's pods.
func (w *world) foresee(m *machine, pods []*cluster.Pod, known map[roomKey]rooms) {
	for _, trimmed := range pods {
		p := w.whole[trimmed]
		if p.Terminating() || p.Owner == cluster.OwnerNone {
			continue
		}
		w.noteInterruption(p)
		if p.Pinned() {
			continue
		}
		if len(w.volumesOf(p)) > 0 {
			if room, why := w.findRoom(p, m); room == nil {
				w.noteHomeless(p, m, why)
			}
			continue
		}
		key := roomKey{needs: p.needs}
		if p.needs.Apart {
			key.workload = p.Workload
		}
		found, ok := known[key]
		if !ok {
			if found.first, found.why = w.findRoom(p); found.first != nil {
				found.second, found.why = w.findRoom(p, found.first)
			}
			known[key] = found
		}
		if found.first == nil || found.first == m && found.second == nil {
			w.noteHomeless(p, m, found.why)
		}
	}
}
