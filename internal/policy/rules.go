// Package policy turns the spec of an UpdatePolicy into values that are ready to use, or into an error
// that names the field and shows its right form. It does no I/O.
package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/refit-operator/refit/internal/compliance"
	"github.com/refit-operator/refit/internal/drain"
	"github.com/refit-operator/refit/internal/patchset"
	"github.com/refit-operator/refit/internal/policy/gates"
	"github.com/refit-operator/refit/internal/policy/schedule"
	"github.com/refit-operator/refit/internal/version"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Rules is a policy's spec with its defaults filled in.
type Rules struct {
	Selector labels.Selector
	// Pin is a version without a leading v, or empty.
	Pin    string
	MinAge time.Duration
	Deny   []string
	// PromoteAfter is spec.version.after.for.
	PromoteAfter   time.Duration
	Packages       patchset.Selection
	NewSetEvery    time.Duration
	Deadlines      compliance.Deadlines
	MaxUnavailable Share
	Gap            time.Duration
	CanaryNodes    int
	Soak           time.Duration
	Schedule       schedule.Schedule
	Silences       []Silence
	Drain          drain.Settings
	RebootDelay    time.Duration
	RebootTimeout  time.Duration
	VerifyTimeout  time.Duration
}

// Default returns the rules of an empty spec.
func Default() Rules {
	return Rules{
		Selector:       labels.Everything(),
		Packages:       patchset.SelectionOf(v1.PackagePolicy{}),
		NewSetEvery:    24 * time.Hour,
		MaxUnavailable: Share{Count: 1},
		CanaryNodes:    1,
		Soak:           10 * time.Minute,
		Drain:          drain.Settings{Timeout: 15 * time.Minute, MustFinishTimeout: time.Hour},
		RebootTimeout:  15 * time.Minute,
		VerifyTimeout:  10 * time.Minute,
	}
}

// Read parses a spec. It returns the error of the first invalid field, and rules in which each invalid
// field has its default. An invalid selector selects nothing.
func Read(spec v1.UpdatePolicySpec) (Rules, error) {
	r, read := Default(), &reader{}
	read.selector("nodeSelector", spec.NodeSelector, &r.Selector)
	read.share("budget.maxUnavailable", spec.Budget.MaxUnavailable, &r.MaxUnavailable)
	read.duration("budget.gap", spec.Budget.Gap, &r.Gap)
	read.versions(spec.Version, &r)
	r.Packages = patchset.SelectionOf(spec.Packages)
	read.duration("packages.newSetEvery", spec.Packages.NewSetEvery, &r.NewSetEvery)
	r.Deadlines = read.deadlines(spec)
	read.labelKey("budget.topologyKey", spec.Budget.TopologyKey)
	if spec.Canary.Nodes != nil {
		r.CanaryNodes = int(max(0, *spec.Canary.Nodes))
	}
	read.duration("canary.soak", spec.Canary.Soak, &r.Soak)
	read.drain(spec.Drain, &r.Drain)
	read.nodeLabels(spec, r.Selector)
	var err error
	r.Schedule, err = schedule.Read(spec.Schedule)
	read.err = cmp.Or(read.err, err, gates.Validate(spec.Gates))
	read.hooks(spec.Hooks)
	r.Silences = read.silences(spec.Silences)
	read.duration("reboot.delay", spec.Reboot.Delay, &r.RebootDelay)
	read.timeout("reboot.timeout", spec.Reboot.Timeout, &r.RebootTimeout)
	read.timeout("verify.timeout", spec.Verify.Timeout, &r.VerifyTimeout)
	return r, read.err
}

// Pins reports whether the pin means this version.
func (r *Rules) Pins(version string) bool { return patchset.NamesVersion(r.Pin, version) }

// Denies reports whether the deny list names this version.
func (r *Rules) Denies(version string) bool {
	return slices.ContainsFunc(r.Deny, func(entry string) bool { return patchset.NamesVersion(entry, version) })
}

// Share is a number of nodes: a count, or else a percentage.
type Share struct{ Count, Percent int }

// Of rounds a percentage down, to at least 1.
func (s Share) Of(total int) int {
	if s.Percent == 0 {
		return s.Count
	}
	return max(1, total*s.Percent/100)
}

// reader sets each value that it can read, and keeps the first error.
type reader struct{ err error }

func (r *reader) fail(field, format string, args ...any) {
	r.err = cmp.Or(r.err, fmt.Errorf("spec.%s %s", field, fmt.Sprintf(format, args...)))
}

// failWith is for an error that begins with the name of a part of the field.
func (r *reader) failWith(field string, err error) {
	r.err = cmp.Or(r.err, fmt.Errorf("spec.%s.%w", field, err))
}

func (r *reader) selector(field string, from *metav1.LabelSelector, into *labels.Selector) {
	if from == nil {
		return
	}
	selector, err := metav1.LabelSelectorAsSelector(from)
	if err != nil {
		r.fail(field, "is not a label selector such as {matchLabels: {pool: workers}} or {matchExpressions: [{key: pool, operator: In, values: [workers]}]}: %v", err)
		selector = labels.Nothing()
	}
	*into = selector
}

func (r *reader) version(field, text string, into *string) {
	if text == "" {
		return
	}
	normal, ok := version.Normalize(text)
	if !ok {
		r.fail(field, "is %q: use one whole version, such as 1.31.0", text)
		return
	}
	*into = normal
}

func (r *reader) versions(spec v1.VersionPolicy, into *Rules) {
	r.version("version.pin", spec.Pin, &into.Pin)
	r.duration("version.minAge", spec.MinAge, &into.MinAge)
	if after := spec.After; after != nil {
		if r.duration("version.after.for", after.For, &into.PromoteAfter); (after.Policy == "") == (after.Record == "") {
			r.fail("version.after", "must have exactly one of policy and record")
		}
	}
	into.Deny = make([]string, len(spec.Deny))
	for i, text := range spec.Deny {
		r.version(fmt.Sprintf("version.deny[%d]", i), text, &into.Deny[i])
	}
	if into.Pin != "" && slices.Contains(into.Deny, into.Pin) {
		r.fail("version.pin", "is %s, which version.deny lists: remove one of the two", into.Pin)
	}
}

func (r *reader) labelKey(field, key string) {
	if key != "" && len(validation.IsQualifiedName(key)) > 0 {
		r.fail(field, "is %q: use the key of a node label, such as topology.kubernetes.io/zone", key)
	}
}

func (r *reader) duration(field string, text v1.Duration, into *time.Duration) {
	if text == "" {
		return
	}
	d, err := time.ParseDuration(string(text))
	if err != nil || d < 0 {
		r.fail(field, "is %q: use a duration such as 0s, 15m or 72h", text)
		return
	}
	*into = d
}

func (r *reader) share(field string, from *intstr.IntOrString, into *Share) {
	if from == nil {
		return
	}
	digits, percent := strings.CutSuffix(from.String(), "%")
	switch n, err := strconv.Atoi(digits); {
	case err != nil, n < 1, percent && n > 100:
		r.fail(field, "is %q: use a count from 1, such as 3, or a percentage, such as 10%%", from.String())
	case percent:
		*into = Share{Percent: n}
	default:
		*into = Share{Count: n}
	}
}

func (r *reader) timeout(field string, text v1.Duration, into *time.Duration) {
	if text == "" {
		return
	}
	d, err := time.ParseDuration(string(text))
	if err != nil || d <= 0 {
		r.fail(field, "is %q: use a duration above zero, such as 90s, 15m or 1h30m", text)
		return
	}
	*into = d
}
