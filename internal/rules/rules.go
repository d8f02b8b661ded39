// Package rules turns the spec of an UpdatePolicy into values that are ready
// to use, or into an error that names the field and shows its right form.
package rules

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Rules is a policy's spec with its defaults filled in.
type Rules struct {
	Selector labels.Selector
	// Pin is a version without a leading v, or empty.
	Pin            string
	MaxUnavailable Share
	DrainTimeout   time.Duration
	RebootTimeout  time.Duration
	VerifyTimeout  time.Duration
}

// Default returns the rules of an empty spec.
func Default() Rules {
	return Rules{
		Selector:       labels.Everything(),
		MaxUnavailable: Share{Count: 1},
		DrainTimeout:   15 * time.Minute,
		RebootTimeout:  15 * time.Minute,
		VerifyTimeout:  10 * time.Minute,
	}
}

// Read returns the first fault of a spec, and rules in which each faulty field
// has its default. A faulty selector selects nothing.
func Read(spec v1.UpdatePolicySpec) (Rules, error) {
	r, read := Default(), &reader{}
	read.selector("nodeSelector", spec.NodeSelector, &r.Selector)
	read.version("version.pin", spec.Version.Pin, &r.Pin)
	read.share("budget.maxUnavailable", spec.Budget.MaxUnavailable, &r.MaxUnavailable)
	read.timeout("drain.timeout", spec.Drain.Timeout, &r.DrainTimeout)
	read.timeout("reboot.timeout", spec.Reboot.Timeout, &r.RebootTimeout)
	read.timeout("verify.timeout", spec.Verify.Timeout, &r.VerifyTimeout)
	return r, read.err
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

// reader sets each value that it can read, and keeps the first fault.
type reader struct{ err error }

func (r *reader) fail(field, format string, args ...any) {
	r.err = cmp.Or(r.err, fmt.Errorf("spec.%s %s", field, fmt.Sprintf(format, args...)))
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
	version, err := semver.StrictNewVersion(strings.TrimLeft(text, "vV"))
	if err != nil {
		r.fail(field, "is %q: use one whole version, such as 1.31.0", text)
		return
	}
	*into = version.String()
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
