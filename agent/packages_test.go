//go:build real

package agent

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/test/lab/packagehost"
)

func TestTheListSaysWhatEachUpdateIs(t *testing.T) {
	onBothFamilies(t, func(t *testing.T, d packagehost.Distribution) {
		gone := pkg{Name: "gone", Version: "1-1"}
		r := newPackageRig(t, d, pkg{Name: "app", Version: "1:1-1"}, pkg{Name: "lib", Version: "1-1"}, pkg{Name: "held", Version: "1-1"},
			pkg{Name: "systemd", Version: "1-1"}, pkg{Name: "current", Version: "1-1"}, gone)
		r.root.Hold("held")
		r.mirror.Drop(gone)
		r.mirror.Publish(pkg{Name: "app", Version: "1:2-1", Depends: []string{"lib >= 2", "extra"}, Advisory: fix}, pkg{Name: "lib", Version: "2-1"},
			pkg{Name: "extra", Version: "1-1"}, pkg{Name: "held", Version: "2-1", Advisory: fix}, pkg{Name: "systemd", Version: "2-1"}, pkg{Name: "gone", Version: "2-1"})

		list := r.list()
		arch := list.Updates[0].Package.Arch
		named := func(name, version string) bus.Package { return bus.Package{Name: name, Arch: arch, Version: version} }
		want := bus.UpdateList{Updates: []bus.Update{
			{Package: named("app", "1:2-1"), Installed: "1:1-1", Security: true},
			{Package: named("extra", "1-1"), New: true, ForSecurity: true},
			{Package: named("gone", "2-1"), Installed: "1-1", NoWayBack: true},
			{Package: named("held", "2-1"), Installed: "1-1", Security: true, Held: true},
			{Package: named("lib", "2-1"), Installed: "1-1", ForSecurity: true},
			{Package: named("systemd", "2-1"), Installed: "1-1", Reboot: true},
		}}
		if d == packagehost.RHEL {
			want.Advisories = []bus.Advisory{{ID: fix.ID, Severity: fix.Severity, CVEs: fix.CVEs, Packages: []string{"app", "held"}}}
		}
		if !reflect.DeepEqual(list, want) {
			t.Errorf("got  %+v\nwant %+v", list, want)
		}
		first := r.state()
		if p := first.Packages; first.Check.Result != bus.CheckWanted || p.Missing != 5 || p.Security != 2 || p.SecuritySince.IsZero() || p.NoAdvisories ||
			p.Kernel != r.root.RunningKernel() || p.RebootRequired != "" || first.Host.Variant != string(d) {
			t.Errorf("got %+v with %+v", first, *p)
		}

		r.mirror.SetDead(true)
		dead := r.check()
		if dead.Check.Result != bus.CheckFailed || !strings.Contains(dead.Check.Message, "503") || dead.Packages.Missing != 5 || !dead.Packages.MissingSince.Equal(first.Packages.MissingSince) {
			t.Errorf("with a dead repository: %+v with %+v", dead.Check, *dead.Packages)
		}
	})
}

func TestAHostWithoutAnAdvisoryFeedSaysSo(t *testing.T) {
	onBothFamilies(t, func(t *testing.T, d packagehost.Distribution) {
		r := newPackageRig(t, d, pkg{Name: "app", Version: "1-1"})
		if d == packagehost.Debian {
			base, _, _ := strings.Cut(packagehost.AptSources(r.mirror.URL), "\n")
			r.root.Write("etc/apt/sources.list", base+"\n")
		}
		if state := r.check(); state.Check.Result != bus.CheckCurrent || !state.Packages.NoAdvisories {
			t.Errorf("got %+v with %+v", state.Check, *state.Packages)
		}
	})
}

func TestWhatWasFetchedIsInstalledAfterTheMirrorHasMovedOnAndIsUndoneWithNoMirror(t *testing.T) {
	onBothFamilies(t, func(t *testing.T, d packagehost.Distribution) {
		oldKernel, oldPackages := d.Kernel(1)
		newKernel, newPackages := d.Kernel(2)
		first := append(oldPackages, pkg{Name: "app", Version: "1:1-1"})
		second := append(newPackages, pkg{Name: "app", Version: "1:2-1", Depends: []string{"extra"}}, pkg{Name: "extra", Version: "1-1"})
		r := newPackageRig(t, d, first...)
		before := r.root.Installed()
		r.mirror.Publish(second...)
		set := r.offered()
		fetched := r.until("the fetch", func(s bus.State) bool {
			return s.Packages.Fetch.Phase != "" && s.Packages.Fetch.Phase != bus.StageRunning
		},
			bus.Command{Action: bus.ActionFetch, Target: firstSet, Set: set})
		if fetched.Packages.Fetch.Phase != bus.StageDone || fetched.Stage != (bus.Stage{}) {
			t.Fatalf("got %+v and %+v", fetched.Packages.Fetch, fetched.Stage)
		}

		_, third := d.Kernel(3)
		r.mirror.Publish(append(third, pkg{Name: "app", Version: "1:3-1", Depends: []string{"extra"}}, pkg{Name: "extra", Version: "2-1"})...)
		r.mirror.Drop(slices.Concat(first, second)...)
		plan := r.stageSet(firstSet, set, bus.StageDone).Packages.Plan
		if plan.Packages != 4 || plan.RebootFor == "" || plan.NoWayBack != "" {
			t.Errorf("got %+v", plan)
		}
		r.wantSameAs(before)
		wantText(t, r.outcome(r.newGrant(bus.ActionInstall, firstSet)).Reboot.Message, "needs a drain and a reboot")

		r.mirror.SetDead(true)
		state := r.installAndBoot(firstSet)
		r.wantRuns(state, firstSet, bus.Unpatched)
		r.wantInstalled("app", "1:2-1", "extra", "1-1")
		if state.Packages.Kernel != newKernel {
			t.Errorf("the agent reports kernel %s, want %s", state.Packages.Kernel, newKernel)
		}

		r.stageSet(bus.Unpatched, nil, bus.StageDone)
		state = r.installAndBoot(bus.Unpatched)
		r.wantRuns(state, bus.Unpatched)
		r.wantSameAs(before)
		if state.Packages.Kernel != oldKernel {
			t.Errorf("the agent reports kernel %s, want %s", state.Packages.Kernel, oldKernel)
		}
	})
}

func TestANewDependencyComesInTheSetsVersion(t *testing.T) {
	onBothFamilies(t, func(t *testing.T, d packagehost.Distribution) {
		r := newPackageRig(t, d, pkg{Name: "app", Version: "1-1"})
		r.mirror.Publish(pkg{Name: "app", Version: "2-1", Depends: []string{"extra"}}, pkg{Name: "extra", Version: "1-1"})
		set := r.offered()
		r.mirror.Publish(pkg{Name: "extra", Version: "2-1", Depends: []string{"more"}}, pkg{Name: "more", Version: "1-1"})
		r.stageSet(firstSet, set, bus.StageDone)

		state := r.outcome(r.newGrant(bus.ActionInstall, firstSet))
		if state.Reboot.Answer != bus.RebootInstalled || r.askedToReboot() {
			t.Fatalf("got %+v", state.Reboot)
		}
		r.wantRuns(state, firstSet, bus.Unpatched)
		r.wantInstalled("app", "2-1", "extra", "1-1", "more", "")
		if state := r.checked(bus.CheckWanted); state.Packages.Missing != 1 {
			t.Errorf("the check after the install found %+v", *state.Packages)
		}
	})
}

func TestASetCannotAddDowngradeOrUnholdAPackage(t *testing.T) {
	onBothFamilies(t, func(t *testing.T, d packagehost.Distribution) {
		r := newPackageRig(t, d, pkg{Name: "app", Version: "2-1"}, pkg{Name: "held", Version: "1-1"}, pkg{Name: "tool", Version: "1-1"})
		r.root.Hold("held")
		r.mirror.Publish(pkg{Name: "app", Version: "1-1"}, pkg{Name: "held", Version: "2-1"}, pkg{Name: "backdoor", Version: "1-1"})
		before, arch := r.root.Installed(), r.list().Updates[0].Package.Arch
		set := &bus.PatchSet{
			Packages:    []bus.Package{{Name: "app", Arch: arch, Version: "1-1"}, {Name: "backdoor", Arch: arch, Version: "1-1"}, {Name: "held", Arch: arch, Version: "2-1"}},
			Unconfirmed: []bus.Package{{Name: "tool", Arch: arch, Version: "999-1"}},
		}
		state := r.until("the new version", func(s bus.State) bool { return s.Host.Version == secondSet || s.Stage.Phase == bus.StageFailed },
			bus.Command{Action: bus.ActionStage, Target: secondSet, Set: set})
		r.wantRuns(state, secondSet, bus.Unpatched)
		r.wantSameAs(before)
		wantText(t, r.stageSet(firstSet, &bus.PatchSet{}, bus.StageFailed).Stage.Message, "cannot go back")
	})
}

func TestADownloadThatCannotWorkFailsBeforeAnyDrain(t *testing.T) {
	onBothFamilies(t, func(t *testing.T, d packagehost.Distribution) {
		r := newPackageRig(t, d, pkg{Name: "app", Version: "1-1"}, pkg{Name: "lib", Version: "1-1"})
		r.mirror.Publish(pkg{Name: "app", Version: "2-1", Depends: []string{"lib >= 2"}}, pkg{Name: "lib", Version: "2-1"})
		before, whole := r.root.Installed(), r.offered()
		app := whole.Packages[0]
		for i, c := range []struct {
			p    bus.Package
			want string
		}{
			{app, "depend on lib 2-1"},
			{bus.Package{Name: "app", Arch: app.Arch, Version: "1.5-1"}, "do not serve app 1.5-1"},
			{bus.Package{Name: "--allow-unauthenticated", Arch: app.Arch, Version: "1"}, "not the name of a package"},
			{bus.Package{Name: "app", Arch: app.Arch, Version: "2-1;reboot"}, "not a version"},
		} {
			wantText(t, r.stageSet(fmt.Sprint("2027.1.1-", i), &bus.PatchSet{Packages: []bus.Package{c.p}}, bus.StageFailed).Stage.Message, c.want)
		}

		small := filepath.Join(r.config.HostRoot, "var/cache/refit")
		must(t, syscall.Mount("tmpfs", small, "tmpfs", 0, "size=64m"))
		defer func() { must(t, syscall.Unmount(small, syscall.MNT_DETACH)) }()
		wantText(t, r.stageSet(firstSet, whole, bus.StageFailed).Stage.Message, "Make room on the host")
		r.wantSameAs(before)
	})
}

func TestAFailedInstallIsReportedAndCanBeUndone(t *testing.T) {
	onBothFamilies(t, func(t *testing.T, d packagehost.Distribution) {
		r := newPackageRig(t, d, pkg{Name: "app", Version: "1-1"}, pkg{Name: "lib", Version: "1-1"})
		before, broken := r.root.Installed(), pkg{Name: "app", Version: "2-1", Before: "exit 1"}
		if d == packagehost.Debian {
			broken.Before, broken.After = "", "exit 1"
		}
		r.mirror.Publish(broken, pkg{Name: "lib", Version: "2-1"})
		r.stageSet(firstSet, r.offered(), bus.StageDone)

		state := r.outcome(r.newGrant(bus.ActionReboot, firstSet))
		if p := state.Packages; state.Reboot.Answer != bus.RebootRefused || !p.Unfinished.Failed || state.Host.Version != bus.Unpatched {
			t.Fatalf("got %+v with %+v", state, *p)
		}
		r.stageSet(bus.Unpatched, nil, bus.StageDone)
		r.wantRuns(r.installAndBoot(bus.Unpatched), bus.Unpatched)
		r.wantSameAs(before)
	})
}

func TestAPackageManagerThatIsKilledIsRepairedAndRunAgain(t *testing.T) {
	// The script's parent is dpkg or dnf.
	const killOnce = `[ -e /killed ] || { : >/killed; kill -9 $PPID; }`
	for name, update := range map[string]pkg{"unpacking": {Before: killOnce}, "configuring": {After: killOnce}} {
		t.Run(name, func(t *testing.T) {
			onBothFamilies(t, func(t *testing.T, d packagehost.Distribution) {
				r := newPackageRig(t, d, pkg{Name: "app", Version: "1-1"}, pkg{Name: "lib", Version: "1-1"})
				r.mirror.Publish(pkg{Name: "app", Version: "2-1", Depends: []string{"lib = 2-1"}, Before: update.Before, After: update.After}, pkg{Name: "lib", Version: "2-1"})
				r.stageSet(firstSet, r.offered(), bus.StageDone)
				r.wantRuns(r.installAndBoot(firstSet), firstSet, bus.Unpatched)
				r.wantInstalled("app", "2-1", "lib", "2-1")
				_, err := os.Stat(filepath.Join(r.config.HostRoot, "killed"))
				must(t, err)
			})
		})
	}
}

func TestAnInstallOutlivesTheAgentAndACancel(t *testing.T) {
	onBothFamilies(t, func(t *testing.T, d packagehost.Distribution) {
		r := newPackageRig(t, d, pkg{Name: "app", Version: "1-1"})
		r.mirror.Publish(pkg{Name: "app", Version: "2-1", After: `: >/begun; until [ -e /go ]; do sleep 0.1; done`})
		r.stageSet(firstSet, r.offered(), bus.StageDone)
		install := r.newGrant(bus.ActionInstall, firstSet)
		r.until("the package's script", func(bus.State) bool {
			_, err := os.Stat(filepath.Join(r.config.HostRoot, "begun"))
			return err == nil
		}, install)
		r.kill()
		r.start()
		cancel := bus.Command{Action: bus.ActionCancel, Grant: install.Grant}
		state := r.until("the answer to a cancel", func(s bus.State) bool { return s.Echo == "after" }, cancel, bus.Command{Action: bus.ActionReport, Echo: "after"})
		if state.Reboot.Answer != bus.RebootAccepted {
			t.Errorf("while the package manager runs: %+v", state.Reboot)
		}
		r.root.Write("go", "")
		r.wantRuns(r.outcome(cancel), firstSet, bus.Unpatched)
		r.wantInstalled("app", "2-1")
		if r.askedToReboot() {
			t.Error("the agent rebooted a node that was not drained")
		}
	})
}

func TestAKernelThatDoesNotBootFailsTheProof(t *testing.T) {
	onBothFamilies(t, func(t *testing.T, d packagehost.Distribution) {
		oldKernel, first := d.Kernel(1)
		_, second := d.Kernel(2)
		r := newPackageRig(t, d, first...)
		r.mirror.Publish(second...)
		r.stageSet(firstSet, r.offered(), bus.StageDone)
		r.installUpToTheReboot(firstSet)
		r.root.Boot()
		r.root.Write("proc/sys/kernel/osrelease", oldKernel)
		state := r.check()
		if state.Host.Version != bus.Unpatched || !state.Packages.Unfinished.Failed {
			t.Fatalf("got %+v with %+v", state.Host, *state.Packages)
		}
		wantText(t, state.Packages.Unfinished.Message, "but the host booted "+oldKernel)
	})
}

func TestOldKernelsGoByTheDistributionsRule(t *testing.T) {
	onBothFamilies(t, func(t *testing.T, d packagehost.Distribution) {
		_, first := d.Kernel(1)
		r := newPackageRig(t, d, first...)
		for n := 2; n <= 5; n++ {
			_, next := d.Kernel(n)
			r.mirror.Publish(next...)
			target := fmt.Sprint("2027.1.1-", n)
			r.stageSet(target, r.offered(), bus.StageDone)
			if state := r.installAndBoot(target); state.Host.Version != target {
				t.Fatalf("got %+v", *state.Packages)
			}
		}
		has := func(n int) bool {
			release, _ := d.Kernel(n)
			_, err := os.Stat(filepath.Join(r.config.HostRoot, "boot/vmlinuz-"+release))
			return err == nil
		}
		if has(2) || !has(4) || !has(5) {
			t.Errorf("the host has %v", r.root.Installed())
		}
		r.checked(bus.CheckCurrent)
		if files, _ := filepath.Glob(filepath.Join(r.config.HostRoot, "var/cache/refit/packages/*")); len(files) > 2*len(first)+2 {
			t.Errorf("the cache has kept %q", files)
		}
	})
}

func TestSomeoneElsesInterruptedDpkgIsRepairedAfterADrain(t *testing.T) {
	r := newPackageRig(t, packagehost.Debian, pkg{Name: "app", Version: "1-1"}, pkg{Name: "lib", Version: "1-1"})
	status := filepath.Join(r.config.HostRoot, "var/lib/dpkg/status")
	content, err := os.ReadFile(status)
	must(t, err)
	must(t, os.WriteFile(status, []byte(strings.Replace(string(content), "install ok installed", "install reinstreq half-installed", 1)), 0o644))
	state := r.check()
	wantText(t, state.Packages.RebootRequired, "interrupted")
	r.stageSet(firstSet, &bus.PatchSet{}, bus.StageDone)
	r.wantRuns(r.installAndBoot(firstSet), firstSet, bus.Unpatched)
	r.wantInstalled("app", "1-1")
}

func TestAmazonLinuxMovesByItsReleases(t *testing.T) {
	const next, later = "2023.10.20260120", "2023.10.20260202"
	r := newPackageRig(t, packagehost.Amazon, pkg{Name: "app", Version: "1-1"})
	r.mirror.Release(next, pkg{Name: "app", Version: "2-1", Advisory: fix})
	set := r.offered()
	if r.wantRuns(r.state(), packagehost.FirstRelease+"-0"); set.Release != next {
		t.Fatalf("got %+v", set)
	}
	r.mirror.Release(later, pkg{Name: "app", Version: "3-1"})
	r.stageSet(next+"-1", set, bus.StageDone)
	r.wantRuns(r.installAndBoot(next+"-1"), next+"-1", packagehost.FirstRelease+"-0")
	r.wantInstalled("app", "2-1")
}
