package sentinel

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/refit-operator/refit/agent/internal/hostexec"
	"github.com/refit-operator/refit/agent/internal/hostfs"
	"github.com/refit-operator/refit/bus"
)

type files map[string]string

// onHost gives the driver a host whose bin directory is the whole PATH.
func onHost(t *testing.T, d Driver, release string, more files) *Driver {
	root := t.TempDir()
	t.Setenv("PATH", root+"/bin")
	write := func(name, content string) {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	write("etc/os-release", release)
	for name, script := range more {
		write(name, "#!/bin/sh\n"+script+"\n")
	}
	d.Root, d.Timeout, d.Rebooter = hostfs.Root(root), time.Minute, hostexec.Rebooter{Command: []string{"/bin/true"}}
	return &d
}

func TestEachKindOfHostIsAskedInItsOwnWay(t *testing.T) {
	const (
		rocky    = "ID=\"rocky\"\r\nID_LIKE=\"rhel centos fedora\" # kin\r\n"
		required = "echo 'Reboot is required to fully utilize these updates.'; exit 1"
		advice   = "agent.pools[].sentinel.file or agent.pools[].sentinel.command"
	)
	auto, usual := Driver{Guessed: true}, files{usualFile: ""}
	asking := Driver{Command: []string{"ask"}}
	for name, c := range map[string]struct {
		driver  Driver
		release string
		files   files
		want    bus.CheckResult
		message string
	}{
		"debian":                 {auto, "ID=debian", nil, bus.CheckCurrent, ""},
		"ubuntu that asks":       {auto, "ID=ubuntu", usual, bus.CheckWanted, usualFile},
		"kin of ubuntu":          {auto, "ID=pop\nID_LIKE='ubuntu debian'", nil, bus.CheckCurrent, ""},
		"debian with a hook":     {auto, "ID=debian", files{kernelHooks + "/notify": "touch " + usualFile}, bus.CheckCurrent, ""},
		"debian that never asks": {auto, "ID=debian", files{kernelHooks + "/initramfs": "true"}, bus.CheckUnsupported, advice},
		"flatcar":                {auto, "ID=flatcar\nID_LIKE=coreos", nil, bus.CheckCurrent, ""},
		"azure linux":            {auto, "ID=azurelinux", nil, bus.CheckCurrent, ""},
		"suse":                   {auto, "ID=opensuse-microos\nID_LIKE='suse opensuse'", nil, bus.CheckCurrent, ""},
		"suse that asks":         {auto, "ID=sles", files{suseFile: ""}, bus.CheckWanted, suseFile},
		"ostree":                 {auto, "ID=fedora", files{ostreeBooted: "", "bin/needs-restarting": required}, bus.CheckCurrent, ""},
		"ostree, staged":         {auto, "ID=fedora", files{ostreeBooted: "", ostreeStaged: "", "bin/needs-restarting": "true"}, bus.CheckWanted, ostreeStaged},
		"ostree, locked":         {auto, "ID=fedora", files{ostreeBooted: "", ostreeStaged: "", ostreeLocked: "", usualFile: ""}, bus.CheckCurrent, "locked"},
		"unknown":                {auto, "ID=alpine", nil, bus.CheckUnsupported, advice},
		"unknown that asks":      {auto, "ID=alpine", usual, bus.CheckWanted, usualFile},
		"unknown, driver chosen": {Driver{}, "ID=alpine", nil, bus.CheckCurrent, ""},
		"rhel":                   {auto, "ID=rhel", files{"bin/needs-restarting": `[ "$*" = -r ]`}, bus.CheckCurrent, ""},
		"kin of rhel that asks":  {auto, rocky, files{"bin/needs-restarting": required}, bus.CheckWanted, "needs-restarting"},
		"tool fails with 1":      {auto, rocky, files{"bin/needs-restarting": "echo bad rpmdb >&2; exit 1"}, bus.CheckFailed, "bad rpmdb"},
		"tool missing":           {auto, rocky, nil, bus.CheckUnsupported, advice},
		"tool missing, but file": {auto, rocky, usual, bus.CheckWanted, usualFile},
		"amazon with dnf alone":  {auto, "ID=amzn", files{"bin/dnf": `[ "$*" = "needs-restarting -r" ] && ` + required}, bus.CheckWanted, ""},
		"dnf without the plugin": {auto, "ID=amzn", files{"bin/dnf": "echo No such command: $1 >&2; exit 1"}, bus.CheckUnsupported, advice},
		"own file":               {Driver{File: "/run/mine"}, rocky, files{"run/mine": ""}, bus.CheckWanted, "/run/mine"},
		"own file alone counts":  {Driver{File: "/run/mine", Guessed: true}, "ID=alpine", usual, bus.CheckCurrent, ""},
		"command asks":           {asking, "", files{"bin/ask": "echo new kernel"}, bus.CheckWanted, "new kernel"},
		"command does not":       {asking, "", files{"bin/ask": "exit 1"}, bus.CheckCurrent, ""},
		"command fails":          {asking, "", files{"bin/ask": "echo broken; exit 2"}, bus.CheckFailed, "exit status 2: broken"},
		"command missing":        {asking, "", nil, bus.CheckUnsupported, "--run-on-host"},
	} {
		t.Run(name, func(t *testing.T) {
			check, err := onHost(t, c.driver, c.release, c.files).Check(t.Context())
			if err != nil {
				check = bus.Check{Result: bus.CheckFailed, Message: err.Error()}
			}
			if check.Result != c.want || !strings.Contains(check.Message, c.message) {
				t.Errorf("got %+v, want %s with %q", check, c.want, c.message)
			}
		})
	}
}

func TestWatchingAStagedHostRunsNoCommand(t *testing.T) {
	d := onHost(t, Driver{Command: []string{"ask"}}, "", files{"bin/ask": `[ ! -e "$0.ran" ] && : >"$0.ran"`})
	if err := d.Stage(t.Context(), ""); err != nil {
		t.Fatal(err)
	}
	if holds, err := d.Staged(t.Context(), ""); !holds || err != nil {
		t.Errorf("got %v, %v", holds, err)
	}
	if err := d.Activate(t.Context(), ""); err == nil || !strings.Contains(err.Error(), "move that part to a gate") {
		t.Errorf("a command that says no after the drain gives %v", err)
	}
}
