package planner

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/patchset"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// The sets of the world's first days.
const first, second, third = "2026.3.2-1", "2026.3.3-1", "2026.3.4-1"

// aptWorld is a world whose hosts have packages. They answer list, fetch and stage commands, and the
// API server stores each set. Installs are up to the test.
type aptWorld struct {
	*world
	// mirror has the newest version of each package, and release its release of Amazon Linux.
	mirror  map[string]bus.Update
	release string
	hosts   map[string]*aptHost
}

type aptHost struct {
	// installed and before map names to versions. plan has what the staged target would change.
	installed, before, plan map[string]string
	held                    []string
	list                    bus.UpdateList
	// mute hosts answer no command about packages.
	mute bool
}

func newAptWorld(t *testing.T, spec string, nodes ...string) *aptWorld {
	w := &aptWorld{world: newWorld(t, spec, nodes...), mirror: map[string]bus.Update{}, hosts: map[string]*aptHost{}}
	w.Lists, w.afterPass = map[string]*patchset.List{}, w.answerDecision
	for _, name := range nodes {
		w.asAptHost(name)
	}
	return w
}

func (w *aptWorld) asAptHost(name string) {
	w.hosts[name] = &aptHost{installed: map[string]string{"libc6": "1", "openssl": "1", "curl": "1", "vim": "1", "kubelet": "1"}}
	agent := w.agent(name)
	agent.Host = bus.Host{Driver: "apt", Versioned: true, OS: "debian", Variant: "debian-12", Arch: "amd64", Version: bus.Unpatched}
	agent.Stage, agent.Packages = bus.Stage{}, &bus.Packages{Kernel: "6.1.0"}
	w.check(name)
}

// publish takes words such as openssl=2. All but vim's are security updates, and libc6 needs a reboot.
func (w *aptWorld) publish(packages string) *aptWorld {
	for _, word := range strings.Fields(packages) {
		name, version, _ := strings.Cut(word, "=")
		w.mirror[name] = bus.Update{Package: bus.Package{Name: name, Arch: "amd64", Version: version}, Security: name != "vim" && name != "system-release", Reboot: name == "libc6"}
	}
	for name := range w.hosts {
		w.check(name)
	}
	return w
}

func (w *aptWorld) check(name string) {
	host, agent := w.hosts[name], w.agent(name)
	report := agent.Packages
	host.list, report.Missing, report.Security, agent.Check = bus.UpdateList{Release: w.release}, 0, 0, bus.Check{Result: bus.CheckCurrent}
	for _, pkg := range slices.Sorted(maps.Keys(w.mirror)) {
		if update := w.mirror[pkg]; host.installed[pkg] != "" && host.installed[pkg] < update.Package.Version {
			update.Held, update.Installed = slices.Contains(host.held, pkg), host.installed[pkg]
			host.list.Updates = append(host.list.Updates, update)
			if report.Missing++; !update.Held {
				agent.Check.Result = bus.CheckWanted
			}
		}
	}
	report.Digest = host.list.Digest()
}

func (w *aptWorld) answerDecision() (changed bool) {
	for _, wanted := range w.last.WantedLists {
		for _, source := range wanted.Sources {
			if host := w.hosts[source.Node.Name]; !host.mute {
				w.Lists[wanted.Digest], changed = patchset.ListOf(host.list), true
				w.Lists[wanted.Digest].Read = w.Now
			}
		}
	}
	for _, set := range w.last.NewSets {
		if w.PatchSetRefused == "" {
			set.CreationTimestamp, set.UID = metav1.NewTime(w.Now), types.UID(w.NewID())
			w.PatchSets, changed = append(w.PatchSets, set.PatchSet), true
			for _, event := range set.Events {
				w.events = append(w.events, event.Reason)
			}
		}
	}
	for _, spent := range w.last.SpentSets {
		w.PatchSets = slices.DeleteFunc(slices.Clone(w.PatchSets), func(set *v1.PatchSet) bool { return set == spent })
	}
	for _, c := range w.last.Commands {
		switch host := w.hosts[c.Node.Name]; {
		case host == nil || host.mute:
		case c.Action == bus.ActionFetch:
			w.agent(c.Node.Name).Packages.Fetch, changed = bus.Stage{Target: c.Target, Phase: bus.StageDone}, true
		case c.Action == bus.ActionCheck:
			w.check(c.Node.Name)
			w.agent(c.Node.Name).Packages.CheckedFor, changed = c.Echo, true
		case c.Action == bus.ActionStage:
			w.stage(c)
			changed = true
		}
	}
	return changed
}

func (w *aptWorld) stage(c Command) {
	host, agent := w.hosts[c.Node.Name], w.agent(c.Node.Name)
	report := agent.Packages
	report.Plan, host.plan = bus.InstallPlan{Target: c.Target, RebootFor: report.RebootRequired}, map[string]string{}
	switch {
	case c.Set != nil:
		for _, p := range c.Set.All() {
			if now := host.installed[p.Name]; now != "" && now < p.Version && !slices.Contains(host.held, p.Name) {
				if host.plan[p.Name] = p.Version; w.mirror[p.Name].Reboot {
					report.Plan.RebootFor = p.Name
				}
				if w.mirror[p.Name].NoWayBack {
					report.Plan.NoWayBack = p.Name + " is gone"
				}
			}
		}
	case slices.Contains(report.Previous, c.Target):
		host.plan = host.before
	default:
		w.t.Fatalf("%s is asked to stage %s with no set, and cannot go back to that", c.Node.Name, c.Target)
	}
	if agent.Stage = (bus.Stage{Target: c.Target, Phase: bus.StageDone}); len(host.plan) == 0 && report.Plan.RebootFor == "" {
		agent.Stage, agent.Host.Version, report.Plan = bus.Stage{}, c.Target, bus.InstallPlan{}
	}
}

// apply installs what a host has staged.
func (w *aptWorld) apply(name string) {
	host, agent := w.hosts[name], w.agent(name)
	report := agent.Packages
	report.Previous = nil
	if target := agent.Stage.Target; target > agent.Host.Version && report.Plan.NoWayBack == "" {
		host.before, report.Previous = maps.Clone(host.installed), []string{agent.Host.Version}
	}
	maps.Copy(host.installed, host.plan)
	report.NoWayBack, report.Plan, report.Unfinished, report.RebootRequired = report.Plan.NoWayBack, bus.InstallPlan{}, bus.Unfinished{}, ""
	agent.Host.Version, agent.Stage = agent.Stage.Target, bus.Stage{}
	w.check(name)
}

// reboot takes a granted node through its drain, its install and its reboot.
func (w *aptWorld) reboot(name string) *aptWorld {
	w.t.Helper()
	w.drain(name).expectCommand(name, bus.ActionReboot, true)
	w.apply(name)
	agent := w.agent(name)
	agent.BootID, agent.Reboot, agent.Echo, agent.Packages.Fetch = "boot"+w.NewID(), bus.Reboot{}, "", bus.Stage{}
	w.node(name).Status.NodeInfo.BootID = agent.BootID
	w.plan()
	return w
}

// patch takes a granted node through an update that works.
func (w *aptWorld) patch(names ...string) *aptWorld {
	w.t.Helper()
	for _, name := range names {
		w.reboot(name).report(name, bus.StepVerify, bus.OutcomeDone, v1.ReasonUpdated).restore(name)
		w.settle(name)
	}
	return w
}

// install is patch for a node that keeps its pods.
func (w *aptWorld) install(name string) *aptWorld {
	w.t.Helper()
	w.expectCommand(name, bus.ActionInstall, true)
	w.apply(name)
	w.answer(name, bus.RebootInstalled).report(name, bus.StepVerify, bus.OutcomeDone, v1.ReasonUpdated)
	w.settle(name)
	return w
}

func (w *aptWorld) settle(name string) {
	w.t.Helper()
	if w.task(name, bus.StepSettle).Step != "" {
		w.report(name, bus.StepSettle, bus.OutcomeDone, v1.ReasonUpdated)
	}
}

// failInstall is how a host answers the command that it was last sent, if dpkg fails.
func (w *aptWorld) failInstall(name string) *aptWorld {
	agent := w.agent(name)
	w.hosts[name].before = maps.Clone(w.hosts[name].installed)
	agent.Packages.Unfinished, agent.Packages.Previous = bus.Unfinished{Target: agent.Stage.Target, Failed: true, Message: "dpkg exited with 1"}, []string{agent.Host.Version}
	agent.Stage.Phase = bus.StageFailed
	w.answer(name, bus.RebootRefused)
	return w
}

func (w *aptWorld) deleteSet(version string) {
	w.PatchSets = slices.DeleteFunc(slices.Clone(w.PatchSets), func(set *v1.PatchSet) bool { return set.Spec.Version == version })
}

func (w *aptWorld) bar(version string) *aptWorld {
	w.Ledger.Bars = append(w.Ledger.Bars, v1.Bar{Group: "apt/debian-12/amd64", Version: version, Policy: "main"})
	return w
}

func (w *aptWorld) nextDay() *aptWorld {
	w.t.Helper()
	w.after(24 * time.Hour)
	return w
}

// expectSets takes their versions, oldest first.
func (w *aptWorld) expectSets(want ...string) *aptWorld {
	w.t.Helper()
	w.plan()
	var got []string
	for _, set := range w.PatchSets {
		got = append(got, set.Spec.Version)
	}
	if !slices.Equal(got, want) {
		w.t.Fatalf("the sets are %v, want %v; the fleet is %s", got, want, w.fleet())
	}
	return w
}

// expectNewest takes words such as openssl=2, with a + after each that is carried.
func (w *aptWorld) expectNewest(want string) *aptWorld {
	w.t.Helper()
	var got []string
	for _, p := range w.PatchSets[len(w.PatchSets)-1].Spec.Packages {
		got = append(got, p.Name+"="+p.Version+map[bool]string{true: "+"}[p.Carried])
	}
	if strings.Join(got, " ") != want {
		w.t.Fatalf("the newest set has %v, want %s", got, want)
	}
	return w
}

func (w *aptWorld) expectVersions(want string) *aptWorld {
	w.t.Helper()
	for _, word := range strings.Fields(want) {
		if name, version, _ := strings.Cut(word, "="); w.update(name).Status.Version != version {
			w.t.Fatalf("%s runs %s, want %s; the fleet is %s", name, cmp.Or(w.update(name).Status.Version, "nothing"), version, w.fleet())
		}
	}
	return w
}
