//go:build faults

package faults

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/apiproxy"
	"github.com/refit-operator/refit/test/lab/controlplane"
	"github.com/refit-operator/refit/test/lab/labtest"
	"github.com/refit-operator/refit/test/lab/observer"
)

// sealedVariable holds the built programs, in the copy of a test that has namespaces of its own.
const sealedVariable = "REFIT_TEST_SEALED"

// sealScript runs in new user, mount and network namespaces, so the machine sees none of it.
const sealScript = `set -e
PATH=$PATH:/usr/sbin:/sbin
ip link set lo up
mount -t tmpfs tmpfs /mnt
printf 'nameserver 127.0.0.1\nsearch svc.cluster.local cluster.local\noptions ndots:2 timeout:1 attempts:1\n' >/mnt/resolv.conf
mount --bind /mnt/resolv.conf /etc/resolv.conf
mkdir /mnt/work /mnt/root
TMPDIR=/mnt/work exec "$@"`

// readOnlyScript starts a service in a root that has no /tmp, and in which only --store-dir can be written.
const readOnlyScript = `#!/bin/sh
set -e
[ -n "$INSIDE" ] || INSIDE=1 exec unshare --mount "$0" "$@"
PATH=$PATH:/usr/sbin:/sbin
root=/mnt/root
mount -t tmpfs tmpfs $root
mkdir -p $root/mnt/work $root/etc
cp /etc/resolv.conf $root/etc/
cp '%s' $root/refit-service
mount --bind /mnt/work $root/mnt/work
for flag; do
	case $flag in --store-dir=*) mkdir -p "${flag#*=}"; mount --bind "${flag#*=}" "$root${flag#*=}";; esac
done
mount -o remount,bind,ro $root/mnt/work
mount -o remount,bind,ro $root
if touch $root/probe 2>/dev/null || touch $root/mnt/work/probe 2>/dev/null; then echo the root is writable; exit 1; fi
exec chroot $root /refit-service "$@"
`

func runSealed(t *testing.T) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "unshare", "--map-root-user", "--mount", "--net",
		"sh", "-c", sealScript, "sh", os.Args[0], "-test.v", "-test.timeout=10m", "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), sealedVariable+"="+string(labtest.Programs(t)))
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	// Whatever must be fetched is fetched while there is a network.
	if _, err := controlplane.Programs(t.Context()); err != nil {
		t.Fatal(err)
	}
	output, err := cmd.CombinedOutput()
	if t.Logf("%s", output); err != nil || !strings.Contains(string(output), "--- PASS: "+t.Name()) {
		t.Fatalf("the test failed in its namespaces: %v", err)
	}
}

// countDNSQueries serves as a DNS server that never answers, and returns what it has been asked.
func countDNSQueries(t *testing.T) (queries func() []string) {
	t.Helper()
	conn, err := net.ListenPacket("udp", "127.0.0.1:53")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	var (
		mu    sync.Mutex
		asked []string
	)
	go func() {
		for packet := make([]byte, 512); ; {
			n, _, err := conn.ReadFrom(packet)
			if err != nil {
				return
			}
			mu.Lock()
			asked = append(asked, string(packet[:n]))
			mu.Unlock()
		}
	}()
	return func() []string {
		mu.Lock()
		defer mu.Unlock()
		return asked
	}
}

func startServicesReadOnly(t *testing.T, l *labtest.Lab) {
	t.Helper()
	built, wrapped := l.Programs, lab.Programs(t.TempDir())
	l.Must(os.WriteFile(wrapped.Path("refit-service"), fmt.Appendf(nil, readOnlyScript, built.Path("refit-service")), 0o700))
	l.Must(os.Symlink(built.Path("refit-agent"), wrapped.Path("refit-agent")))
	l.Programs = wrapped
	for _, name := range lab.ServiceNames {
		var flags []string
		if name == lab.Verifier {
			// One service meets a refused connection, where the others get the proxy's 502.
			flags = []string{"--api-server=" + l.Config.Host}
		}
		replica := l.Service(name).Start(flags...)
		l.Wait("the "+string(name)+" to be ready", func() bool { return !replica.Running() || replica.Ready() })
		if _, err := os.Stat(filepath.Join("/proc", fmt.Sprint(replica.PID()), "root", "refit-service")); err != nil {
			t.Fatalf("the %s does not run in its own root: %v", name, err)
		}
	}
}

// waitUntilNodesAreObserved is for after a restart of the API server. Until its own watch is
// back, the observer would judge a reboot by the Nodes as they were before the restart.
func waitUntilNodesAreObserved(l *labtest.Lab) {
	l.PatchNode("n2", `{"metadata":{"labels":{"example.com/seen":"true"}}}`)
	l.Wait("the lab to follow Nodes again", func() bool { return l.Node("n2").Labels["example.com/seen"] != "" })
}

func TestRolloutOutlastsTheAPIServerWithNoDNSAndNoWritableFile(t *testing.T) {
	t.Parallel()
	if os.Getenv(sealedVariable) == "" {
		runSealed(t)
		return
	}
	queries := countDNSQueries(t)
	l := labtest.NewAlone(t, controlplane.Options{}, lab.Options{Proxied: true, Stopped: lab.ServiceNames, Timeout: 3 * time.Minute})
	var tally apiproxy.Tally
	l.Proxy.Add(tally.Fault)
	startServicesReadOnly(t, l)
	l.AddNodes(lab.Nodes(2, lab.NodeSpec{})...)
	// Its finalizer holds the drain of n1 open.
	l.Run(lab.Workload{Name: "web", On: []string{"n1"}, Edit: func(pod *corev1.PodTemplateSpec) { pod.Finalizers = []string{"example.com/hold"} }})
	held := l.Pods("web")[0].Name
	l.CollectEvents()
	l.PatchNode("n2", fmt.Sprintf(`{"metadata":{"labels":{%q:"true"}}}`, v1.IgnoreLabel))
	l.WaitForNode("n2", v1.PhaseUnmanaged, v1.ReasonIgnored)
	l.ApplyPolicy("all", "drain: {timeout: 100s}")
	l.Wait("the pod to be replaced", func() bool {
		pods := l.Pods("web")
		return len(pods) == 2 && (pods[0].Name != held && lab.PodReady(pods[0]) || pods[1].Name != held && lab.PodReady(pods[1]))
	})
	grant := l.Ledger().Grants[0]
	viewer, err := l.DialBus(l.BusToken(lab.ViewerAccount))
	l.Must(err)
	defer viewer.Close()
	states, err := viewer.SubscribeSync("refit.v1.state.>")
	l.Must(err)

	l.KillAPIServer()
	time.Sleep(time.Minute)
	before, _, _ := states.Pending()
	l.Host("n2").RestartAgent()
	expectQuiet(t, l, &tally, time.Minute)
	if after, _, _ := states.Pending(); after <= before {
		t.Error("a subscriber heard no agent during the outage")
	}
	for _, name := range lab.ServiceNames[1:] {
		if name == lab.Integrator {
			continue // It has no caches.
		}
		if age := l.Service(name).Metric("refit_cache_staleness_seconds", `resource="updatepolicies"`); age < 110 {
			t.Errorf("the %s shows a staleness of %.0f s after two minutes", name, age)
		}
	}
	if l.Service(lab.Scheduler).Metric("refit_scheduler_leading") != 0 || l.Host("n1").Reboots() > 0 {
		t.Error("the scheduler leads, or n1 has rebooted, without an API server")
	}

	// An API server refuses everyone until it has read the roles.
	for _, name := range lab.ServiceNames {
		l.Observer.Allow(observer.Forbidden, name.Account())
	}
	l.Must(l.StartAPIServer(l.Context()))
	t.Logf("caches were fresh %s after the API server's return", waitUntilFresh(t, l, time.Now()))
	l.Wait("the scheduler to lead again", func() bool { return l.Service(lab.Scheduler).Metric("refit_scheduler_leading") == 1 })
	// The lab's informers may back off for longer than the drain has. So that gets
	// more time, but only once the scheduler has judged it by a timeout below the outage.
	l.ApplyPolicy("all", "drain: {timeout: 101s}")
	l.Kubectl("wait", "updatepolicy/all", "--for=jsonpath={.status.observedGeneration}=2", "--timeout=90s")
	l.ApplyPolicy("all", "drain: {timeout: 15m}")
	waitUntilNodesAreObserved(l)
	l.Kubectl("patch", "pod", held, "--type=merge", "-p", `{"metadata":{"finalizers":null}}`)
	l.Kubectl("delete", "deployment", "web", "--wait=false", "--cascade=orphan")
	l.WaitUntilUpdated("n1")
	if history := l.Status("n1").History; len(history) != 1 || history[0].Grant != grant.ID || history[0].Reason != v1.ReasonUpdated {
		t.Errorf("grant %s did not outlast the outage: %+v", grant.ID, history)
	}
	l.Wait("the lab to follow pods again", func() bool {
		return !slices.ContainsFunc(l.Pods("web"), func(pod *corev1.Pod) bool { return pod.Name == held })
	})
	for _, pod := range l.Pods("web") {
		l.Kubectl("patch", "pod", pod.Name, "--type=merge", "-p", `{"metadata":{"finalizers":null}}`)
	}
	l.PatchNode("n2", fmt.Sprintf(`{"metadata":{"labels":{%q:null}}}`, v1.IgnoreLabel))
	l.WaitUntilUpdated()
	if diff := cmp.Diff(map[string]int{"n1": 1, "n2": 1}, l.Report().Reboots); diff != "" {
		t.Errorf("reboots (-want +got):\n%s", diff)
	}

	if asked := queries(); len(asked) > 0 {
		t.Errorf("%d DNS queries: %q", len(asked), asked)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	_, _ = net.DefaultResolver.LookupHost(ctx, "control.invalid")
	l.Wait("the DNS server to count a lookup of the test's own", func() bool { return len(queries()) > 0 })
}
