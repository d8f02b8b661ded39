package simulation

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const (
	duringLabel = "example.com/updating"
	afterLabel  = "example.com/updated"
)

// feature is a group of policy fields, together with the part of the world that makes them matter.
type feature string

const (
	minAge             feature = "minAge"
	deniedVersion      feature = "deny"
	pinnedVersion      feature = "pin"
	oldRequests        feature = "old resume and approve"
	gap                feature = "gap"
	zones              feature = "topologyKey"
	approval           feature = "requireApproval"
	schedules          feature = "schedule"
	frozen             feature = "a long freeze"
	gated              feature = "gates"
	gracePeriod        feature = "gracePeriod"
	drainDelays        feature = "drain delays"
	podSelector        feature = "podSelector"
	stuckPods          feature = "stuckPodTimeout"
	volumes            feature = "volumeTimeout"
	noPendingTaint     feature = "pendingTaint"
	mustFinish         feature = "mustFinish"
	evictOwnerless     feature = "evictOwnerless"
	evictLast          feature = "evictLast"
	deletePastBudget   feature = "deletePastBudget"
	nodeLabels         feature = "nodeLabels"
	rebootDelay        feature = "reboot.delay"
	allUpdates         feature = "packages.updates"
	excluded           feature = "packages.exclude"
	kubernetesPackages feature = "packages.includeKubernetes"
	withoutDrain       feature = "packages.withoutDrain"
)

// featureSetting says how often a seed uses a feature, and how a policy sets its fields.
type featureSetting struct {
	feature
	percent int
	set     func(*world, *v1.UpdatePolicySpec)
}

var featureSettings = []featureSetting{
	{minAge, 8, func(w *world, s *v1.UpdatePolicySpec) { s.Version.MinAge = w.anyDuration("30s", "2m", "5m") }},
	{deniedVersion, 5, func(w *world, s *v1.UpdatePolicySpec) { s.Version.Deny = []string{pick(&w.clock, w.versions()...)} }},
	{pinnedVersion, 10, func(w *world, s *v1.UpdatePolicySpec) {
		if w.faults.active {
			s.Version.Pin = w.versions()[max(0, len(w.versions())-2)]
		}
	}},
	{oldRequests, 40, func(_ *world, s *v1.UpdatePolicySpec) { s.Resume, s.Approve = "last-month", "last-month" }},
	{gap, 10, func(w *world, s *v1.UpdatePolicySpec) { s.Budget.Gap = w.anyDuration("20s", "90s") }},
	{zones, 15, func(_ *world, s *v1.UpdatePolicySpec) { s.Budget.TopologyKey = corev1.LabelTopologyZone }},
	{approval, 15, func(_ *world, s *v1.UpdatePolicySpec) { s.Canary.RequireApproval = true }},
	{schedules, 20, func(w *world, s *v1.UpdatePolicySpec) {
		if w.faults.active {
			s.Schedule = w.anySchedule()
		}
	}},
	{frozen, 1, func(w *world, s *v1.UpdatePolicySpec) {
		if w.faults.active {
			s.Schedule = w.closedSchedule()
		}
	}},
	{gated, 20, func(w *world, s *v1.UpdatePolicySpec) { s.Gates = w.anyGates() }},
	{gracePeriod, 8, func(w *world, s *v1.UpdatePolicySpec) { s.Drain.GracePeriod = w.anyDuration("0s", "5s", "30s") }},
	{drainDelays, 20, func(w *world, s *v1.UpdatePolicySpec) {
		s.Drain.LoadBalancerDelay, s.Drain.Delay = w.anyDuration("", "5s", "5s"), w.anyDuration("", "3s", "20s")
	}},
	{podSelector, 8, func(_ *world, s *v1.UpdatePolicySpec) {
		s.Drain.PodSelector = &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
			{Key: appLabel, Operator: metav1.LabelSelectorOpNotIn, Values: []string{cacheApp}},
		}}
	}},
	{stuckPods, 6, func(w *world, s *v1.UpdatePolicySpec) { s.Drain.StuckPodTimeout = w.anyDuration("15s", "30s") }},
	{volumes, 10, func(w *world, s *v1.UpdatePolicySpec) { s.Drain.VolumeTimeout = w.anyDuration("20s", "45s") }},
	{noPendingTaint, 10, func(_ *world, s *v1.UpdatePolicySpec) { s.Drain.PendingTaint = new(false) }},
	{mustFinish, 10, func(w *world, s *v1.UpdatePolicySpec) {
		s.Drain.MustFinish = v1.MustFinish{Pods: w.anyMatchOf(batchApp), Timeout: w.anyDuration("1m", "3m"), KeepCordoned: w.chance(50)}
		if s.Drain.MustFinish.KeepCordoned && w.faults.active {
			s.Schedule = w.anySchedule()
		}
	}},
	{evictOwnerless, 8, func(w *world, s *v1.UpdatePolicySpec) { s.Drain.EvictOwnerless = w.anyMatchOf(debugApp) }},
	{evictLast, 8, func(w *world, s *v1.UpdatePolicySpec) { s.Drain.EvictLast = w.anyMatchOf(storageApp) }},
	{deletePastBudget, 6, func(w *world, s *v1.UpdatePolicySpec) { s.Drain.DeletePastBudget = w.anyMatchOf(lockedApp) }},
	{nodeLabels, 12, func(_ *world, s *v1.UpdatePolicySpec) {
		s.NodeLabels = v1.NodeLabels{During: map[string]string{duringLabel: "yes"}, After: map[string]string{afterLabel: "yes"}}
	}},
	{rebootDelay, 10, func(w *world, s *v1.UpdatePolicySpec) { s.Reboot.Delay = w.anyDuration("5s", "40s") }},
	{allUpdates, 30, func(_ *world, s *v1.UpdatePolicySpec) { s.Packages.Updates = v1.UpdatesAll }},
	{excluded, 20, func(_ *world, s *v1.UpdatePolicySpec) { s.Packages.Exclude = []v1.PackagePattern{"edit*"} }},
	{kubernetesPackages, 20, func(_ *world, s *v1.UpdatePolicySpec) { s.Packages.IncludeKubernetes = true }},
	{withoutDrain, 60, func(_ *world, s *v1.UpdatePolicySpec) { s.Packages.WithoutDrain = true }},
}

func (w *world) chooseFeatures() {
	for _, setting := range featureSettings {
		if w.chance(setting.percent) {
			w.features = append(w.features, setting.feature)
		}
	}
}

func (w *world) uses(f feature) bool { return slices.Contains(w.features, f) }

func (w *world) anyDuration(from ...v1.Duration) v1.Duration { return pick(&w.clock, from...) }

// anyMatchOf picks an application's pods by their namespace, their label, or both.
func (w *world) anyMatchOf(app string) []v1.PodMatch {
	namespaces, selector := []string{app}, &metav1.LabelSelector{MatchLabels: map[string]string{appLabel: app}}
	return []v1.PodMatch{pick(&w.clock, v1.PodMatch{Namespaces: namespaces}, v1.PodMatch{Selector: selector}, v1.PodMatch{Namespaces: namespaces, Selector: selector})}
}

func pool(name string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{"pool": name}}
}

func (w *world) anyBudget() *intstr.IntOrString {
	if w.fleet.nodes > 10 {
		return new(intstr.Parse(pick(&w.clock, "3", "5", "25%", "50%")))
	}
	return new(intstr.Parse(pick(&w.clock, "1", "1", "2", "3", "50%")))
}

func (w *world) setAnyCanary(s *v1.UpdatePolicySpec) {
	s.Canary.Nodes, s.Canary.Soak = new(pick[int32](&w.clock, 0, 0, 1, 1, 2)), w.anyDuration("0s", "2m", "2m")
}

// createPolicy puts a policy into Git, in place of any of that name, and syncs it.
func (w *world) createPolicy(name string, selector *metav1.LabelSelector) {
	if w.source(name) != nil {
		w.removePolicy(name)
	}
	spec := v1.UpdatePolicySpec{NodeSelector: selector}
	// A deadline overrides nothing, so every check must hold with nodes overdue too.
	if w.hasDeadlines {
		spec.Deadline, spec.DeadlineBySeverity = "4m", v1.DeadlineBySeverity{Critical: "30s", Important: "1m", Moderate: "1h", Low: "1d", Security: "2m"}
	}
	w.setAnyCanary(&spec)
	spec.Budget.MaxUnavailable, spec.Version.AutoRollback = w.anyBudget(), w.chance(30)
	spec.Drain.Timeout, spec.Reboot.Timeout, spec.Verify.Timeout = "1m", "2m", "1m"
	// A run is too short for a daily set.
	spec.Packages.NewSetEvery = w.anyDuration("1m", "10m")
	if w.faults.incident {
		// One canary leaves old nodes to compare it with.
		spec.Canary.Nodes, spec.Canary.Soak, spec.Version.AutoRollback = new(int32(1)), "2m", w.chance(15)
	}
	for _, setting := range featureSettings {
		// Some policies leave the fields out, and so meet the same world without them.
		if w.uses(setting.feature) && w.chance(85) {
			setting.set(w, &spec)
		}
	}
	w.setIntegrations(name, &spec)
	s := &source{syncTool: pick(&w.clock, syncTools...), name: name, spec: spec, saysUnpaused: w.chance(50)}
	w.git = append(w.git, s)
	w.undo(ofPolicy(name, v1.ActionRollback))
	if w.sync(s); spec.Resume != "" {
		w.after(w.between(10*time.Second, time.Minute), func() { w.renewRequests(s) })
	}
}

// removePolicy takes a policy out of Git, and out of the cluster.
func (w *world) removePolicy(name string) {
	w.git = filter(w.git, func(s *source) bool { return s.name != name })
	w.deletePolicy(name)
}

func (w *world) createPolicies() {
	if !w.needsTwoPolicies() && (w.chance(80) || w.faults.incident && w.fleet.nodes < 6) {
		w.createPolicy("a", nil)
	} else {
		w.createPolicy("a", pool("a"))
		w.createPolicy("b", pool("b"))
	}
}
