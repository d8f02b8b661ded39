package planner

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// newGrant describes a turn, and what must be well again after it.
func newGrant(f *fleet, n *node, needed *turn) *v1.Grant {
	g := &v1.Grant{
		ID: f.NewID(), Node: n.Name, NodeUID: n.UID, Purpose: needed.purpose, BootID: n.bootID(), From: n.version(),
		Started: f.clock.Stamp(), Step: v1.StepDrain, Since: f.clock.Stamp(), Unscheduled: n.asksToIgnoreSchedule(needed),
	}
	if r := needed.request; r != nil {
		g.Request = &v1.RequestRef{Name: r.Name, UID: r.UID}
	}
	if pol := n.policy(); pol != nil {
		g.Policy, g.Labels = pol.Name, grantLabels(pol.Spec.NodeLabels, n.Labels)
	}
	// finalCheck records this again. This first record goes into the Node's annotation, in case the ledger is lost.
	recordHealth(g, n.Node, f.Pods.OnNode(n.Name))
	if needed.purpose == v1.PurposeQuarantine {
		g.Group, g.Failure = needed.group, needed.failure
		return g
	}
	if needed.purpose == v1.PurposeUpdate {
		g.Target, g.Group, g.Witness = n.rollout.Target, n.rollout.Group, wouldBeWitness(f, n)
		if !f.index.versions.Newer(g.Target, g.From) {
			g.From = n.release()
		}
		if n.goesWithoutDrain(f) {
			// The drainer never sees this node, so it gets no labels.
			g.WithoutDrain, g.Witness, g.Labels = true, false, nil
		}
	}
	if !g.WithoutDrain {
		g.Hooks = hooksToRun(n.policy(), false)
	}
	g.Workloads = workloadBaseline(f, n, g.Witness)
	return g
}

// rebootID names a grant's present reboot to the agent. A rollback keeps its grant when its reboot is refused, and tries again.
func rebootID(g *v1.Grant) string {
	if g.Refusals == 0 {
		return g.ID
	}
	return fmt.Sprintf("%s.%d", g.ID, g.Refusals)
}

func grantOfReboot(id string) string {
	grant, _, _ := strings.Cut(id, ".")
	return grant
}

// grantLabels fixes what a grant does to labels, so that no later edit of the policy leaves one behind.
func grantLabels(wanted v1.NodeLabels, present map[string]string) []v1.GrantLabel {
	valueIn := func(set map[string]string, key string) *string {
		if value, ok := set[key]; ok {
			return &value
		}
		return nil
	}
	keys := slices.AppendSeq(slices.Collect(maps.Keys(wanted.During)), maps.Keys(wanted.After))
	slices.Sort(keys)
	var changes []v1.GrantLabel
	for _, key := range slices.Compact(keys) {
		changes = append(changes, v1.GrantLabel{Key: key, Before: valueIn(present, key), During: valueIn(wanted.During, key), After: valueIn(wanted.After, key)})
	}
	return changes
}
