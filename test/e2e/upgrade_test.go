package e2e

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/controlplane"
	"github.com/refit-operator/refit/test/lab/labtest"
	"github.com/refit-operator/refit/test/stored"
)

// firstReleased is a file of the oldest release.
func firstReleased(t *testing.T, name string) string {
	files := stored.Files(t, name)
	return string(files[slices.Min(slices.Collect(maps.Keys(files)))])
}

func TestUpgradeKeepsStoredObjectsAndFinishesTheRebootingNode(t *testing.T) {
	t.Parallel()
	l := labtest.NewAlone(t, controlplane.Options{}, lab.Options{Nodes: lab.Nodes(2, lab.NodeSpec{})})
	l.Host("n1").StayOff()
	applyN1First(l, "")
	l.Wait("n1 to go down", l.Host("n1").Off)
	for _, name := range slices.Backward(lab.ServiceNames) {
		l.Service(name).Kill()
	}

	for _, kind := range []string{"nodeupdates", "updatepolicies", "updateledgers"} {
		l.Apply(firstReleased(t, "crds/refit.dev_"+kind+".yaml"))
	}
	l.Apply(firstReleased(t, "updatepolicy.yaml"))
	l.Apply(firstReleased(t, "nodeupdate.yaml"))
	_, err := l.Lab.Kubectl(l.Context(), firstReleased(t, "updateledger.yaml"), "apply", "--server-side", "--force-conflicts", "--dry-run=server", "-f", "-")
	l.Must(err)

	l.Apply(labtest.Manifests(t, ""))
	var want v1.UpdatePolicy
	l.Must(yaml.Unmarshal([]byte(firstReleased(t, "updatepolicy.yaml")), &want))
	got, err := l.Refit.RefitV1().UpdatePolicies().Get(l.Context(), want.Name, metav1.GetOptions{})
	l.Must(err)
	if diff := cmp.Diff(want.Spec, got.Spec); diff != "" {
		t.Errorf("the stored policy (-released +upgraded):\n%s", diff)
	}
	// No finalizer or webhook needs a running service.
	l.Kubectl("delete", "nodeupdate", "stored", "--timeout=60s")

	for _, name := range lab.ServiceNames {
		l.Service(name).Start()
	}
	l.Host("n1").PowerOn()
	l.WaitUntilUpdated()
	l.WaitForPolicy("stored", v1.PolicyReady, metav1.ConditionTrue, v1.ReasonValid)
	expectReboots(t, l, "n1", "n2")
}

func TestServicesLeakNoGoroutines(t *testing.T) {
	const rounds = 4
	l := start(t, rounds+1, lab.NodeSpec{})
	l.ApplyPolicy("all", "nodeSelector: {matchLabels: {turn: now}}")
	round := func(i int) {
		l.Service(lab.Bus).Restart()
		node := fmt.Sprintf("n%d", i+1)
		l.PatchNode(node, `{"metadata":{"labels":{"turn":"now"}}}`)
		l.WaitUntilUpdated(node)
	}
	round(0)
	before := map[lab.ServiceName]float64{}
	for _, name := range lab.ServiceNames[1:] {
		l.Wait("the "+string(name)+" to be ready", l.Service(name).Ready)
		before[name] = l.Service(name).Metric("go_goroutines")
	}
	for i := range rounds {
		round(i + 1)
	}
	for name, count := range before {
		l.Wait(fmt.Sprintf("the %s to be back at about %.0f goroutines", name, count), func() bool {
			now := l.Service(name).Metric("go_goroutines")
			return now > 0 && now < count+rounds
		})
	}
}
