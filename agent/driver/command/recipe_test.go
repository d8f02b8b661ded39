package command

import (
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// fakeApt is all the apt-get that the recipe can find. It notes each call.
const fakeApt = `#!/bin/sh
echo "$DEBIAN_FRONTEND $*" >>"$PATH/calls"
case "$*" in
*update) echo Hit; exit "${UPDATE:-0}" ;;
*--simulate*) printf 'Reading package lists...\n%s\n' "$PLAN"; exit "${SIMULATE:-0}" ;;
esac
`

func runWithFakeApt(t *testing.T, words []string, rebootRequired bool, env ...string) (code int, output, calls string) {
	t.Helper()
	dir := t.TempDir()
	err := os.WriteFile(dir+"/apt-get", []byte(fakeApt), 0o700)
	for _, tool := range []string{"sed", "tr"} {
		path, lookErr := exec.LookPath(tool)
		err = errors.Join(err, lookErr, os.Symlink(path, dir+"/"+tool))
	}
	if rebootRequired {
		err = errors.Join(err, os.WriteFile(dir+"/reboot-required", nil, 0o600))
	}
	if err != nil {
		t.Fatal(err)
	}
	process := exec.Command(words[0], words[1], strings.ReplaceAll(words[2], "-e /var/run", "-e "+dir))
	process.Env = append(env, "PATH="+dir)
	printed, _ := process.Output()
	noted, err := os.ReadFile(dir + "/calls")
	if err != nil {
		t.Fatal(err)
	}
	return process.ProcessState.ExitCode(), strings.TrimSpace(string(printed)), string(noted)
}

func TestTheAptCheckTellsUpdatesFromNoneAndFromFailure(t *testing.T) {
	apt, _ := Commands{}.WithRecipe("apt")
	const plan = "PLAN=Inst tool [1.0] (1:1.1-2 Debian:12/stable [amd64]) []\nInst new (6.1 Debian:12/stable [amd64])\nConf tool (1:1.1-2 Debian:12/stable [amd64])"
	for _, c := range []struct {
		env            string
		rebootRequired bool
		code           int
		output         string
	}{
		{"PLAN=", false, 0, ""},
		{plan, false, ExitWanted, "apt can install tool=1:1.1-2 new=6.1"},
		{"PLAN=", true, ExitWanted, "/var/run/reboot-required exists"},
		{"UPDATE=100", true, 1, ""},
		{"SIMULATE=100", false, 1, ""},
	} {
		code, output, calls := runWithFakeApt(t, apt.Check, c.rebootRequired, c.env)
		if code != c.code || output != c.output || !strings.Contains(calls, "Error-Mode=any update") {
			t.Errorf("%+v: exit %d with %q after %s", c, code, output, calls)
		}
	}
}

func TestAptDownloadsAndInstallsApartAndAsksNothing(t *testing.T) {
	apt, _ := Commands{}.WithRecipe("apt")
	for mode, words := range map[string][]string{"--download-only": apt.Stage, "--no-download": apt.Apply} {
		code, _, calls := runWithFakeApt(t, words, false)
		for _, want := range []string{"noninteractive ", " -y ", "DPkg::Lock::Timeout=", "--force-confold", mode + " upgrade"} {
			if code != 0 || strings.Count(calls, "\n") != 1 || !strings.Contains(calls, want) {
				t.Errorf("exit %d after %q, want one call with %q", code, calls, want)
			}
		}
	}
}

func TestACommandReplacesOnlyItsPartOfARecipe(t *testing.T) {
	apt, _ := Commands{}.WithRecipe("apt")
	got, err := Commands{Apply: []string{"mine"}}.WithRecipe("apt")
	if err != nil || !slices.Equal(got.Apply, []string{"mine"}) || !slices.Equal(got.Check, apt.Check) || !slices.Equal(got.Stage, apt.Stage) {
		t.Errorf("got %q, %v", got, err)
	}
}
