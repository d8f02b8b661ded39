package doctor

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/refit-operator/refit/cmd/refit/internal/term"
	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func parse[T any](format string, args ...any) *T {
	object := new(T)
	if err := yaml.UnmarshalStrict(fmt.Appendf(nil, format, args...), object); err != nil {
		panic(err)
	}
	return object
}

const readyStatus = `{phase: Running, conditions: [{type: Ready, status: "True"}]}`

// sound has one node, a, with its agent and one pod of the app web.
func sound() *Facts {
	f := &Facts{now: time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC), ownVersion: "v1.2.0", namespace: "refit"}
	f.kubernetes.got = "v1.30.0-eks-1"
	const workload = `{metadata: {name: refit-%[1]s, namespace: refit, labels: {app.kubernetes.io/component: %[1]s}},
 spec: {template: {spec: {containers: [{name: %[1]s, image: "r.example:5000/refit:v1.2.0"}]}}}}`
	for _, name := range requiredServices {
		d := parse[appsv1.Deployment](workload, name)
		d.Status.ReadyReplicas, f.deployments.got = 1, append(f.deployments.got, d)
	}
	f.daemonSets.got = append(f.daemonSets.got, parse[appsv1.DaemonSet](workload, "agent"))
	f.ownPods.got = append(f.ownPods.got, parse[corev1.Pod](`{metadata: {labels: {app.kubernetes.io/component: agent}}, spec: {nodeName: a}, status: %s}`, readyStatus))
	f.lease.got = parse[coordinationv1.Lease](`spec: {holderIdentity: x, leaseDurationSeconds: 15, renewTime: "2026-12-31T23:59:50.000000Z"}`)
	f.nodes.got = append(f.nodes.got, parse[corev1.Node](`{metadata: {name: a}, status: %s}`, readyStatus))
	f.updates.got = append(f.updates.got, parse[v1.NodeUpdate](`{metadata: {name: a}, status: {phase: UpToDate, policy: p, driver: os}}`))
	f.policies.got = append(f.policies.got, parse[v1.UpdatePolicy](`{metadata: {name: p}, status: {nodes: {total: 1}, conditions: [{type: Ready, status: "True"}]}}`))
	f.pods.got = []*cluster.Pod{{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": "web"}}, Node: "a", Owner: cluster.OwnerService}}
	return f
}

type change func(*Facts)

func all(changes ...change) change {
	return func(f *Facts) {
		for _, c := range changes {
			c(f)
		}
	}
}

func shows(status string) change {
	return func(f *Facts) { f.updates.got[0].Status = *parse[v1.NodeUpdateStatus]("{%s}", status) }
}

// policyShows changes only the fields that it names.
func policyShows(status string) change {
	return func(f *Facts) {
		if err := yaml.UnmarshalStrict([]byte("{"+status+"}"), &f.policies.got[0].Status); err != nil {
			panic(err)
		}
	}
}

func agentIs(status string) change {
	return func(f *Facts) { f.ownPods.got[0].Status = *parse[corev1.PodStatus]("{%s}", status) }
}

func budgeted(spec, status string) change {
	return func(f *Facts) {
		f.budgets.got = append(f.budgets.got, parse[policyv1.PodDisruptionBudget]("{spec: {%s}, status: {%s}}", spec, status))
	}
}

// verdicts lists the checks that are not OK.
func verdicts(report Report) string {
	var found []string
	for _, check := range report.Checks {
		if check.Status != OK {
			found = append(found, check.Name+"="+string(check.Status))
		}
	}
	return strings.Join(found, " ")
}

func TestEachFaultIsNamedByItsCheckAlone(t *testing.T) {
	const web = "selector: {matchLabels: {app: web}}, "
	noPod := func(f *Facts) { f.ownPods.got = nil }
	absent, noPolicy := shows("phase: Unknown, reason: AgentAbsent"), shows("phase: Unmanaged, reason: NoPolicy, driver: os")
	kured := func(f *Facts) { f.pods.got[0].Peer = cluster.Kured }
	cordoned := func(f *Facts) { f.nodes.got[0].Spec.Unschedulable = true }
	crds := func(own, installed string) change {
		return func(f *Facts) {
			f.crds.got = []crdPair{{"c", *parse[schema]("%s", own), parse[schema]("%s", installed)}}
		}
	}
	const (
		apt  = "policy: p, driver: apt, packages: {group: apt/d/amd64}, "
		self = `selfUpdate: {programs: "unattended\e[2J", disableCommand: systemctl disable u}`
	)
	specIs := func(spec string) change {
		return func(f *Facts) { f.policies.got[0].Spec = *parse[v1.UpdatePolicySpec]("%s", spec) }
	}
	pinned, unoffered := specIs("version: {pin: 2027.1.1-1}"), shows("phase: Waiting, reason: NotOffered, "+apt)
	const wide, narrow = "properties: {a: {items: {properties: {b: {}, c: {}}}}}", "properties: {a: {items: {properties: {b: {}}}}}"
	for name, c := range map[string]struct {
		change     change
		want, says string
	}{
		"sound":          {all(), "", "18 ok"},
		"old Kubernetes": {func(f *Facts) { f.kubernetes.got = "v1.29.9" }, "kubernetes=failed", "too old"},
		"old CRD":        {crds(wide, narrow), "crds=failed", "a[].c"},
		"new CRD":        {crds(narrow, wide), "crds=warning", "does not know"},
		"newer program":  {all(crds(wide, narrow), func(f *Facts) { f.ownVersion = "v1.3.0" }), "crds=warning versions=warning", "refit:v1.2.0"},
		"CRDOutdated":    {shows(`phase: UpToDate, conditions: [{type: CRDOutdated, status: "True", message: lacks x}]`), "crds=failed", "lacks x"},
		"old agents":     {func(f *Facts) { f.daemonSets.got[0].Spec.Template.Spec.Containers[0].Image = "refit:old" }, "versions=warning", "refit:old (agent)"},
		"no drainer":     {func(f *Facts) { f.deployments.got = slices.Delete(f.deployments.got, 2, 3) }, "services=failed", "drainer"},
		"a replica down": {func(f *Facts) { f.deployments.got[1].Spec.Replicas = new(int32(2)) }, "services=warning", "scheduler"},
		"bus down":       {all(absent, func(f *Facts) { f.deployments.got[0].Status.ReadyReplicas = 0 }), "services=failed bus=skipped", "Get those running first"},
		"lapsed Lease":   {func(f *Facts) { f.now = f.now.Add(time.Minute) }, "scheduler=failed bus=skipped", "last renewed"},
		"pod refused":    {all(absent, noPod), "agents=failed", "has not created it"},
		"ignored node":   {all(shows("phase: Unmanaged, reason: Ignored"), noPod), "", ""},
		"rebooting node": {all(shows("phase: Rebooting"), agentIs("phase: Running")), "", ""},
		"no image":       {all(absent, agentIs("containerStatuses: [{state: {waiting: {reason: ImagePullBackOff}}}]")), "agents=failed", "imagePullSecrets"},
		"no room":        {all(absent, agentIs(`conditions: [{type: PodScheduled, status: "False", message: Too many pods}]`)), "agents=failed", "Too many pods"},
		"crashing":       {all(absent, agentIs(`containerStatuses: [{lastState: {terminated: {exitCode: 1, message: "a\n\e[31mred\n"}}}]`)), "agents=failed", "red"},
		"cut off":        {absent, "bus=failed", "bus.hostPort"},
		"just started":   {all(absent, func(f *Facts) { f.ownPods.got[0].Status.StartTime = &metav1.Time{Time: f.now} }), "bus=warning", "just started"},
		"never heard":    {shows("phase: Unmanaged, reason: NoPolicy"), "bus=failed coverage=warning", "kube-proxy"},
		"cut off from own NATS": {all(absent, func(f *Facts) {
			f.deployments.got[0].Spec.Template.Spec.Containers[0].Args = []string{"--external-addresses=10.0.0.1:4222"}
		}), "bus=failed", "bus.external"},
		"halted": {func(f *Facts) {
			f.policies.got[0].Status.Conditions = append(f.policies.got[0].Status.Conditions, metav1.Condition{Type: "Halted", Status: "True", Reason: "BadRelease"})
		}, "policies=failed", "refit rollback p"},
		"lasting suspicion": {func(f *Facts) {
			f.policies.got[0].Status.Conditions = append(f.policies.got[0].Status.Conditions, metav1.Condition{Type: "Suspect", Status: "True", Reason: "SuspicionLasts", Message: "db-0 fails"})
		}, "policies=warning", "db-0 fails"},
		"paused by an override": {policyShows("overrides: [{action: Pause, policy: p, by: alice, reason: failover}]"), "policies=warning", `Paused by alice ("failover")`},
		"a pause that ended":    {policyShows(`overrides: [{action: Pause, policy: p, ended: "2026-01-01T00:00:00Z"}]`), "", ""},
		"misspelt topologyKey":  {policyShows(`conditions: [{type: Ready, status: "True", reason: TopologyKeyMissing}]`), "policies=warning", "topologyKey"},
		"budget spent":          {policyShows(`conditions: [{type: Ready, status: "True"}, {type: Progressing, status: "False", reason: BudgetSpent}]`), "policies=warning", "can update no node"},
		"a rollback waits": {all(
			shows("phase: Waiting, reason: WindowClosed, policy: p, driver: os, version: 2.0.0"), policyShows("overrides: [{action: Rollback, policy: p, to: 1.0.0, versions: [2.0.0]}]"),
		), "policies=failed", "refit rollback p --now"},
		"on a barred release": {all(
			shows("phase: UpToDate, policy: p, driver: os, version: 2.0.0"), policyShows("rollouts: [{group: os/a}]"),
			func(f *Facts) { f.ledger.Bars = []v1.Bar{{Group: "os/a", Version: "2.0.0", Policy: "p"}} },
		), "policies=failed", "2.0.0 is barred"},
		"a failed node's policy is gone": {shows("phase: Failed, reason: BadRelease, policy: gone, driver: os"), "policies=failed", "gone was deleted"},
		"an override's policy is gone": {func(f *Facts) {
			f.ledger = *parse[v1.UpdateLedgerSpec]("overrides: [{name: x, action: Pause, policy: renamed}, {action: Pause, policy: p}, {action: Hold, node: a}]")
		}, "policies=warning", "1 override: x"},
		"forbidden": {func(f *Facts) { f.pods.err = apierrors.NewForbidden(corev1.Resource("pods"), "", errors.New("no")) }, "budgets=skipped peers=skipped", "pods is forbidden"},

		"maxUnavailable 0%":     {budgeted(web+"maxUnavailable: 0%", ""), "budgets=failed", "is zero"},
		"maxUnavailable 1%":     {budgeted(web+"maxUnavailable: 1%", "expectedPods: 3, disruptionsAllowed: 1"), "", ""},
		"minAvailable 100%":     {budgeted(web+"minAvailable: 100%", "expectedPods: 3"), "budgets=failed", "requires all"},
		"minAvailable 70% of 3": {budgeted(web+"minAvailable: 70%", "expectedPods: 3"), "budgets=failed", "requires all"},
		"minAvailable 3 of 3":   {budgeted(web+"minAvailable: 3", "expectedPods: 3"), "budgets=failed", "requires all"},
		"closed just now":       {budgeted(web+"minAvailable: 2", "expectedPods: 3"), "budgets=warning", "just now"},
		"over no pod":           {budgeted("selector: {matchLabels: {app: db}}, maxUnavailable: 0", ""), "", ""},
		"two budgets":           {all(budgeted(web+"maxUnavailable: 1", "disruptionsAllowed: 1"), budgeted("selector: {}, maxUnavailable: 1", "disruptionsAllowed: 1")), "budgets=failed", "has two"},
		"closed by an operator": {all(budgeted(web+"maxUnavailable: 0", ""), func(f *Facts) {
			for _, pod := range f.pods.got {
				pod.OfOperator = true
			}
		}), "", "That operator decides"},
		"unlisted key": {func(f *Facts) { f.unlistedKey = "k1" }, "bus=warning", "/openid/v1/jwks"},
		"deleted past it": {all(budgeted(web+"maxUnavailable: 0", ""), func(f *Facts) {
			f.pods.got[0].Namespace, f.budgets.got[0].Namespace = "shop", "shop"
			f.policies.got[0].Spec = *parse[v1.UpdatePolicySpec]("drain: {deletePastBudget: [{namespaces: [shop]}]}")
		}), "", ""},

		"patches itself":        {shows("phase: UpToDate, " + apt + self), "self-updates=failed", "run as root on each host: systemctl disable u"},
		"and only asks to boot": {shows("phase: UpToDate, driver: sentinel, " + self), "self-updates=warning", "with unattended"},
		"and has no policy":     {shows("phase: Unmanaged, reason: NoPolicy, " + apt + self), "coverage=warning self-updates=warning", "First cover it"},
		"and is ignored":        {shows("phase: Unmanaged, reason: Ignored, " + apt + self), "", ""},
		"a host with packages":  {all(shows("phase: UpToDate, "+apt), specIs("packages: {updates: All}")), "", "patching the 1 host"},
		"no advisories":         {shows("phase: Unknown, reason: NoAdvisories, " + apt), "packages=failed", "updates to All"},
		"a held update":         {shows("phase: Blocked, reason: SecurityUpdateHeld, message: openssl is held, " + apt), "packages=warning", "openssl is held"},
		"too many updates":      {shows("phase: Blocked, reason: PatchSetTooLarge, " + apt), "packages=failed", "more updates than"},
		"no right to sets":      {shows("phase: Blocked, reason: PatchSetsUnavailable, " + apt), "packages=failed", "refit manifests"},
		"unpatched for a month": {shows(`phase: Waiting, packages: {security: 1, securitySince: "2026-12-01T00:00:00Z"}`), "", ""},
		"unpatched for longer":  {shows(`phase: Waiting, packages: {security: 1, securitySince: "2026-11-01T00:00:00Z"}`), "packages=warning", "35 days"},
		"the driver is not on":  {specIs("packages: {updates: All}"), "packages=warning", "auto never chooses"},
		"a pin without a set":   {all(pinned, unoffered), "packages=warning", "no such patch set"},
		"a pin with a set": {all(pinned, unoffered, func(f *Facts) {
			f.patchSets.got = append(f.patchSets.got, parse[v1.PatchSet]("spec: {group: apt/d/amd64, version: 2027.1.1-1}"))
		}), "", ""},
		"a pin, sets hidden": {all(pinned, unoffered, func(f *Facts) {
			f.patchSets.err = apierrors.NewForbidden(v1.Resource("patchsets"), "", errors.New("no"))
		}), "packages=skipped", "patchsets"},

		"kured":           {kured, "peers=failed", "Uninstall kured"},
		"left cordoned":   {cordoned, "peers=warning", "uncordon"},
		"left activated":  {shows("phase: Waiting, message: '" + cluster.ActivatedImage + "'"), "peers=warning", "apiclient"},
		"being drained":   {all(cordoned, shows("phase: Draining")), "", ""},
		"left a label":    {func(f *Facts) { f.nodes.got[0].Labels = map[string]string{corev1.LabelNodeExcludeBalancers: "True"} }, "peers=warning", "brupop's label"},
		"kured elsewhere": {all(kured, noPolicy), "coverage=warning peers=warning", "no policy covers"},
	} {
		t.Run(name, func(t *testing.T) {
			f := sound()
			c.change(f)
			report := Examine(f)
			text := report.Text(term.Screen{})
			if got := verdicts(report); got != c.want || !strings.Contains(text, c.says) || strings.Contains(text, "\x1b") {
				t.Errorf("got %q, want %q and %q in:\n%s", got, c.want, c.says, text)
			}
			if failed := strings.Contains(c.want, "failed"); failed != (report.Status == Failed) {
				t.Errorf("the report's status is %s", report.Status)
			}
		})
	}
}

func TestAHostsDisableCommandIsShownOnlyForHostsThatReportIt(t *testing.T) {
	f := sound()
	for name, command := range map[string]string{"b": "stop", "c": "other", "d": "stop"} {
		f.updates.got = append(f.updates.got, parse[v1.NodeUpdate](`{metadata: {name: %s}, status: {selfUpdate: {programs: u, disableCommand: %s}}}`, name, command))
	}
	text := strings.Join(strings.Fields(Examine(f).Text(term.Screen{})), " ")
	for _, want := range []string{"2 nodes: b, d Fix: To turn that off, run as root on each host: stop", "1 node: c Fix: To turn that off, run as root on each host: other"} {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}

// sickFleet has 5,000 nodes that each fail in their own words, with 30 pods and a closed budget for each.
func sickFleet() *Facts {
	f := sound()
	for i := range 5000 {
		named := metav1.ObjectMeta{Name: fmt.Sprint("n", i), Labels: map[string]string{"team": "a", "app": fmt.Sprint(i)}}
		f.nodes.got = append(f.nodes.got, &corev1.Node{ObjectMeta: named, Status: f.nodes.got[0].Status})
		facts := v1.NodeFacts{Phase: v1.PhaseUnknown, Reason: v1.ReasonCheckFailed, Message: named.Name}
		f.updates.got = append(f.updates.got, &v1.NodeUpdate{ObjectMeta: named, Status: v1.NodeUpdateStatus{NodeFacts: facts}})
		f.budgets.got = append(f.budgets.got, &policyv1.PodDisruptionBudget{ObjectMeta: named, Spec: policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{MatchLabels: named.Labels}}})
		f.pods.got = append(f.pods.got, slices.Repeat([]*cluster.Pod{{ObjectMeta: named, Node: named.Name}}, 30)...)
	}
	return f
}

func TestReportOfALargeFleetIsShort(t *testing.T) {
	text := Examine(sickFleet()).Text(term.Screen{})
	if strings.Count(text, "\n") > 50 || !strings.Contains(text, "5000 nodes: ") || !strings.Contains(text, "5000 budgets: ") {
		t.Error(text)
	}
}

func BenchmarkExamine(b *testing.B) {
	f := sickFleet()
	for b.Loop() {
		Examine(f)
	}
}
