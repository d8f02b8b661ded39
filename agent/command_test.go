package agent

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/refit-operator/refit/agent/driver/command"
	"github.com/refit-operator/refit/bus"
)

// commandRig is a host with an update in the file "update". Its commands note
// their steps, and its apply command waits while the file "hold" exists.
type commandRig struct{ *rig }

func newCommandRig(t *testing.T) commandRig {
	r := commandRig{newSentinelRig(t)}
	script := func(text string) []string { return []string{"sh", "-c", `cd "$0"; ` + text, r.config.HostRoot} }
	r.config.Driver, r.config.RebootCommand = command.Name, script("echo reboot >>steps")
	r.config.Commands = command.Commands{
		Check: script("if [ -e check-fails ]; then echo no mirror >&2; exit 100; fi; cat update && exit 10; exit 0"),
		Stage: script("echo stage >>steps"),
		Apply: script(`echo apply >>steps; while [ -e hold ]; do sleep 0.01; done; echo installing
			if [ -e apply-fails ]; then echo disk full >&2; exit 1; fi; rm -f update; echo applied >>steps`),
	}
	r.put("update", "\ntool 2\nmore\n")
	return r
}

func (r commandRig) put(name, content string) { writeFile(r.t, r.config.HostRoot, name, content) }

func (r commandRig) remove(name string) { must(r.t, os.Remove(filepath.Join(r.config.HostRoot, name))) }

func (r commandRig) steps() string {
	content, _ := os.ReadFile(filepath.Join(r.config.HostRoot, "steps"))
	return strings.Join(strings.Fields(string(content)), " ")
}

func (r commandRig) took(steps string) {
	r.t.Helper()
	r.until("the steps "+steps, func(bus.State) bool { return r.steps() == steps })
}

func (r commandRig) beginApply() {
	r.put("hold", "")
	r.start()
	r.answer(bus.ActionReboot, "g", bus.RebootAccepted)
	r.took("stage apply")
}

func TestAnUpdateIsStagedThenAppliedThenBooted(t *testing.T) {
	r := newCommandRig(t)
	r.start()
	if s := r.checked(bus.CheckWanted); s.Check.Message != "tool 2" || s.Host.Driver != "command" || s.Host.Versioned {
		t.Errorf("state: %+v", s)
	}
	r.stage("", bus.StageDone)
	r.took("stage")
	r.answer(bus.ActionReboot, "g", bus.RebootAccepted)
	r.took("stage apply applied reboot")

	r.kill()
	r.start()
	r.pass(DefaultRebootRetryInterval)
	r.took("stage apply applied reboot reboot")

	r.put(bootIDFile, "second\n")
	r.checked(bus.CheckCurrent)
}

func TestALongApplyOutlastsTheAgentWhileTheCommandIsRenewed(t *testing.T) {
	r := newCommandRig(t)
	r.beginApply()
	for range 20 {
		r.pass(time.Minute)
		r.send(bus.Command{Action: bus.ActionReboot, Grant: "g"})
		r.pass(time.Second)
	}
	r.kill()
	r.start()
	if s := r.pass(time.Minute); s.Reboot.Answer != bus.RebootAccepted {
		t.Fatalf("answer: %+v", s.Reboot)
	}
	r.remove("hold")
	// The new agent cannot know how the first run ended.
	r.took("stage apply applied apply applied reboot")
}

func TestALongApplyEndsInNoRebootOnceTheSchedulerFallsSilent(t *testing.T) {
	r := newCommandRig(t)
	r.beginApply()
	r.pass(bus.NonceLifetime)
	r.remove("hold")
	r.answer(bus.ActionReboot, "g", bus.RebootRefused)
	r.took("stage apply applied")
}

func TestACancelLetsTheApplyFinishAndTheHostStillWantsItsReboot(t *testing.T) {
	for name, c := range map[string]struct {
		restart bool
		steps   string
	}{
		"same agent": {false, "stage apply applied reboot"},
		"new agent":  {true, "stage apply applied stage apply applied reboot"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newCommandRig(t)
			r.beginApply()
			r.send(bus.Command{Action: bus.ActionCancel, Grant: "g"})
			r.pass(time.Second)
			if c.restart {
				r.kill()
				r.start()
			}
			r.pass(time.Second)
			if s := r.pass(time.Second); s.Reboot.Answer == bus.RebootRefused {
				t.Fatal("pods were let back in during the apply")
			}
			r.remove("hold")
			r.answer(bus.ActionCancel, "g", bus.RebootRefused)
			r.took("stage apply applied")

			r.kill()
			r.start()
			r.checked(bus.CheckWanted)
			if c.restart {
				r.until("the old download to lapse", func(s bus.State) bool { return s.Stage.Phase == "" })
			}
			r.answer(bus.ActionReboot, "next", bus.RebootAccepted)
			r.took(c.steps)
		})
	}
}

func TestAFailedApplyIsRefusedWithItsLastLines(t *testing.T) {
	r := newCommandRig(t)
	r.put("apply-fails", "")
	r.start()
	message := r.answer(bus.ActionReboot, "g", bus.RebootRefused).Reboot.Message
	if !strings.HasSuffix(message, "exit status 1: installing disk full") || r.steps() != "stage apply" {
		t.Errorf("got %q after %s", message, r.steps())
	}
}

func TestACheckThatExitsOtherwiseHasFailed(t *testing.T) {
	r := newCommandRig(t)
	r.put("check-fails", "")
	r.start()
	if message := r.checked(bus.CheckFailed).Check.Message; !strings.HasSuffix(message, "exit status 100: no mirror") {
		t.Errorf("got %q", message)
	}
}

func TestANewerUpdateIsDownloadedBeforeTheDrainToo(t *testing.T) {
	r := newCommandRig(t)
	r.start()
	r.stage("", bus.StageDone)
	r.put("update", "tool 3\n")
	r.until("the stage to clear", func(s bus.State) bool { return s.Stage.Phase == "" })
	r.stage("", bus.StageDone)
	r.took("stage stage")
}
