package packages

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/refit-operator/refit/bus"
)

const lockRetry = 2 * time.Second

// Check lists every update that the host is offered. Which of them it installs is the policy's choice.
func (d *Driver) Check(ctx context.Context) (bus.Check, error) {
	// The kernel is known even if the repositories are not. An error comes up again below.
	d.state.Findings.Kernel, _ = d.host.root.KernelRelease()
	if why, err := d.manager.unsupported(ctx); why != "" || err != nil {
		return bus.Check{Result: bus.CheckUnsupported, Message: why}, err
	}
	inv, upgrade, err := d.survey(ctx, "")
	if err != nil {
		return bus.Check{}, err
	}
	list, err := d.listUpdates(ctx, inv, upgrade)
	if err != nil {
		return bus.Check{}, err
	}
	next, err := d.withFindings(inv)
	if err != nil {
		return bus.Check{}, err
	}
	next.Findings.Missing = missingFrom(list, inv, next.Findings.Missing, time.Now().UTC().Truncate(time.Second))
	next.Findings.NoAdvisories, next.Skipped = !inv.hasAdvisories, unserved(next.Skipped, inv)
	if err := d.save(next); err != nil {
		return bus.Check{}, err
	}
	d.list, d.digest = list, list.Digest()
	if err := d.cache.prune(ctx, inv, d.state.needed()); err != nil {
		return bus.Check{}, err
	}
	switch {
	case slices.ContainsFunc(list.Updates, func(u bus.Update) bool { return !u.Held }):
		return d.config.Rebooter.Wanted(fmt.Sprintf("Packages with an update: %d", len(next.Findings.Missing))), nil
	case next.Findings.RebootRequired != "":
		return d.config.Rebooter.Wanted("The host needs a reboot: " + next.Findings.RebootRequired), nil
	}
	return bus.Check{Result: bus.CheckCurrent}, nil
}

// survey reads what is installed, and what the repositories offer now.
func (d *Driver) survey(ctx context.Context, release string) (*inventory, []step, error) {
	if err := d.awaitInstall(ctx); err != nil {
		return nil, nil, err
	}
	if err := d.manager.refresh(ctx, release); err != nil {
		return nil, nil, fmt.Errorf("cannot read the host's repositories: %w", err)
	}
	inv, err := d.installed(ctx)
	if err != nil {
		return nil, nil, err
	}
	upgrade, err := d.manager.addOffers(ctx, release, inv)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot list the host's updates: %w", err)
	}
	inv.noteCandidates(upgrade)
	return inv, upgrade, nil
}

// installed waits for someone else's package manager, which looks like an interrupted one while it is at work.
func (d *Driver) installed(ctx context.Context) (*inventory, error) {
	for {
		before := d.host.root.PackageLock()
		inv, err := d.manager.installed(ctx)
		if err != nil {
			return nil, fmt.Errorf("cannot list the installed packages: %w", err)
		}
		lock := cmp.Or(before, d.host.root.PackageLock())
		if !inv.interrupted || lock == "" {
			return inv, nil
		}
		select {
		case <-ctx.Done():
			return nil, fmt.Errorf("a package manager still holds %s: %w", lock, ctx.Err())
		case <-time.After(lockRetry):
		}
	}
}

// withFindings returns the state with the running kernel, and with whether the host needs a reboot.
func (d *Driver) withFindings(inv *inventory) (state, error) {
	next := d.state
	bootID, err := d.host.root.BootID()
	if err != nil {
		return next, err
	}
	found, err := d.host.kernels()
	if err != nil {
		return next, err
	}
	flagged, err := d.host.root.Exists(rebootFlag)
	next.Findings = next.Findings.withReboot(rebootFacts{
		bootID: bootID, idleKernel: found.idle(inv.compare), flagged: flagged, unfinished: next.Install.Target, interrupted: inv.interrupted,
	})
	next.Findings.Kernel = found.running
	return next, err
}

func (d *Driver) listUpdates(ctx context.Context, inv *inventory, upgrade []step) (bus.UpdateList, error) {
	advisories, err := d.manager.advisories(ctx, "", inv)
	if err != nil {
		return bus.UpdateList{}, fmt.Errorf("cannot list the host's advisories: %w", err)
	}
	cached, err := d.cache.contents()
	if err != nil {
		return bus.UpdateList{}, err
	}
	list := bus.UpdateList{Advisories: advisories, Updates: updatesOf(inv, upgrade, func(p bus.Package) bool { return cached.has(p) || d.keeps(p) })}
	list.Release = amazonRelease(d.state.System, inv)
	if err := d.markSecurityDependencies(ctx, list.Updates, inv); err != nil {
		return list, err
	}
	list = list.Abridge()
	if err := list.Validate(); err != nil {
		return list, fmt.Errorf("cannot report the host's updates: %w. Update the host by hand once, or replace it", err)
	}
	return list, nil
}

// keeps reports whether the package manager's own cache has a package.
func (d *Driver) keeps(p bus.Package) bool {
	file := d.manager.keptFile(p)
	exists, _ := d.host.root.Exists(file) // A file that cannot be read is no way back.
	return file != "" && exists
}

// updatesOf lists the steps of a full upgrade, and the updates that it leaves out.
func updatesOf(inv *inventory, upgrade []step, kept func(bus.Package) bool) (updates []bus.Update) {
	for _, s := range upgrade {
		switch have := inv.newest(s.Package); {
		case !s.installs():
		case have == nil:
			updates = append(updates, bus.Update{Package: s.Package, New: true, Reboot: needsReboot(s.Package)})
		case have.candidate == s.Version:
			updates = append(updates, bus.Update{
				Package: s.Package, Installed: have.Version, Security: have.fixedIn != "", Reboot: needsReboot(s.Package),
				NoWayBack: s.kind == replaces && !have.served && !kept(have.Package),
			})
		}
	}
	for _, have := range inv.packages {
		if held := cmp.Or(have.fixedIn, have.heldBack); held != "" && have.candidate == "" {
			p := bus.Package{Name: have.Name, Arch: have.Arch, Version: held}
			updates = append(updates, bus.Update{Package: p, Installed: have.Version, Held: true, Security: have.fixedIn != "", Reboot: needsReboot(p)})
		}
	}
	slices.SortFunc(updates, func(a, b bus.Update) int { return comparePackages(a.Package, b.Package) })
	return updates
}

func comparePackages(a, b bus.Package) int {
	return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.Arch, b.Arch))
}

func (d *Driver) markSecurityDependencies(ctx context.Context, updates []bus.Update, inv *inventory) error {
	var security []bus.Package
	for _, update := range updates {
		if update.Security && !update.Held {
			security = append(security, update.Package)
		}
	}
	if len(security) == 0 {
		return nil
	}
	steps, err := d.manager.simulate(ctx, request{served: security, repair: inv.interrupted})
	for i, update := range updates {
		needed := slices.ContainsFunc(steps, func(s step) bool { return s.installs() && s.Package == update.Package })
		// If the security updates cannot be installed on their own, they need the full upgrade, which can.
		updates[i].ForSecurity = !update.Security && !update.Held && (needed || err != nil)
	}
	return ctx.Err()
}

// missingFrom keeps the times of the installed versions that already had an update at the last check.
func missingFrom(list bus.UpdateList, inv *inventory, before []missing, now time.Time) (after []missing) {
	for _, update := range list.Updates {
		if update.New {
			continue
		}
		next := missing{Package: inv.newest(update.Package).Package, Since: now}
		if i := slices.IndexFunc(before, func(m missing) bool { return m.Package == next.Package }); i >= 0 {
			next = before[i]
		}
		if !update.Security {
			next.SecuritySince = time.Time{}
		} else if next.SecuritySince.IsZero() {
			next.SecuritySince = now
		}
		after = append(after, next)
	}
	return after
}
