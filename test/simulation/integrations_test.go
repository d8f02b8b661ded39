package simulation

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Every third seed has Refit work with the rest of the cluster. The others draw no random number for any of that.

const (
	hooks         feature = "hooks"
	silences      feature = "silences"
	surge         feature = "surge"
	spareRoom     feature = "spareRoom"
	followsPolicy feature = "after.policy"
	followsRecord feature = "after.record"
	sharedBudgets feature = "UpdateBudgets"
	borrowers     feature = "MaintenanceRequests"
)

const (
	failingHooks      lastingFault = "hooks fail or hang"
	integratorCrashes lastingFault = "integrators die as they write"
	integratorStalls  lastingFault = "integrators stall"
	// A node is lent for only part of a run, so chance alone seldom brings these then.
	ledgerLostInLoans lastingFault = "the ledger is lost during loans"
	missedRequests    lastingFault = "a second scheduler misses requests"
)

func hasIntegrations(seed uint64) bool { return seed%3 == 0 }

// integrationSettings is featureSettings for those seeds. Two of them are objects of their own, and set no field.
var integrationSettings = []featureSetting{
	{hooks, 50, func(w *world, s *v1.UpdatePolicySpec) { s.Hooks = w.anyHooks() }},
	{silences, 30, func(w *world, s *v1.UpdatePolicySpec) { s.Silences = w.anySilences() }},
	{surge, 30, func(w *world, s *v1.UpdatePolicySpec) {
		// A replacement that never comes takes half of the timeout.
		s.Drain.Timeout = "90s"
		if s.Drain.Surge = w.anyMatchOf(soloApp); w.chance(50) {
			s.Drain.Surge = append(s.Drain.Surge, w.anyMatchOf(webApp)...)
		}
	}},
	{spareRoom, 20, func(w *world, s *v1.UpdatePolicySpec) {
		s.Drain.SpareRoom = &v1.SpareRoom{Namespace: roomNamespace, Timeout: w.anyDuration("20s", "45s")}
	}},
	{followsPolicy, 15, nil},
	{followsRecord, 12, nil},
	{sharedBudgets, 35, nil},
	{borrowers, 40, nil},
}

func (w *world) chooseIntegrations() {
	for _, setting := range integrationSettings {
		// Few seeds roll a node back, and its hooks then run again.
		if w.chance(setting.percent) || setting.feature == hooks && w.faults.incident {
			w.features = append(w.features, setting.feature)
		}
	}
	// A team is told of its disruption budget after a minute, and only a drain with a surge lasts longer.
	if w.uses(surge) && !w.uses(deletePastBudget) && w.chance(40) {
		w.features = append(w.features, deletePastBudget)
	}
	if w.uses(followsPolicy) || w.uses(followsRecord) {
		w.fleet.versioned = 100
	}
	if w.uses(followsPolicy) || w.uses(sharedBudgets) {
		w.fleet.nodes = max(w.fleet.nodes, 3)
	}
	for _, fault := range []lastingFault{failingHooks, integratorCrashes, integratorStalls} {
		if w.chance(50) {
			w.faults.lasting = append(w.faults.lasting, fault)
		}
	}
	for _, fault := range []lastingFault{ledgerLostInLoans, missedRequests} {
		if w.uses(borrowers) && w.chance(35) {
			w.faults.lasting = append(w.faults.lasting, fault)
		}
	}
	if w.uses(sharedBudgets) && w.chance(50) {
		w.faults.injected = append(w.faults.injected, injectedFault{"an UpdateBudget changes", func(w *world, _ *machine) { w.changeUpdateBudget() }})
	}
}

func (w *world) setIntegrations(name string, spec *v1.UpdatePolicySpec) {
	for _, setting := range integrationSettings {
		// Without a surge, the single replica would block its node for good.
		if setting.set != nil && w.uses(setting.feature) && (setting.feature == surge || w.chance(90)) {
			setting.set(w, spec)
		}
	}
	if w.uses(hooks) && w.faults.incident && w.chance(50) {
		spec.Version.AutoRollback = true
	}
	switch {
	case w.uses(followsPolicy) && name == "b":
		spec.Version.After = &v1.Promotion{Policy: "a", For: w.anyDuration("", "1m", "3m")}
	case w.uses(followsRecord) && !w.fleet.packages:
		spec.Version.After = &v1.Promotion{Record: recordName, For: w.anyDuration("", "1m", "3m")}
	}
}

func (w *world) needsTwoPolicies() bool {
	return w.uses(followsPolicy) || w.uses(sharedBudgets) && w.chance(70)
}

func (w *world) startIntegrations() {
	if w.uses(hooks) || w.uses(silences) || w.uses(surge) || w.uses(spareRoom) {
		w.alertmanager.server = v1.GateServer{
			URL: "http://alertmanager.example", Credentials: pick(&w.clock, "", "writer"),
			Tenant: pick(&w.clock, "", "team-a"), Proxy: pick(&w.clock, "", "http://proxy.example"),
		}
		for range 1 + w.random.IntN(2) {
			w.startWorker(integratorRole)
		}
		w.watchLeftovers()
	}
	if w.uses(sharedBudgets) {
		w.addUpdateBudgets()
	}
	if w.uses(borrowers) {
		for range 1 + w.random.IntN(3) {
			w.after(w.between(5*time.Second, min(w.faults.length, 4*time.Minute)), w.borrow)
		}
	}
	if w.uses(followsRecord) {
		w.startOtherCluster()
	}
}

func (w *world) anyHooks() (list []v1.Hook) {
	for i := range 2 + w.random.IntN(4) {
		hook := v1.Hook{
			Name: "hook" + strconv.Itoa(i), At: pick(&w.clock, v1.HookPoints...),
			Timeout: w.anyDuration("20s", "45s", "2m"), OnFailure: pick(&w.clock, "", v1.HookStops, v1.HookReports),
		}
		// Most policies have a pair, of which the second undoes the first.
		switch i {
		case 0:
			hook.At = pick(&w.clock, v1.HookBeforeDrain, v1.HookBeforeDrain, v1.HookAfterDrain, v1.HookBeforeRollout)
		case 1:
			hook.At = pick(&w.clock, v1.HookBeforeUncordon, v1.HookAfterUncordon)
		}
		if w.chance(65) {
			hook.Job = &v1.JobHook{Namespace: pick(&w.clock, "hooks", "ceph"), CronJob: "template", OnNode: !ofRollout(hook.At) && w.chance(40)}
		} else {
			hook.HTTP = &v1.HTTPEndpoint{URL: receiverURL, Credentials: w.alertmanager.server.Credentials, Proxy: w.alertmanager.server.Proxy}
		}
		list = append(list, hook)
	}
	return list
}

func (w *world) anySilences() []v1.Silence {
	return []v1.Silence{{
		GateServer: w.alertmanager.server, LapsesAfter: w.anyDuration("", "1m", "30m"),
		NodeLabels: pick(&w.clock, nil, []string{"node"}), Matchers: pick(&w.clock, nil, []string{`cluster="prod"`}),
	}}
}

// integrationsLeft says what still differs from a cluster in which Refit has undone all that it made, and owes nothing.
func (w *world) integrationsLeft() string {
	if left := w.leftovers(); len(left) > 0 {
		return left[0].name + " is left"
	}
	if sequences := w.ledger().HookSequences; len(sequences) > 0 && !w.rolloutIsBlocked() {
		return fmt.Sprintf("the hooks of %s have not ended", sequences[0].ID)
	}
	if requests := w.api.requests.objects; len(requests) > 0 {
		return fmt.Sprintf("MaintenanceRequest %s is not over: %v", requests[0].Name, requests[0].Status.Conditions)
	}
	return cmp.Or(w.extraReplica(), w.wrongBudgetStatus())
}
