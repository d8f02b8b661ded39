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

// extrapolate finishes a preview that has reached maxWork. A policy's remaining waves come after
// those of the policy that it follows, and of the earlier policies with which it shares a budget.
func (m *model) extrapolate() {
	m.reconcile()
	reached := m.in.Now
	var done []*run
	var finish func(r *run)
	finish = func(r *run) {
		if r == nil || !r.played || slices.Contains(done, r) {
			return
		}
		done = append(done, r)
		finish(r.upstream())
		m.in.Now = reached
		for _, other := range done {
			if other == r || len(other.waves) == 0 {
				continue
			}
			end := other.waves[len(other.waves)-1].End
			if other == r.upstream() && slices.ContainsFunc(m.last.Nodes, r.awaitsPromotion) {
				end, r.policy.Spec.Version.After = end.Add(r.rules.PromoteAfter), nil
			} else if !r.sharesABudgetWith(other) {
				continue
			}
			m.in.Now = slices.MaxFunc([]time.Time{m.in.Now, end}, time.Time.Compare)
		}
		r.extrapolateWaves()
	}
	for _, r := range m.runs {
		finish(r)
	}
}

func (r *run) awaitsPromotion(view planner.NodeView) bool {
	return r.ours(view) && view.Reason == v1.ReasonNotPromoted && view.Phase == v1.PhaseWaiting
}

// largestWave is the largest so far or, before the first, the most that the budgets allow.
func (r *run) largestWave() int {
	size := 1
	if len(r.waves) == 0 {
		size = r.limit()
		for _, b := range r.budgetsShown() {
			size = min(size, b.MaxUnavailable)
		}
	}
	for _, wave := range r.waves {
		size = max(size, len(wave.Nodes)+len(wave.GivenUp))
	}
	return max(1, size)
}

// extrapolateWaves cuts the planner's queue into waves, and predicts each drain separately, without moving pods.
func (r *run) extrapolateWaves() {
	// The last reconcile has granted some nodes, which go before the queue.
	var turns []planner.Turn
	for _, g := range r.updateGrants() {
		turns = append(turns, planner.Turn{Node: g.Node})
		r.named[g.Node].Spec.Unschedulable = false
	}
	later := r.in
	later.Now = later.Now.Add(pastAllWaits)
	turns = slices.DeleteFunc(append(turns, planner.Queue(later)...), func(turn planner.Turn) bool { return r.named[turn.Node].run != r })
	for i, turn := range turns {
		turns[i].Domain = r.domainOf(turn.Node)
	}
	forecast, known := r.rules.Forecast(r.in.Now, r.record().RunningToEnd), map[candidatesKey]candidates{}
	for _, group := range batches(turns, r.largestWave()) {
		if !r.passesOverSchedule(forecast.Now) && !forecast.StartWave() {
			for _, turn := range group {
				r.notUpdated[turn.Node] = v1.Cause{Reason: v1.ReasonWindowClosed, Message: "The schedule never opens again"}
			}
			continue
		}
		r.in.Now = forecast.Now
		wave, length := Wave{Start: r.in.Now, Domain: group[0].Domain, Extrapolated: true}, time.Duration(0)
		for _, turn := range group {
			n := r.named[turn.Node]
			if r.keepsItsPods(n) {
				wave.Nodes, wave.WithoutDrain, length = append(wave.Nodes, n.Name), append(wave.WithoutDrain, n.Name), max(length, r.nodeTime+r.rules.Gap)
				continue
			}
			pods := r.drainOf(n, r.in.Now).Leaving(n.pods)
			if drain := r.predictDrain(n, r.in.Now); drain.blocked != nil {
				wave.GivenUp, length, r.notUpdated[n.Name] = append(wave.GivenUp, n.Name), max(length, drain.delay), *drain.blocked
			} else {
				wave.Nodes, length = append(wave.Nodes, n.Name), max(length, drain.delay+r.nodeTime+r.rules.Gap)
				r.noteDisruptions(n, pods, known)
			}
		}
		forecast.Now = forecast.Now.Add(length)
		r.in.Now, wave.End = forecast.Now, forecast.Now
		r.waves = append(r.waves, wave)
	}
}

// batches cuts a queue into waves that keep to one domain.
func batches(turns []planner.Turn, waveSize int) (waves [][]planner.Turn) {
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
		waves = slices.AppendSeq(waves, slices.Chunk(alike[kind], waveSize))
	}
	return waves
}

// candidatesKey is the same for pods that fit the same nodes.
type candidatesKey struct {
	requirements *requirements
	workload     string
}

// candidates holds up to two nodes that a pod fits, since one may be the node that it is leaving. why
// explains having fewer.
type candidates struct {
	first, second *modelNode
	why           fit
}

// noteDisruptions notes what a drain would do to a node's pods.
func (m *model) noteDisruptions(n *modelNode, pods []*cluster.Pod, known map[candidatesKey]candidates) {
	for _, trimmed := range pods {
		p := m.whole[trimmed]
		if p.Terminating() || p.Owner == cluster.OwnerNone {
			continue
		}
		m.noteInterruption(n, p)
		if p.Pinned() || m.getsSpareRoom(n, p) {
			continue
		}
		if len(m.volumesOf(p)) > 0 {
			if destination, why := m.findNode(p, n); destination == nil {
				m.noteUnschedulable(p, n, why)
			}
			continue
		}
		key := candidatesKey{requirements: p.requirements}
		if p.requirements.OnePerNode {
			key.workload = p.Workload
		}
		found, ok := known[key]
		if !ok {
			if found.first, found.why = m.findNode(p); found.first != nil {
				found.second, found.why = m.findNode(p, found.first)
			}
			known[key] = found
		}
		if found.first == nil || found.first == n && found.second == nil {
			m.noteUnschedulable(p, n, found.why)
		}
	}
}
