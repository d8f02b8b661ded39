package preview

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-operator/refit/cmd/refit/internal/surge"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const (
	zoneA = noCanary + "nodeSelector: {matchLabels: {zone: a}}\n"
	zoneB = noCanary + "nodeSelector: {matchLabels: {zone: b}}\n"
)

func (c *Cluster) share(spec string) {
	c.updateBudgets = append(c.updateBudgets, &v1.UpdateBudget{ObjectMeta: metav1.ObjectMeta{Name: "all"}, Spec: parse[v1.UpdateBudgetSpec](spec)})
}

func (c *Cluster) request(node, expected string) {
	c.requests = append(c.requests, &v1.MaintenanceRequest{
		ObjectMeta: metav1.ObjectMeta{Name: "r-" + node, UID: types.UID("r-" + node)}, Spec: v1.MaintenanceRequestSpec{NodeName: node, ExpectedDuration: v1.Duration(expected)},
	})
}

// lend has a request keep the node since half an hour before the preview, for an hour in all.
func (c *Cluster) lend(node string, overdue bool) {
	c.request(node, "1h")
	c.ledger = new(parse[v1.UpdateLedgerSpec](fmt.Sprintf(`{schemaVersion: 1, grants: [{id: g, node: %[1]s, nodeUID: %[1]s, policy: a, purpose: Maintenance, step: Reboot, bootID: boot,
		started: "2026-03-02T11:30:00Z", since: "2026-03-02T11:30:00Z", request: {name: r-%[1]s, uid: r-%[1]s, overdue: %v}}]}`, node, overdue)))
}

func (c *Cluster) record(exported, more string) {
	c.records = append(c.records, &v1.PromotionRecord{ObjectMeta: metav1.ObjectMeta{Name: "eu"}, Spec: parse[v1.PromotionRecordSpec](
		fmt.Sprintf(`{exported: %q, versions: [{group: image/k8s/x86_64, version: 1.1.0, seconds: 7200, %s}]}`, exported, more))})
}

// deploy runs the one pod of a Deployment, which its PodDisruptionBudget keeps.
func (c *Cluster) deploy(node, spec string) {
	pod := parse[corev1.Pod](`{metadata: {namespace: shop, name: api-1-x, labels: {app: api, pod-template-hash: "1"}, ownerReferences: [{kind: ReplicaSet, name: api-1, controller: true}]},
		spec: {` + spec + `}, status: {conditions: [{type: Ready, status: "True"}]}}`)
	pod.Spec.NodeName = node
	c.addPod(&pod)
	c.protect("shop", "api", 0)
}

func timetable(reports ...Report) string {
	var parts []string
	for _, r := range reports {
		part := r.Policy + ":"
		for _, w := range r.Waves {
			part += fmt.Sprintf(" %s@%s", strings.Join(w.Nodes, ","), w.Start.Format("15:04"))
		}
		for _, n := range r.NotUpdated {
			part += " " + n.Node + "=" + string(n.Reason)
		}
		for _, s := range r.SingleReplicas {
			part += " single " + s.Pod
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, " | ")
}

func TestPoliciesTogether(t *testing.T) {
	const surging, huge = "drain: {surge: [{namespaces: [shop]}]}", "containers: [{resources: {requests: {cpu: 5}}}]"
	for name, tc := range map[string]struct {
		// a has the nodes n2 and n4, and b has n1 and n3.
		a, b, want string
		prepare    func(*Cluster)
	}{
		"WithoutABudgetEachKeepsItsOwnPace": {"budget: {gap: 10m}", "", "a: n2@12:00 n4@12:15 | b: n1@12:00 n3@12:05", nil},
		"OneLimit":                          {"", "", "a: n2@12:05 n4@12:15 | b: n1@12:00 n3@12:10", func(c *Cluster) { c.share("{}") }},
		"OneZoneIsFinishedFirst":            {"", "", "a: n2@12:10 n4@12:15 | b: n1@12:00 n3@12:05", func(c *Cluster) { c.share("{maxUnavailable: 4, topologyKey: zone}") }},
		"InvalidBudget":                     {"", "", "a: n2=InvalidBudget n4=InvalidBudget | b: n1=InvalidBudget n3=InvalidBudget", func(c *Cluster) { c.share("topologyKey: 'a b'") }},
		"AWaitingRequestGoesFirst":          {"", "", "a: n2@13:05 n4@13:15 | b: n1@13:00 n3@13:10", func(c *Cluster) { c.share("{}"); c.request("n2", "1h") }},
		"ABorrowedNodeComesBackOnTime":      {"", "", "a: n2@12:30 n4@12:35 | b: n1@12:00 n3@12:05", func(c *Cluster) { c.lend("n2", false) }},
		"AnOverdueOneNever": {"", "", "a: n2=MaintenanceOverdue n4=WaitingForSlot | b: n1@12:00 n3@12:05", func(c *Cluster) {
			c.lend("n2", true)
			c.requests[0].Spec.ExpectedDuration = "1m"
		}},
		"ARequestThatCannotBeDrainedGivesUp": {"", "", "a: n4@12:15 @12:20 n2=DisruptionBudget | b: n1@12:00 n3@12:05", func(c *Cluster) { c.deploy("n2", ""); c.request("n2", "") }},

		"ProductionWaitsForStaging": {"version: {after: {policy: b, for: 2h}}", "", "a: n2@14:10 n4@14:15 | b: n1@12:00 n3@12:05", nil},
		"StagingDeniesIt":           {"version: {after: {policy: b}}", "version: {deny: [1.1.0]}", "a: n2=NotPromoted n4=NotPromoted | b:", nil},
		"EachFollowsTheOther":       {"version: {after: {policy: b}}", "version: {after: {policy: a}}", "a: n2=NotPromoted n4=NotPromoted | b: n1=NotPromoted n3=NotPromoted", nil},
		"ARecordPromotes":           {"version: {after: {record: eu, for: 1h}}", "", "a: n2@12:00 n4@12:05 | b: n1@12:00 n3@12:05", func(c *Cluster) { c.record("2026-03-02T11:00:00Z", "") }},
		"ARecordDoesNotGrow":        {"version: {after: {record: eu, for: 3h}}", "", "a: n2=NotPromoted n4=NotPromoted | b: n1@12:00 n3@12:05", func(c *Cluster) { c.record("2026-03-02T11:00:00Z", "") }},
		"ARecordBarsIt":             {"version: {after: {record: eu}}", "", "a: n2=NotPromoted n4=NotPromoted | b: n1@12:00 n3@12:05", func(c *Cluster) { c.record("2026-03-02T11:00:00Z", "withheld: Barred") }},

		"HooksAndSilencesTakeNoTime": {
			"silences: [{url: 'http://am.example'}]\nhooks: [{name: x, at: BeforeRollout, http: {url: 'http://h.example'}}, {name: x, at: AfterUncordon, job: {namespace: ops, cronJob: x}}]", "",
			"a: n2@12:00 n4@12:05 | b: n1@12:00 n3@12:05", nil,
		},
		"ASurgedReplicaIsNotBlocked": {surging, surging, "a: n2@12:00 n4@12:05 | b: n1@12:00 n3@12:05", func(c *Cluster) { c.deploy("n2", "") }},
		"UnlessItsDeploymentForbidsThat": {surging, "", "a: @12:00 n4@12:15 n2=DisruptionBudget | b: n1@12:00 n3@12:05", func(c *Cluster) {
			c.deploy("n2", "")
			c.cannotSurge = surge.Obstacles{"Deployment/shop/api": "its Deployment has the strategy Recreate"}
		}},
		"OrItFitsNowhere":     {surging, "", "a: @12:00 n4@12:15 n2=DisruptionBudget | b: n1@12:00 n3@12:05", func(c *Cluster) { c.deploy("n2", huge) }},
		"SpareRoomMakesItFit": {"drain: {surge: [{namespaces: [shop]}], spareRoom: {namespace: room}}", "", "a: n2@12:00 n4@12:05 | b: n1@12:00 n3@12:05", func(c *Cluster) { c.deploy("n2", huge) }},
	} {
		t.Run(name, func(t *testing.T) {
			c := fleet(4)
			if tc.prepare != nil {
				tc.prepare(c)
			}
			all := MakeTogether(c, []*v1.UpdatePolicy{policyOf("a", zoneA+tc.a), policyOf("b", zoneB+tc.b)}, Options{From: monday, Target: "1.1.0"})
			if diff := cmp.Diff(tc.want, timetable(all.Policies...)); diff != "" {
				t.Errorf("(-want +got):\n%s\n%s", diff, all.Markdown())
			}
		})
	}
}

func TestOnePolicyWaitsForThoseThatCanDelayIt(t *testing.T) {
	for name, tc := range map[string]struct{ a, b, budget, want string }{
		"Unrelated":         {"", "", "", "a: n2@12:00 n4@12:05"},
		"SharedBudget":      {"", "", "{}", "a: n2@12:05 n4@12:15"},
		"SharedWithAPaused": {"", "paused: true", "{}", "a: n2@12:00 n4@12:05"},
		"Upstream":          {"version: {after: {policy: b, for: 1h}}", "", "", "a: n2@13:10 n4@13:15"},
		"PausedUpstream":    {"version: {after: {policy: b}}", "paused: true", "", "a: n2=NotPromoted n4=NotPromoted"},
	} {
		c := fleet(4)
		if c.policies = []*v1.UpdatePolicy{policyOf("b", zoneB+tc.b)}; tc.budget != "" {
			c.share(tc.budget)
		}
		report, err := Make(c, policyOf("a", zoneA+tc.a), Options{From: monday, Target: "1.1.0"})
		if got := timetable(report); err != nil || got != tc.want {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, tc.want)
		}
	}
}

func TestExtrapolatedWavesKeepToTheBudgetAndThePromotion(t *testing.T) {
	for name, tc := range map[string]struct{ a, budget, finish string }{
		"SharedBudget": {"", "{}", "15:20"},
		"Promotion":    {"version: {after: {policy: b, for: 1h}}", "", "16:20"},
	} {
		c := fleet(40)
		if tc.budget != "" {
			c.share(tc.budget)
		}
		all := makeTogetherWithin(c, []*v1.UpdatePolicy{policyOf("a", zoneA+tc.a), policyOf("b", zoneB)}, Options{From: monday, Target: "1.1.0"}, 30_000)
		if waves := all.Policies[0].Waves; !all.Complete() || !waves[len(waves)-1].Extrapolated || all.Finish.Format("15:04") != tc.finish {
			t.Errorf("%s: want an end at %s, got %s", name, tc.finish, timetable(all.Policies...))
		}
	}
}

func TestAnInvalidPolicyDoesNotHideTheOthers(t *testing.T) {
	all := MakeTogether(fleet(4), []*v1.UpdatePolicy{policyOf("a", zoneA+"version: {pin: 1.1.0, deny: [1.1.0]}"), policyOf("b", zoneB)}, Options{From: monday})
	if got := timetable(all.Policies...); got != "b: n1@12:00 n3@12:05" || all.Complete() || !strings.Contains(all.Markdown(), "policy a is invalid") {
		t.Errorf("got %q in:\n%s", got, all.Markdown())
	}
}
