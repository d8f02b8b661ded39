package packages

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/refit-operator/refit/bus"
)

// maxResolveRounds bounds how often a transaction is tried again with the set's versions of its dependencies.
const maxResolveRounds = 8

var versionName = regexp.MustCompile(`^[0-9][0-9A-Za-z.+-]{0,63}$`)

// Fetch downloads a set's files while the mirrors serve them.
func (d *Driver) Fetch(ctx context.Context, target string, set bus.PatchSet) error {
	_, _, err := d.download(ctx, target, set)
	return err
}

// StageSet downloads all that the target and the way back from it need, and changes no package.
func (d *Driver) StageSet(ctx context.Context, target string, set bus.PatchSet) error {
	if _, back := d.state.wayBackTo(target); back {
		return d.Stage(ctx, target)
	}
	// Installing the old set over an unfinished install would undo nothing.
	undoes := target == d.state.Version && d.state.unfinished() && !d.state.Install.Back && d.state.Install.Target != target
	if undoes || d.manager.compare(target, d.state.Version) < 0 {
		return d.noWayBack(target)
	}
	p, inv, err := d.download(ctx, target, set)
	if err != nil {
		return err
	}
	p.WayBack.Versions = d.state.current()
	if before := d.state.Install; d.state.unfinished() {
		p.WayBack.Change = undoBoth(before.WayBack.Change, p.WayBack.Change)
		p.Change.Automatic = slices.Compact(slices.Sorted(slices.Values(slices.Concat(before.Change.Automatic, p.Change.Automatic))))
		for _, damaged := range remainderOf(before.plan, inv).reinstall {
			if !slices.ContainsFunc(p.Change.Install, func(next bus.Package) bool { return sameSlot(next, damaged) }) {
				p.Change.Install = append(p.Change.Install, damaged)
			}
		}
		if before.Back {
			p.WayBack.Impossible = "an earlier rollback did not finish"
		}
	}
	cached, err := d.cache.contents()
	if err != nil {
		return err
	}
	if gone := cached.lacking(p.WayBack.Change.Install); len(gone) > 0 {
		p.WayBack.Impossible = "the host's repositories no longer serve " + summary(gone)
	}
	return d.stagePlan(ctx, p, inv)
}

// Stage stages the way back to an earlier version, without the network.
func (d *Driver) Stage(ctx context.Context, target string) error {
	if err := d.awaitInstall(ctx); err != nil {
		return err
	}
	back, exists := d.state.wayBackTo(target)
	if !exists {
		if staged, err := d.Staged(ctx, target); staged || err != nil {
			return err
		}
		return d.noWayBack(target)
	}
	inv, err := d.installed(ctx)
	if err != nil {
		return err
	}
	return d.stagePlan(ctx, plan{Target: target, Back: true, Change: back}, inv)
}

func (d *Driver) noWayBack(target string) error {
	switch order := d.manager.compare(target, d.state.Version); {
	case order > 0:
		return fmt.Errorf("the agent was not sent the packages of %s", target)
	case order == 0 && !d.state.unfinished():
		return fmt.Errorf("the host already runs %s", target)
	}
	return fmt.Errorf("the host cannot go back to %s: %s", target, cmp.Or(d.state.report().NoWayBack, "it keeps the way back from its last update only"))
}

// stagePlan stores a plan once a trial without the network has passed.
func (d *Driver) stagePlan(ctx context.Context, p plan, inv *inventory) error {
	next, err := d.withFindings(inv)
	if err != nil {
		return err
	}
	left := remainderOf(p, inv)
	if err := d.rehearse(ctx, p, left); err != nil {
		return err
	}
	p.RebootFor = next.Findings.RebootRequired
	if i := slices.IndexFunc(left.packages(), needsReboot); i >= 0 {
		p.RebootFor = "it changes " + left.packages()[i].Name
	}
	if next.Staged = p; len(left.packages()) == 0 && p.RebootFor == "" {
		next = next.reached(p)
	}
	return d.save(next)
}

// rehearse checks that the rest of a plan can be installed from the cache alone, and does nothing else.
func (d *Driver) rehearse(ctx context.Context, p plan, left remainder) error {
	if len(left.packages()) == 0 {
		return nil
	}
	cached, err := d.cache.contents()
	if err != nil {
		return err
	}
	if gone := cached.lacking(slices.Concat(left.install, left.reinstall)); len(gone) > 0 {
		return fmt.Errorf("%s no longer holds %s", cacheDir, summary(gone))
	}
	found, err := d.host.kernels()
	if err != nil {
		return err
	}
	if found.allGoWith(left.remove) {
		return errors.New("the rollback would leave the host with no kernel, since the earlier one has been removed. Install that one again")
	}
	r := d.requestFor(p, left)
	steps, err := d.manager.simulate(ctx, r)
	if err != nil {
		return fmt.Errorf("%s cannot install the downloaded packages: %w", d.config.Name, err)
	}
	if surprises := surprisesIn(steps, p, left); len(surprises) > 0 {
		return fmt.Errorf("%s would also change %s, which Refit has not planned", d.config.Name, summary(surprises))
	}
	archives, err := d.manager.inspect(ctx, r.files)
	if err != nil {
		return fmt.Errorf("cannot read the downloaded packages: %w", err)
	}
	return d.host.checkRoomToInstall(archives, steps)
}

func (d *Driver) requestFor(p plan, left remainder) request {
	return request{
		release: p.Release, files: d.cache.paths(left.install), reinstall: d.cache.paths(left.reinstall), remove: left.remove,
		offline: true, back: p.Back, repair: left.repair,
	}
}

// download resolves a set for this host, and puts its files, and those that they replace, into the cache.
func (d *Driver) download(ctx context.Context, target string, set bus.PatchSet) (plan, *inventory, error) {
	if !versionName.MatchString(target) {
		return plan{}, nil, fmt.Errorf("%q is not the version of a patch set", target)
	}
	if err := set.Validate(); err != nil {
		return plan{}, nil, fmt.Errorf("the agent refuses patch set %s: %w", target, err)
	}
	inv, _, err := d.survey(ctx, set.Release)
	if err != nil {
		return plan{}, nil, err
	}
	cached, err := d.cache.contents()
	if err != nil {
		return plan{}, nil, err
	}
	r, steps, err := d.resolve(ctx, target, set, inv, cached)
	if err != nil {
		return plan{}, nil, err
	}
	p := plan{Target: target, Release: set.Release, Skipped: unserved(slices.Concat(set.Unconfirmed, set.Carried), inv)}
	p.Change, p.WayBack.Change = changeOf(steps, inv)
	var served, kept []bus.Package
	for _, old := range cached.lacking(p.WayBack.Change.Install) {
		if have := inv.exact(old); have != nil && have.served {
			served = append(served, old)
		} else if d.keeps(old) {
			kept = append(kept, old)
		}
	}
	if err := d.fillCache(ctx, r, served, kept); err != nil {
		return plan{}, nil, fmt.Errorf("cannot download the packages: %w", err)
	}
	return p, inv, d.save(d.state.downloaded(download{Target: target, Added: p.WayBack.Change.Remove}))
}

// resolve finds a transaction that installs the set's upgrades, and nothing from outside the set.
func (d *Driver) resolve(ctx context.Context, target string, set bus.PatchSet, inv *inventory, cached contents) (request, []step, error) {
	wanted, err := wantedFrom(set, inv, cached.has)
	if err != nil || len(wanted) == 0 {
		return request{}, nil, err
	}
	for _, p := range d.state.addedFor(target) {
		if inv.newest(p) == nil && cached.has(p) && slices.Contains(set.All(), p) {
			wanted = append(wanted, p)
		}
	}
	for range maxResolveRounds {
		r := request{release: set.Release, served: cached.lacking(wanted), files: d.cache.paths(cached.holding(wanted)), repair: inv.interrupted}
		steps, err := d.manager.simulate(ctx, r)
		if err != nil {
			return r, nil, fmt.Errorf("%s cannot install the patch set: %w", d.config.Name, err)
		}
		more, err := dependenciesFrom(set, wanted, steps)
		if err != nil {
			return r, nil, err
		}
		if len(more) == 0 {
			skipped := slices.DeleteFunc(wanted, func(p bus.Package) bool {
				return slices.ContainsFunc(steps, func(s step) bool { return s.installs() && s.Package == p })
			})
			if len(skipped) > 0 {
				return r, nil, fmt.Errorf("%s would leave out %s", d.config.Name, summary(skipped))
			}
			return r, steps, nil
		}
		wanted = append(wanted, more...)
	}
	return request{}, nil, errors.New("the dependencies of the patch set cannot be met from the set alone")
}

// fillCache downloads into a directory of its own, so that the cache holds only whole, verified files.
func (d *Driver) fillCache(ctx context.Context, r request, old, kept []bus.Package) error {
	toDownload := slices.Concat(r.served, old)
	if len(toDownload)+len(kept) == 0 {
		return nil
	}
	var keptFiles []string
	for _, p := range kept {
		keptFiles = append(keptFiles, d.host.path(d.manager.keptFile(p)))
	}
	if err := d.cache.resetIncoming(ctx, keptFiles); err != nil {
		return err
	}
	if len(toDownload) > 0 {
		size, err := d.manager.downloadSize(ctx, r.release, toDownload)
		if err == nil {
			err = d.host.checkRoom(cacheDir, size, toLeave)
		}
		if err == nil {
			err = d.manager.download(ctx, r, old, d.host.path(incomingDir))
		}
		if err != nil {
			return err
		}
	}
	return d.cache.acceptIncoming(ctx, d.manager.inspect, slices.Concat(toDownload, kept))
}

// Staged runs nothing. It looks for the plan's files.
func (d *Driver) Staged(_ context.Context, target string) (bool, error) {
	if d.state.Staged.Target != target {
		return false, nil
	}
	cached, err := d.cache.contents()
	return len(cached.lacking(d.state.Staged.Change.Install)) == 0, err
}
