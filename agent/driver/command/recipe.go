package command

import "fmt"

// Commands are programs with their arguments. Only Stage may be empty.
type Commands struct {
	// Check exits with 0 if there is nothing to do, and with ExitWanted if there is.
	Check []string
	// Stage downloads, while the node is still in service.
	Stage []string
	// Apply installs, after the drain. It must be safe to repeat.
	Apply []string
}

// ExitWanted is how a check says that there is an update. It is neither 1 nor
// 100, with which common tools fail.
const ExitWanted = 10

// aptUpgrade takes new packages, such as a kernel, but removes none.
const aptUpgrade = `export LC_ALL=C DEBIAN_FRONTEND=noninteractive APT_LISTCHANGES_FRONTEND=none UCF_FORCE_CONFFOLD=1 NEEDRESTART_SUSPEND=1
upgrade() {
	apt-get -q -y -o DPkg::Lock::Timeout=600 -o Dpkg::Use-Pty=0 \
		-o Dpkg::Options::=--force-confdef -o Dpkg::Options::=--force-confold --with-new-pkgs "$@" upgrade
}
`

// By default, apt-get update only warns of a repository that it cannot reach.
const aptCheck = `apt-get -qq -o APT::Update::Error-Mode=any update >&2 || exit 1
plan=$(upgrade --simulate) || exit 1
packages=$(printf '%s\n' "$plan" | sed -n 's/^Inst \([^ ]*\) [^(]*(\([^ ]*\).*/\1=\2/p' | tr '\n' ' ')
if [ -n "$packages" ]; then
	echo "apt can install $packages"
	exit 10
elif [ -e /var/run/reboot-required ]; then
	echo "/var/run/reboot-required exists"
	exit 10
fi
`

// WithRecipe fills in the commands that are not set from a recipe, if one is named.
func (c Commands) WithRecipe(name string) (Commands, error) {
	switch name {
	case "":
		return c, nil
	case "apt":
		return Commands{
			Check: orScript(c.Check, aptUpgrade+aptCheck),
			Stage: orScript(c.Stage, aptUpgrade+"upgrade --download-only"),
			Apply: orScript(c.Apply, aptUpgrade+"upgrade --no-download"),
		}, nil
	}
	return c, fmt.Errorf("--recipe must be apt, not %q", name)
}

func orScript(words []string, script string) []string {
	if len(words) > 0 {
		return words
	}
	return []string{"/bin/sh", "-c", script}
}
