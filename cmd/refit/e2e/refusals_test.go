package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/controlplane"
	"github.com/refit-operator/refit/test/lab/labtest"
	"github.com/refit-operator/refit/test/lab/process"
)

var (
	// aboutANode and aboutTheCluster are all command lines that need a cluster with Refit.
	aboutANode      = []string{"why NODE", "hold NODE", "release NODE", "retry NODE", "reboot NODE", "history NODE", "tail --node NODE", "patches --node NODE", "maintain NODE -- true"}
	aboutTheCluster = []string{"plan", "patches", "compliance", "status", "watch", "dashboard --listen 127.0.0.1:0", "pause", "resume", "approve", "rollback", "expedite --for 1h --reason x", "history", "report", "tail", "nats", "doctor", "export all"}
	needNoRefit     = []string{"windows", "import", "manifests", "uninstall", "version", "completion", "help"}
)

func expectRefusals(t *testing.T, kubeconfig string, lines []string, wanted ...string) {
	t.Helper()
	for _, line := range lines {
		got := run(t, kubeconfig, "", strings.Fields(strings.ReplaceAll(line, "NODE", "nowhere"))...)
		lacks := func(want string) bool { return !strings.Contains(got.stderr, want) }
		if got.code != 1 || got.stdout != "" || strings.Count(got.stderr, "\n") != 1 || slices.ContainsFunc(wanted, lacks) {
			t.Errorf("refit %s: want exit code 1 and one line with %q, got %+v", line, wanted, got)
		}
	}
}

func TestEveryCommandIsAccountedForHereAndInTheManual(t *testing.T) {
	t.Parallel()
	var known []string
	for _, line := range slices.Concat(aboutANode, aboutTheCluster, needNoRefit) {
		known = append(known, strings.Fields(line)[0])
	}
	manual := readDoc(t, "docs/reference/cli.md")
	listed := regexp.MustCompile(`(?m)^  ([a-z]+)  +[A-Z]`).FindAllStringSubmatch(run(t, "", "", "--help").stdout, -1)
	if len(listed) < len(aboutTheCluster) {
		t.Fatalf("the help lists only %q", listed)
	}
	for _, match := range listed {
		name := match[1]
		if !slices.Contains(known, name) {
			t.Errorf("no test shows how %s fails", name)
		}
		if name != "help" && !strings.Contains(manual, "`refit "+name) {
			t.Errorf("docs/reference/cli.md lacks %s", name)
		}
		if !slices.Contains([]string{"help", "completion", "version"}, name) && !strings.Contains(run(t, "", "", name, "--help").stdout, "Examples:") {
			t.Errorf("the help of %s has no example", name)
		}
	}
}

func TestWithoutAClusterOrRefitEachCommandSaysWhatToDo(t *testing.T) {
	t.Parallel()
	all := slices.Concat(aboutANode, aboutTheCluster)
	expectRefusals(t, filepath.Join(t.TempDir(), "none"), all, "no cluster is configured", "KUBECONFIG")

	plane, err := controlplane.Start(t.Context(), controlplane.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer plane.Stop()
	expectRefusals(t, plane.Kubeconfig(), all, "has no Refit")

	expired := filepath.Join(t.TempDir(), "expired")
	if err := plane.WriteKubeconfig(expired, plane.Config.Host, "expired"); err != nil {
		t.Fatal(err)
	}
	expectRefusals(t, expired, all, "log in again")

	plane.KillAPIServer()
	expectRefusals(t, plane.Kubeconfig(), all, "cannot reach the cluster at 127.0.0.1:", "--context")
}

func TestWithoutPermissionOrTheNodeEachCommandSaysWhatToDo(t *testing.T) {
	t.Parallel()
	l := labtest.New(t, lab.Options{Nodes: lab.Nodes(1, lab.NodeSpec{})})
	l.ApplyPolicy("all", "paused: true")
	l.WaitForNode("n1", "Waiting", "Paused")

	expectRefusals(t, account(t, l.ControlPlane, "nobody", "[]"), slices.Concat(aboutANode, aboutTheCluster), "forbidden", "ask an administrator")
	expectRefusals(t, l.Kubeconfig(), aboutANode, `no node "nowhere"`, "kubectl get nodeupdates")
	expectRefusals(t, l.Kubeconfig(), []string{"plan x", "status x", "watch x", "pause x", "resume x", "approve x", "rollback x", "expedite x --cancel", "report x", "export x", "compliance x"}, `no policy "x"`, "all")

	expectMentions(t, refit(t, l, 0, "__complete", "why", "").stdout, "n1\n")
	expectMentions(t, refit(t, l, 0, "__complete", "pause", "a").stdout, "all\n")
}

func readDoc(t *testing.T, path string) string {
	t.Helper()
	root, err := process.RepositoryRoot()
	if err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(filepath.Join(root, path))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
