package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/cmd/refit/internal/history"
	"github.com/refit-operator/refit/internal/nodehistory"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/controlplane"
	"github.com/refit-operator/refit/test/lab/labtest"
	"github.com/refit-operator/refit/test/lab/observer"
)

func holdNode(l *labtest.Lab, node string) {
	l.Apply(fmt.Sprintf(`{apiVersion: refit.dev/v1, kind: UpdateOverride, metadata: {name: %[1]s}, spec: {action: Hold, node: %[1]s}}`, node))
}

// deleteNode returns once the garbage collector has deleted the NodeUpdate too.
func deleteNode(l *labtest.Lab, node string) {
	// An agent that starts just now gets a token without a node, and rightly exits.
	l.Observer.Allow(observer.Exit, "agent/"+node)
	l.Host(node).DeleteNode()
	l.Wait("the NodeUpdate of "+node+" to go", func() bool { return l.Kubectl("get", "nodeupdate", node, "--ignore-not-found") == "" })
}

func fleetHistory(t *testing.T, l *labtest.Lab) (fleet history.Fleet) {
	t.Helper()
	l.Must(json.Unmarshal([]byte(refit(t, l, 0, "history", "--limit", "0", "-o", "json").stdout), &fleet))
	return fleet
}

// waitForRecord waits for a record of the node, in the list that part chooses, that satisfies done.
func waitForRecord(l *labtest.Lab, node string, part func(v1.NodeHistorySpec) []byte, done func(v1.NodeRecord) bool) {
	l.Wait("the record of "+node, func() (found bool) {
		if current, err := l.Refit.RefitV1().NodeHistories().Get(l.Context(), v1.CurrentHistoryName, metav1.GetOptions{}); err == nil {
			l.Must(nodehistory.Decode(part(current.Spec), node, func(r v1.NodeRecord) { found = found || done(r) }))
		}
		return found
	})
}

func waitForDeletion(l *labtest.Lab, node string, attempts int) {
	waitForRecord(l, node, func(s v1.NodeHistorySpec) []byte { return s.Records }, func(r v1.NodeRecord) bool { return r.Deleted != "" && len(r.Attempts) == attempts })
}

func TestHistoryAndReportAccountForEveryNodeThatCameOrWent(t *testing.T) {
	t.Parallel()
	nodes := []lab.NodeSpec{{Name: "current", Version: lab.NewVersion}}
	for _, name := range []string{"stays", "after", "unwatched", "during", "before", "unseen", "again"} {
		nodes = append(nodes, lab.NodeSpec{Name: name})
	}
	l := historyLab(t, lab.Options{}, nodes...)
	l.Service(lab.StatusWriter).Start()
	l.Run(lab.Workload{Name: "db", On: []string{"during"}, MaxUnavailable: "0"})
	for _, node := range []string{"unwatched", "during", "before", "unseen"} {
		holdNode(l, node)
	}
	l.ApplyPolicy("all", "canary: {nodes: 0}")
	updated := func(nodes ...string) {
		l.Wait(fmt.Sprint("the attempts of ", nodes), func() bool {
			return !slices.ContainsFunc(nodes, func(node string) bool {
				return l.Status(node).Phase != v1.PhaseUpToDate || len(l.Status(node).History) == 0
			})
		})
	}
	updated("stays", "after", "again")

	// Two replicas see these deletions.
	deleteNode(l, "after")
	deleteNode(l, "before")
	deleteNode(l, "again")
	l.Host("again").RegisterNode()
	l.Kubectl("delete", "updateoverride", "during")
	l.WaitForNode("during", v1.PhaseDraining, v1.ReasonDisruptionBudget)
	deleteNode(l, "during")
	// Its replacement would block the next drain.
	l.Kubectl("delete", "--namespace=default", "poddisruptionbudget/db")
	// A NodeUpdate that a person deletes is no deleted node, and its attempt stays on record.
	l.Kubectl("delete", "nodeupdate", "stays")
	l.AddNodes(lab.NodeSpec{Name: "joins"})
	l.WaitForNode("joins", v1.PhaseWaiting, v1.ReasonNextRollout)
	for node, attempts := range map[string]int{"after": 1, "before": 0, "again": 1, "during": 1} {
		waitForDeletion(l, node, attempts)
	}

	// No status writer sees this node's update or its deletion.
	l.Service(lab.StatusWriter).Kill()
	l.Kubectl("delete", "updateoverride", "unwatched")
	l.Wait("the update of unwatched", func() bool { return l.Host("unwatched").Reboots() == 1 && l.Grant("unwatched").ID == "" })
	deleteNode(l, "unwatched")
	l.Service(lab.StatusWriter).Start()
	waitForDeletion(l, "unwatched", 1)

	// Nothing of Refit's that could tell is running when this node is deleted.
	down := []lab.ServiceName{lab.Bus, lab.Scheduler, lab.StatusWriter}
	for _, name := range slices.Backward(down) {
		l.Service(name).Kill()
	}
	deleteNode(l, "unseen")
	for _, name := range down {
		l.Service(name).Start()
	}
	waitForDeletion(l, "unseen", 0)
	l.Host("again").RestartAgent()
	l.WaitForNode("again", v1.PhaseUpToDate, "")
	l.Wait("the rollout to finish", func() bool { return l.Policy("all").Status.Rollouts[0].Finished != nil })
	l.Service(lab.Bus).Kill()

	fleet := fleetHistory(t, l)
	var got []string
	for _, u := range fleet.Updates {
		got = append(got, u.NodeName()+" "+u.Outcome())
	}
	for _, n := range fleet.Deleted {
		got = append(got, fmt.Sprintf("%s left on %s under %s, seen: %t", n.Name, n.Last.Version, n.Last.Policy, n.LastSeen.IsZero()))
		if n.UID == "" || n.Joined.IsZero() || n.Last.Driver == "" || n.Last.Compliance.State == "" {
			t.Errorf("facts are missing from %+v", n)
		}
	}
	slices.Sort(got)
	if diff := cmp.Diff([]string{
		"after (deleted) Updated", "after left on 1.21.0 under all, seen: true",
		"again (deleted) Updated", "again left on 1.21.0 under all, seen: true",
		"before left on 1.20.0 under all, seen: true",
		"during (deleted) NodeDeleted", "during left on 1.20.0 under all, seen: true",
		"stays Updated",
		"unseen left on 1.20.0 under all, seen: false",
		"unwatched (deleted) Updated", "unwatched left on 1.21.0 under all, seen: true",
	}, got); diff != "" || len(fleet.Missing) > 0 {
		t.Errorf("missing: %q; history (-want +got):\n%s", fleet.Missing, diff)
	}

	report := refit(t, l, 0, "report")
	text := reportText(report.stdout)
	golden(t, "report-come-and-go", text[strings.Index(text, "Nodes of the rollout"):strings.Index(text, "Steps of the completed")]+report.stderr)
	if expectMentions(t, text, "Nodes updated 4"); strings.Contains(text, "Not shown") {
		t.Errorf("the report lacks an update:\n%s", text)
	}
	l.Kubectl("delete", "--raw", "/api/v1/namespaces/default/events")
	golden(t, "history-deleted", refit(t, l, 0, "history", "unwatched").stdout+"\n"+refit(t, l, 0, "history", "again").stdout)
	expectMentions(t, refit(t, l, 0, "history", "during").stdout, "NodeDeleted: The Node was deleted in step Drain")
	expectMentions(t, refit(t, l, 0, "history", "unseen").stdout, "has not cordoned, drained or rebooted unseen", "between ")
	expectMentions(t, l.OnCall().Refit("history"), "unwatched (deleted)")

	limited := account(t, l.ControlPlane, "reader-without-record", historyReader)
	for _, command := range []string{"history", "report"} {
		got := run(t, limited, "", command)
		expectMentions(t, got.stderr, "Deleted nodes, and attempts before each node's last 5, are missing", "nodehistories")
		if expectMentions(t, got.stdout, lab.NewVersion); got.code != 0 {
			t.Errorf("refit %s without the right: exit code %d", command, got.code)
		}
	}
}

func TestTheRecordStopsNoRolloutAndOutlastsAnUninstall(t *testing.T) {
	t.Parallel()
	l := labtest.NewAlone(t, controlplane.Options{}, lab.Options{Nodes: lab.Nodes(2, lab.NodeSpec{}), Stopped: []lab.ServiceName{lab.StatusWriter}})
	for _, name := range lab.ServiceNames {
		// The status writer loses a right, and any service may outlive its role by a moment.
		l.Observer.Allow(observer.Forbidden, name.Account())
	}
	const crd, role = "crd/nodehistories.refit.dev", "clusterrole/refit-status-writer"
	l.Kubectl("delete", crd)
	l.Service(lab.StatusWriter).Start()
	l.ApplyPolicy("all", "")
	l.WaitUntilUpdated()
	got := refit(t, l, 0, "history")
	expectMentions(t, got.stdout+got.stderr, "n1", "the cluster has no CRD for NodeHistory")
	expectMentions(t, refit(t, l, 2, "doctor").stdout, "nodehistories.refit.dev")

	// What happens meanwhile waits in memory, first for the CRD and then for the right.
	l.Wait("the attempt of n1", func() bool { return len(l.Status("n1").History) == 1 })
	deleteNode(l, "n1")
	l.Apply(strings.Replace(l.Kubectl("get", role, "-o", "yaml"), "- nodehistories\n", "- nothing\n", 1))
	var installed []string
	for document := range strings.SplitSeq(labtest.Manifests(t, ""), "\n---\n") {
		if strings.Contains(document, "nodehistories") {
			installed = append(installed, document)
		}
	}
	l.Apply(installed[slices.IndexFunc(installed, func(document string) bool { return strings.Contains(document, "kind: CustomResourceDefinition") })])
	l.Kubectl("wait", "--for=condition=Established", crd)
	l.AddNodes(lab.NodeSpec{Name: "n3", Version: lab.NewVersion})
	l.WaitForNode("n3", v1.PhaseUpToDate, "")
	l.Wait("a request to be refused", func() bool { return l.Service(lab.StatusWriter).Metric("refit_api_requests_total", `code="403"`) > 0 })
	expectMentions(t, refit(t, l, 0, "history").stderr, "the cluster has no NodeHistory")
	l.Apply(strings.Join(installed, "\n---\n"))
	waitForDeletion(l, "n1", 1)

	// With no days, the status writer makes no request for the record.
	off := l.Service(lab.StatusWriter).Restart("--history-days=0")
	version := l.Kubectl("get", "nodehistory", v1.CurrentHistoryName, "-o", "jsonpath={.metadata.resourceVersion}")
	deleteNode(l, "n3")
	l.AddNodes(lab.NodeSpec{Name: "n4", Version: lab.NewVersion})
	l.WaitForNode("n4", v1.PhaseUpToDate, "")
	l.Must(off.Terminate(10 * time.Second))
	expectMentions(t, l.Kubectl("get", "nodehistory", v1.CurrentHistoryName, "-o", "jsonpath={.metadata.resourceVersion}"), version)

	for _, name := range lab.ServiceNames {
		l.Service(name).Kill()
	}
	refit(t, l, 0, "uninstall")
	expectMentions(t, refit(t, l, 0, "history").stdout, "n1 (deleted)")
	expectMentions(t, refit(t, l, 0, "uninstall", "--delete-policies").stdout, "nodehistories.refit.dev", "updatecatalogs.refit.dev")
}
