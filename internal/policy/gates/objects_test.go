package gates

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

var noon = time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)

// judge takes the fields of objects, and names them db/o0, db/o1 and so on.
func judge(t *testing.T, gate *Objects, objects ...string) error {
	t.Helper()
	tally := gate.Tally(noon)
	for i, fields := range objects {
		var object unstructured.Unstructured
		if err := yaml.Unmarshal(fmt.Appendf(nil, "{metadata: {namespace: db, name: o%d}, %s}", i, fields), &object.Object); err != nil {
			t.Fatal(err)
		}
		if err := tally.Add(t.Context(), object); err != nil {
			return err
		}
	}
	return tally.Judge()
}

func TestAnExpressionMustBeTrueOfEveryObjectAndOfAtLeastOne(t *testing.T) {
	list := "list: [" + strings.Repeat("1,", 200) + "]"
	const squared = "object.list.all(a, object.list.all(b, a == b))"
	for name, test := range map[string]struct {
		expression string
		objects    []string
		want       string
	}{
		"AllTrue":         {"object.ok", []string{"ok: true", "ok: true"}, ""},
		"SomeFalse":       {"object.ok", []string{"ok: false", "ok: true", "ok: false"}, "not true of Thing db/o0, db/o2"},
		"NoObject":        {"true", nil, "there is no Thing with the labels app=db in namespace db"},
		"MissingField":    {"!object.bad", []string{""}, "db/o0 (no such key: bad)"},
		"OptionalField":   {"!object.?bad.orValue(false)", []string{""}, ""},
		"NotABool":        {"object.ok", []string{"ok: 'true'"}, "db/o0 (it gives string, not true or false)"},
		"MixedNumbers":    {"object.share > 0", []string{"share: 0.5"}, ""},
		"WithinCost":      {squared, []string{list}, ""},
		"OneTooCostly":    {"object.list.all(c, " + squared + ") || true", []string{list}, "cost limit: simplify it, or match fewer objects"},
		"TooCostlyInAll":  {"object.text.contains(object.text)", slices.Repeat([]string{"text: " + strings.Repeat("a", 9000)}, 20), "cost limit: simplify it, or match fewer objects"},
		"TooManyObjects":  {"true", make([]string, maxObjects+1), "with a namespace or a selector"},
		"AsManyAsAllowed": {"true", make([]string, maxObjects), ""},
	} {
		t.Run(name, func(t *testing.T) {
			gate := gateOf(t, fmt.Sprintf("objects: {apiVersion: v1, kind: Thing, namespace: db, selector: {matchLabels: {app: db}}, expression: %q}", test.expression))
			expect(t, judge(t, gate.Objects, test.objects...), test.want)
		})
	}
}

func TestAKindLeadsToItsOwnResourceAndNeverToSecrets(t *testing.T) {
	served := []metav1.APIResource{
		{Name: "pods/status", Kind: "Pod", Namespaced: true},
		{Name: "pods", Kind: "Pod", Namespaced: true},
		{Name: "nodes", Kind: "Node"},
		{Name: "secrets", Kind: "Alias", Namespaced: true},
	}
	for kind, want := range map[string]string{
		"Pod": "pods", "pod": "pods", "pods": "pods",
		"Node": "omit namespace", "Alias": "never read Secrets", "Thing": "no kind Thing",
	} {
		got, err := (&Objects{Kind: kind, Namespace: "db"}).Resource(served)
		if got != want && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s: got %q, %v, want %q", kind, got, err, want)
		}
	}
}

func TestTheManualsExamplesTellHealthyFromDegraded(t *testing.T) {
	page, err := os.ReadFile("../../../docs/guides/gates.md")
	if err != nil {
		t.Fatal(err)
	}
	examples := map[string]Gate{}
	for _, block := range regexp.MustCompile("(?s)```yaml\n(apiVersion: refit.dev/v1\n.*?)```").FindAllSubmatch(page, -1) {
		policy := decode[v1.UpdatePolicy](t, string(block[1]))
		read, err := Read(policy.Spec.Gates, false)
		if err != nil {
			t.Fatalf("%s: %v", policy.Name, err)
		}
		if len(read) > 0 {
			examples[policy.Name] = read[0]
		}
	}
	for name, test := range map[string]struct{ healthy, degraded []string }{
		"ceph": {
			[]string{"status: {phase: Ready, ceph: {health: HEALTH_OK, lastChecked: '2027-01-01T11:59:00Z'}}"},
			[]string{
				"status: {phase: Ready, ceph: {health: HEALTH_WARN, lastChecked: '2027-01-01T11:59:00Z'}}",
				"status: {phase: Ready, ceph: {health: HEALTH_OK, lastChecked: '2027-01-01T11:57:00Z'}}",
				"status: {phase: Progressing}",
			},
		},
		"longhorn": {
			[]string{"status: {state: attached, robustness: healthy}", "status: {state: detached, robustness: unknown}"},
			[]string{
				"status: {state: attached, robustness: degraded}",
				"status: {state: attaching, robustness: unknown}",
				"status: {state: detached, robustness: faulted}",
			},
		},
		"postgres": {
			[]string{"spec: {instances: 3}, status: {phase: Cluster in healthy state, readyInstances: 3}"},
			[]string{
				"spec: {instances: 3}, status: {phase: Cluster in healthy state, readyInstances: 2}",
				"spec: {instances: 3}, status: {phase: Cluster in healthy state}",
				"spec: {instances: 3}, status: {phase: Switchover in progress, readyInstances: 3}",
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			gate := examples[name].Objects
			expect(t, judge(t, gate, test.healthy...), "")
			for _, object := range append(test.degraded, "") {
				if err := judge(t, gate, object, test.healthy[0]); err == nil || !strings.Contains(err.Error(), "db/o0") {
					t.Errorf("{%s}: got %v, want it named", object, err)
				}
			}
		})
	}
}
