//go:build vm

package vm

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	refitv1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/controlplane"
	"github.com/refit-operator/refit/test/lab/process"
)

// policySpec is the spec of a policy whose rollout should succeed.
const policySpec = `{budget: {maxUnavailable: 1}, canary: {soak: 0s}}`

// patience bounds one wait. Emulated guests on a busy machine are very slow.
const patience = 30 * time.Minute

const workload = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: default}
spec:
  replicas: %d
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 5
      topologySpreadConstraints:
      - {maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: DoNotSchedule, nodeTaintsPolicy: Honor, labelSelector: {matchLabels: {app: web}}}
      tolerations: [{key: example.com/own, operator: Exists}]
      containers: [{name: web, image: "` + sleeperImage + `"}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web, namespace: default}
spec: {maxUnavailable: 1, selector: {matchLabels: {app: web}}}
`

type cluster struct {
	*controlplane.ControlPlane
	guests  []*guest
	started time.Time
	// before is each Node's marks before Refit was installed.
	before map[string]marks
	// invariant, if set, judges every state that a wait sees.
	invariant func(state) error
	// mayFail lets a wait go on while a node is Failed.
	mayFail bool
	told    map[string]string
}

// startCluster returns once the guests are Ready and each runs a pod of the workload.
func startCluster(t *testing.T, nodes int, kubeletSettings string) *cluster {
	plane, err := controlplane.Start(t.Context(), controlplane.Options{NodeFacingIP: hostIP})
	check(t, err)
	t.Cleanup(plane.Stop)
	c := &cluster{ControlPlane: plane, started: time.Now(), told: map[string]string{}}
	seed := makeSeed(t, plane.Kubeconfig(), kubeletSettings)
	for number := 1; number <= nodes; number++ {
		c.guests = append(c.guests, startGuest(t, number, seed))
	}
	summary = append(summary, t.Name())
	t.Cleanup(func() {
		if t.Failed() {
			summary = append(summary, "  FAILED")
			c.explain(t)
		}
	})
	c.wait(t, "the nodes are Ready", func(s state) bool {
		return len(s.nodes) == nodes && len(s.outOfService()) == 0 &&
			!slices.ContainsFunc(s.nodes, func(n corev1.Node) bool { return len(n.Spec.Taints) > 0 })
	})
	c.kubectl(t, "", "label", "nodes", "--all", "example.com/own=label")
	c.kubectl(t, "", "annotate", "nodes", "--all", "example.com/own=annotation")
	c.kubectl(t, "", "taint", "nodes", "--all", "example.com/own=taint:PreferNoSchedule")
	c.kubectl(t, fmt.Sprintf(workload, nodes), "apply", "-f", "-")
	c.before = c.wait(t, "the workload runs", func(s state) bool { return len(s.ready("app", "web")) == nodes }).marks()
	return c
}

func (c *cluster) kubectl(t *testing.T, stdin string, args ...string) {
	t.Helper()
	_, err := c.Kubectl(t.Context(), stdin, args...)
	check(t, err)
}

func (c *cluster) applyPolicy(t *testing.T) { c.applyPolicyWith(t, policySpec) }

func (c *cluster) applyPolicyWith(t *testing.T, spec string) {
	c.kubectl(t, "", "wait", "--for=condition=Established", "crd", "--all")
	c.kubectl(t, "{apiVersion: refit.dev/v1, kind: UpdatePolicy, metadata: {name: all}, spec: "+spec+"}", "apply", "-f", "-")
}

// wait logs what changes until done, and returns the state that satisfied it.
func (c *cluster) wait(t *testing.T, what string, done func(state) bool) state {
	t.Helper()
	deadline := time.Now().Add(patience)
	for range time.Tick(time.Second) {
		s, err := c.look(t.Context())
		check(t, err)
		check(t, c.Err())
		lines := s.describe()
		for _, subject := range slices.Sorted(maps.Keys(lines)) {
			if c.told[subject] != lines[subject] {
				t.Logf("%6s %s: %s", time.Since(c.started).Round(time.Second), subject, lines[subject])
			}
		}
		c.told = lines
		for _, g := range c.guests {
			g.followReset(t)
		}
		if s.inPhase(refitv1.PhaseFailed) > 0 && !c.mayFail {
			t.Fatal("a node has failed")
		}
		if c.invariant != nil {
			check(t, c.invariant(s))
		}
		if done(s) {
			return s
		}
		if time.Now().After(deadline) {
			break
		}
	}
	t.Fatalf("waited %s until %s", patience, what)
	return state{}
}

// waitForReboots returns once every node is in service again, and checks that each rebooted once.
func (c *cluster) waitForReboots(t *testing.T, start func()) {
	t.Helper()
	before, err := c.look(t.Context())
	check(t, err)
	var reboots []int
	for _, g := range c.guests {
		reboots = append(reboots, g.reboots)
	}
	began := time.Now()
	start()
	after := c.wait(t, "every node has rebooted and is back in service", func(s state) bool {
		for _, g := range c.guests {
			if s.bootID(g.name) == before.bootID(g.name) {
				return false
			}
		}
		return s.inPhase(refitv1.PhaseUpToDate) == len(c.guests) && len(s.outOfService()) == 0 && len(s.ready("app", "web")) == len(c.guests)
	})
	for i, g := range c.guests {
		if count := g.reboots - reboots[i]; count != 1 {
			t.Fatalf("%s rebooted %d times, want once", g.name, count)
		}
		note("%s rebooted once and is schedulable; boot ID %.8s, then %.8s", g.name, before.bootID(g.name), after.bootID(g.name))
	}
	for _, pod := range after.ready("app", "web") {
		if slices.ContainsFunc(before.pods, func(p corev1.Pod) bool { return p.UID == pod.UID }) {
			t.Fatalf("pod %s was never evicted", pod.Name)
		}
	}
	note("the evicted workload runs again, %s after the start", time.Since(began).Round(time.Second))
}

// refit runs a command of the CLI, and returns what it printed.
func (c *cluster) refit(t *testing.T, args ...string) string {
	t.Helper()
	output := run(t, "", built("refit"), append(args, "--kubeconfig", c.Kubeconfig())...)
	t.Logf("refit %s:\n%s", args[0], output)
	return output
}

// uninstall runs refit uninstall, and then whatever else is needed.
func (c *cluster) uninstall(t *testing.T, then func(output string)) {
	t.Helper()
	then(c.refit(t, "uninstall"))
	after := c.wait(t, "Refit's pods are gone", func(s state) bool {
		return !slices.ContainsFunc(s.pods, func(p corev1.Pod) bool { return p.Namespace != metav1.NamespaceDefault })
	})
	if diff := cmp.Diff(c.before, after.marks()); diff != "" {
		t.Fatalf("the Nodes differ (-before the install +after the uninstall):\n%s", diff)
	}
	note("after refit uninstall, labels, annotations, taints and cordons are as before")
}

// waitForRefit waits for the services, and for an agent on each node.
func (c *cluster) waitForRefit(t *testing.T) {
	t.Helper()
	c.wait(t, "Refit runs", func(s state) bool {
		return len(s.ready(componentLabel, "agent")) == len(c.guests) && !slices.ContainsFunc(lab.ServiceNames,
			func(name lab.ServiceName) bool { return len(s.ready(componentLabel, string(name))) == 0 })
	})
}

func (c *cluster) explain(t *testing.T) {
	for _, command := range []string{
		"get nodes,pods,nodeupdates,patchsets --all-namespaces --output wide",
		"get events --all-namespaces --field-selector type=Warning",
		"logs --namespace refit-system --selector app.kubernetes.io/name=refit --prefix --tail 20 --ignore-errors",
	} {
		output, err := c.Kubectl(context.Background(), "", strings.Fields(command+" --request-timeout 30s")...)
		t.Logf("kubectl %s (%v):\n%s", command, err, output)
	}
	for _, g := range c.guests {
		t.Logf("the console of %s:\n%s", g.name, process.Tail(g.console, 40))
	}
}

// note adds a line to the summary.
func note(format string, args ...any) { summary = append(summary, "  "+fmt.Sprintf(format, args...)) }
