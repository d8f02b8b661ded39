package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/refit-operator/refit/cmd/refit/internal/term"
	"github.com/refit-operator/refit/internal/compliance"
	"github.com/refit-operator/refit/internal/policy"
	"github.com/refit-operator/refit/internal/text"
	"github.com/refit-operator/refit/internal/version"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Report is what refit compliance prints.
type Report struct {
	Time time.Time `json:"time"`
	// CVE is the vulnerability that was asked about, if any.
	CVE string `json:"cve,omitempty"`
	// Warnings say what the Report could not take into account.
	Warnings []string `json:"warnings,omitempty"`
	Policies []Policy `json:"policies"`
	// Nodes has every Node that exists, the worst first.
	Nodes []Row `json:"nodes"`
	// DeletedNodes has those that were deleted after DeletedSince, the last first.
	DeletedSince time.Time `json:"deletedSince"`
	DeletedNodes []Row     `json:"deletedNodes"`
}

// Policy is what one policy asks of its nodes.
type Policy struct {
	Name               string                `json:"name"`
	Deadline           v1.Deadline           `json:"deadline,omitempty"`
	DeadlineBySeverity v1.DeadlineBySeverity `json:"deadlineBySeverity,omitzero"`
	// AtRisk is the message of its condition DeadlineAtRisk, while that is true.
	AtRisk string `json:"atRisk,omitempty"`
}

// Report fails if the selector matches nothing, or a version that the user has given cannot be meant for all of the nodes.
func (c Cluster) Report(q Query, now time.Time) (Report, error) {
	r := Report{
		Time: now.UTC().Truncate(time.Second), CVE: q.Vulnerability.ID, Warnings: c.Missing, DeletedSince: q.deletedSince(c.Policies, now).UTC().Truncate(time.Second),
		Policies: c.policies(q.Policy), Nodes: []Row{}, DeletedNodes: []Row{},
	}
	if c.Stale != "" {
		r.Warnings = append([]string{"No node counts as compliant, since the statuses may be out of date: " + c.Stale}, r.Warnings...)
	}
	nodes := c.selected(q)
	if len(nodes) == 0 && !q.Selector.Empty() {
		return Report{}, fmt.Errorf(`no node matches --selector %s: "kubectl get nodes --show-labels" lists their labels`, q.Selector)
	}
	if err := checkOneSystem(q.Vulnerability, nodes); err != nil {
		return Report{}, err
	}
	judge := c.judge(q.Vulnerability)
	for _, n := range nodes {
		row := RowOf(n.name, n.NodeFacts, c.Stale, now)
		if row.Joined = n.joined.UTC(); r.CVE != "" {
			row.CVE = judge(n.NodeFacts)
		}
		r.Nodes = append(r.Nodes, row)
	}
	slices.SortFunc(r.Nodes, worstFirst)
	for _, n := range c.Deleted {
		if q.Policy == "" || n.Last.Policy == q.Policy {
			row := RowOf(n.Name, n.Last, "", cmp.Or(n.LastSeen, n.Deleted))
			row.Joined, row.Deleted = n.Joined.UTC(), n.Deleted.UTC()
			r.DeletedNodes = append(r.DeletedNodes, row)
		}
	}
	slices.SortFunc(r.DeletedNodes, func(a, b Row) int { return cmp.Or(b.Deleted.Compare(a.Deleted), cmp.Compare(a.Node, b.Node)) })
	if !q.Selector.Empty() && len(r.DeletedNodes) > 0 {
		r.Warnings = append(r.Warnings, "The labels of deleted nodes are not kept, so --selector does not narrow their list")
	}
	return r, nil
}

func (c Cluster) policies(only string) []Policy {
	policies := []Policy{}
	for _, object := range c.Policies {
		p := Policy{Name: object.Name, Deadline: object.Spec.Deadline, DeadlineBySeverity: object.Spec.DeadlineBySeverity}
		if meta.IsStatusConditionTrue(object.Status.Conditions, v1.PolicyDeadlineAtRisk) {
			p.AtRisk = term.Text(meta.FindStatusCondition(object.Status.Conditions, v1.PolicyDeadlineAtRisk).Message)
		}
		if only == "" || only == p.Name {
			policies = append(policies, p)
		}
	}
	return policies
}

type node struct {
	name   string
	joined metav1.Time
	v1.NodeFacts
}

// selected goes by the policy's own selector too, which finds the nodes that have no status or several policies.
func (c Cluster) selected(q Query) (nodes []node) {
	updates := map[string]*v1.NodeUpdate{}
	for i := range c.Updates {
		updates[c.Updates[i].Name] = &c.Updates[i]
	}
	ofPolicy := labels.Everything()
	if i := slices.IndexFunc(c.Policies, func(p v1.UpdatePolicy) bool { return p.Name == q.Policy }); i >= 0 {
		rules, _ := policy.Read(c.Policies[i].Spec) // An invalid selector selects nothing.
		ofPolicy = rules.Selector
	}
	for _, object := range c.Nodes {
		n := node{name: object.Name, joined: object.CreationTimestamp}
		if update := updates[n.name]; update != nil && update.IsFor(object.UID) {
			n.NodeFacts = update.Status.NodeFacts
		}
		inPolicy := q.Policy == "" || n.Policy == q.Policy || n.Phase != v1.PhaseUnmanaged && ofPolicy.Matches(labels.Set(object.Labels))
		if inPolicy && q.Selector.Matches(labels.Set(object.Labels)) {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

// checkOneSystem keeps the version of one distribution from being compared with another's, which could call a node fixed.
func checkOneSystem(v compliance.Vulnerability, nodes []node) error {
	var images, distributions []string
	for _, n := range nodes {
		if parts := strings.Split(n.Packages.Group, "/"); len(parts) > 1 && len(v.FixedIn) > 0 {
			distributions = append(distributions, parts[1])
		} else if name, _, _ := strings.Cut(n.OS, " "); n.Packages.Group == "" && version.Valid(n.Version) && v.FixedInOS != "" {
			images = append(images, name)
		}
	}
	for _, systems := range [][]string{images, distributions} {
		if slices.ContainsFunc(systems, func(other string) bool { return other != systems[0] }) {
			return fmt.Errorf("--fixed-in cannot be right for all of %s, which use different version numbers: choose the nodes of one with a policy's name or --selector", text.List(systems))
		}
	}
	return nil
}

func (c Cluster) judge(v compliance.Vulnerability) func(v1.NodeFacts) *compliance.Finding {
	catalogs, sets := map[string]*compliance.Catalog{}, map[[2]string]*v1.PatchSetSpec{}
	for _, catalog := range c.Catalogs {
		catalogs[catalog.Spec.Group] = compliance.Read(catalog.Spec)
	}
	for i, set := range c.Sets {
		sets[[2]string{set.Spec.Group, set.Spec.Version}] = &c.Sets[i].Spec
	}
	return func(n v1.NodeFacts) *compliance.Finding {
		finding := compliance.Unchecked
		if c.Stale == "" {
			finding = v.On(n, catalogs[n.Packages.Group], sets[[2]string{n.Packages.Group, n.Version}])
		}
		finding.Evidence = term.Text(finding.Evidence)
		return &finding
	}
}

var exposures = []compliance.Exposure{compliance.Affected, compliance.ExposureUnknown, compliance.Fixed}

func worstFirst(a, b Row) int {
	byExposure := 0
	if a.CVE != nil {
		byExposure = slices.Index(exposures, a.CVE.State) - slices.Index(exposures, b.CVE.State)
	}
	return cmp.Or(byExposure, slices.Index(v1.ComplianceStates, a.State)-slices.Index(v1.ComplianceStates, b.State), a.Due.Compare(b.Due), cmp.Compare(a.Node, b.Node))
}

// NeedsAttention reports whether a node that exists is overdue or unknown, or is not proven to be free of the vulnerability.
func (r Report) NeedsAttention() bool {
	return slices.ContainsFunc(r.Nodes, func(n Row) bool {
		return n.State == v1.Overdue || n.State == v1.ComplianceUnknown || n.CVE != nil && n.CVE.State != compliance.Fixed
	})
}

// Count is the number of nodes in one state.
type Count struct {
	State string
	Nodes int
}

// Counts has every state of compliance, the worst first.
func (r Report) Counts() []Count {
	return countBy(r.Nodes, v1.ComplianceStates, func(n Row) v1.ComplianceState { return n.State })
}

// CVECounts is the same for the vulnerability, which must have been asked about.
func (r Report) CVECounts() []Count {
	return countBy(r.Nodes, exposures, func(n Row) compliance.Exposure { return n.CVE.State })
}

func countBy[State ~string](nodes []Row, states []State, stateOf func(Row) State) (counts []Count) {
	for _, state := range states {
		count := Count{State: string(state)}
		for _, n := range nodes {
			if stateOf(n) == state {
				count.Nodes++
			}
		}
		counts = append(counts, count)
	}
	return counts
}

// Deadlines describes a policy's deadlines in a few words.
func (p Policy) Deadlines() string {
	var parts []string
	by := p.DeadlineBySeverity
	for _, entry := range []struct {
		name     string
		deadline v1.Deadline
	}{{"critical", by.Critical}, {"important", by.Important}, {"moderate", by.Moderate}, {"low", by.Low}, {"security", by.Security}, {"any update", p.Deadline}} {
		if entry.deadline != "" {
			parts = append(parts, entry.name+" "+string(entry.deadline))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "none")
}
