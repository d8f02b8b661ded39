// Package doctor checks an installation. Gather reads the cluster, and Examine judges what it read. It
// changes nothing.
package doctor

import (
	"cmp"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/refit-operator/refit/cmd/refit/internal/kubeclient"
)

// Status is the verdict of a check.
type Status string

// The verdicts.
const (
	OK Status = "ok"
	// Skipped is for a check that could not read what it needs.
	Skipped Status = "skipped"
	Warning Status = "warning"
	Failed  Status = "failed"
)

func (s Status) rank() int { return slices.Index([]Status{OK, Skipped, Warning, Failed}, s) }

func worse(a, b Status) Status {
	if b.rank() > a.rank() {
		return b
	}
	return a
}

// Report is the outcome of all checks. Its status is the worst of theirs.
type Report struct {
	Status Status  `json:"status"`
	Checks []Check `json:"checks"`
}

// Check is the outcome of one check. It has a summary or findings.
type Check struct {
	Name     string    `json:"name"`
	Status   Status    `json:"status"`
	Summary  string    `json:"summary,omitempty"`
	Findings []Finding `json:"findings,omitempty"`
}

// Finding is one problem, with all the objects that have it.
type Finding struct {
	Status Status `json:"status"`
	Cause  string `json:"cause"`
	// Kind says what Names lists, such as node or budget.
	Kind  string   `json:"kind,omitempty"`
	Names []string `json:"names,omitempty"`
	// Detail quotes the cluster's message for one of those objects.
	Detail string `json:"detail,omitempty"`
	Fix    string `json:"fix"`

	// variant keeps findings with the same cause apart.
	variant string
}

// findings merges findings that have the same status, cause and variant.
type findings struct {
	list  []Finding
	index map[[3]string]int
}

// add records that a finding holds for the named objects.
func (fs *findings) add(f Finding, names ...string) {
	key := [3]string{string(f.Status), f.Cause, f.variant}
	i, ok := fs.index[key]
	if !ok {
		i = len(fs.list)
		fs.index[key], fs.list = i, append(fs.list, f)
	}
	fs.list[i].Names = append(fs.list[i].Names, names...)
}

// cannotRead reports whether any of the reads that a check needs has failed, and adds a finding for the first.
func (fs *findings) cannotRead(errs ...error) bool {
	switch err := cmp.Or(errs...); {
	case err == nil:
		return false
	case apierrors.IsForbidden(err):
		fs.add(Finding{Status: Skipped, Cause: "Not checked: " + err.Error(), Fix: "Ask an administrator for that permission."})
	case kubeclient.NotInstalled(err):
		fs.add(Finding{Status: Failed, Cause: "Not checked, since a CRD is missing.", Fix: applyCRDs})
	default:
		fs.add(Finding{Status: Failed, Cause: "Not checked: " + err.Error(), Fix: "Run this again, and look at the API server if it lasts."})
	}
	return true
}

// checks lists the checks in the order of the report. Each adds its findings, and returns the summary
// to show if it has none.
var checks = []struct {
	name string
	run  func(*Facts, *findings) string
}{
	{"kubernetes", checkKubernetes}, {"crds", checkCRDs}, {"versions", checkVersions},
	{"services", checkServices}, {"scheduler", checkScheduler},
	{"agents", checkAgents}, {"bus", checkBus}, {"update-checks", checkUpdateChecks},
	{"policies", checkPolicies}, {"coverage", checkCoverage}, {"budgets", checkBudgets}, {"peers", checkPeers},
	{"self-updates", checkSelfUpdates}, {"packages", checkPackages},
	{"integrations", checkIntegrations}, {"credentials", checkCredentials}, {"promotion", checkPromotion}, {"shared-budgets", checkSharedBudgets},
}

// Examine makes every check, whatever the others find.
func Examine(facts *Facts) Report {
	report := Report{Status: OK}
	for _, c := range checks {
		found := &findings{index: map[[3]string]int{}}
		check := Check{Name: c.name, Status: OK, Summary: c.run(facts, found)}
		for _, f := range found.list {
			f.Names = slices.Compact(slices.Sorted(slices.Values(f.Names)))
			check.Status, check.Summary, check.Findings = worse(check.Status, f.Status), "", append(check.Findings, f)
		}
		slices.SortFunc(check.Findings, func(a, b Finding) int {
			return cmp.Or(b.Status.rank()-a.Status.rank(), len(b.Names)-len(a.Names), cmp.Compare(a.Cause, b.Cause), cmp.Compare(a.variant, b.variant))
		})
		report.Status, report.Checks = worse(report.Status, check.Status), append(report.Checks, check)
	}
	return report
}

// failedIf returns Failed if the problem is harmful, and otherwise Warning.
func failedIf(harmful bool) Status {
	if harmful {
		return Failed
	}
	return Warning
}
