package sentinel

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/refit-operator/refit/agent/internal/hostfs"
	"github.com/refit-operator/refit/bus"
)

const (
	usualFile   = "/var/run/reboot-required"
	kernelHooks = "/etc/kernel/postinst.d"
	suseFile    = "/run/reboot-needed"

	ostreeBooted = "/run/ostree-booted"
	ostreeStaged = "/run/ostree/staged-deployment"
	// ostreeLocked means that a reboot would not apply what is staged.
	ostreeLocked = "/run/ostree/staged-deployment-locked"
)

// mechanism is how a kind of system says that it wants a reboot.
type mechanism int

const (
	unknown mechanism = iota
	byUsualFile
	// byKernelHook is the usual file, which a new kernel creates only if a package has added a hook.
	byKernelHook
	byNeedsRestarting
	bySUSEFile
)

func mechanismOf(release hostfs.Release) mechanism {
	for id := range strings.FieldsSeq(strings.ToLower(release.ID + " " + release.Like)) {
		switch id {
		case "debian", "ubuntu":
			return byKernelHook
		case "flatcar", "azurelinux", "mariner":
			return byUsualFile
		case "suse", "opensuse", "sles", "sle-micro", "sl-micro":
			return bySUSEFile
		case "rhel", "centos", "fedora", "amzn":
			return byNeedsRestarting
		}
	}
	return unknown
}

// checkBuiltIn looks for the usual file on every system, and then for the sign that is particular to the host's OS.
func (d *Driver) checkBuiltIn(ctx context.Context) (bus.Check, error) {
	if d.has(ostreeLocked) {
		return bus.Check{Result: bus.CheckCurrent, Message: "An ostree deployment is staged, but locked, so a reboot would not apply it"}, nil
	}
	check, err := d.checkFile(usualFile)
	if check.Result != bus.CheckCurrent {
		return check, err
	}
	release, err := d.Root.Release()
	switch mechanism := mechanismOf(release); {
	case err != nil:
		return bus.Check{}, err
	case d.has(ostreeBooted):
		// Its rpm database is that of the running image, and never shows the next.
		return d.checkFile(ostreeStaged)
	case mechanism == bySUSEFile:
		return d.checkFile(suseFile)
	case mechanism == byNeedsRestarting:
		return d.checkNeedsRestarting(ctx)
	case mechanism == byKernelHook && d.lacksKernelHook():
		return unsupported("No hook in " + kernelHooks + " creates " + usualFile + ", as those of unattended-upgrades and reboot-notifier do"), nil
	case mechanism == unknown && (d.Guessed || d.Runner.Host != ""):
		return unsupported("No way is known to tell when " + cmp.Or(release.ID, "this system") + " needs a reboot"), nil
	}
	return check, nil
}

// has ignores errors, and is for files under /run. If that cannot be read, the check of the usual file reports it.
func (d *Driver) has(file string) bool {
	exists, _ := d.Root.Exists(file)
	return exists
}

// lacksKernelHook is true if the host runs hooks for a new kernel, and none asks for a reboot.
func (d *Driver) lacksKernelHook() bool {
	hooks, err := d.Root.ReadAll(kernelHooks)
	return err == nil && !slices.ContainsFunc(hooks, func(script string) bool { return strings.Contains(script, "reboot-required") })
}

func (d *Driver) checkNeedsRestarting(ctx context.Context) (bus.Check, error) {
	words := []string{"needs-restarting", "-r"}
	if err := d.Runner.Find(words[0]); err != nil {
		// The program is a wrapper, in a package of its own, for a plugin of dnf.
		if d.Runner.Find("dnf") != nil {
			return unsupported("Cannot tell whether a reboot is needed: " + err.Error()), nil
		}
		words = append([]string{"dnf"}, words...)
	}
	result, err := d.Runner.Run(ctx, words, d.Timeout)
	switch {
	case err != nil:
	case result.Code == 0:
		return bus.Check{Result: bus.CheckCurrent}, nil
	// It exits with 1 on errors too.
	case result.Code == 1 && strings.Contains(result.Output, "Reboot is required"):
		return d.Rebooter.Wanted("needs-restarting says that a reboot is required"), nil
	case strings.Contains(result.Err.Error(), "No such command"), strings.Contains(result.Err.Error(), "Unknown argument"):
		return unsupported("The host's dnf has no needs-restarting plugin"), nil
	}
	return bus.Check{}, fmt.Errorf("needs-restarting failed: %w", cmp.Or(err, result.Err))
}
