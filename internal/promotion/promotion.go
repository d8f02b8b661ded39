// Package promotion decides whether a version has run long enough under one policy for
// another to take it. The planner and the command refit export share it. It does no I/O.
package promotion

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/internal/patchset"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// UsualValidity is how long a record counts unless it says otherwise.
const UsualValidity = 24 * time.Hour

// clockSkew is how far the exporting machine's clock may be ahead.
const clockSkew = 5 * time.Minute

// Upstream is what is known of the policy that goes first.
type Upstream struct {
	// Name begins a sentence, as in "Policy staging".
	Name string
	Runs []v1.VersionRun
}

// Release is a version that hosts of one group are offered.
type Release struct {
	Group, Version string
	// Digest is set for a patch set that is compared with those of another cluster.
	Digest string
}

// Refusal says why a release is not promoted.
type Refusal struct {
	Message string
	// Until is when it will be, if nothing changes. It is zero if time alone will not do.
	Until time.Time
	// Withdrawn is set if the upstream policy has turned the release down, so that it is not worth waiting for.
	Withdrawn bool
}

// RanFor is how long the version has run in all.
func RanFor(run v1.VersionRun, now time.Time) time.Duration {
	ran := time.Duration(run.Seconds) * time.Second
	if run.Since != nil {
		ran += max(0, now.Sub(run.Since.Time))
	}
	return ran
}

// Stopped returns the run with its clock stopped at now. One that has counted at all has at least a second.
func Stopped(run v1.VersionRun, now time.Time) v1.VersionRun {
	if run.Since != nil {
		run.Seconds, run.Since = int32(min(max(1, RanFor(run, now)/time.Second), math.MaxInt32)), nil
	}
	return run
}

// Export makes the record of a policy's status.
func Export(policy *v1.UpdatePolicy, now time.Time, validFor time.Duration) v1.PromotionRecordSpec {
	record := v1.PromotionRecordSpec{Policy: policy.Name, Exported: metav1.NewTime(now), ValidFor: v1.Duration(text.Duration(validFor))}
	for _, run := range policy.Status.VersionsRun {
		record.Versions = append(record.Versions, Stopped(run, now))
	}
	return record
}

// ReadRecord also says when the record expires. Its error is a sentence.
func ReadRecord(record *v1.PromotionRecord, now time.Time) (_ Upstream, expires time.Time, _ error) {
	spec, validFor := record.Spec, UsualValidity
	if spec.ValidFor != "" {
		var err error
		if validFor, err = time.ParseDuration(string(spec.ValidFor)); err != nil {
			return Upstream{}, time.Time{}, fmt.Errorf("PromotionRecord %s has the validFor %q, which is no duration", record.Name, spec.ValidFor)
		}
	}
	switch expires = spec.Exported.Add(validFor); {
	case spec.Exported.After(now.Add(clockSkew)):
		return Upstream{}, spec.Exported.Add(-clockSkew), fmt.Errorf("PromotionRecord %s is dated %s, which is still to come. Check the clock of the machine that exported it", record.Name, text.Time(spec.Exported.Time))
	case !now.Before(expires):
		return Upstream{}, expires, fmt.Errorf(`PromotionRecord %s expired at %s. Run "refit export" in the other cluster, and apply its output here`, record.Name, text.Time(expires))
	}
	upstream := Upstream{Name: "The policy of PromotionRecord " + record.Name}
	for _, run := range spec.Versions {
		upstream.Runs = append(upstream.Runs, Stopped(run, spec.Exported.Time))
	}
	return upstream, expires, nil
}

// Refuses returns nil if the upstream policy has run the release for long enough.
func (u Upstream) Refuses(release Release, atLeast time.Duration, now time.Time) *Refusal {
	runs := u.runsOf(release)
	if i := slices.IndexFunc(runs, func(run v1.VersionRun) bool { return run.Withheld != "" }); i >= 0 {
		why, withdrawn := describeWithheld(runs[i].Withheld)
		return &Refusal{Message: fmt.Sprintf("%s %s %s, so that is not promoted", u.Name, why, release.Version), Withdrawn: withdrawn}
	}
	runs = slices.DeleteFunc(runs, func(run v1.VersionRun) bool { return run.Since == nil && run.Seconds == 0 })
	if len(runs) == 0 {
		message := fmt.Sprintf("%s has yet to finish a rollout of %s", u.Name, release.Version)
		if patchset.IsPackageGroup(release.Group) {
			message += ". It needs hosts of the group " + release.Group + ", and the same spec.packages"
		}
		return &Refusal{Message: message}
	}
	run := slices.MaxFunc(runs, func(a, b v1.VersionRun) int { return cmp.Compare(RanFor(a, now), RanFor(b, now)) })
	switch {
	case release.Digest != "" && run.Digest != release.Digest:
		return &Refusal{Message: fmt.Sprintf("%s ran a patch set named %s with other packages than this cluster's. Delete this cluster's PatchSet of that name, and apply the export again", u.Name, release.Version)}
	case RanFor(run, now) >= atLeast:
		return nil
	case run.Since != nil:
		until := run.Since.Add(atLeast - time.Duration(run.Seconds)*time.Second)
		return &Refusal{Until: until, Message: fmt.Sprintf("%s will have run %s for %s at %s", u.Name, release.Version, text.Duration(atLeast), text.Time(until))}
	default:
		return &Refusal{Message: fmt.Sprintf("%s has run %s for %s, and spec.version.after.for asks for %s", u.Name, release.Version, text.Duration(RanFor(run, now)), text.Duration(atLeast))}
	}
}

// runsOf prefers hosts of the same group. A first cluster is often a Kubernetes release ahead, and so
// has another variant of the same OS: if it has no such hosts, any with the same driver will do.
func (u Upstream) runsOf(release Release) (runs []v1.VersionRun) {
	driver := func(group string) string { return strings.SplitN(group, "/", 2)[0] }
	sameGroup := patchset.IsPackageGroup(release.Group) || slices.ContainsFunc(u.Runs, func(run v1.VersionRun) bool {
		return run.Group == release.Group && (run.Since != nil || run.Version == release.Version)
	})
	for _, run := range u.Runs {
		if run.Version == release.Version && (run.Group == release.Group || !sameGroup && driver(run.Group) == driver(release.Group)) {
			runs = append(runs, run)
		}
	}
	return runs
}

func describeWithheld(reason v1.Reason) (_ string, withdrawn bool) {
	switch reason {
	case v1.ReasonBarred:
		return "has barred", true
	case v1.ReasonVersionDenied:
		return "denies", true
	case v1.ReasonRolledBack:
		return "has gone back from", true
	case v1.ReasonReleaseSuspect:
		return "is looking into a failure on", false
	case v1.ReasonHalted:
		return "has halted on", false
	default:
		return "withholds", false
	}
}

// Digest identifies the package versions of a patch set.
func Digest(set *v1.PatchSetSpec) string {
	sum := sha256.New()
	for _, p := range set.Packages {
		_, _ = fmt.Fprintln(sum, p.Name, p.Arch, p.Version)
	}
	return fmt.Sprintf("%.12x", sum.Sum(nil))
}
