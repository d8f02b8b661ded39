//go:build faults

package faults

import (
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/bus"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/apiproxy"
	"github.com/refit-operator/refit/test/lab/controlplane"
	"github.com/refit-operator/refit/test/lab/labtest"
	"github.com/refit-operator/refit/test/lab/observer"
)

const (
	idleFleetSize = 1000
	// idleRequestCap is for all services in half a minute, watches and leader election aside.
	idleRequestCap = 10
	// firstSecondCap is for the status writer's first second of writes after an outage.
	firstSecondCap = 30
)

// idleFleet is Nodes without kubelets, each with a bus client that reports a version.
type idleFleet struct {
	*labtest.Lab
	agents  []*bus.Client
	started time.Time
	version atomic.Pointer[string]
}

func idleNodeName(i int) string { return fmt.Sprintf("idle-%d", i) }

func startIdleFleet(t *testing.T, l *labtest.Lab) *idleFleet {
	t.Helper()
	f, dir := &idleFleet{Lab: l, agents: make([]*bus.Client, idleFleetSize), started: time.Now()}, t.TempDir()
	var group errgroup.Group
	group.SetLimit(8)
	for i := range f.agents {
		group.Go(func() (err error) {
			f.agents[i], err = f.join(idleNodeName(i), filepath.Join(dir, idleNodeName(i)))
			return err
		})
	}
	l.Must(group.Wait())
	for _, agent := range f.agents {
		t.Cleanup(agent.Close)
		l.Wait("an agent to connect", func() bool { return agent.Session().Connected })
	}
	f.report("1.20.0")
	go func() {
		for {
			select {
			case <-t.Context().Done():
				return
			case <-time.After(bus.HeartbeatInterval / 3):
				f.report(*f.version.Load())
			}
		}
	}()
	return f
}

func (f *idleFleet) join(name, tokenFile string) (*bus.Client, error) {
	ctx, core := f.Context(), f.Kube.CoreV1()
	node, err := core.Nodes().Create(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}, Status: corev1.NodeStatus{
		NodeInfo:   corev1.NodeSystemInfo{BootID: "boot"},
		Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
	}}, metav1.CreateOptions{})
	if err != nil {
		return nil, err
	}
	token, err := core.ServiceAccounts(lab.Namespace).CreateToken(ctx, "refit-agent", &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{
		Audiences: []string{bus.Audience}, BoundObjectRef: &authenticationv1.BoundObjectReference{APIVersion: "v1", Kind: "Node", Name: name, UID: node.UID},
	}}, metav1.CreateOptions{})
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(tokenFile, []byte(token.Status.Token), 0o600); err != nil {
		return nil, err
	}
	return bus.Connect(ctx, bus.Options{Dir: f.BusDir(), TokenFile: tokenFile, Role: bus.RoleAgent, Log: slog.New(slog.DiscardHandler)})
}

func (f *idleFleet) report(version string) {
	f.version.Store(&version)
	for _, agent := range f.agents {
		// The next heartbeat makes up for a lost one.
		_ = agent.PublishState(bus.State{
			BootID: "boot", Uptime: time.Since(f.started), Nonce: "nonce",
			Host: bus.Host{Driver: "sentinel", Version: version}, Check: bus.Check{Result: bus.CheckCurrent},
		})
	}
}

func (f *idleFleet) waitUntilShown() {
	for i := range f.agents {
		f.Wait("the status of "+idleNodeName(i), func() bool {
			status := f.Status(idleNodeName(i))
			return status.Phase == v1.PhaseUpToDate && status.Version == *f.version.Load()
		})
	}
}

func TestThousandAgentsStayUnderTheCapsWhenIdleThrottledOrWithoutTheirCRD(t *testing.T) {
	t.Parallel()
	l := labtest.NewAlone(t,
		controlplane.Options{APIServerFlags: []string{"--disable-admission-plugins=TaintNodesByCondition"}},
		lab.Options{Proxied: true, Timeout: 3 * time.Minute})
	l.Kubectl("delete", "daemonset", "refit-agent", "--namespace", lab.Namespace)
	var tally apiproxy.Tally
	l.Proxy.Add(tally.Fault)
	l.Service(lab.Scheduler).Kill()
	fleet := startIdleFleet(t, l)
	l.ApplyPolicy("all", "")
	l.Service(lab.Scheduler).Start()
	fleet.waitUntilShown()
	l.WaitForPolicy("all", v1.PolicyProgressing, metav1.ConditionFalse, v1.ReasonUpToDate)

	began := time.Now()
	time.Sleep(30 * time.Second)
	all := len(tally.Since(began))
	calls := slices.DeleteFunc(tally.Since(began), apiproxy.Call.Routine)
	if t.Logf("idle: %d requests in 30 s, and %d watches and lease renewals", len(calls), all-len(calls)); len(calls) > idleRequestCap {
		t.Errorf("an idle fleet made these requests: %v", calls)
	}

	// The scheduler is spared at first, so that every node has a status waiting to be written.
	throttled := apierrors.NewTooManyRequests("too many requests", 1).ErrStatus
	mendWriter := l.Proxy.Add(apiproxy.Answer(throttled, func(r *http.Request) bool { return apiproxy.Caller(r) == string(lab.StatusWriter) }))
	fleet.report("1.20.1")
	time.Sleep(5 * time.Second)
	mendAll := l.Proxy.Add(apiproxy.Answer(throttled, func(*http.Request) bool { return true }))
	l.Proxy.DropConnections()
	time.Sleep(15 * time.Second)
	expectQuiet(t, l, &tally, time.Minute)
	mendWriter()
	mendAll()
	began = time.Now()
	fleet.waitUntilShown()
	writes := slices.DeleteFunc(tally.Since(began), func(c apiproxy.Call) bool {
		return c.Method != http.MethodPut || !strings.Contains(c.Path, "/nodeupdates/")
	})
	atOnce := slices.IndexFunc(writes, func(c apiproxy.Call) bool { return c.Time.Sub(writes[0].Time) > time.Second })
	t.Logf("recovery: %d writes in %s, %d of them in the first second", len(writes), time.Since(began).Round(time.Second), atOnce)
	if atOnce < 0 || atOnce > firstSecondCap {
		t.Error("the recovery was not spread out")
	}

	// The API server forbids new objects while it deletes their CRD.
	l.Observer.Allow(observer.Forbidden, lab.StatusWriter.Account())
	l.Kubectl("delete", "crd", "nodeupdates.refit.dev")
	fleet.report("1.20.2")
	l.Wait("the policy to say what is wrong", func() bool {
		return strings.Contains(l.WaitForPolicy("all", v1.PolicyReady, metav1.ConditionFalse, v1.ReasonCacheStale).Message, "nodeupdates")
	})
	expectQuiet(t, l, &tally, time.Minute)
	l.Kubectl("apply", "--server-side", "-f", "../../deploy/crds/refit.dev_nodeupdates.yaml")
	began = time.Now()
	fleet.waitUntilShown()
	t.Logf("every status was back %s after the CRD", time.Since(began).Round(time.Second))
	l.WaitForPolicy("all", v1.PolicyReady, metav1.ConditionTrue, v1.ReasonValid)
}
