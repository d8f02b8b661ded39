package policy

import (
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func read(t *testing.T, text string) (Rules, error) {
	t.Helper()
	var spec v1.UpdatePolicySpec
	if err := yaml.UnmarshalStrict([]byte(text), &spec); err != nil {
		t.Fatal(err)
	}
	return Read(spec)
}

func TestFaultNamesItsFieldAndShowsTheRightForm(t *testing.T) {
	for _, tc := range []struct{ spec, field, example string }{
		{"nodeSelector: {matchExpressions: [{key: a, operator: Near}]}", "spec.nodeSelector", "operator: In"},
		{"version: {pin: '1.31'}", "spec.version.pin", "1.31.0"},
		{"budget: {maxUnavailable: 0}", "spec.budget.maxUnavailable", "10%"},
		{"budget: {maxUnavailable: 101%}", "spec.budget.maxUnavailable", "10%"},
		{"drain: {timeout: 0s}", "spec.drain.timeout", "15m"},
		{"drain: {delay: -1s}", "spec.drain.delay", "15m"},
		{"drain: {stuckPodTimeout: '60'}", "spec.drain.stuckPodTimeout", "15m"},
		{"drain: {podSelector: {matchExpressions: [{key: a, operator: Near}]}}", "spec.drain.podSelector", "operator: In"},
		{"budget: {gap: 1d}", "spec.budget.gap", "15m"},
		{"reboot: {delay: soon}", "spec.reboot.delay", "15m"},
		{"nodeLabels: {during: {'a b': c}}", "spec.nodeLabels.during", "example.com/rebooting"},
		{"nodeLabels: {after: {a: 'b c'}}", "spec.nodeLabels.after", "in-progress"},
		{"nodeLabels: {after: {refit.dev/ignore: 'true'}}", "spec.nodeLabels.after", "Refit's own"},
		{"nodeLabels: {during: {node.kubernetes.io/exclude-from-external-load-balancers: ''}}", "spec.nodeLabels.during", "drain.loadBalancerDelay"},
		{"{nodeSelector: {matchLabels: {pool: a}}, nodeLabels: {during: {pool: b}}}", "spec.nodeLabels.during", "nodeSelector"},
		{"{budget: {topologyKey: rack}, nodeLabels: {during: {rack: b}}}", "spec.nodeLabels.during", "topologyKey"},
		{"hooks: [{name: Noout, at: BeforeDrain}]", "spec.hooks[0].name", "ceph-noout"},
		{"hooks: [{name: a, at: Later}]", "spec.hooks[0].at", "BeforeDrain"},
		{"hooks: [{name: a, at: BeforeDrain}]", "spec.hooks[0]", "one of job and http"},
		{"hooks: [{name: a, at: BeforeDrain, job: {namespace: ops, cronJob: ../x}}]", "spec.hooks[0].job.cronJob", "suspended CronJob"},
		{"hooks: [{name: a, at: AfterRollout, job: {namespace: ops, cronJob: x, onNode: true}}]", "spec.hooks[0].job.onNode", "remove it"},
		{"hooks: [{name: a, at: BeforeDrain, http: {url: 'https://me:pw@x'}}]", "spec.hooks[0].http.url", "no user"},
		{"silences: [{url: 'http://a', nodeLabels: [kubernetes.io/hostname]}]", "spec.silences[0].nodeLabels", "such as node"},
		{"silences: [{url: 'http://a', lapsesAfter: 2h}]", "spec.silences[0].lapsesAfter", "at most 1h"},
		{"silences: [{url: 'http://a', matchers: [severity]}]", "spec.silences[0].matchers[0]", "warning|critical"},
		{"drain: {surge: [{}]}", "spec.drain.surge[0]", "namespaces"},
		{"drain: {spareRoom: {namespace: A}}", "spec.drain.spareRoom.namespace", "name of a namespace"},
		{"version: {after: {for: 1h}}", "spec.version.after", "one of policy and record"},
		{"version: {after: {policy: a, for: 3d}}", "spec.version.after.for", "72h"},
		{"reboot: {timeout: 2d}", "spec.reboot.timeout", "15m"},
		{"verify: {timeout: 9999999999h}", "spec.verify.timeout", "15m"},
	} {
		_, err := read(t, tc.spec)
		if err == nil || !strings.HasPrefix(err.Error(), tc.field+" ") || !strings.Contains(err.Error(), tc.example) {
			t.Errorf("%s: got %v, want an error on %s that shows %s", tc.spec, err, tc.field, tc.example)
		}
	}
}
