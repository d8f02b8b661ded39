package memhost

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/refit-operator/refit/bus"
)

// Packages is the package manager of a host in memory, with the methods of driver.Packages that concern it.
// Versions compare as text. An update with Reboot set needs a reboot, and so does every way back.
type Packages struct {
	// Mirror returns the newest version of each package, sorted by name, and the advisories.
	Mirror func() bus.UpdateList

	mu sync.Mutex
	// now has the version that was last proven, and the packages as they are. earlier is newest first.
	now     snapshot
	earlier []snapshot
	// before has the packages from before the unfinished install.
	before     map[string]string
	unfinished bus.Unfinished
	proven     bool
	staged     snapshot
	rebootFor  string
	list       bus.UpdateList
	digest     string
}

type snapshot struct {
	version  string
	packages map[string]string
}

// NewPackages takes the version of each installed package, by its name. It never changes that map.
func NewPackages(installed map[string]string, mirror func() bus.UpdateList) *Packages {
	return &Packages{Mirror: mirror, now: snapshot{bus.Unpatched, installed}}
}

// Installed is the version of one package.
func (p *Packages) Installed(name string) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.now.packages[name]
}

// Version is the last patch set that was proven.
func (p *Packages) Version() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.now.version
}

// Boot ends an install that awaits its reboot, well or not.
func (p *Packages) Boot(well bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.unfinished.Target != "" && !p.unfinished.Failed {
		if well {
			p.finish()
		} else {
			p.unfinished.Failed, p.unfinished.Message = true, "the old kernel is running"
		}
	}
	p.proven, p.staged, p.digest = false, snapshot{}, ""
}

func (p *Packages) finish() {
	target := p.unfinished.Target
	if i := slices.IndexFunc(p.earlier, func(s snapshot) bool { return s.version == target }); i >= 0 {
		p.earlier = p.earlier[i+1:]
	} else if target != p.now.version {
		p.earlier = slices.Insert(p.earlier, 0, snapshot{p.now.version, p.before})
	}
	p.now.version, p.unfinished, p.staged = target, bus.Unfinished{}, snapshot{}
}

// Describe implements driver.Driver.
func (p *Packages) Describe(context.Context) (bus.Host, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	host := bus.Host{Driver: "apt", Versioned: true, OS: "debian", Variant: "debian-12", Arch: "amd64"}
	if p.proven {
		host.Version = p.now.version
	}
	return host, nil
}

// Prove implements driver.Packages.
func (p *Packages) Prove(context.Context) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.proven = true
	return nil
}

// Check implements driver.Driver.
func (p *Packages) Check(context.Context) (bus.Check, error) {
	mirror := p.Mirror()
	p.mu.Lock()
	defer p.mu.Unlock()
	missing := map[string]bool{}
	p.list = bus.UpdateList{}
	for _, update := range mirror.Updates {
		if have, ok := p.now.packages[update.Package.Name]; ok && have < update.Package.Version {
			update.Installed = have
			p.list.Updates, missing[update.Package.Name] = append(p.list.Updates, update), true
		}
	}
	for _, advisory := range mirror.Advisories {
		if slices.ContainsFunc(advisory.Packages, func(name string) bool { return missing[name] }) {
			p.list.Advisories = append(p.list.Advisories, advisory)
		}
	}
	p.list = p.list.Abridge()
	if p.digest = p.list.Digest(); len(missing) > 0 || p.unfinished.Target != "" {
		return bus.Check{Result: bus.CheckWanted}, nil
	}
	return bus.Check{Result: bus.CheckCurrent}, nil
}

// Report implements driver.Packages.
func (p *Packages) Report() (bus.Packages, bus.UpdateList) {
	p.mu.Lock()
	defer p.mu.Unlock()
	report := bus.Packages{Kernel: "6.1.0-28-amd64", Digest: p.digest, Unfinished: p.unfinished, Missing: len(p.list.Updates)}
	for _, update := range p.list.Updates {
		if update.Security {
			report.Security++
		}
	}
	if p.staged.version != "" {
		report.Plan = bus.InstallPlan{Target: p.staged.version, RebootFor: p.rebootFor}
	}
	if p.unfinished.Failed {
		report.Previous = []string{p.now.version}
	} else if p.unfinished.Target != "" {
		report.RebootRequired = "an install awaits its reboot"
	}
	for _, s := range p.earlier {
		report.Previous = append(report.Previous, s.version)
	}
	return report, p.list
}

// Fetch implements driver.Packages. The mirror serves every version for ever.
func (*Packages) Fetch(_ context.Context, _ string, set bus.PatchSet) error { return set.Validate() }

// StageSet implements driver.Packages.
func (p *Packages) StageSet(_ context.Context, target string, set bus.PatchSet) error {
	if err := set.Validate(); err != nil {
		return err
	}
	mirror := p.Mirror()
	p.mu.Lock()
	defer p.mu.Unlock()
	next := maps.Clone(p.now.packages)
	for _, wanted := range set.All() {
		if have, ok := next[wanted.Name]; ok && have < wanted.Version {
			next[wanted.Name] = wanted.Version
		}
	}
	p.staged, p.rebootFor = snapshot{target, next}, ""
	for _, update := range mirror.Updates {
		if name := update.Package.Name; update.Reboot && next[name] != p.now.packages[name] {
			p.rebootFor = name
		}
	}
	if p.unfinished.Target != "" {
		p.rebootFor = "an unfinished install"
	} else if maps.Equal(next, p.now.packages) {
		p.before, p.unfinished.Target = next, target
		p.finish()
	}
	return nil
}

// Stage implements driver.Driver, for a way back.
func (p *Packages) Stage(_ context.Context, target string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch i := slices.IndexFunc(p.earlier, func(s snapshot) bool { return s.version == target }); {
	case target == p.staged.version:
		return nil
	case i >= 0:
		p.staged = p.earlier[i]
	case target == p.now.version && p.unfinished.Failed:
		p.staged = snapshot{target, p.before}
	default:
		return fmt.Errorf("the host cannot go back to %s", target)
	}
	p.rebootFor = "a rollback"
	return nil
}

// Staged implements driver.Driver.
func (p *Packages) Staged(_ context.Context, target string) (bool, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.staged.version == target, nil
}

// Activate implements driver.Driver.
func (p *Packages) Activate(_ context.Context, target string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.apply(target)
}

func (p *Packages) apply(target string) error {
	if p.staged.version != target {
		return fmt.Errorf("%s is not staged", target)
	}
	if p.unfinished.Target == "" {
		p.before = p.now.packages
	}
	p.now.packages, p.unfinished, p.digest = p.staged.packages, bus.Unfinished{Target: target}, ""
	return nil
}

// Install implements driver.Packages.
func (p *Packages) Install(_ context.Context, target string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.now.version == target && p.unfinished.Target == "" {
		return nil
	}
	err := p.apply(target)
	if err == nil {
		p.finish()
	}
	return err
}

// FailInstall leaves the host as a package manager does that fails at its last step.
func (p *Packages) FailInstall(target string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.apply(target) == nil {
		p.unfinished.Failed, p.unfinished.Message = true, "a maintainer script failed"
	}
}

// packageDriver is a Host whose versions are patch sets.
type packageDriver struct {
	*Packages
	host *Host
}

func (packageDriver) Disarm(context.Context) error       { return nil }
func (packageDriver) CanReboot() error                   { return nil }
func (d packageDriver) Reboot(ctx context.Context) error { return d.host.Reboot(ctx) }
