package planner

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/nodestate"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// fleetShape is what runs on the nodes of a benchmark.
type fleetShape struct {
	podsPerNode, daemonSets int
	// replicas are the sizes of the Deployments, in turn.
	replicas []int
	// budgeted gives each Deployment a disruption budget of a tenth of its pods.
	budgeted bool
}

// BenchmarkPlan times one pass, under a policy with a budget of 10% and a deadline.
func BenchmarkPlan(b *testing.B) {
	shapes := []fleetShape{
		{podsPerNode: 30, daemonSets: 4, replicas: []int{2, 3, 3, 5, 10, 10, 20, 50, 200}, budgeted: true},
		{podsPerNode: 2, replicas: []int{100}},
	}
	states := []struct {
		name  string
		enter func(*largeFleet)
	}{
		{"idle", func(f *largeFleet) { f.update(f.Nodes) }},
		// Every slot is free, and the pass fills as many as it may.
		{"granting", func(*largeFleet) {}},
		// Every slot is taken.
		{"rolling", func(f *largeFleet) { f.grant(len(f.Nodes) / 10) }},
		// Some slots are free, so the pass looks at the pods of the nodes that wait.
		{"refilling", func(f *largeFleet) { f.grant(len(f.Nodes) / 40) }},
		// Slots are free, but the disruption budgets have no room, so it looks at the pods of every node.
		{"crowded", func(f *largeFleet) { f.grant(len(f.Nodes) / 40); f.tightenBudgets() }},
	}
	for _, nodes := range []int{500, 5000} {
		for _, shape := range shapes {
			for _, state := range states {
				b.Run(fmt.Sprintf("nodes=%d/pods=%d/%s", nodes, nodes*shape.podsPerNode, state.name), func(b *testing.B) {
					f := newLargeFleet(nodes, shape)
					state.enter(f)
					f.show()
					b.ReportAllocs()
					decision := Plan(f.Input)
					f.Catalogs, f.Previous = decision.Catalogs, decision.Nodes
					for b.Loop() {
						decision = Plan(f.Input)
					}
					b.ReportMetric(float64(len(decision.Ledger.Grants)), "grants")
				})
			}
		}
	}
}

var releases = []string{"1.21.0", "1.20.0", "1.19.2", "1.19.1", "1.19.0", "1.18.0", "1.17.0", "1.16.1"}

type largeFleet struct {
	Input
	budgets []*cluster.Budget
}

// newLargeFleet is a tenth of the way through the rollout of a proven release.
func newLargeFleet(nodes int, shape fleetShape) *largeFleet {
	ids, began := 0, metav1.NewTime(monday.Add(-time.Hour))
	policy := &v1.UpdatePolicy{ObjectMeta: metav1.ObjectMeta{Name: "main"}}
	policy.Spec.Budget.MaxUnavailable, policy.Spec.Deadline = new(intstr.FromString("10%")), "30d"
	f := &largeFleet{Input: Input{
		Now: monday, Listening: began.Time, Epoch: "e1", Memo: &Memo{}, Namespace: "refit-system",
		NewID:    func() string { ids++; return fmt.Sprintf("g%011d", ids) },
		Policies: []*v1.UpdatePolicy{policy}, Agents: map[types.UID][]Agent{}, Results: map[bus.Ticket]bus.Result{},
		Ledger: &v1.UpdateLedgerSpec{SchemaVersion: v1.LedgerSchemaVersion, Policies: []v1.PolicyRecord{{Name: "main", Rollouts: []v1.Rollout{{
			Group: "bottlerocket/aws-k8s/x86_64", From: "1.20.0", Target: "1.21.0", Started: began, FirstGrant: &began, Proven: true, Updated: int32(nodes / 10),
		}}}}},
	}}
	random := rand.New(rand.NewPCG(1, 1))
	for _, i := range random.Perm(nodes) {
		f.addNode(i)
	}
	f.addPods(shape, random)
	f.update(f.Nodes[nodes-nodes/10:])
	return f
}

func (f *largeFleet) addNode(i int) {
	name := fmt.Sprintf("ip-10-0-%d-%d.eu-west-1.compute.internal", i/250, i%250)
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{
		Name: name, UID: types.UID(fmt.Sprintf("%036d", i)), CreationTimestamp: metav1.NewTime(monday.Add(-24 * time.Hour)),
		Labels: map[string]string{
			corev1.LabelHostname: name, corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64", corev1.LabelInstanceTypeStable: "m7i.2xlarge",
			corev1.LabelTopologyRegion: "eu-west-1", corev1.LabelTopologyZone: fmt.Sprint("eu-west-1", i%3), "pool": "workers",
			"beta.kubernetes.io/os": "linux", "beta.kubernetes.io/arch": "amd64", "karpenter.sh/capacity-type": "on-demand",
		},
		Annotations: map[string]string{"node.alpha.kubernetes.io/ttl": "0", "volumes.kubernetes.io/controller-managed-attach-detach": "true"},
	}}
	node.Status.NodeInfo.BootID = "boot0"
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	f.Nodes, f.NodeUpdates = append(f.Nodes, node), append(f.NodeUpdates, &v1.NodeUpdate{ObjectMeta: metav1.ObjectMeta{Name: name}})
	f.Agents[node.UID] = []Agent{{Heard: f.Now, State: bus.State{
		BootID: "boot0",
		Host:   bus.Host{Driver: "bottlerocket", Versioned: true, Variant: "aws-k8s", Arch: "x86_64", Version: "1.20.0"},
		Check:  bus.Check{Result: bus.CheckWanted, Choice: "1.21.0", Offered: releases},
		Stage:  bus.Stage{Target: "1.21.0", Phase: bus.StageDone},
	}}}
}

// addPods scatters the Deployments over the nodes, 20 to a namespace.
func (f *largeFleet) addPods(shape fleetShape, random *rand.Rand) {
	var (
		pods    []*cluster.Pod
		budgets []*cluster.Budget
		reducer cluster.PodReducer
	)
	add := func(kind, namespace, name, node string) {
		pods = append(pods, reducer.Reduce(&corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{
				Namespace: namespace, Name: fmt.Sprint(name, "-", len(pods)), CreationTimestamp: metav1.NewTime(monday.Add(-2 * time.Hour)),
				Labels:          map[string]string{"app": name, "team": namespace, "pod-template-hash": "5d8f7c9b6d"},
				OwnerReferences: []metav1.OwnerReference{{Kind: kind, Name: name + "-5d8f7c9b6d", Controller: new(true)}},
			},
			Spec:   corev1.PodSpec{NodeName: node},
			Status: corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}},
		}))
	}
	for _, node := range f.Nodes {
		for i := range shape.daemonSets {
			add("DaemonSet", "kube-system", fmt.Sprint("daemon-", i), node.Name)
		}
	}
	places := random.Perm(len(f.Nodes) * (shape.podsPerNode - shape.daemonSets))
	for i := 0; len(places) > 0; i++ {
		namespace, name, replicas := fmt.Sprint("team-", i/20), fmt.Sprint("service-", i), min(len(places), shape.replicas[i%len(shape.replicas)])
		for _, place := range places[:replicas] {
			add("ReplicaSet", namespace, name, f.Nodes[place%len(f.Nodes)].Name)
		}
		if places = places[replicas:]; shape.budgeted {
			budgets = append(budgets, cluster.NewBudget(&policyv1.PodDisruptionBudget{
				ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
				Spec:       policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": name}}},
				Status:     policyv1.PodDisruptionBudgetStatus{DisruptionsAllowed: int32(max(1, replicas/10))},
			}))
		}
	}
	f.Pods, f.Budgets, f.budgets = cluster.NewPodSet(pods...), cluster.NewBudgetSet(budgets...), budgets
}

func (f *largeFleet) tightenBudgets() {
	for _, b := range f.budgets {
		b.Allowed = 0
	}
}

// update leaves nodes as a finished update does.
func (f *largeFleet) update(nodes []*corev1.Node) {
	for _, node := range nodes {
		agent := &f.Agents[node.UID][0]
		agent.Host.Version, agent.Check.Result, agent.Check.Choice, agent.Stage = "1.21.0", bus.CheckCurrent, "", bus.Stage{}
	}
}

// grant puts nodes at mixed steps, most of them in their reboot. It disregards
// maxGrantBytes, so on full nodes the ledger is larger than any real one.
func (f *largeFleet) grant(nodes int) {
	known, rollout := readFleet(f.Input, &output{}), &f.Ledger.Policies[0].Rollouts[0]
	steps := []v1.Step{v1.StepDrain, v1.StepReboot, v1.StepReboot, v1.StepReboot, v1.StepReboot, v1.StepVerify, v1.StepRestore, v1.StepSettle}
	for i, node := range f.Nodes[:nodes] {
		g := newGrant(known, known.index.nodes[node.Name], requestedRebootOnlyTurn)
		g.Purpose, g.Target, g.Group, g.Step = v1.PurposeUpdate, rollout.Target, rollout.Group, steps[i%len(steps)]
		f.Ledger.Grants = append(f.Ledger.Grants, *g)
		if g.Step != v1.StepSettle {
			f.Nodes[i] = nodestate.Cordoned(node, g)
		}
		switch agent := &f.Agents[node.UID][0]; g.Step {
		case v1.StepDrain:
		case v1.StepReboot:
			agent.Reboot = bus.Reboot{Grant: g.ID, Answer: bus.RebootAccepted, Attempts: 1}
		default:
			agent.BootID, f.Nodes[i].Status.NodeInfo.BootID = "boot1", "boot1"
			f.update(f.Nodes[i : i+1])
		}
	}
	for i, node := range f.Nodes[len(f.Nodes)-nodes:] {
		f.Nodes[len(f.Nodes)-nodes+i] = nodestate.Restored(nodestate.Cordoned(node, &v1.Grant{ID: "past", NodeUID: node.UID}), f.Now)
	}
}

// show gives the NodeUpdates the status that a pass would.
func (f *largeFleet) show() {
	facts := map[string]v1.NodeFacts{}
	for _, view := range Plan(f.Input).Nodes {
		facts[view.Node.Name] = view.NodeFacts
	}
	for _, update := range f.NodeUpdates {
		update.Status.NodeFacts = facts[update.Name]
	}
}
