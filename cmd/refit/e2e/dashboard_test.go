package e2e

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/labtest"
)

// servedDashboard is a running refit dashboard. When the test ends, Ctrl-C must end it with code 0.
type servedDashboard struct {
	l   *labtest.Lab
	url string
}

func serveDashboard(t *testing.T, l *labtest.Lab, kubeconfig string) servedDashboard {
	cmd, output := command(t, kubeconfig, "dashboard", "--listen", "127.0.0.1:0"), &watchOutput{}
	cmd.Stdout, cmd.Cancel = output, func() error { return cmd.Process.Signal(os.Interrupt) }
	l.Must(cmd.Start())
	t.Cleanup(func() {
		if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 0 {
			t.Errorf("Ctrl-C ended the dashboard with %s", cmd.ProcessState)
		}
	})
	output.await(l, "/\n")
	return servedDashboard{l, strings.TrimSpace(output.String())}
}

func (d servedDashboard) get(path string) string {
	response, err := http.Get(d.url + path)
	d.l.Must(err)
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	d.l.Must(err)
	return string(body)
}

func (d servedDashboard) await(path string, texts ...string) {
	for _, text := range texts {
		d.l.Wait(path+" to have "+text, func() bool { return strings.Contains(d.get(path), text) })
	}
}

func TestDashboardShowsWhatTheUserMayRead(t *testing.T) {
	l := labtest.New(t, lab.Options{Nodes: []lab.NodeSpec{{Name: "n1", Zone: "east", Labels: map[string]string{"karpenter.sh/nodepool": "gpu"}}, {Name: "n2"}}})
	l.ApplyPolicy("all", "paused: true")
	l.WaitForNode("n1", v1.PhaseWaiting, v1.ReasonPaused)
	onCall := l.OnCall()
	d := serveDashboard(t, l, onCall.Kubeconfig)
	expectMentions(t, d.get(""), "<title>Refit</title>")
	d.await("api/fleet", `"name":"n1","zone":"east","pool":"gpu"`, `"name":"n2","zone":"(no zone)","pool":"all"`, `"compliance":"Pending"`)
	d.await("api/why?node=n1", "The policy is paused.", "refit resume all --kubeconfig "+onCall.Kubeconfig+" --context lab")
	d.await("api/timeline?node=n1", "Refit has not cordoned", "The bus's events are missing")

	l.Apply(`{apiVersion: refit.dev/v1, kind: UpdateBudget, metadata: {name: shared}, spec: {maxUnavailable: 1}}`)
	l.Borrow("firmware", "n2", "")
	d.await("api/fleet", "Shared budgets", `"firmware"`)
	l.GiveBack("firmware")
	l.Wait("the request to go", func() bool { return !strings.Contains(d.get("api/fleet"), "Requests to borrow") })
	if fleet := d.get("api/fleet"); strings.Contains(fleet, `"denied"`) || strings.Contains(fleet, `"lost"`) {
		t.Errorf("the role refit-on-call is not enough: %s", fleet)
	}

	reader := account(t, l.ControlPlane, "statuses-only", "[{apiGroups: [refit.dev], resources: [updatepolicies, nodeupdates], verbs: [list, watch]}]")
	l.Wait("the role to apply", func() bool { return run(t, reader, "", "status").code == 0 })
	fleet := serveDashboard(t, l, reader).get("api/fleet")
	expectMentions(t, fleet, `"name":"n1","zone":"(no zone)"`, "list and watch Nodes", "UpdateLedgers", "UpdateBudgets", "MaintenanceRequests", "Deployments")

	for kubeconfig, test := range map[string]struct{ listen, want string }{
		account(t, l.ControlPlane, "nobody", "[]"): {"127.0.0.1:0", "ask an administrator"},
		reader: {strings.Trim(strings.TrimPrefix(d.url, "http:"), "/"), "choose another port"},
	} {
		if got := run(t, kubeconfig, "", "dashboard", "--listen", test.listen); got.code != 1 || !strings.Contains(got.stderr, test.want) {
			t.Errorf("got %+v, want code 1 and %q", got, test.want)
		}
	}
}

func TestDashboardStaysWithItsContext(t *testing.T) {
	l := labtest.New(t, lab.Options{})
	proxy, err := l.NewProxy()
	l.Must(err)
	config, err := clientcmd.LoadFromFile(l.OnCall().Kubeconfig)
	l.Must(err)
	for _, cluster := range config.Clusters {
		cluster.Server = proxy.URL()
	}
	path := filepath.Join(t.TempDir(), "kubeconfig")
	l.Must(clientcmd.WriteToFile(*config, path))
	d := serveDashboard(t, l, path)

	config.Contexts["other"], config.CurrentContext = &api.Context{Cluster: "none"}, "other"
	l.Must(clientcmd.WriteToFile(*config, path))
	restore := proxy.Add(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { w.WriteHeader(http.StatusBadGateway) })
	d.await("api/fleet", `"lost"`)
	restore()
	l.Wait("the dashboard to recover", func() bool { return !strings.Contains(d.get("api/fleet"), `"lost"`) })
}
