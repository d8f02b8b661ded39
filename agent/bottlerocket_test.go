package agent

import (
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/test/bottlerocketsim"
)

func TestAnUpdateStagesActivatesAndReboots(t *testing.T) {
	r := newBottlerocketRig(t)
	r.start()
	want := bus.Check{Result: bus.CheckWanted, Offered: []string{target, running, older}, Choice: target}
	if diff := cmp.Diff(want, r.checked(bus.CheckWanted).Check); diff != "" {
		t.Error(diff)
	}
	r.stage(target, bus.StageDone)
	r.wantHost(target, false, "latest")
	r.answer(bus.ActionReboot, "g", bus.RebootAccepted)
	r.asked(1)
	r.pass(time.Second)

	state := r.powerCycle()
	if state.Host.Version != target || state.Check.Result != bus.CheckCurrent ||
		state.Stage != (bus.Stage{}) || state.Reboot != (bus.Reboot{}) || state.Echo != "" {
		t.Errorf("state after the reboot: %+v", state)
	}
	states, events := r.life.Load().seen()
	if first := states[0]; first.Host.Version != running || first.Check.Result != bus.CheckPending {
		t.Errorf("first state: %+v", first)
	}
	if !slices.Equal(events, []string{"Staged", "Rebooting"}) {
		t.Errorf("events: %v", events)
	}
}

func TestACheckTellsOfAnImageThatAnotherProgramLeft(t *testing.T) {
	for want, activated := range map[bus.ImageState]bool{bus.ImageStaged: false, bus.ImageActivated: true} {
		t.Run(string(want), func(t *testing.T) {
			r := newBottlerocketRig(t)
			r.host.Preload(target, activated)
			r.start()
			if got := r.checked(bus.CheckWanted).Check.Image; got != want {
				t.Errorf("got %q, want %q", got, want)
			}
			r.wantHost(target, activated, "latest")
		})
	}
}

// starts are the states that a host can be found in, and the downloads that each needs.
var starts = map[string]struct {
	prepare   func(*rig)
	downloads int
}{
	"fresh":                  {func(r *rig) { r.repository.Publish(newest) }, 1},
	"locked by its owner":    {func(r *rig) { r.host.SetVersionLock("v" + running) }, 1},
	"wave closed":            {func(r *rig) { r.config.IgnoreWaves = true; r.host.CloseWave(target) }, 1},
	"staged with the target": {func(r *rig) { r.host.Preload(target, false) }, 0},
	"ready with the target":  {func(r *rig) { r.host.Preload(target, true) }, 0},
	"staged with another":    {func(r *rig) { r.host.Preload(older, false) }, 1},
	"ready with another":     {func(r *rig) { r.host.Preload(older, true) }, 1},
	"staged under a wrong label": {func(r *rig) {
		r.host.PreloadMislabelled(target, newest, false)
	}, 1},
	"ready under a wrong label": {func(r *rig) {
		r.repository.Publish(newest)
		r.host.PreloadMislabelled(target, newest, true)
	}, 1},
}

func TestAnUpdateEndsRightWhenTheAgentIsKilledAfterAnyHostCall(t *testing.T) {
	for name, start := range starts {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for killAt, killed := int32(1), true; killed && !t.Failed(); killAt++ {
				t.Run(fmt.Sprint(killAt), func(t *testing.T) {
					r := (&rig{t: t, config: Config{
						BusDir: "unused", TokenFile: "unused", StateDir: t.TempDir(), HostRoot: t.TempDir(),
						Log: slog.New(slog.DiscardHandler),
					}}).withHost()
					start.prepare(r)
					lock, _ := r.host.Settings()
					var calls atomic.Int32
					r.onRequest = func(string) {
						if calls.Add(1) == killAt {
							r.life.Load().kill()
						}
					}
					r.start()
					r.until("a check", func(s bus.State) bool { return s.Check.Result != bus.CheckPending })
					r.stage(target, bus.StageDone)
					r.wantHost(target, false, lock)
					r.answer(bus.ActionReboot, "g", bus.RebootAccepted)
					r.asked(1)
					r.pass(time.Second)
					r.wantHost(target, true, lock)
					if r.host.RebootRequests() != 1 || r.host.Downloads() != start.downloads {
						t.Errorf("%d reboots and %d downloads, want 1 and %d", r.host.RebootRequests(), r.host.Downloads(), start.downloads)
					}
					killed = calls.Load() >= killAt
				})
			}
		})
	}
}

func TestChecksShowTheOwnersView(t *testing.T) {
	for name, tc := range map[string]struct {
		prepare      func(*rig)
		choice, lock string
	}{
		"locked to the running version": {func(r *rig) { r.host.SetVersionLock("v" + running) }, "", running},
		"locked to an older version":    {func(r *rig) { r.host.SetVersionLock(older) }, older, older},
		"wave closed":                   {func(r *rig) { r.host.CloseWave(target) }, "", ""},
		"wave closed but ignored":       {func(r *rig) { r.host.CloseWave(target); r.config.IgnoreWaves = true }, target, ""},
		"running version withdrawn":     {func(r *rig) { r.repository.Withdraw(target); r.repository.Withdraw(running) }, older, ""},
	} {
		t.Run(name, func(t *testing.T) {
			r := newBottlerocketRig(t)
			tc.prepare(r)
			r.start()
			check := r.until("a check", func(s bus.State) bool { return s.Check.Result != bus.CheckPending }).Check
			if check.Choice != tc.choice || check.Lock != tc.lock || (check.Result == bus.CheckWanted) != (tc.choice != "") {
				t.Errorf("got %+v, want choice %q and lock %q", check, tc.choice, tc.lock)
			}
		})
	}
}

func TestNoCheckShowsTheAgentsOwnPin(t *testing.T) {
	r := newBottlerocketRig(t)
	r.config.CheckInterval = time.Millisecond
	var refreshes atomic.Int32
	r.onRequest = func(path string) {
		if path == "/actions/refresh-updates" {
			refreshes.Add(1)
		}
	}
	r.start()
	r.checked(bus.CheckWanted)
	r.stage(older, bus.StageDone)
	before := refreshes.Load()
	r.until("more checks", func(bus.State) bool { return refreshes.Load() > before+3 })
	states, _ := r.life.Load().seen()
	for _, state := range states {
		if state.Check.Choice == older || state.Check.Lock != "" {
			t.Fatalf("published %+v", state.Check)
		}
	}
}

func TestALockThatTheOwnerSetsDuringADownloadIsKept(t *testing.T) {
	r := newBottlerocketRig(t)
	r.onRequest = func(path string) {
		if path == "/actions/prepare-update" {
			r.host.SetVersionLock(older)
		}
	}
	r.start()
	r.stage(target, bus.StageDone)
	r.wantHost(target, false, older)
}

func TestAFailedCheckIsNeverCurrentAndIsRetriedSoon(t *testing.T) {
	r := newBottlerocketRig(t)
	r.repository.SetReachable(false)
	r.start()
	if state := r.checked(bus.CheckFailed); !strings.Contains(state.Check.Message, "repository") {
		t.Errorf("message: %q", state.Check.Message)
	}
	r.repository.SetReachable(true)
	r.pass(firstRetry)
	r.checked(bus.CheckWanted)
}

func TestAFailedDownloadShowsItsCauseAndBacksOff(t *testing.T) {
	for name, tc := range map[string]struct {
		version string
		prepare func(*rig)
		cause   string
	}{
		"disk full":     {target, func(r *rig) { r.host.Fail(bottlerocketsim.Prepare, "\x1b[31mNo space left\n") }, "No space left"},
		"wave closed":   {target, func(r *rig) { r.host.CloseWave(target) }, "not offered"},
		"not a version": {"latest", func(*rig) {}, "not a Bottlerocket version"},
		"withdrawn between refresh and prepare": {target, func(r *rig) {
			r.host.SetVersionLock(target)
			var refreshes atomic.Int32
			r.onRequest = func(path string) {
				if path == "/actions/refresh-updates" && refreshes.Add(1) == 2 {
					r.repository.Withdraw(target)
				}
			}
		}, "No update required"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newBottlerocketRig(t)
			tc.prepare(r)
			lock, _ := r.host.Settings()
			r.start()
			r.until("a check", func(s bus.State) bool { return s.Check.Result != bus.CheckPending })
			if state := r.stage(tc.version, bus.StageFailed); !strings.Contains(state.Stage.Message, tc.cause) {
				t.Errorf("message: %q", state.Stage.Message)
			}
			r.wantHost("", false, lock)
			if stage := r.pass(time.Second).Stage; stage.Phase != bus.StageFailed {
				t.Errorf("in the back-off: %+v", stage)
			}
			if stage := r.pass(firstStageRetry).Stage; stage != (bus.Stage{}) {
				t.Errorf("after the back-off: %+v", stage)
			}
		})
	}
}

func TestCommandsAreHandledDuringADownload(t *testing.T) {
	r := newBottlerocketRig(t)
	downloading, resume := make(chan struct{}), make(chan struct{})
	block := sync.OnceFunc(func() {
		close(downloading)
		<-resume
	})
	r.onRequest = func(path string) {
		if path == "/actions/prepare-update" {
			block()
		}
	}
	r.start()
	r.stage(older, bus.StageRunning)
	<-downloading
	r.pass(time.Second)
	r.stage(target, bus.StageRunning)
	close(resume)
	r.stage(target, bus.StageDone)
	r.wantHost(target, false, "latest")
}

func stagedRig(t *testing.T) *rig {
	r := newBottlerocketRig(t)
	r.start()
	r.checked(bus.CheckWanted)
	r.stage(target, bus.StageDone)
	return r
}

func TestAnImageReplacedBySomeoneElseIsNoLongerStaged(t *testing.T) {
	r := stagedRig(t)
	r.host.PreloadMislabelled(target, older, false)
	r.pass(verifyInterval)
	r.until("the stage to clear", func(s bus.State) bool { return s.Stage == bus.Stage{} })
}

func TestARebootIsRefusedIfActivationFails(t *testing.T) {
	for name, fault := range map[string]func(*rig){
		"repository down": func(r *rig) { r.repository.SetReachable(false) },
		"image replaced":  func(r *rig) { r.host.Preload(older, true) },
	} {
		t.Run(name, func(t *testing.T) {
			r := stagedRig(t)
			fault(r)
			state := r.answer(bus.ActionReboot, "g", bus.RebootRefused)
			if r.host.Armed() || r.host.RebootRequests() != 0 || !strings.Contains(state.Reboot.Message, "cannot activate") || state.Stage.Phase != bus.StageFailed {
				t.Errorf("armed=%v reboots=%d state=%+v", r.host.Armed(), r.host.RebootRequests(), state)
			}
		})
	}
}

func TestAHostThatStaysUpIsAskedThreeTimesAcrossRestarts(t *testing.T) {
	r := stagedRig(t)
	r.answer(bus.ActionReboot, "g", bus.RebootAccepted)
	for attempt := 1; attempt <= maxAttempts; attempt++ {
		r.asked(attempt)
		r.kill()
		r.start()
		r.answer(bus.ActionCancel, "g", bus.RebootAccepted)
		if got := r.pass(time.Second).Reboot.Attempts; got != attempt {
			t.Fatalf("%d attempts before the interval has passed, want %d", got, attempt)
		}
		r.pass(DefaultRebootRetryInterval)
	}
	if reboot := r.pass(time.Hour).Reboot; reboot.Answer != bus.RebootAccepted || reboot.Attempts != maxAttempts {
		t.Errorf("in the end: %+v", reboot)
	}
	r.answer(bus.ActionAbandon, "g", bus.RebootRefused)
	r.wantHost(target, false, "latest")
	r.asked(maxAttempts)
}

func TestARefusalSaysSoWhileTheHostCannotBeDisarmed(t *testing.T) {
	r := stagedRig(t)
	r.answer(bus.ActionReboot, "g", bus.RebootAccepted)
	r.asked(1)
	r.repository.SetReachable(false)
	if state := r.answer(bus.ActionAbandon, "g", bus.RebootRefused); !strings.Contains(state.Reboot.Message, "still be armed") {
		t.Errorf("message: %q", state.Reboot.Message)
	}
	r.kill()
	r.repository.SetReachable(true)
	r.start()
	r.until("the disarm", func(bus.State) bool { return !r.host.Armed() })
}

func TestAnAgentThatReturnsTooLateDisarmsAndRefuses(t *testing.T) {
	r := newBottlerocketRig(t)
	r.onRequest = func(path string) {
		if path == "/actions/activate-update" {
			r.life.Load().kill()
			r.skew.Add(int64(bus.NonceLifetime))
		}
	}
	r.start()
	r.stage(target, bus.StageDone)
	r.answer(bus.ActionReboot, "g", bus.RebootRefused)
	r.wantHost(target, false, "latest")
	r.asked(0)
}

func TestACancelDuringActivationDisarmsAndLasts(t *testing.T) {
	r := newBottlerocketRig(t)
	r.onRequest = func(path string) {
		if path == "/actions/activate-update" {
			r.send(bus.Command{Action: bus.ActionCancel, Grant: "g"})
		}
	}
	r.start()
	r.stage(target, bus.StageDone)
	r.answer(bus.ActionReboot, "g", bus.RebootRefused)
	r.wantHost(target, false, "latest")
	r.answer(bus.ActionCancel, "h", bus.RebootRefused)
	r.kill()
	r.start()
	r.answer(bus.ActionReboot, "g", bus.RebootRefused)
	r.asked(0)
}

func TestARebootIsObeyedAfterTheStateDirectoryWasLost(t *testing.T) {
	r := stagedRig(t)
	r.kill()
	must(t, os.RemoveAll(r.config.StateDir))
	r.start()
	r.answer(bus.ActionReboot, "g", bus.RebootAccepted)
	r.asked(1)
	r.wantHost(target, true, "latest")
}

func TestNothingIsAcceptedThatCannotBeStored(t *testing.T) {
	r := stagedRig(t)
	must(t, os.RemoveAll(r.config.StateDir))
	r.send(bus.Command{Action: bus.ActionReboot, Grant: "g", Target: target})
	if reboot := r.pass(time.Second).Reboot; reboot != (bus.Reboot{}) {
		t.Errorf("answered %+v", reboot)
	}
	r.wantHost(target, false, "latest")
}

func TestAFallbackShowsAsANewBootOfTheOldVersion(t *testing.T) {
	r := stagedRig(t)
	r.host.FallBack(target)
	r.answer(bus.ActionReboot, "g", bus.RebootAccepted)
	r.asked(1)
	r.powerCycle()
	if state := r.pass(time.Hour); state.Host.Version != running || state.Check.Choice != target || state.Stage != (bus.Stage{}) {
		t.Errorf("state: %+v", state)
	}
	r.asked(1)
}

func TestAPlainRebootLeavesAStagedImageInactive(t *testing.T) {
	r := stagedRig(t)
	r.until("an answer", func(s bus.State) bool { return s.Reboot.Answer == bus.RebootAccepted },
		bus.Command{Action: bus.ActionReboot, Grant: "g", Plain: true})
	r.asked(1)
	if version := r.powerCycle().Host.Version; version != running {
		t.Errorf("the host booted %s", version)
	}
}
