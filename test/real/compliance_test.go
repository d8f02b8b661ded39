//go:build real

package real

import (
	"encoding/csv"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/labtest"
	"github.com/refit-operator/refit/test/lab/packagehost"
	"github.com/refit-operator/refit/test/lab/process"
)

// complianceCSV ignores the exit code, which is 2 for most of these fleets.
func complianceCSV(t *testing.T, l *labtest.Lab, args ...string) string {
	out, _ := exec.CommandContext(t.Context(), labtest.Programs(t).Path("refit"), append([]string{"compliance", "-o", "csv", "--kubeconfig", l.Kubeconfig()}, args...)...).Output()
	return string(out)
}

// column has the values by node, as in "n1=Overdue n2=Compliant".
func column(l *labtest.Lab, table, name string) string {
	records, err := csv.NewReader(strings.NewReader(table)).ReadAll()
	l.Must(err)
	var values []string
	for _, record := range records[min(1, len(records)):] {
		values = append(values, record[0]+"="+record[slices.Index(records[0], name)])
	}
	slices.Sort(values)
	return strings.Join(values, " ")
}

func TestOnlyAHostThatIsProvenToHaveAFixIsFixed(t *testing.T) {
	withAptAndDnf(t, func(t *testing.T, mirror *packagehost.Mirror) {
		old := pkg("ssl", "1-1")
		mirror.Publish(old, pkg("tool", "1-1"), fix("ssl", "2-1", "CVE-2027-0001"))
		f := newFleet(t, mirror, 3, old, pkg("tool", "1-1"))
		ask := []string{"--cve", "CVE-2027-0001"}
		if mirror.Distribution.Driver() == "apt" {
			ask = append(ask, "--fixed-in", "ssl=2-1")
		}
		waitFor := func(name, want string) {
			t.Helper()
			f.Wait(name+" to be "+want, func() bool { return column(f.Lab, complianceCSV(t, f.Lab, ask...), name) == want })
		}
		const spec = "packages: {newSetEvery: 1s}\ndeadline: 30d\ndeadlineBySeverity: {security: 1s}"
		f.ApplyPolicy("all", "paused: true\n"+spec)
		waitFor("state", "n1=Overdue n2=Overdue n3=Overdue")
		before := f.Status("n2").Compliance.List
		f.Host("n2").Packages.Hold("ssl")
		f.Wait("n2 to report its hold", func() bool { return !slices.Contains([]string{"", before}, f.Status("n2").Compliance.List) })
		waitFor("cve_state", "n1=Affected n2=Affected n3=Affected")

		f.ApplyPolicy("all", spec)
		waitFor("cve_state", "n1=Fixed n2=Affected n3=Fixed")
		waitFor("state", "n1=Compliant n2=Overdue n3=Compliant")

		// A later set only carries the fix. A host whose mirror lacks it takes that set's name, and is offered nothing.
		f.Host("n2").DeleteNode()
		mirror.Publish(fix("tool", "2-1"))
		f.waitForSet(pkg("ssl", "2-1"), pkg("tool", "2-1"))
		// A node that joins during a rollout, or within its last second, would wait for the next.
		f.Wait("the last rollout to be over", func() bool {
			last := f.Policy("all").Status.Rollouts[0]
			return f.Host("n1").Packages.Installed()["tool"] == "2-1" && last.Finished != nil && time.Since(last.Finished.Time) > 2*time.Second
		})
		behind := packagehost.NewMirror(t, mirror.Distribution)
		behind.Publish(old, fix("other", "1-1"))
		_, kernel := mirror.Distribution.Kernel(1)
		f.AddNodes(lab.NodeSpec{Name: "n4", Image: behind.NewHost(append(kernel, old)...), AgentFlags: []string{"--check-interval=5s"}})
		f.Wait("n4 to take the set's name", func() bool { return f.runs("n4", f.Status("n1").Version) })
		waitFor("state", "n1=Compliant n2=Deleted n3=Compliant n4=Unknown")
		waitFor("lacks", "n1= n2=1 security update (ssl) n3= n4=updates of its patch set that its repositories do not serve (ssl)")
		waitFor("cve_state", "n1=Fixed n2= n3=Fixed n4=Unknown")

		behind.Publish(fix("ssl", "2-1", "CVE-2027-0001"))
		waitFor("cve_state", "n1=Fixed n2= n3=Fixed n4=Fixed")
	})
}

func TestASpreadsheetShowsAHostsTextAsText(t *testing.T) {
	if _, err := exec.LookPath("ssconvert"); err != nil {
		t.Fatal("This test needs ssconvert, from the package gnumeric.")
	}
	l := labtest.New(t, lab.Options{Nodes: lab.Nodes(1, lab.NodeSpec{})})
	_, err := l.Kube.CoreV1().Nodes().Create(t.Context(), &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: "odd"}, Status: corev1.NodeStatus{NodeInfo: corev1.NodeSystemInfo{OSImage: "=111*3", KernelVersion: "=222*2"}},
	}, metav1.CreateOptions{})
	l.Must(err)
	l.Wait("the node's status", func() bool { return l.Status("odd").OS != "" })
	calculated := func(table string) string {
		in, out := filepath.Join(t.TempDir(), "in.csv"), filepath.Join(t.TempDir(), "out.csv")
		l.Must(os.WriteFile(in, []byte(table), 0o600))
		_, err := process.Run(t.Context(), "", "", "ssconvert", "--recalc", in, out)
		l.Must(err)
		shown, err := os.ReadFile(out)
		l.Must(err)
		return string(shown)
	}
	table := complianceCSV(t, l)
	if shown := calculated(table); !strings.Contains(shown, "=111*3") || !strings.Contains(shown, "=222*2") {
		t.Errorf("the spreadsheet shows:\n%s", shown)
	}
	if shown := calculated(strings.ReplaceAll(table, "'=", "=")); !strings.Contains(shown, "333") {
		t.Errorf("the spreadsheet calculates nothing even without the quotes, so this test shows nothing:\n%s", shown)
	}
}
