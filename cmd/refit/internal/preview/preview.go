// Package preview predicts rollouts. It reads the cluster, and runs the scheduler's planner against a
// model of it in which nothing fails. It changes nothing in the cluster.
package preview

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/refit-operator/refit/cmd/refit/internal/nodetime"
	"github.com/refit-operator/refit/internal/policy/steering"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// DefaultNodeTime is how long a node takes if neither the user nor a past rollout says.
const DefaultNodeTime = 5 * time.Minute

// Options are the user's assumptions. Only From is required.
type Options struct {
	From time.Time
	// Target is a version that all hosts with versions are offered. Hosts with packages need a patch set of that version.
	Target   string
	NodeTime time.Duration
	// ExpediteFor, if set, is the length of an expedite that begins at From.
	ExpediteFor time.Duration
}

// Make previews a policy, as if it replaced any policy of the same name. It modifies c, which cannot
// be used again.
func Make(c *Cluster, policy *v1.UpdatePolicy, o Options) (Report, error) {
	return makeWithin(c, policy, o, maxWork)
}

func makeWithin(c *Cluster, pol *v1.UpdatePolicy, o Options, work int) (Report, error) {
	o.From = o.From.UTC().Truncate(time.Second)
	m := newModel(c, []*v1.UpdatePolicy{pol}, o)
	r := m.runs[0]
	if r.invalid != nil {
		return Report{}, r.invalid
	}
	if pin := r.rules.Pin; pin != "" && o.Target != "" && pin != o.Target {
		return Report{}, fmt.Errorf("policy %s pins %s, so it would not install %s: leave out --target", pol.Name, pin, o.Target)
	}
	m.playAll(o, work)
	return r.fullReport(o), nil
}

func (m *model) playAll(o Options, work int) {
	for _, r := range m.runs {
		if r.played {
			r.timeSource = r.chooseNodeTime(o.NodeTime)
		}
	}
	if m.maxWork = work; !m.simulate() {
		m.extrapolate()
	}
}

func (r *run) fullReport(o Options) Report {
	report := r.report(o.From)
	r.addPatchSets(&report)
	report.UpdateBudgets, report.Maintenance = r.budgetsShown(), r.ownLoans()
	report.Assumptions = slices.Concat(r.packageAssumptions(report, o.Target), r.integrationAssumptions(report), r.assumptions(r.written, report),
		[]string{fmt.Sprintf("A node takes %s, %s.", text.Duration(r.nodeTime), r.timeSource)})
	return report
}

func (r *run) chooseNodeTime(given time.Duration) (source string) {
	var seconds int32
	for _, rollout := range r.record().Rollouts {
		seconds = max(seconds, rollout.NodeSeconds)
	}
	for _, past := range r.record().Past {
		seconds = cmp.Or(seconds, past.NodeSeconds)
	}
	var times []time.Duration
	for _, node := range r.nodes {
		if r.rules.Selector.Matches(labels.Set(node.Labels)) {
			times = append(times, nodetime.Last(r.updates[node.Name]))
		}
	}
	typical := nodetime.Median(times)
	switch r.nodeTime = cmp.Or(given, typical, time.Duration(seconds)*time.Second, DefaultNodeTime+r.rules.Drain.Delay+r.rules.RebootDelay); {
	case given > 0:
		return "as --node-time says"
	case typical > 0:
		return "the median of these nodes' last updates"
	case seconds > 0:
		return "as long as the policy's last updated node took"
	default:
		return "which is a guess; --node-time changes it"
	}
}

func (r *run) report(from time.Time) Report {
	report := Report{
		Policy: r.policy.Name, From: from, NodeSeconds: int64(r.nodeTime.Seconds()), MaxUnavailable: r.limit(),
		Nodes: Counts{Selected: r.selected()}, Waves: append([]Wave{}, r.waves...),
		Targets: []string{}, Windows: []Window{}, NotUpdated: []NotUpdated{},
		Unschedulable: inOrder(r.unschedulable), SingleReplicas: inOrder(r.single), DrainNotes: inOrder(r.notes),
	}
	planned := map[string]bool{}
	for i := range report.Waves {
		wave := &report.Waves[i]
		wave.Number, wave.Nodes = i+1, append([]string{}, wave.Nodes...)
		if wave.Start.Before(from) {
			wave.Start = from
		}
		for _, node := range wave.Nodes {
			planned[node] = true
			if target := r.agent(r.named[node].UID).Stage.Target; target != "" && !slices.Contains(report.Targets, target) {
				report.Targets = append(report.Targets, target)
			}
		}
		report.Finish, report.Seconds = new(wave.End), int64(wave.End.Sub(report.Waves[0].Start).Seconds())
		if n := len(report.Windows); n == 0 || !wave.Start.Before(report.Windows[n-1].End) {
			report.Windows = append(report.Windows, r.windowAt(wave.Start)...)
		}
	}
	for _, view := range r.last.Nodes {
		name := view.Node.Name
		conflict := view.Reason == v1.ReasonPolicyConflict && r.rules.Selector.Matches(labels.Set(r.named[name].Labels))
		if planned[name] || !conflict && (!r.ours(view) || view.Phase == v1.PhaseUpToDate) {
			continue
		}
		cause, ok := r.notUpdated[name]
		if !ok || conflict {
			cause = v1.Cause{Reason: view.Reason, Message: view.Message}
		}
		report.NotUpdated = append(report.NotUpdated, NotUpdated{Node: name, Cause: cause})
	}
	slices.Sort(report.Targets)
	report.Nodes.ToUpdate, report.Nodes.NotUpdated = len(planned), len(report.NotUpdated)
	report.Nodes.UpToDate = max(0, report.Nodes.Selected-len(planned)-len(report.NotUpdated))
	return report
}

// windowAt is empty if the schedule is closed then, or never closes again.
func (r *run) windowAt(t time.Time) []Window {
	if moment := r.rules.Schedule.At(t); moment.Open && !moment.End.IsZero() {
		return []Window{{Start: moment.Start, End: moment.End}}
	}
	return nil
}

func inOrder[T any](byKey map[string]T) []T {
	values := make([]T, 0, len(byKey))
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		values = append(values, byKey[key])
	}
	return values
}

func (r *run) assumptions(policy *v1.UpdatePolicy, report Report) (notes []string) {
	note := func(applies bool, format string, args ...any) {
		if applies {
			notes = append(notes, fmt.Sprintf(format, args...))
		}
	}
	var assumed, fromImage, withPeer int
	for _, view := range r.last.Nodes {
		if r.ours(view) && r.hadPeer[view.Node.Name] {
			withPeer++
		}
		if r.ours(view) && r.assumed[view.Node.Name] {
			assumed++
		} else if r.ours(view) && r.fromImage[view.Node.Name] {
			fromImage++
		}
	}
	var gates []string
	for _, gate := range policy.Spec.Gates {
		gates = append(gates, gate.Name)
	}
	first := slices.IndexFunc(report.Waves, func(wave Wave) bool { return wave.Extrapolated })
	note(first >= 0, "Waves from %d on are extrapolated: they follow the planner's queue, and are as large as the largest earlier wave.", first+1)
	own := r.inForce.OfPolicy(policy.Name)
	note(r.isPaused(), "The policy is paused, and is shown as if it were resumed.")
	for _, o := range own {
		note(o.Action != v1.ActionPause, "This override is taken into account: %s.", steering.Describe(o))
	}
	note(policy.Spec.Canary.RequireApproval, "The policy needs approval after its canary, and is shown as if that came at once.")
	note(r.suspect, "The release is suspect now, and is shown as if that had ended.")
	note(r.untested, `No moved pod would reach an updated node, so the rollout would wait with NoEvidence. It is shown as if "refit approve" came at once.`)
	note(withPeer > 0, "kured or brupop runs on %s, and is assumed to be removed. Until it is, Refit starts nothing there.", text.Count(withPeer, "node"))
	note(len(gates) > 0, "Its gates are assumed to be open: %s.", strings.Join(gates, ", "))
	var beside, idle []string
	for _, other := range r.runs {
		if other != r && other.played {
			beside = append(beside, other.policy.Name)
		} else if other != r {
			idle = append(idle, other.policy.Name)
		}
	}
	note(len(beside) > 0, "The rollouts of these policies are taken into account: %s.", text.List(beside))
	note(len(idle) > 0, "Other policies are assumed to start no node meanwhile.")
	note(assumed > 0, "No target is known for %s: each is assumed to need one reboot.", text.Count(assumed, "node"))
	note(fromImage > 0, "The version of %s comes from the Node's osImage, and the target is assumed to be on offer.", text.Count(fromImage, "node"))
	note(r.attachmentsHidden, "You lack permission to list VolumeAttachments, so they are assumed not to delay a reboot.")
	note(true, "Nothing fails, downloads are done, and an evicted pod is ready as soon as it is scheduled.")
	note(true, "Pod affinity, topology spread, host ports, preemption and autoscalers are not modelled.")
	return notes
}
