package e2e

import (
	"encoding/json"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/nats-io/nats.go"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/refit-operator/refit/bus"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/labtest"
	"github.com/refit-operator/refit/test/lab/observer"
)

func agentToken(l *labtest.Lab, node string) string {
	token, err := os.ReadFile(l.Host(node).TokenFile())
	l.Must(err)
	return strings.TrimSpace(string(token))
}

func subject(l *labtest.Lab, kind bus.Kind, node string) string {
	return bus.Subject{Kind: kind, Topic: bus.Topic{Node: bus.Node{UID: string(l.Node(node).UID), Name: node}}}.String()
}

func TestAgentsCredentialsDoNothingAtTheAPIServer(t *testing.T) {
	l := start(t, 2, lab.NodeSpec{})
	l.Run(lab.Workload{Name: "web", On: []string{"n2"}})
	l.Observer.Allow(observer.AgentRequest, "refit-agent")
	l.Observer.Allow(observer.Forbidden, "refit-agent")

	for name, token := range map[string]string{"the bus token": agentToken(l, "n1"), "an API token of its account": l.APIToken("refit-agent")} {
		config := rest.AnonymousClientConfig(l.Config)
		config.BearerToken = token
		client := kubernetes.NewForConfigOrDie(config)
		_, cordon := client.CoreV1().Nodes().Patch(l.Context(), "n2", types.MergePatchType, []byte(`{"spec":{"unschedulable":true}}`), metav1.PatchOptions{})
		evict := client.PolicyV1().Evictions("default").Evict(l.Context(), &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: l.Pods("web")[0].Name}})
		for _, err := range []error{cordon, evict} {
			if !apierrors.IsUnauthorized(err) && !apierrors.IsForbidden(err) {
				t.Errorf("with %s: got %v, want a refusal", name, err)
			}
		}
	}
}

func TestAgentSpeaksOnlyForItsOwnNode(t *testing.T) {
	l := start(t, 2, lab.NodeSpec{Version: lab.NewVersion})
	l.ApplyPolicy("all", "")
	l.WaitForNode("n1", v1.PhaseUpToDate, "")
	l.WaitForNode("n2", v1.PhaseUpToDate, "")
	l.Host("n1").KillAgent()

	viewer, err := l.DialBus(l.BusToken(lab.ViewerAccount))
	l.Must(err)
	defer viewer.Close()
	commandsToN2, err := viewer.SubscribeSync(subject(l, bus.KindCommand, "n2"))
	l.Must(err)
	l.Must(viewer.Flush())

	var refusals atomic.Int32
	n1, err := l.DialBus(agentToken(l, "n1"), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) { refusals.Add(1) }))
	l.Must(err)
	defer n1.Close()
	state := func(node, message string) []byte {
		data, err := json.Marshal(bus.State{
			BootID: l.Host(node).BootID(), Uptime: 1 << 62, Nonce: "n", Host: bus.Host{Driver: "sentinel"},
			Check: bus.Check{Result: bus.CheckFailed, Message: message},
		})
		l.Must(err)
		return data
	}

	l.Must(n1.Publish(subject(l, bus.KindState, "n2"), state("n2", "forged")))
	l.Must(n1.Publish(subject(l, bus.KindCommand, "n2"), []byte(`{"action":"reboot"}`)))
	_, err = n1.SubscribeSync(subject(l, bus.KindCommand, "n2"))
	l.Must(err)
	l.Wait("three refusals", func() bool { return refusals.Load() == 3 })

	l.Must(n1.PublishMsg(&nats.Msg{
		Subject: subject(l, bus.KindState, "n1"), Reply: subject(l, bus.KindCommand, "n2"),
		Header: nats.Header{"Nats-Rollup": {"all"}, "Nats-Msg-Id": {"1"}}, Data: state("n1", "my own \x1b[31mstate"),
	}))
	if message := l.WaitForNode("n1", v1.PhaseUnknown, v1.ReasonCheckFailed).Message; strings.Contains(message, "\x1b") {
		t.Errorf("an escape code reached the status: %q", message)
	}
	l.Must(viewer.Flush())
	if pending, _, _ := commandsToN2.Pending(); pending > 0 || l.Status("n2").Phase != v1.PhaseUpToDate {
		t.Errorf("n2 got %d messages, and shows %+v", pending, l.Status("n2").NodeFacts)
	}
}

func TestMalformedAndOversizedMessagesAreCountedAndHarmNothing(t *testing.T) {
	l := start(t, 2, lab.NodeSpec{})
	l.WaitForNode("n1", v1.PhaseUnmanaged, "")
	n1, err := l.DialBus(agentToken(l, "n1"))
	l.Must(err)
	defer n1.Close()

	for _, body := range []string{"not JSON", `{"bootID":7}`, `{}`, `{"bootID":"` + strings.Repeat("x", 100<<10) + `"}`} {
		l.Must(n1.Publish(subject(l, bus.KindState, "n1"), []byte(body)))
		l.Must(n1.Publish(subject(l, bus.KindEvent, "n1"), []byte(body)))
	}
	l.Wait("the drops to be counted", func() bool {
		return l.Service(lab.Scheduler).Metric("refit_bus_messages_dropped_total", `kind="state"`) > 0 &&
			l.Service(lab.StatusWriter).Metric("refit_bus_messages_dropped_total", `kind="event"`) > 0
	})

	l.ApplyPolicy("all", "")
	l.WaitUntilUpdated()
	expectReboots(t, l, "n1", "n2")
}
