package e2e

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/labtest"
)

// natsOnTerminal returns what a command prints on a pseudo-terminal.
func natsOnTerminal(l *labtest.Lab, cmd *exec.Cmd) string {
	outer, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	l.Must(err)
	defer func() { _ = outer.Close() }()
	l.Must(unix.IoctlSetPointerInt(int(outer.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(outer.Fd()), unix.TIOCGPTN)
	l.Must(err)
	inner, err := os.OpenFile(fmt.Sprintf("/dev/pts/%d", number), os.O_RDWR|unix.O_NOCTTY, 0)
	l.Must(err)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = inner, inner, inner
	l.Must(cmd.Start())
	l.Must(inner.Close())
	// The read ends with an error once the command has ended.
	printed, _ := io.ReadAll(outer)
	if err := cmd.Wait(); err != nil {
		l.Must(fmt.Errorf("%s: %w\n%s", cmd, err, printed))
	}
	return string(printed)
}

func TestNATSGivesTheStockCLIAReadOnlyContextAndRemovesIt(t *testing.T) {
	t.Parallel()
	l := historyLab(t, lab.Options{})
	program, err := lab.NATSProgram(t.Context())
	l.Must(err)
	config := t.TempDir()
	env := []string{"XDG_CONFIG_HOME=" + config, "XDG_DATA_HOME=" + t.TempDir(), "PATH=" + filepath.Dir(program)}
	refitNATS := func(kubeconfig string, args ...string) *exec.Cmd {
		cmd := command(t, kubeconfig, append([]string{"nats"}, args...)...)
		cmd.Env = append(cmd.Env, env...)
		return cmd
	}
	stock := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), program, append([]string{"--context", "refit"}, args...)...)
		cmd.Env = env
		return cmd
	}
	expect := func(cmd *exec.Cmd, code int, text string) {
		t.Helper()
		if printed, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != code || !strings.Contains(string(printed), text) {
			t.Errorf("%s: exit code %d, want %d and %q in:\n%s", cmd, cmd.ProcessState.ExitCode(), code, text, printed)
		}
	}
	contexts := filepath.Join(config, "nats", "context")
	l.Must(os.MkdirAll(contexts, 0o700))
	own := map[string]string{filepath.Join(contexts, "mine.json"): `{"url": "nats://127.0.0.1:1"}`, filepath.Join(config, "nats", "context.txt"): "mine"}
	for path, content := range own {
		l.Must(os.WriteFile(path, []byte(content), 0o600))
	}
	expect(refitNATS(l.Kubeconfig(), "--name", "mine"), 1, "refit did not write it")
	expect(refitNATS(l.Kubeconfig(), "--name", "../mine"), 1, "cannot name a context")

	killed := tailStart(t, l, refitNATS(l.Kubeconfig()))
	killed.await(l, "stdout", "Ctrl-C")
	expect(refitNATS(l.Kubeconfig()), 1, "another refit nats")
	l.Must(killed.Process.Kill())
	_ = killed.Wait()

	serving := tailStart(t, l, refitNATS(l.Kubeconfig()))
	serving.await(l, "stdout", "Ctrl-C")
	golden(t, "nats", serving.read("stdout"))
	path := filepath.Join(contexts, "refit.json")
	if info, err := os.Stat(path); err != nil || info.Mode() != 0o600 {
		t.Errorf("the context is %v (%v), want mode 0600", info, err)
	}
	l.Service(lab.Bus).Restart()
	serving.await(l, "stderr", "Reconnected.")

	direct := refitNATS(l.Kubeconfig(), "--", "sub", "refit.v1.event.>")
	direct.Env = append(direct.Env, "NATS_TOKEN=for-another-server")
	subscribers := []tailRun{tailStart(t, l, stock("sub", "refit.v1.event.>")), tailStart(t, l, direct)}
	for _, subscriber := range subscribers {
		l.Wait("nats sub to subscribe", func() bool {
			return strings.Contains(subscriber.read("stdout")+subscriber.read("stderr"), "Subscribing on")
		})
	}
	expect(stock("pub", "refit.v1.event.policy.all", `{"reason":"Typed"}`), 1, "Permissions Violation")
	for _, subscriber := range subscribers {
		l.Wait("nats sub to print an event", func() bool {
			if strings.Contains(subscriber.read("stdout"), "RolloutStarted") {
				return true
			}
			tailPublish(l, bus.Topic{Policy: "all"}, bus.Event{Reason: "RolloutStarted"})
			return false
		})
	}
	tailPublish(l, bus.Topic{Policy: "once"}, bus.Event{Reason: "RolloutFinished"})
	subscribers[0].await(l, "stdout", "RolloutFinished")
	expectMentions(t, natsOnTerminal(l, refitNATS(l.Kubeconfig(), "--", "stream", "view", "EVENTS", "--subject", "refit.v1.event.policy.once")), "RolloutFinished")
	if events := refit(t, l, 0, "tail", "--no-follow").stdout; strings.Contains(events, "Typed") {
		t.Errorf("the viewer published:\n%s", events)
	}
	// The real CLI fails only with 1, as refit does, so a shell stands in for it.
	failing := refitNATS(l.Kubeconfig(), "--", "-c", "exit 7")
	scripts := t.TempDir()
	l.Must(os.Symlink("/bin/sh", filepath.Join(scripts, "nats")))
	failing.Env = append(failing.Env, "PATH="+scripts)
	expect(failing, 7, "")
	serving.interrupt(l)

	renewing := tailStart(t, l, refitNATS(tailProxy(t, l)))
	renewing.await(l, "stdout", "Ctrl-C")
	versions := map[string]bool{}
	l.Wait("the first token to have expired", func() bool {
		content, err := os.ReadFile(path)
		l.Must(err)
		versions[string(content)] = true
		return len(versions) > 3
	})
	expect(stock("stream", "ls", "--names"), 0, "EVENTS")
	renewing.interrupt(l)

	if left, _ := os.ReadDir(contexts); len(left) != 1 {
		t.Errorf("it left files behind: %v", left)
	}
	for path, want := range own {
		if got, err := os.ReadFile(path); string(got) != want {
			t.Errorf("%s is now %q (%v)", path, got, err)
		}
	}
}
