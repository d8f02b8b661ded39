package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/controlplane"
	"github.com/refit-operator/refit/test/lab/labtest"
	"github.com/refit-operator/refit/test/lab/process"
)

func fixture(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// followManual runs the kubectl commands that docs/guides/migrating.md gives under a lead.
func followManual(t *testing.T, l *labtest.Lab, lead string) {
	t.Helper()
	block := regexp.MustCompile("(?s)" + lead + "\n\n```sh\n(.*?)\n```").FindStringSubmatch(readDoc(t, "docs/guides/migrating.md"))
	if block == nil {
		t.Fatalf("the manual has no commands after %q", lead)
	}
	for line := range strings.Lines(block[1]) {
		args := strings.Fields(strings.ReplaceAll(line, "'", ""))[1:]
		if args[0] != "patch" {
			args = append(args, "--timeout=60s")
		}
		l.Kubectl(args...)
	}
}

func TestImportedPoliciesFinishOnceTheManualHasRemovedTheirTools(t *testing.T) {
	t.Parallel()
	brupopNode := lab.NodeSpec{Labels: map[string]string{"bottlerocket.aws/updater-interface-version": "2.0.0"}}
	kuredNode := lab.NodeSpec{Driver: lab.Sentinel, Labels: map[string]string{"pool": "debian"}}
	nodes := append(lab.Nodes(2, brupopNode), lab.Nodes(4, kuredNode)[2:]...)
	l := labtest.NewAlone(t, controlplane.Options{ControllerManagerFlags: []string{"--controllers=namespace-controller"}}, lab.Options{Nodes: nodes})
	webhook, err := process.ReservePort()
	l.Must(err)
	defer webhook.Release()
	// Every window is open now, and stays so past midnight.
	now := time.Now().UTC()
	days := fmt.Sprintf("%.3s,%.3s", now.Weekday(), now.AddDate(0, 0, 1).Weekday())
	fill := strings.NewReplacer("DAYS", days, "WEBHOOK", webhook.Address())
	l.Apply(fill.Replace(fixture(t, "kured.manifests")))
	l.Apply(fill.Replace(fixture(t, "brupop.manifests")))
	l.Apply("{apiVersion: brupop.bottlerocket.aws/v1, kind: BottlerocketShadow, metadata: {name: brs-n1, namespace: brupop-bottlerocket-aws}}")
	l.Kubectl("patch", "crd", "bottlerocketshadows.brupop.bottlerocket.aws", "--type=json", "-p",
		`[{"op":"replace","path":"/spec/versions/0/storage","value":false},{"op":"replace","path":"/spec/versions/1/storage","value":true}]`)
	l.Run(lab.Workload{Name: "web", On: []string{"n1", "n2", "n3", "n4"}})
	l.Kubectl("-n", "kube-system", "rollout", "status", "daemonset/kured", "--timeout=60s")
	l.Kubectl("-n", "brupop-bottlerocket-aws", "rollout", "status", "daemonset/brupop-agent", "--timeout=60s")

	for _, tool := range []string{"brupop", "kured"} {
		values := filepath.Join(t.TempDir(), "values.yaml")
		live := refit(t, l, 0, "import", tool, "--values-out", values)
		listed := run(t, "", l.Kubectl("get", "daemonsets,deployments", "-A", "-o", "yaml"), "import", tool, "-")
		if listed.stdout != live.stdout {
			t.Errorf("%s: kubectl's output gives %+v, but the cluster gives %s", tool, listed, live.stdout)
		}
		_, err := l.Lab.Kubectl(l.Context(), refit(t, l, 0, "manifests", "-f", values).stdout, "apply", "--server-side", "--field-manager=lab", "--dry-run=server", "-f", "-")
		l.Must(err)
		_, err = l.Lab.Kubectl(l.Context(), live.stdout, "apply", "--validate=strict", "-f", "-")
		l.Must(err)
	}
	for _, node := range nodes {
		l.WaitForNode(node.Name, "", v1.ReasonOtherUpdater)
	}
	l.ExpectReboots()

	followManual(t, l, "For kured:")
	followManual(t, l, "For brupop:")
	l.WaitUntilUpdated()
	l.ExpectReboots("n1", "n2", "n3", "n4")
	expectRefusals(t, l.Kubeconfig(), []string{"import kured", "import brupop"}, "the cluster holds no settings of")
	expectRefusals(t, account(t, l.ControlPlane, "nobody", "[]"), []string{"import kured"}, "forbidden", "ask an administrator")
}

func TestImportGivesTheSamePolicyHoweverAFileWasSaved(t *testing.T) {
	t.Parallel()
	for _, tool := range []string{"brupop", "kured"} {
		clean := strings.ReplaceAll(fixture(t, tool+".manifests"), "DAYS", "Sat,Sun")
		want := run(t, "", clean, "import", tool, "-")
		golden(t, "import-"+tool, want.stdout+want.stderr)
		for form, text := range map[string]string{
			"Windows line ends": strings.ReplaceAll(clean, "\n", "\r\n"),
			"a byte order mark": "\ufeff" + clean,
			"bare numbers":      regexp.MustCompile(`value: "(\d+)"`).ReplaceAllString(clean, "value: $1"),
			"flags in two":      regexp.MustCompile(`(?m)^( +- )(--[a-z-]+)=(.*)$`).ReplaceAllString(clean, "$1$2\n$1$3"),
			"days in capitals":  strings.ReplaceAll(clean, "Sat,Sun", "SAT,SUN"),
		} {
			if got := run(t, "", text, "import", tool, "-"); got.code != 0 || got.stdout != want.stdout {
				t.Errorf("%s with %s: got %+v, want %s", tool, form, got, want.stdout)
			}
		}
	}
}

func TestImportRefusesInOneLineAndLosesNothing(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	files := map[string]string{
		"kured": fixture(t, "kured.manifests"), "brupop": fixture(t, "brupop.manifests"), "empty": "",
		"prose": "Dear all,\nthe nodes: are due: today", "other": "replicaCount: 3\nimage: {tag: v1}", "large": strings.Repeat("#", 1<<20+1),
		"mine": "configuration: {rebootDays: [sa]}",
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for line, want := range map[string]string{
		"import kured DIR/brupop": "no settings of kured", "import brupop DIR/kured": "no settings of brupop",
		"import kured DIR/other": "no settings of kured", "import brupop DIR/other": "no settings of brupop",
		"import kured DIR/empty": "no settings of kured", "import kured DIR/prose": "line 2",
		"import kured DIR/large": "limit of 1 MiB", "import kured DIR/absent": "no such file",
		"import fluo": "name brupop or kured", "import kured": "no cluster is configured",
		"import kured DIR/mine --values-out DIR/mine": "exists with other content",
	} {
		expectRefusals(t, filepath.Join(dir, "none"), []string{strings.ReplaceAll(line, "DIR", dir)}, want)
	}
	if kept, _ := os.ReadFile(filepath.Join(dir, "mine")); string(kept) != files["mine"] {
		t.Errorf("the input became %q", kept)
	}
}
