package packages

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/refit-operator/refit/agent/internal/hostfs"
	"github.com/refit-operator/refit/bus"
)

// list reads words of the form NAME=VERSION.
func list(words string) (packages []bus.Package) {
	for word := range strings.FieldsSeq(words) {
		name, version, _ := strings.Cut(word, "=")
		packages = append(packages, bus.Package{Name: name, Arch: "amd64", Version: version})
	}
	return packages
}

func text(packages []bus.Package) string {
	var words []string
	for _, p := range packages {
		words = append(words, p.Name+"="+p.Version)
	}
	return strings.Join(words, " ")
}

func hostWith(words string) *inventory {
	var packages []installed
	for _, p := range list(words) {
		packages = append(packages, installed{Package: p})
	}
	return newInventory(packages, new(apt).compare)
}

func steps(kind stepKind, words string) (steps []step) {
	for _, p := range list(words) {
		steps = append(steps, step{Package: p, kind: kind})
	}
	return steps
}

func outcome(packages []bus.Package, err error) string {
	if err != nil {
		return "error"
	}
	return text(packages)
}

func TestAHostTakesOnlyUpgradesThatItsOwnRepositoriesVouchFor(t *testing.T) {
	for name, c := range map[string]struct{ set, unconfirmed, carried, served, candidate, cached, want string }{
		"served":                         {set: "app=3", served: "app=3", candidate: "app=3", want: "app=3"},
		"the mirror has a later one too": {set: "app=3", served: "app=3 app=10", candidate: "app=10", want: "app=3"},
		"dropped, but downloaded":        {set: "app=3", served: "app=4", candidate: "app=4", cached: "app=3", want: "app=3"},
		"dropped":                        {set: "app=3", served: "app=4", candidate: "app=4", want: "error"},
		"withdrawn after the download":   {set: "app=3", cached: "app=3", want: "error"},
		"the mirror is behind":           {set: "app=4", served: "app=3", candidate: "app=3", want: "error"},
		"not installed":                  {set: "other=3", served: "other=3", cached: "other=3"},
		"older":                          {set: "app=1", served: "app=1 app=3", candidate: "app=3"},
		"held":                           {set: "app=3", served: "app=3"},
		"pinned below":                   {set: "app=4", served: "app=3 app=4", candidate: "app=3"},
		"carried, and served":            {carried: "app=3", served: "app=3 app=4", candidate: "app=4", want: "app=3"},
		"carried, and dropped":           {carried: "app=3", served: "app=4", candidate: "app=4"},
		"one host's invention":           {unconfirmed: "app=999"},
		"one host's, and served":         {unconfirmed: "app=3", served: "app=3", candidate: "app=3", want: "app=3"},
		"one host's, and dropped":        {unconfirmed: "app=3", served: "app=4", candidate: "app=4", want: "error"},
	} {
		inv := hostWith("app=2")
		for _, p := range list(c.served) {
			inv.noteServed(p)
		}
		inv.noteCandidates(steps(replaces, c.candidate))
		cached := func(p bus.Package) bool { return slices.Contains(list(c.cached), p) }
		if got := outcome(wantedFrom(bus.PatchSet{Packages: list(c.set), Unconfirmed: list(c.unconfirmed), Carried: list(c.carried)}, inv, cached)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAHostCountsTheUpgradesThatItCannotGet(t *testing.T) {
	for name, c := range map[string]struct {
		carried, served, candidate string
		want                       int
	}{
		"the mirror is behind":   {carried: "app=3", want: 1},
		"it is part of the way":  {carried: "app=4", served: "app=3", candidate: "app=3", want: 1},
		"served":                 {carried: "app=3", served: "app=3", candidate: "app=3"},
		"a later one is missing": {carried: "app=3", served: "app=4", candidate: "app=4"},
		"installed already":      {carried: "app=2"},
		"not installed at all":   {carried: "other=3"},
	} {
		inv := hostWith("app=2")
		for _, p := range list(c.served) {
			inv.noteServed(p)
		}
		inv.noteCandidates(steps(replaces, c.candidate))
		if got := len(unserved(list(c.carried), inv)); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestDependenciesComeFromTheSetAlone(t *testing.T) {
	set := bus.PatchSet{Packages: list("app=2 extra=1 held=2")}
	for name, c := range map[string]struct {
		steps []step
		want  string
	}{
		"none":                           {},
		"in the set":                     {steps(adds, "extra=1"), "extra=1"},
		"a later one, with its own need": {steps(adds, "extra=2 more=1"), "extra=1"},
		"not in the set":                 {steps(adds, "more=1"), "error"},
		"an upgrade that was not wanted": {steps(replaces, "held=2"), "error"},
		"an old kernel goes":             {steps(removes, "kernel=1"), ""},
	} {
		if got := outcome(dependenciesFrom(set, list("app=2"), append(steps(replaces, "app=2"), c.steps...))); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestTheWayBackUndoesOneInstallOrTwo(t *testing.T) {
	_, first := changeOf(slices.Concat(steps(replaces, "app=2"), steps(adds, "extra=1 kernel=3"), steps(removes, "kernel=1"), steps(obsoletes, "old=1")),
		hostWith("app=1 kernel=1 kernel=2 lib=1 old=1"))
	if got := text(first.Install) + " | " + text(first.Remove); got != "app=1 old=1 | extra=1 kernel=3" {
		t.Errorf("got %s", got)
	}
	_, second := changeOf(steps(replaces, "app=3 extra=2 lib=2"), hostWith("app=2 extra=1 kernel=2 kernel=3 lib=1"))
	left := remainderOf(plan{Back: true, Change: undoBoth(first, second)}, hostWith("app=3 extra=2 kernel=2 kernel=3 lib=2"))
	if got := text(left.install) + " | " + text(left.remove); got != "app=1 old=1 lib=1 | extra=2 kernel=3" {
		t.Errorf("got %s", got)
	}
}

func TestWhatIsLeftOfAPlanIsReadFromTheHost(t *testing.T) {
	p := plan{Change: change{Install: list("app=2 extra=1")}, WayBack: wayBack{Change: change{Install: list("app=1")}}}
	for host, want := range map[string]string{
		"app=1":               "app=2 extra=1|",
		"app=2 extra=1":       "|",
		"app=3 extra=1":       "|",
		"app=1 app=2 extra=1": "|app=2",
	} {
		left := remainderOf(p, hostWith(host))
		if got := text(left.install) + "|" + text(left.reinstall); got != want || left.done() != (want == "|") {
			t.Errorf("with %s: got %q, want %q", host, got, want)
		}
	}
}

func TestARollbackMayRemoveOnlyWhatItsInstallAdded(t *testing.T) {
	p := plan{Back: true, Change: change{Install: list("app=1"), Remove: list("extra=1")}}
	planned, left := append(steps(replaces, "app=1"), steps(removes, "extra=1")...), remainder{remove: list("extra=1")}
	if got := text(surprisesIn(planned, p, left)); got != "" {
		t.Errorf("got %s", got)
	}
	if got := text(surprisesIn(slices.Concat(planned, steps(removes, "database=1"), steps(adds, "other=1")), p, left)); got != "database=1 other=1" {
		t.Errorf("got %s", got)
	}
}

func TestTheVersionsToGoBackTo(t *testing.T) {
	s := state{Version: "0"}
	update := func(target, impossible string) plan {
		return plan{Target: target, WayBack: wayBack{Versions: s.current(), Change: change{Install: list("app=" + s.Version)}, Impossible: impossible}}
	}
	want := func(previous string) {
		t.Helper()
		if got := s.Version + ": " + strings.Join(s.previous(), " "); got != previous {
			t.Fatalf("got %q, want %q", got, previous)
		}
	}
	s = s.reached(plan{Target: "1"})
	s = s.reached(update("2", ""))
	s = s.reached(plan{Target: "3"})
	want("3: 2 1 0")
	if back, _ := s.wayBackTo("2"); len(back.Install) > 0 {
		t.Errorf("a version with the same packages takes %+v", back)
	}
	s.Install = install{plan: update("4", "")}
	want("3: 3 2")
	s = s.reached(plan{Target: "3", Back: true})
	want("3: 2 1 0")
	s = s.reached(plan{Target: "1", Back: true})
	want("1: 0")
	s = s.reached(update("5", "it is gone"))
	want("5: ")
}

func TestTheRunningKernelIsProven(t *testing.T) {
	before := []string{"6.1.0-9-amd64"}
	for name, c := range map[string]struct {
		kernels
		back, fails bool
	}{
		"no new kernel":            {kernels: kernels{"6.1.0-9-amd64", before}},
		"the new one runs":         {kernels: kernels{"6.1.0-10-amd64", append(before, "6.1.0-10-amd64")}},
		"the old one runs":         {kernels: kernels{"6.1.0-9-amd64", append(before, "6.1.0-10-amd64")}, fails: true},
		"booted from outside":      {kernels: kernels{running: "6.6.0"}},
		"an older series got one":  {kernels: kernels{"6.1.0-9-amd64", []string{"5.10.0-30-amd64", "6.1.0-9-amd64"}}},
		"back on an earlier one":   {kernels: kernels{"6.1.0-8-amd64", []string{"6.1.0-8-amd64"}}, back: true},
		"the removed one still is": {kernels: kernels{"6.1.0-9-amd64", []string{"6.1.0-8-amd64"}}, back: true, fails: true},
	} {
		if got := c.disproof(before, c.back, new(apt).compare); (got != "") != c.fails {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestAnIdleKernelAsksForOneReboot(t *testing.T) {
	idle := kernels{"6.1.0-9-amd64", []string{"6.1.0-10-amd64", "6.1.0-9-amd64"}}.idle(new(apt).compare)
	first := findings{}.withReboot(rebootFacts{bootID: "a", idleKernel: idle})
	if !strings.Contains(first.withReboot(rebootFacts{bootID: "a", idleKernel: idle}).RebootRequired, "6.1.0-10-amd64") {
		t.Errorf("got %+v", first)
	}
	for _, idle := range []string{idle, ""} {
		if later := first.withReboot(rebootFacts{bootID: "b", idleKernel: idle}); later.RebootRequired != "" {
			t.Errorf("after a reboot: %+v", later)
		}
	}
}

func TestWhichPackagesNeedAReboot(t *testing.T) {
	for want, names := range map[bool]string{
		true:  "linux-image-6.1.0-30-amd64 linux-aws kernel-core kernel6.12 libc6 glibc systemd-resolved containerd.io runc kubelet libssl3t64 intel-microcode",
		false: "tzdata curl linux-libc-dev kernel-headers libc6-dev vim libssl-dev openssh-server",
	} {
		for _, p := range list(names) {
			if needsReboot(p) != want {
				t.Errorf("%s: want %v", p.Name, want)
			}
		}
	}
}

func TestAnUpdateIsMissingSinceItWasFirstSeen(t *testing.T) {
	day := func(n int) time.Time { return time.Date(2027, 1, n, 0, 0, 0, 0, time.UTC) }
	var known []missing
	check := func(n int, host, offered string, security bool) string {
		known = missingFrom(bus.UpdateList{Updates: []bus.Update{{Package: list(offered)[0], Security: security}}}, hostWith(host), known, day(n))
		report := state{Findings: findings{Missing: known}}.report()
		return fmt.Sprint(report.MissingSince.Day(), report.Security, report.SecuritySince.Equal(day(3)))
	}
	got := []string{check(2, "app=1", "app=2", false), check(3, "app=1", "app=3", true), check(4, "app=1", "app=4", true), check(5, "app=3", "app=4", false)}
	if want := []string{"2 0 false", "2 1 true", "2 1 true", "5 0 false"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestADownloadDoesNotPushADiskIntoTheKubeletsEviction(t *testing.T) {
	const gibibyte = 1 << 30
	for space, want := range map[hostfs.Space]int64{
		{Size: 100 * gibibyte, Free: 11 * gibibyte}: 10 * gibibyte,
		{Size: 100 * gibibyte, Free: 5 * gibibyte}:  reserve,
		{Size: gibibyte, Free: gibibyte}:            reserve,
	} {
		if got := toLeave(space); got != want {
			t.Errorf("%+v: got %d, want %d", space, got, want)
		}
	}
}

func TestOnlyThePackagesOfOneKernelArePurged(t *testing.T) {
	for want, names := range map[bool]string{
		true:  "linux-image-6.12.38+deb13-amd64 linux-modules-extra-6.8.0-40-generic linux-aws-6.8-headers-6.8.0-1015",
		false: "linux-image-amd64 linux-image-generic-hwe-22.04 linux-image-aws-lts-24.04 linux-libc-dev",
	} {
		for name := range strings.FieldsSeq(names) {
			if versionedKernel.MatchString(name) != want {
				t.Errorf("%s: want %v", name, want)
			}
		}
	}
}
