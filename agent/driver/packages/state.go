package packages

import (
	"slices"
	"time"

	"github.com/refit-operator/refit/agent/internal/hostexec"
	"github.com/refit-operator/refit/bus"
)

// How many earlier versions can be gone back to, and how many downloads are remembered.
const maxEarlier, maxDownloads = 7, 16

// state is what the driver keeps on disk. It is a value: methods return a changed copy.
type state struct {
	// System is the distribution and release that all else belongs to.
	System string `json:"system"`
	// Version is the last patch set that was proven.
	Version string `json:"version"`
	// Skipped is that of the last plan that went forward, less what the host has been served since.
	Skipped []bus.Package `json:"skipped,omitempty"`
	// Alike are earlier versions with the same packages, newest first.
	Alike   []string `json:"alike,omitempty"`
	WayBack wayBack  `json:"wayBack,omitzero"`

	Staged plan `json:"staged,omitzero"`
	// Install is set from the first change to the host until its proof.
	Install install `json:"install,omitzero"`
	// Downloads is newest first.
	Downloads []download `json:"downloads,omitempty"`
	Findings  findings   `json:"findings,omitzero"`
}

// change is what a transaction installs and removes.
type change struct {
	Install []bus.Package `json:"install,omitempty"`
	Remove  []bus.Package `json:"remove,omitempty"`
	// Automatic names the packages that must afterwards be marked as dependencies.
	Automatic []string `json:"automatic,omitempty"`
}

// wayBack undoes an install.
type wayBack struct {
	// Versions are those that the host runs again after Change, newest first.
	Versions []string `json:"versions,omitempty"`
	Change   change   `json:"change,omitzero"`
	// Impossible says why Change cannot be made.
	Impossible string `json:"impossible,omitempty"`
}

// plan is a target whose files are all in the cache.
type plan struct {
	Target  string `json:"target"`
	Release string `json:"release,omitempty"`
	// Back means that Change undoes an install. There is then no WayBack.
	Back      bool    `json:"back,omitempty"`
	Change    change  `json:"change,omitzero"`
	WayBack   wayBack `json:"wayBack,omitzero"`
	RebootFor string  `json:"rebootFor,omitempty"`
	// Skipped has the set's upgrades that the repositories did not serve.
	Skipped []bus.Package `json:"skipped,omitempty"`
}

// install is a plan that has begun.
type install struct {
	plan
	// BootID is the boot in which it began, or in which its proof failed.
	BootID  string           `json:"bootID"`
	Process hostexec.Process `json:"process,omitzero"`
	// Kernels are those that the host had before.
	Kernels []string `json:"kernels,omitempty"`
	Failure string   `json:"failure,omitempty"`
}

// download remembers the new dependencies of a target. The package manager cannot name them once the mirror has moved on.
type download struct {
	Target string        `json:"target"`
	Added  []bus.Package `json:"added,omitempty"`
}

// findings are what the last check that succeeded found.
type findings struct {
	Kernel string `json:"kernel,omitempty"`
	// Missing is sorted by package.
	Missing        []missing `json:"missing,omitempty"`
	NoAdvisories   bool      `json:"noAdvisories,omitempty"`
	RebootRequired string    `json:"rebootRequired,omitempty"`
	// IdleKernel was installed and not running in the boot IdleSince.
	IdleKernel string `json:"idleKernel,omitempty"`
	IdleSince  string `json:"idleSince,omitempty"`
}

// missing says since when an installed version has had an update.
type missing struct {
	Package       bus.Package `json:"package"`
	Since         time.Time   `json:"since"`
	SecuritySince time.Time   `json:"securitySince,omitzero"`
}

func (s state) unfinished() bool { return s.Install.Target != "" }

// wayBackTo returns the change that takes the host back to a version, if there is one.
func (s state) wayBackTo(target string) (change, bool) {
	if !slices.Contains(s.previous(), target) {
		return change{}, false
	}
	switch {
	case s.unfinished() && s.Install.Back:
		return s.Install.Change, true
	case s.unfinished():
		return s.Install.WayBack.Change, true
	case slices.Contains(s.Alike, target):
		return change{}, true
	}
	return s.WayBack.Change, true
}

func (s state) previous() []string {
	switch {
	case s.unfinished() && s.Install.Back:
		return []string{s.Install.Target}
	case s.unfinished() && s.Install.WayBack.Impossible == "":
		return s.Install.WayBack.Versions
	case s.unfinished():
		return nil
	case s.WayBack.Impossible != "":
		return s.Alike
	}
	return slices.Concat(s.Alike, s.WayBack.Versions)
}

// current lists the versions that describe the host as it was last proven, newest first.
func (s state) current() []string {
	return slices.Concat([]string{s.Version}, s.Alike[:min(len(s.Alike), maxEarlier-1)])
}

// reached returns the state once a plan is proven.
func (s state) reached(p plan) state {
	before := s.current()
	switch {
	case p.Back && slices.Contains(before, p.Target):
		s.Alike = before[slices.Index(before, p.Target)+1:]
	case p.Back:
		s.Alike, s.WayBack = s.WayBack.Versions[slices.Index(s.WayBack.Versions, p.Target)+1:], wayBack{}
	case p.Target == s.Version && len(p.WayBack.Change.Install)+len(p.WayBack.Change.Remove) == 0:
	case len(p.WayBack.Change.Install)+len(p.WayBack.Change.Remove) == 0:
		s.Alike = before
	default:
		s.Alike, s.WayBack = nil, p.WayBack
	}
	if !p.Back {
		s.Skipped = p.Skipped
	}
	s.Version, s.Staged, s.Install = p.Target, plan{}, install{}
	return s
}

func (s state) addedFor(target string) []bus.Package {
	if i := slices.IndexFunc(s.Downloads, func(d download) bool { return d.Target == target }); i >= 0 {
		return s.Downloads[i].Added
	}
	return nil
}

func (s state) downloaded(next download) state {
	others := slices.DeleteFunc(slices.Clone(s.Downloads), func(d download) bool { return d.Target == next.Target })
	s.Downloads = append([]download{next}, others[:min(len(others), maxDownloads-1)]...)
	return s
}

// needed lists the packages whose files a plan or a way back depends on.
func (s state) needed() []bus.Package {
	return slices.Concat(s.WayBack.Change.Install, s.Staged.Change.Install, s.Staged.WayBack.Change.Install,
		s.Install.Change.Install, s.Install.WayBack.Change.Install)
}

func (s state) report() bus.Packages {
	report := bus.Packages{
		Kernel: s.Findings.Kernel, Missing: len(s.Findings.Missing), NoAdvisories: s.Findings.NoAdvisories, RebootRequired: s.Findings.RebootRequired,
		Previous: s.previous(), NoWayBack: s.WayBack.Impossible,
		Plan: bus.InstallPlan{
			Target: s.Staged.Target, Packages: len(s.Staged.Change.Install) + len(s.Staged.Change.Remove),
			RebootFor: s.Staged.RebootFor, NoWayBack: s.Staged.WayBack.Impossible,
		},
		Unfinished: bus.Unfinished{Target: s.Install.Target, Failed: s.Install.Failure != "", Message: s.Install.Failure},
	}
	if s.unfinished() {
		report.NoWayBack = s.Install.WayBack.Impossible
	}
	for _, p := range s.Skipped[:min(len(s.Skipped), bus.MaxSkipped)] {
		report.Skipped = append(report.Skipped, p.Name)
	}
	for _, m := range s.Findings.Missing {
		report.MissingSince = earlier(report.MissingSince, m.Since)
		if !m.SecuritySince.IsZero() {
			report.Security++
			report.SecuritySince = earlier(report.SecuritySince, m.SecuritySince)
		}
	}
	return report
}

func earlier(known, other time.Time) time.Time {
	if known.IsZero() || other.Before(known) {
		return other
	}
	return known
}
