package gates

import (
	"errors"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := yaml.UnmarshalStrict([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

// gateOf reads a gate with these fields, and a name.
func gateOf(t *testing.T, fields string) Gate {
	t.Helper()
	read, err := Read(decode[[]v1.Gate](t, "[{name: g, "+fields+"}]"), false)
	if err != nil {
		t.Fatal(err)
	}
	return read[0]
}

// expect takes the end of an error's text or, for no error, nothing.
func expect(t *testing.T, got error, want string) {
	t.Helper()
	if (got == nil) != (want == "") || got != nil && !strings.HasSuffix(got.Error(), want) {
		t.Errorf("got %v, want %q", got, want)
	}
}

func TestAFaultNamesItsFieldAndShowsTheRightForm(t *testing.T) {
	const alerts = "prometheusAlerts: {url: 'http://p'}"
	objects := func(apiVersion, kind, rest string) string {
		return "objects: {apiVersion: '" + apiVersion + "', kind: '" + kind + "', " + rest + "}"
	}
	const always = "expression: 'true'"
	for _, test := range []struct{ gate, field, form string }{
		{"", "prometheusAlerts", "must be set"},
		{alerts + ", prometheusQuery: {url: 'http://p', query: up}", "prometheusAlerts", "only one"},
		{alerts + ", holdFor: 5 min", "holdFor", "such as 90s"},
		{alerts + ", holdFor: 5m, before: [Reboot]", "holdFor", "before: [Drain, Reboot]"},
		{alerts + ", before: [Uncordon]", "before", "[Drain]"},
		{"prometheusAlerts: {url: 'prometheus:9090'}", "prometheusAlerts.url", "such as http://"},
		{"prometheusAlerts: {url: 'http://me:hunter2@p'}", "prometheusAlerts.url", "no user"},
		{"prometheusAlerts: {url: 'http://p/?token=hunter2'}", "prometheusAlerts.url", "or query"},
		{"prometheusAlerts: {url: 'http://p', credentials: 'Bearer hunter2'}", "prometheusAlerts.credentials", "prometheus.token"},
		{"prometheusAlerts: {url: 'http://p', include: ['Ceph*']}", "prometheusAlerts.include[0]", "Ceph.*"},
		{"alertmanagerAlerts: {url: 'http://p', exclude: [a, 'a)|(b']}", "alertmanagerAlerts.exclude[1]", "Ceph.*"},
		{"prometheusQuery: {url: 'http://p', query: ' '}", "prometheusQuery.query", "== bool 1"},
		{objects("v1", "Pod", "expression: 'object.a = 1'"), "objects.expression", "such as object.status.phase == 'Ready'"},
		{objects("v1", "Pod", "expression: 'self.ok'"), "objects.expression", "'self'"},
		{objects("v1", "Pod", "expression: 'size(object)'"), "objects.expression", "not true or false"},
		{objects("v1", "Pod", `expression: "duration('1d') > duration('1s')"`), "objects.expression", "duration"},
		{objects("v1", "Pod", "expression: ''"), "objects.expression", "such as"},
		{objects("v1", "Pod", always+", selector: {matchExpressions: [{key: a, operator: Is}]}"), "objects.selector", "matchLabels"},
		{objects("ceph.rook.io", "CephCluster", always), "objects.apiVersion", "ceph.rook.io/v1"},
		{objects("v1", "Secret", always), "objects.kind", "never read Secrets"},
		{objects("v1", "SECRETS", always), "objects.kind", "never read Secrets"},
		{objects("core/v1", "secret", always), "objects.kind", "never read Secrets"},
		{objects("v1", "pods/../secrets", always), "objects.kind", "such as"},
		{objects("v1/secrets", "Pod", always), "objects.apiVersion", "such as"},
		{objects("../v1", "Pod", always), "objects.apiVersion", "such as"},
		{objects("v1", "Pod", always+", namespace: a/secrets"), "objects.namespace", "such as"},
	} {
		err := Validate(decode[[]v1.Gate](t, "[{name: fine, "+alerts+"}, {name: g, "+test.gate+"}]"))
		if err == nil || !strings.HasPrefix(err.Error(), "spec.gates[1]."+test.field) || !strings.Contains(err.Error(), test.form) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want a fault in %s that shows %q", test.gate, err, test.field, test.form)
		}
	}
}

func TestGatesApplyAtTheirMomentsAndHoldOnlyBeforeADrain(t *testing.T) {
	specs := decode[[]v1.Gate](t, `
- {name: drain, before: [Drain], prometheusAlerts: {url: "http://p"}}
- {name: reboot, before: [Reboot], prometheusAlerts: {url: "http://p"}}
- {name: both, holdFor: 1m, prometheusAlerts: {url: "http://p"}}`)
	for beforeReboot, want := range map[bool]string{false: "drain 0s both 1m0s", true: "reboot 0s both 0s"} {
		read, err := Read(specs, beforeReboot)
		var got []string
		for _, gate := range read {
			got = append(got, gate.Name, gate.HoldFor.String())
		}
		if err != nil || strings.Join(got, " ") != want {
			t.Errorf("before the reboot %t: got %v, %v, want %s", beforeReboot, got, err, want)
		}
		if Any(specs[:1], beforeReboot) == beforeReboot || Any(nil, beforeReboot) {
			t.Errorf("before the reboot %t: Any is wrong", beforeReboot)
		}
	}
}

func TestAHoldNeedsUnbrokenGoodLooks(t *testing.T) {
	type check struct {
		second int
		nonce  string
		bad    bool
	}
	const tooRecent = "Gate ceph has passed, and must keep passing until its holdFor of 20s is over"
	for name, test := range map[string]struct {
		checks []check
		want   string
	}{
		"TooShort":         {[]check{{second: 0}, {second: 10}, {second: 19}}, tooRecent},
		"LongEnough":       {[]check{{second: 0}, {second: 10}, {second: 20}}, ""},
		"ClosedAfterwards": {[]check{{second: 0}, {second: 10}, {second: 20}, {second: 21, bad: true}}, "Gate ceph is closed: degraded"},
		"BadLookBetween":   {[]check{{second: 0}, {second: 5, bad: true}, {second: 10}, {second: 20}, {second: 29}}, tooRecent},
		"HeldAfterBadLook": {[]check{{second: 0}, {second: 5, bad: true}, {second: 10}, {second: 20}, {second: 30}}, ""},
		"Gap":              {[]check{{second: 0}, {second: 10}, {second: 26}}, tooRecent},
		"NodeReturned":     {[]check{{second: 0}, {second: 10}, {second: 20}, {second: 21, nonce: "next"}}, tooRecent},
	} {
		var timers OpenTimers
		var got string
		for _, l := range test.checks {
			seen := Check{Gate: Gate{Name: "ceph", HoldFor: 20 * time.Second}}
			if l.bad {
				seen.Blocked = errors.New("degraded")
			}
			got = timers.Judge(Epoch{Nonce: l.nonce}, time.Unix(int64(l.second), 0), []Check{{Gate: Gate{Name: "open"}}, seen})
		}
		if got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
