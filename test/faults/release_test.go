//go:build faults

package faults

import (
	"os"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/controlplane"
	"github.com/refit-operator/refit/test/lab/labtest"
	"github.com/refit-operator/refit/test/lab/process"
)

const lastRelease = "42866cb"

// releasedPrograms builds the last release from git history, once.
func releasedPrograms(t *testing.T) lab.Programs {
	root, err := process.RepositoryRoot()
	if err != nil {
		t.Fatal(err)
	}
	dir, err := process.InCache("release-"+lastRelease, func(dir string) error {
		if _, err := os.Stat(dir); err == nil {
			return nil
		}
		const build = `set -e; git archive "$1" | tar -x -C "$2"; go build -C "$2" -buildvcs=false -o "$3.new/" ./cmd/...; mv "$3.new" "$3"`
		_, err := process.Run(t.Context(), root, "", "sh", "-c", build, "sh", lastRelease, t.TempDir(), dir)
		return err
	})
	if err != nil {
		t.Fatalf("cannot build release %s, which needs a clone with its history: %v", lastRelease, err)
	}
	return lab.Programs(dir)
}

// mixedFleet has three Bottlerocket hosts and one with a sentinel.
func mixedFleet(agent string) []lab.NodeSpec {
	nodes := lab.Nodes(4, lab.NodeSpec{AgentProgram: agent})
	nodes[3].Driver = lab.Sentinel
	return nodes
}

func runApplications(l *labtest.Lab) {
	l.Run(lab.Workload{Name: "web", On: []string{"n1", "n2", "n3", "n4"}, MaxUnavailable: "1"}, lab.Workload{Kind: lab.DaemonSet, Name: "logs", Replicas: 4})
}

func TestReleasedAgentsWorkUnderTodaysServices(t *testing.T) {
	l := labtest.New(t, lab.Options{Nodes: mixedFleet(releasedPrograms(t).Path("refit-agent"))})
	runApplications(l)
	l.ApplyPolicy("all", "")
	l.WaitUntilUpdated()
	l.ExpectReboots("n1", "n2", "n3", "n4")
}

func TestTodaysAgentsWorkUnderReleasedServices(t *testing.T) {
	l, _ := onRelease(t, "")
	l.ApplyPolicy("all", "")
	l.WaitUntilUpdated()
	l.ExpectReboots("n1", "n2", "n3", "n4")
}

// onRelease installs the last release's manifests, and runs its services.
func onRelease(t *testing.T, agent string) (*labtest.Lab, lab.Programs) {
	released := releasedPrograms(t)
	l := labtest.NewAlone(t, controlplane.Options{}, lab.Options{Nodes: mixedFleet(agent)})
	manifests, err := released.Manifests(t.Context(), "")
	l.Must(err)
	l.Wait("the scheduler to create the ledger that is deleted below", func() bool { return l.Ledger().SchemaVersion > 0 })
	for _, name := range lab.ServiceNames {
		l.Service(name).Kill()
	}
	l.DeleteLedger()
	l.Apply(manifests)
	for _, name := range lab.ServiceNames {
		// The release has no integrator.
		if name != lab.Integrator {
			l.Service(name).UseProgram(released.Path("refit-service"))
			l.Service(name).Start()
		}
	}
	runApplications(l)
	return l, released
}

func TestTheServicesAreUpgradedInMidRollout(t *testing.T) {
	for name, hold := range map[string]func(*labtest.Lab) (goOn func()){
		"DuringADrain": func(l *labtest.Lab) func() {
			release := l.HoldStop(lab.Match{App: "web"})
			l.ApplyN1First("")
			l.WaitForNode("n1", v1.PhaseDraining, v1.ReasonEvicting)
			return release
		},
		"DuringAReboot": func(l *labtest.Lab) func() {
			l.Host("n1").StayOff()
			l.ApplyN1First("")
			l.Wait("n1 to go down", l.Host("n1").Off)
			return l.Host("n1").PowerOn
		},
	} {
		t.Run(name, func(t *testing.T) {
			l, released := onRelease(t, releasedPrograms(t).Path("refit-agent"))
			goOn := hold(l)
			grant := l.Grant("n1").ID
			upgrade := func(names ...lab.ServiceName) {
				for _, name := range names {
					l.Service(name).UseProgram(l.Programs.Path("refit-service"))
					l.Service(name).Restart()
				}
			}
			// The released workers finish n1 for today's scheduler.
			l.Apply(labtest.Manifests(t, ""))
			// The released bus does not know the integrator, which must wait for today's.
			l.Service(lab.Integrator).Start()
			upgrade(lab.Bus, lab.Scheduler)
			l.Wait("the integrator to be ready", l.Service(lab.Integrator).Ready)
			l.Wait("today's scheduler to take the ledger over", func() bool { return l.Ledger().SchemaVersion == v1.LedgerSchemaVersion })
			letStop := l.HoldStop(lab.Match{App: "web", Node: "n2"})
			goOn()
			l.WaitUntilUpdated("n1")
			// Today's workers take over n2's drain. Stopping the drainer in the middle of an eviction could spend
			// the disruption budget without deleting the pod, and Kubernetes gives that back only after two minutes.
			l.Wait("n2's pods to be evicted", func() bool {
				running := func(pod *corev1.Pod) bool { return pod.Spec.NodeName == "n2" && pod.DeletionTimestamp == nil }
				return l.Grant("n2").ID != "" && !slices.ContainsFunc(l.Pods("web"), running)
			})
			upgrade(lab.Drainer, lab.Verifier, lab.StatusWriter)
			letStop()
			l.WaitUntilUpdated()

			l.ExpectReboots("n1", "n2", "n3", "n4")
			if history := l.Status("n1").History; len(history) != 1 || history[0].Grant != grant {
				t.Errorf("n1's update did not go on under its grant %s: %+v", grant, history)
			}
			if _, err := process.Run(t.Context(), "", "", released.Path("refit"), "status", "--kubeconfig", l.Kubeconfig()); err != nil {
				t.Errorf("the released CLI cannot read today's cluster: %v", err)
			}
			l.Wait("the idle ledger to suit the release again", func() bool { return l.Ledger().SchemaVersion == 1 })
		})
	}
}
