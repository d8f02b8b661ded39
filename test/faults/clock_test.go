//go:build faults

package faults

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/labtest"
	"github.com/refit-operator/refit/test/lab/process"
)

// skewedAgent builds the real agent with an overlay on package time, so that
// all of it, TLS included, sees a wall clock that is off. As on a real host
// with a wrong date, the monotonic and boot clocks are right.
func skewedAgent(t *testing.T, skew time.Duration) string {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	root, err := process.RepositoryRoot()
	must(err)
	goroot, err := process.Run(t.Context(), root, "", "go", "env", "GOROOT")
	must(err)
	original := filepath.Join(strings.TrimSpace(goroot), "src", "time", "time.go")
	source, err := os.ReadFile(original)
	must(err)
	const read = "func Now() Time {\n\tsec, nsec, mono := runtimeNow()\n"
	if !strings.Contains(string(source), read) {
		t.Fatalf("time.Now in %s is not as this test knows it", original)
	}
	// The linker sets the skew, so that all skews share the compiled packages.
	skewed := strings.Replace(string(source), read, read+"\tsec += int64(skew / Second)\n", 1) + "\nvar skewText string\nvar skew, _ = ParseDuration(skewText)\n"

	dir := t.TempDir()
	must(os.WriteFile(dir+"/time.go", []byte(skewed), 0o600))
	must(os.WriteFile(dir+"/overlay.json", fmt.Appendf(nil, `{"Replace":{%q:%q}}`, original, dir+"/time.go"), 0o600))
	_, err = process.Run(t.Context(), root, "", "go", "build", "-overlay="+dir+"/overlay.json",
		"-ldflags=-w -X time.skewText="+skew.String(), "-o", dir+"/refit-agent", "./cmd/refit-agent")
	must(err)
	return dir + "/refit-agent"
}

func TestAgentsWhoseClocksAreHoursOffUpdateInsideTheWindow(t *testing.T) {
	t.Parallel()
	skews := map[string]time.Duration{"behind": -30 * time.Hour, "ahead": 30 * time.Hour, "days-behind": -72 * time.Hour}
	var nodes []lab.NodeSpec
	for name, skew := range skews {
		nodes = append(nodes, lab.NodeSpec{Name: name, AgentProgram: skewedAgent(t, skew)})
	}
	l := labtest.New(t, lab.Options{Nodes: nodes})

	// By the clock of the agent that is ahead, this one is open.
	l.ApplyPolicy("all", fmt.Sprintf("schedule: {windows: [{start: %q, duration: 2h}]}", time.Now().UTC().Add(5*time.Hour).Format("15:04")))
	l.WaitForNode("behind", v1.PhaseWaiting, v1.ReasonWindowClosed)
	l.WaitForNode("ahead", v1.PhaseWaiting, v1.ReasonWindowClosed)
	l.ApplyPolicy("all", openUntil(time.Now().Add(time.Hour)))
	l.WaitUntilUpdated("behind", "ahead")
	l.ExpectReboots("behind", "ahead")

	// The bus's certificate is backdated by two days.
	l.Wait("the agent that is days behind to blame its clock", func() bool {
		return strings.Contains(l.Host("days-behind").Agent().Output(), "not valid at the time on this host's clock")
	})
	for name, skew := range skews {
		agent := l.Host(name).Agent()
		l.Wait("the agent to log", func() bool { return strings.Contains(agent.Output(), "\n") })
		line, _, _ := strings.Cut(agent.Output(), "\n")
		var entry struct{ Time time.Time }
		l.Must(json.Unmarshal([]byte(line), &entry))
		if off := time.Until(entry.Time); (off - skew).Abs() > time.Hour {
			t.Errorf("the clock of %s is off by %s, want %s", name, off, skew)
		}
	}
}
