package agent

import (
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/refit-operator/refit/bus"
)

const bootIDFile = "proc/sys/kernel/random/boot_id"

// newSentinelRig lays a host out as Debian does, behind absolute links.
func newSentinelRig(t *testing.T, rebootCommand ...string) *rig {
	r := newRig(t)
	r.config.Driver, r.config.RebootCommand, r.config.CheckInterval = "sentinel", rebootCommand, 10*time.Millisecond
	root := r.config.HostRoot
	writeFile(t, root, bootIDFile, "first\n")
	writeFile(t, root, "usr/lib/os-release", "# A host\r\nID=example\r\nVERSION_ID=\"13\" # stable\r\n")
	writeFile(t, root, "run/reboot-required", "")
	for link, destination := range map[string]string{"etc/os-release": "/usr/lib/os-release", "var/run": "/run"} {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(root, link)), 0o755))
		must(t, os.Symlink(destination, filepath.Join(root, link)))
	}
	return r
}

func TestASentinelLeadsToTheRebootCommand(t *testing.T) {
	mark := filepath.Join(t.TempDir(), "no shell; $HOME")
	r := newSentinelRig(t, "touch", mark)
	r.start()
	if host := r.checked(bus.CheckWanted).Host; host.Driver != "sentinel" || host.OS != "example" || host.Version != "13" || host.Versioned {
		t.Errorf("host: %+v", host)
	}
	r.stage("", bus.StageDone)
	r.answer(bus.ActionReboot, "g", bus.RebootAccepted)
	r.until("the command", func(bus.State) bool { _, err := os.Stat(mark); return err == nil })

	writeFile(t, r.config.HostRoot, bootIDFile, "second\n")
	r.until("a new request in the new boot", func(s bus.State) bool {
		return s.BootID == "second" && s.Check.Result == bus.CheckWanted && s.Stage == bus.Stage{} && s.Reboot == bus.Reboot{}
	})
}

func TestASentinelThatGoesAwayClearsTheStage(t *testing.T) {
	r := newSentinelRig(t, "true")
	r.start()
	r.stage("", bus.StageDone)
	must(t, os.Remove(filepath.Join(r.config.HostRoot, "run/reboot-required")))
	r.until("the stage to clear", func(s bus.State) bool { return s.Check.Result == bus.CheckCurrent && s.Stage == bus.Stage{} })
	r.answer(bus.ActionReboot, "g", bus.RebootRefused)
}

func TestAHostThatCannotBeRebootedIsUnsupported(t *testing.T) {
	for name, command := range map[string][]string{"no command": nil, "missing program": {"/no/such/program"}} {
		t.Run(name, func(t *testing.T) {
			r := newSentinelRig(t, command...)
			r.start()
			if message := r.checked(bus.CheckUnsupported).Check.Message; !strings.Contains(message, "--reboot-command") {
				t.Errorf("message: %q", message)
			}
			r.answer(bus.ActionReboot, "g", bus.RebootRefused)
		})
	}
}

func TestAFailedRebootCommandShowsItsOutputAndStaysAccepted(t *testing.T) {
	r := newSentinelRig(t, "sh", "-c", "echo inhibited >&2; exit 3")
	r.start()
	r.answer(bus.ActionReboot, "g", bus.RebootAccepted)
	reboot := r.until("the cause", func(s bus.State) bool { return s.Reboot.Message != "" }).Reboot
	if reboot.Answer != bus.RebootAccepted || !strings.Contains(reboot.Message, "exit status 3: inhibited") {
		t.Errorf("answer: %+v", reboot)
	}
}

func TestAnIdleAgentRepeatsItsStateWithANewNonce(t *testing.T) {
	r := newSentinelRig(t, "true")
	r.start()
	before := r.checked(bus.CheckWanted)
	r.skew.Add(int64(bus.HeartbeatInterval))
	r.until("a heartbeat", func(s bus.State) bool { return s.Uptime > before.Uptime && s.Nonce != before.Nonce })
}

func TestACancelAfterTheHostWasAskedStopsFurtherAttemptsAndStaysAccepted(t *testing.T) {
	r := newSentinelRig(t, "true")
	r.start()
	r.answer(bus.ActionReboot, "g", bus.RebootAccepted)
	r.until("the first attempt", func(s bus.State) bool { return s.Reboot.Attempts == 1 })
	r.send(bus.Command{Action: bus.ActionCancel, Grant: "g"})
	r.pass(2 * DefaultRebootRetryInterval)
	r.kill()
	r.start()
	// An agent that still meant to reboot would do that, and not check.
	if got := r.checked(bus.CheckWanted).Reboot; got.Answer != bus.RebootAccepted || got.Attempts != 1 {
		t.Errorf("answer: %+v", got)
	}
}

func TestCommandsAreRunLessOftenThanFilesAreLookedAt(t *testing.T) {
	for _, c := range []struct {
		release string
		config  Config
		want    time.Duration
	}{
		{"ID=debian", Config{}, 2 * time.Second},
		{"ID=rhel", Config{}, 5 * time.Minute},
		{"ID=rhel", Config{SentinelFile: "/run/mine"}, 2 * time.Second},
		{"ID=debian", Config{SentinelCommand: []string{"ask"}}, 5 * time.Minute},
		{"ID=debian", Config{Recipe: "apt"}, time.Hour},
	} {
		c.config.BusDir, c.config.TokenFile, c.config.StateDir, c.config.HostRoot = "unused", "unused", "unused", t.TempDir()
		writeFile(t, c.config.HostRoot, "etc/os-release", c.release)
		if got, err := c.config.complete(); err != nil || got.CheckInterval != c.want {
			t.Errorf("%+v: got %s, %v", c, got.CheckInterval, err)
		}
	}
}

func TestAPlainRebootNeedsNoSentinelButAWayToReboot(t *testing.T) {
	mark := filepath.Join(t.TempDir(), "rebooted")
	for want, command := range map[bus.RebootAnswer][]string{bus.RebootAccepted: {"touch", mark}, bus.RebootRefused: nil} {
		t.Run(string(want), func(t *testing.T) {
			r := newSentinelRig(t, command...)
			must(t, os.Remove(filepath.Join(r.config.HostRoot, "run/reboot-required")))
			r.start()
			r.checked(bus.CheckCurrent)
			reboot := r.until("an answer", func(s bus.State) bool { return s.Reboot.Answer != "" },
				bus.Command{Action: bus.ActionReboot, Grant: "g", Plain: true}).Reboot
			if reboot.Answer != want || want == bus.RebootRefused && !strings.Contains(reboot.Message, "--reboot-command") {
				t.Fatalf("answer: %+v", reboot)
			}
			if want == bus.RebootAccepted {
				r.until("the command", func(bus.State) bool { _, err := os.Stat(mark); return err == nil })
			}
		})
	}
}

func TestAHostThatStaysUpIsNotAskedAgainAfterItsWindow(t *testing.T) {
	r := newSentinelRig(t, "true")
	r.start()
	before := r.stage("", bus.StageDone).Uptime + DefaultRebootRetryInterval
	r.until("the first attempt", func(s bus.State) bool { return s.Reboot.Attempts == 1 },
		bus.Command{Action: bus.ActionReboot, Grant: "g", Before: before})
	r.pass(2 * DefaultRebootRetryInterval)
	r.kill()
	r.start()
	if got := r.checked(bus.CheckWanted).Reboot; got.Answer != bus.RebootAccepted || got.Attempts != 1 {
		t.Errorf("answer: %+v", got)
	}
}

func TestNoRebootWhileAPackageManagerHoldsItsLock(t *testing.T) {
	for _, name := range []string{"/var/lib/dpkg/lock-frontend", "/var/lib/dpkg/lock", "/var/lib/rpm/.rpm.lock", "/usr/lib/sysimage/rpm/.rpm.lock"} {
		t.Run(name, func(t *testing.T) {
			mark := filepath.Join(t.TempDir(), "rebooted")
			r := newSentinelRig(t, "touch", mark)
			writeFile(t, r.config.HostRoot, name, "")
			file, err := os.OpenFile(r.config.HostRoot+name, os.O_RDWR, 0)
			must(t, err)
			defer func() { must(t, file.Close()) }()
			lock := func(kind int16) { must(t, unix.FcntlFlock(file.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: kind})) }

			lock(unix.F_RDLCK)
			r.start()
			if held := r.stage("", bus.StageDone).PackageLock; held != "" {
				t.Errorf("a query of the packages counts as holding %s", held)
			}
			lock(unix.F_WRLCK)
			r.answer(bus.ActionReboot, "g", bus.RebootAccepted)
			if state := r.pass(time.Minute); state.PackageLock != name || state.Reboot.Attempts > 0 {
				t.Fatalf("with the lock held, the state is %+v", state)
			}
			lock(unix.F_UNLCK)
			r.until("the reboot", func(bus.State) bool { _, err := os.Stat(mark); return err == nil })
		})
	}
}

func TestAProbeOfANameIsLeftOut(t *testing.T) {
	var log strings.Builder
	config := Config{ProbeAddresses: []string{"api.shoot.example:443", "127.0.0.1:443"}, Log: slog.New(slog.NewTextHandler(&log, nil))}
	if probes, err := config.newProbes(); err != nil || len(probes) != 1 || !strings.Contains(log.String(), "api.shoot.example:443") {
		t.Errorf("got %d probes, %v, and the log %q", len(probes), err, log.String())
	}
}
