package packages

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/refit-operator/refit/bus"
)

func feed(output string, read func(string)) {
	for line := range strings.SplitSeq(output, "\n") {
		read(line)
	}
}

func describe(steps []step) (words []string) {
	for _, s := range steps {
		words = append(words, fmt.Sprint([]string{"replaces", "adds", "removes", "obsoletes"}[s.kind], " ", s.Package))
	}
	return words
}

func TestAptsSimulationIsRead(t *testing.T) {
	var steps []step
	feed(`Reading package lists...
Inst libc6 [2.36-9] (2.36-9+deb12u7 Debian:12.7/stable, Debian-Security:12/stable-security [amd64]) [libc6:i386 ]
Inst libc6:i386 [2.36-9] (2.36-9+deb12u7 Debian:12.7/stable [i386])
Conf libc6 (2.36-9+deb12u7 Debian:12.7/stable [amd64])
Inst linux-image-6.1.0-30-amd64 (6.1.124-1 Debian-Security:12/stable-security [amd64])
Inst containerd.io [1.7.1-1] (1.7.2-1 Docker CE:bookworm [amd64]) []
Inst tool [1] (1:2~rc1  [all])
Remv extra [1-1] [app:amd64 ]`, func(line string) {
		if s, ok := parseAptStep(line); ok {
			steps = append(steps, s)
		}
	})
	want := []string{
		"replaces libc6:amd64=2.36-9+deb12u7", "replaces libc6:i386=2.36-9+deb12u7", "adds linux-image-6.1.0-30-amd64:amd64=6.1.124-1",
		"replaces containerd.io:amd64=1.7.2-1", "replaces tool:all=1:2~rc1", "removes extra:=1-1",
	}
	if got := describe(steps); !reflect.DeepEqual(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestASecurityFixBelowTheCandidateOrBehindAPinIsSeen(t *testing.T) {
	var sources aptSources
	feed(`Package files:
 100 /var/lib/dpkg/status
     release a=now
 500 http://mirror/ubuntu noble-security/main amd64 Packages
     release v=24.04,o=Ubuntu,a=noble-security,n=noble,l=Ubuntu,c=main,b=amd64
     origin mirror
 500 http://mirror/ubuntu noble-updates/main amd64 Packages
     release v=24.04,o=Ubuntu,a=noble-updates,n=noble,l=Ubuntu,c=main,b=amd64
 500 https://vendor/deb  Packages
     release o=Vendor,l=vendor,c=
 100 http://mirror/ubuntu noble-backports/main amd64 Packages
     release v=24.04,o=Ubuntu,a=noble-backports,n=noble,l=Ubuntu,c=main,b=amd64
Pinned packages:
     pinned -> 1 with priority 1001`, sources.read)
	inv := hostWith("app=1 pinned=1 ported=1")
	policy := aptPolicy{inv: inv, asked: inv.packages, security: sources.security}
	feed(`app:
  Installed: 1
  Candidate: 3
  Version table:
     3 500 (phased 10%)
        500 http://mirror/ubuntu noble-updates/main amd64 Packages
     2 500
        500 http://mirror/ubuntu noble-security/main amd64 Packages
 *** 1 100
        100 /var/lib/dpkg/status
pinned:
  Installed: 1
  Candidate: 1
  Version table:
     2 500
        500 http://mirror/ubuntu noble-security/main amd64 Packages
 *** 1 1001
        500 https://vendor/deb  Packages
        100 /var/lib/dpkg/status
ported:
  Installed: 1
  Candidate: 1
  Version table:
     9 100
        100 http://mirror/ubuntu noble-backports/main amd64 Packages
 *** 1 500
        100 /var/lib/dpkg/status`, policy.read)
	upgrade := steps(replaces, "app=3")
	inv.noteCandidates(upgrade)
	want := []bus.Update{{Package: list("app=3")[0], Installed: "1", Security: true, NoWayBack: true}, {Package: list("pinned=2")[0], Installed: "1", Security: true, Held: true}}
	if got := updatesOf(inv, upgrade, func(bus.Package) bool { return false }); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestDnfsTableIsRead(t *testing.T) {
	var table dnfTable
	feed(`Dependencies resolved.
================================================================================
 Package              Arch     Version                Repository         Size
================================================================================
Installing:
 kernel               x86_64   5.14.0-3.el9           baseos             512  
Upgrading:
 a-package-with-a-very-long-name
                      noarch   1:2.0-1.el9            appstream          1.2 M
 replacing            noarch   2-1                    appstream          7 k
Installing dependencies:
 successor            x86_64   2-1                    @commandline       9 k
     replacing  python3.9.x86_64 1-1
Removing:
 kernel               x86_64   5.14.0-1.el9           @baseos            0  
Enabling module streams:
 perl                          5.26
 perl-IO                       2.0
 perl-libwww                   6.34
Skipping packages with broken dependencies:
 broken               x86_64   2-1                    baseos             7 k

Transaction Summary
================================================================================
Install  2 Packages`, table.read)
	want := []string{
		"adds kernel:x86_64=5.14.0-3.el9", "replaces a-package-with-a-very-long-name:noarch=1:2.0-1.el9", "replaces replacing:noarch=2-1",
		"adds successor:x86_64=2-1", "obsoletes python3.9:x86_64=1-1", "removes kernel:x86_64=5.14.0-1.el9",
	}
	if got := describe(table.steps); !reflect.DeepEqual(got, want) || !table.complete {
		t.Errorf("got %q", got)
	}
}

func TestAdvisoriesAreJoinedWithTheirCVEs(t *testing.T) {
	info := updateInfo{inv: hostWith("lib-x=1-1 kernel=3-1")}
	feed(`RHSA-2027:2 Moderate/Sec.  lib-x-3-1.amd64
RHSA-2027:1 Important/Sec. lib-x-2-1.amd64
RHSA-2027:3 Important/Sec. kernel-2-1.amd64
$(reboot)   security       lib-x-4-1.amd64`, info.readAdvisory)
	feed(`CVE-2027-2 Important/Sec. lib-x-2-1.amd64
CVE-2027-1 Important/Sec. lib-x-2-1.amd64
CVE-2027-9 Important/Sec. kernel-2-1.amd64`, info.readCVE)
	want := []bus.Advisory{
		{ID: "RHSA-2027:1", Severity: "Important", CVEs: []string{"CVE-2027-1", "CVE-2027-2"}, Packages: []string{"lib-x"}},
		{ID: "RHSA-2027:2", Severity: "Moderate", Packages: []string{"lib-x"}},
	}
	if got := info.sorted(); !reflect.DeepEqual(got, want) || info.inv.newest(list("lib-x=1")[0]).fixedIn != "4-1" {
		t.Errorf("got %+v", got)
	}
}
