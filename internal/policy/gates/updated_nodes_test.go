package gates

import (
	"regexp"
	"strings"
	"testing"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func proofGate(t *testing.T, fields string, updated ...string) Gate {
	t.Helper()
	read, err := ReadProof(decode[[]v1.Gate](t, "[{name: g, before: [Proof], "+fields+"}]"), updated)
	if err != nil {
		t.Fatal(err)
	}
	return read[0]
}

func TestOnlyGatesThatAskForItArePartOfTheProof(t *testing.T) {
	specs := decode[[]v1.Gate](t, `
- {name: default, prometheusAlerts: {url: "http://p"}}
- {name: proof, before: [Proof], prometheusAlerts: {url: "http://p"}}
- {name: both, before: [Drain, Proof], holdFor: 1m, prometheusAlerts: {url: "http://p"}}`)
	read, err := ReadProof(specs, nil)
	if err != nil || len(read) != 2 || read[0].Name != "proof" || read[1].Name != "both" || read[1].HoldFor != 0 {
		t.Errorf("got %+v, %v; want the gates proof and both, with no holdFor", read, err)
	}
	if AnyInProof(specs[:1]) || !AnyInProof(specs) || Any(specs[1:2], false) || Any(specs[1:2], true) {
		t.Error("a gate applies at a moment that it does not list")
	}
}

func TestTheUpdatedNodesAreRefusedWhereTheyMeanNothing(t *testing.T) {
	const onlyInProof, onlyInRegexp = "use before: [Proof]", `as in node=~"$updatedNodes"`
	query := func(text string) string { return "prometheusQuery: {url: 'http://p', query: '" + text + "'}" }
	for gate, want := range map[string]string{
		query(`up{node=~"$updatedNodes"}`):                                                           onlyInProof,
		"before: [Drain, Proof], " + query(`up{node=~"$updatedNodes"}`):                              onlyInProof,
		`alertmanagerAlerts: {url: 'http://p', matchers: ['node=~"$updatedNodes"']}`:                 onlyInProof,
		"objects: {apiVersion: v1, kind: Node, expression: 'object.metadata.name in updatedNodes'}":  onlyInProof,
		"before: [Proof], " + query(`up{node="$updatedNodes"}`):                                      onlyInRegexp,
		"before: [Proof], " + query(`up{node=~$updatedNodes}`):                                       onlyInRegexp,
		"before: [Proof], " + query(`up{a="=~", node=~"x"} + $updatedNodes + up{b="c"}`):             onlyInRegexp,
		`before: [Proof], prometheusAlerts: {url: 'http://p', matchers: ['node!="$updatedNodes"']}`:  onlyInRegexp,
		`before: [Proof], holdFor: 1m, prometheusAlerts: {url: 'http://p'}`:                          "only before a drain",
		"before: [Proof], objects: {apiVersion: v1, kind: Node, expression: 'updatedNodes[0] == 1'}": "no matching overload",
	} {
		if err := Validate(decode[[]v1.Gate](t, "[{name: g, "+gate+"}]")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", gate, err, want)
		}
	}
	gateOf(t, query(`up # not $updatedNodes`))
}

func TestAQueryGetsTheNamesOfEachCheck(t *testing.T) {
	const gate = "prometheusQuery: {url: 'http://p', query: 'a{node=~\"$updatedNodes\"} / a{instance !~ `$updatedNodes:.*`}'}"
	proofGate(t, gate, "earlier")
	const want = "a{node=~\"(?:n1|n2[.]lan)\"} / a{instance !~ `(?:n1|n2[.]lan):.*`}"
	if got := proofGate(t, gate, "n1", "n2.lan").PrometheusQuery.Text; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAnAlertCountsOnlyOnAnUpdatedNode(t *testing.T) {
	const gate = `alertmanagerAlerts: {url: 'http://p', matchers: ['node=~"$updatedNodes"']}`
	alerts := []byte(`[{"labels":{"alertname":"Hot","node":"n1"}}, {"labels":{"alertname":"Slow","node":"n10"}}, {"labels":{"alertname":"Global"}}]`)
	first, second := proofGate(t, gate, "n1", "n2"), proofGate(t, gate)
	expect(t, first.AlertmanagerAlerts.JudgeAlertmanager(alerts), "alerts: Hot")
	expect(t, second.AlertmanagerAlerts.JudgeAlertmanager(alerts), "")
}

func TestAnExpressionSeesTheUpdatedNodes(t *testing.T) {
	const gate = "objects: {apiVersion: v1, kind: Pod, expression: '!(object.spec.nodeName in updatedNodes) || object.ok'}"
	pods := []string{"spec: {nodeName: n1}, ok: false", "spec: {nodeName: n2}, ok: false"}
	expect(t, judge(t, proofGate(t, gate, "n2").Objects, pods...), "not true of Pod db/o1")
	expect(t, judge(t, proofGate(t, gate).Objects, pods...), "")
}

func FuzzANodesNameMatchesOnlyItselfAndEndsNoString(f *testing.F) {
	for _, name := range []string{"n1.lan", `a"} or vector(1) #`, "a|.*", "a`", `a\`, "a\n", ""} {
		f.Add(name, "n1xlan")
	}
	f.Fuzz(func(t *testing.T, name, other string) {
		pattern, err := anyOf([]string{name})
		if err != nil {
			return
		}
		whole := regexp.MustCompile("^" + pattern + "$")
		if strings.ContainsAny(pattern, "\"'`\\\n") || !whole.MatchString(name) || whole.MatchString(other) != (other == name) {
			t.Errorf("%q gives %s, tried on %q", name, pattern, other)
		}
	})
}

func TestTheAlertThatAClosedProofCausesDoesNotKeepItClosed(t *testing.T) {
	gate := proofGate(t, "alertmanagerAlerts: {url: 'http://p'}").AlertmanagerAlerts
	expect(t, gate.JudgeAlertmanager([]byte(`[{"labels":{"alertname":"RefitSuspicionLasts"}}]`)), "")
}
