package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sys/unix"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/refit-operator/refit/cmd/refit/internal/status"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/labtest"
)

// watchOutput can be read while the command runs.
type watchOutput struct {
	mu   sync.Mutex
	text strings.Builder
}

func (o *watchOutput) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(data)
}

func (o *watchOutput) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

func (o *watchOutput) await(l *labtest.Lab, text string) {
	l.Wait(fmt.Sprintf("the watch to show %q", text), func() bool { return strings.Contains(o.String(), text) })
}

func watchInPipe(t *testing.T, l *labtest.Lab, args ...string) (*exec.Cmd, *watchOutput) {
	cmd, output := command(t, l.Kubeconfig(), append([]string{"watch"}, args...)...), &watchOutput{}
	cmd.Stdout = output
	l.Must(cmd.Start())
	return cmd, output
}

// watchInTerminal runs the command on a pseudo-terminal of 80 columns.
func watchInTerminal(t *testing.T, l *labtest.Lab, kubeconfig string) (cmd *exec.Cmd, output *watchOutput, resize func(columns uint16)) {
	outer, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	l.Must(err)
	t.Cleanup(func() { _ = outer.Close() })
	l.Must(unix.IoctlSetPointerInt(int(outer.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(outer.Fd()), unix.TIOCGPTN)
	l.Must(err)
	inner, err := os.OpenFile(fmt.Sprintf("/dev/pts/%d", number), os.O_RDWR|unix.O_NOCTTY, 0)
	l.Must(err)
	defer func() { _ = inner.Close() }()
	resize = func(columns uint16) {
		l.Must(unix.IoctlSetWinsize(int(outer.Fd()), unix.TIOCSWINSZ, &unix.Winsize{Row: 24, Col: columns}))
	}
	resize(80)
	cmd, output = command(t, kubeconfig, "watch"), &watchOutput{}
	cmd.Stdout, cmd.Env = inner, append(cmd.Env, "NO_COLOR=1")
	l.Must(cmd.Start())
	go func() { _, _ = io.Copy(output, outer) }()
	return cmd, output, resize
}

// watchSuspend does what Ctrl-Z and fg do.
func watchSuspend(l *labtest.Lab, cmd *exec.Cmd, screen *watchOutput) {
	l.Must(cmd.Process.Signal(unix.SIGTSTP))
	l.Wait("the watch to give the screen back and stop", func() bool {
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
		l.Must(err)
		return strings.Contains(string(status), "(stopped)") && strings.HasSuffix(screen.String(), "\x1b[?25h\x1b[?1049l")
	})
	l.Must(cmd.Process.Signal(unix.SIGCONT))
	screen.await(l, "\x1b[?1049l\x1b[?1049h")
}

func TestWatchFollowsARolloutToItsEnd(t *testing.T) {
	l := labtest.New(t, lab.Options{Nodes: []lab.NodeSpec{{Name: "n1", Zone: "east"}, {Name: "n2", Zone: "west"}}})
	l.ApplyPolicy("all", "paused: true")
	l.WaitForNode("n1", v1.PhaseWaiting, v1.ReasonPaused)
	l.WaitForNode("n2", v1.PhaseWaiting, v1.ReasonPaused)
	l.WaitForPolicy("all", v1.PolicyProgressing, metav1.ConditionFalse, v1.ReasonPaused)
	statusSettle(t, l, "all")

	proxy, err := l.NewProxy()
	l.Must(err)
	closeProxy := sync.OnceFunc(proxy.Close)
	defer closeProxy()
	reader, err := clientcmd.BuildConfigFromFlags("", account(t, l.ControlPlane, "watcher", "[{apiGroups: ['*'], resources: ['*'], verbs: [get, list, watch]}]"))
	l.Must(err)
	proxied := filepath.Join(t.TempDir(), "kubeconfig")
	l.Must(l.WriteKubeconfig(proxied, proxy.URL(), reader.BearerToken))
	l.Wait("the role to apply", func() bool { return run(t, proxied, "", "status").code == 0 })

	live, screen, resize := watchInTerminal(t, l, proxied)
	inText, text := watchInPipe(t, l, "--until-done")
	inJSON, events := watchInPipe(t, l, "all", "--until-done", "-o", "json")
	text.await(l, "policy all")
	events.await(l, `"kind":"policy"`)
	screen.await(l, "west 0/1 .")
	golden(t, "watch-paused", text.String())

	// A step shows only if it lasts.
	l.Host("n1").StayOff()
	l.ApplyPolicy("all", "{}")
	text.await(l, "node n1 Rebooting")
	l.Wait("n1 to go down", l.Host("n1").Off)
	l.Host("n1").PowerOn()
	l.Must(inText.Wait())
	l.Must(inJSON.Wait())
	l.ExpectReboots("n1", "n2")
	expectMentions(t, text.String(), "node n1 UpToDate 1.21.0", "node n2 UpToDate 1.21.0", "policy all 2/2 up to date; UpToDate")
	var phases []v1.Phase
	for line := range strings.Lines(events.String()) {
		var event status.Event
		if l.Must(json.Unmarshal([]byte(line), &event)); event.Name == "n1" {
			phases = append(phases, event.Phase)
		}
	}
	if phases[0] != v1.PhaseWaiting || !slices.ContainsFunc(phases, v1.Phase.HoldsSlot) || phases[len(phases)-1] != v1.PhaseUpToDate {
		t.Errorf("n1 went through %v", phases)
	}

	screen.await(l, "all [####################] 100% 2/2")
	watchSuspend(l, live, screen)
	resize(20)
	screen.await(l, "all [##############…")
	resize(80)
	closeProxy()
	screen.await(l, "STALE: lost the connection to the cluster")
	l.Must(live.Process.Signal(os.Interrupt))
	l.Must(live.Wait())
	screen.await(l, "\x1b[?25h\x1b[?1049lWARNING")
}
