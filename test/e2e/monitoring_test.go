package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/labtest"
	"github.com/refit-operator/refit/test/lab/process"
)

func TestMetricsFollowARolloutAndAHalt(t *testing.T) {
	l := start(t, 2, lab.NodeSpec{})
	l.Host("n1").StayOff()
	seen := &scrapes{l: l, t: t, series: map[string][]string{}, families: map[string]bool{}}
	leader := l.Service(lab.Scheduler).Replicas()[0]

	l.Apply(`{apiVersion: refit.dev/v1, kind: UpdateBudget, metadata: {name: cluster}, spec: {maxUnavailable: 2}}`)
	seen.waitFor(leader, `refit_budget_max_unavailable{budget="cluster"} 2`, `refit_budget_unavailable{budget="cluster"} 0`)
	opens := time.Now().UTC().Add(3 * time.Hour).Truncate(time.Minute)
	l.ApplyPolicy("all", fmt.Sprintf(`{paused: true, deadline: 2h, schedule: {windows: [{cron: "%d %d * * *", duration: 1h}]}}`, opens.Minute(), opens.Hour()))
	seen.waitFor(leader,
		`refit_nodes{phase="Waiting",policy="all",reason="Paused"} 2`,
		fmt.Sprintf(`refit_nodes_by_version{policy="all",version=%q} 2`, lab.OldVersion),
		`refit_nodes_in_flight{policy="all"} 0`, `refit_policy_paused{policy="all"} 1`, `refit_policy_ready{policy="all"} 1`,
		`refit_policy_window_open{policy="all"} 0`,
		`refit_nodes_by_compliance{policy="all",state="Pending"} 2`, `refit_nodes_deadline_at_risk{policy="all"} 2`, `refit_nodes_overdue{policy="all"} 0`,
		fmt.Sprintf(`refit_policy_window_opens_timestamp_seconds{policy="all"} %g`, float64(opens.Unix())),
		fmt.Sprintf(`refit_policy_window_closes_timestamp_seconds{policy="all"} %g`, float64(opens.Add(time.Hour).Unix())))
	seen.scrapeAll()

	applyN1First(l, "reboot: {timeout: 2s}")
	seen.waitFor(leader, `refit_nodes_in_flight{policy="all"} 1`, `refit_policy_paused{policy="all"} 0`, `refit_policy_window_open{policy="all"} 1`)
	seen.scrapeAll()
	standby := l.Service(lab.Scheduler).Start()
	l.WaitForPolicy("all", v1.PolicyHalted, metav1.ConditionTrue, v1.ReasonNodeFailed)
	seen.waitFor(leader,
		`refit_nodes{phase="Failed",policy="all",reason="DidNotReturn"} 1`, `refit_nodes{phase="Waiting",policy="all",reason="Halted"} 1`,
		`refit_policy_halted{policy="all"} 1`, `refit_policy_halt_reason{policy="all",reason="NodeFailed"} 1`)
	seen.waitFor(l.Service(lab.Drainer).Replicas()[0], "refit_nodes_cordoned 1")
	if page := seen.waitFor(standby, `refit_service_healthy{component="scheduler"} 1`, "refit_scheduler_leading 0"); strings.Contains(page, "policy=") {
		t.Errorf("a standby reports the fleet:\n%s", page)
	}
	standby.Kill()
	seen.scrapeAll()

	l.ApplyPolicy("all", "")
	l.Host("n1").PowerOn()
	l.WaitUntilUpdated()
	seen.waitFor(leader,
		`refit_nodes{phase="UpToDate",policy="all",reason="UpToDate"} 2`,
		fmt.Sprintf(`refit_nodes_by_version{policy="all",version=%q} 2`, lab.NewVersion),
		`refit_nodes_in_flight{policy="all"} 0`, "refit_nodes_cordoned 0", `refit_policy_halted{policy="all"} 0`,
		`refit_policy_halts_total{policy="all",reason="NodeFailed"} 1`, `refit_updates_total{outcome="updated",policy="all"} 2`,
		`refit_step_duration_seconds_count{policy="all",step="Reboot"} 2`)
	if seconds, _ := leader.Metric("refit_step_duration_seconds_sum", `step="Reboot"`); seconds < 2 {
		t.Errorf("the reboots took %v s, though one outlasted its timeout", seconds)
	}
	for _, page := range seen.scrapeAll() {
		if _, err := promtool(l, page, "check", "metrics"); err != nil {
			t.Error(err)
		}
	}
	seen.checkQueries()
	seen.checkDocs()

	l.Kubectl("delete", "updatepolicy", "all")
	if page := seen.waitFor(leader, `refit_nodes{phase="Unmanaged",policy="",reason="NoPolicy"} 2`); strings.Contains(page, `policy="all"`) {
		t.Errorf("a deleted policy has series:\n%s", page)
	}
	l.Service(lab.Bus).Kill()
	seen.waitFor(leader, `refit_service_healthy{component="scheduler"} 0`)
}

func promtool(l *labtest.Lab, stdin string, args ...string) (string, error) {
	return process.Run(l.Context(), "", stdin, "../../bin/tools/promtool", args...)
}

var (
	sampleLine = regexp.MustCompile(`(?m)^(refit_\w+)(\{.*\})? `)
	familyLine = regexp.MustCompile(`(?m)^# TYPE (refit_\w+) `)
	namesANode = regexp.MustCompile(`\bnode="|\bn[12]\b`)
	selector   = regexp.MustCompile(`(refit[_:][\w:]+)(\{[^}]*\})?`)
	matcher    = regexp.MustCompile(`(\w+)(?:=|!=|=~|!~)"`)
	grouping   = regexp.MustCompile(`\b(?:by|on|ignoring|without) \(([^)]*)\)`)
	shownLabel = regexp.MustCompile(`\{\{ ?(?:\$labels\.)?(\w+) ?\}\}`)
	documented = regexp.MustCompile("(?m)^\\| `(refit_\\w+)` \\|([^|]*)\\|")
)

// scrapes remembers all that the services have served.
type scrapes struct {
	l *labtest.Lab
	t *testing.T
	// series has the label names of each series name.
	series   map[string][]string
	families map[string]bool
}

func (s *scrapes) waitFor(replica *lab.Replica, lines ...string) (page string) {
	s.t.Helper()
	if err := s.l.Lab.Wait(strings.Join(lines, ", "), func() bool {
		page, _ = replica.Get("/metrics")
		return !slices.ContainsFunc(lines, func(line string) bool { return !strings.Contains(page, "\n"+line+"\n") })
	}); err != nil {
		s.t.Fatalf("%v\n%s", err, page)
	}
	return page
}

func (s *scrapes) scrapeAll() (pages []string) {
	s.t.Helper()
	for _, name := range lab.ServiceNames {
		page := s.waitFor(s.l.Service(name).Replicas()[0], fmt.Sprintf(`refit_service_healthy{component=%q} 1`, name))
		expectMentions(s.t, page, fmt.Sprintf(`refit_build_info{component=%q,`, name), "\nrefit_api_requests_total{")
		if found := namesANode.FindString(page); found != "" {
			s.t.Errorf("the %s names a node, with %q:\n%s", name, found, page)
		}
		for _, sample := range sampleLine.FindAllStringSubmatch(page, -1) {
			s.series[sample[1]] = captured(matcher, sample[2])
		}
		for _, family := range captured(familyLine, page) {
			s.families[family] = true
		}
		pages = append(pages, page)
	}
	return pages
}

func captured(pattern *regexp.Regexp, text string) (all []string) {
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		all = append(all, match[1])
	}
	return all
}

// checkQuery looks for each metric and label of a query and of the text shown with it. It returns the labels grouped by.
func (s *scrapes) checkQuery(query, shown string) (grouped []string) {
	var available []string
	selectors := selector.FindAllStringSubmatch(query, -1)
	for _, found := range selectors {
		labels, exists := s.series[found[1]]
		if !exists {
			s.t.Errorf("no service serves %s, in: %s", found[1], query)
		}
		for _, label := range captured(matcher, found[2]) {
			if !slices.Contains(labels, label) {
				s.t.Errorf("%s has no label %s, in: %s", found[1], label, query)
			}
		}
		available = append(available, labels...)
	}
	if len(selectors) == 0 {
		s.t.Errorf("no metric of Refit's is in: %s", query)
	}
	for _, list := range captured(grouping, query) {
		grouped = append(grouped, strings.Split(list, ", ")...)
	}
	for _, label := range append(captured(shownLabel, shown), grouped...) {
		if !slices.Contains(available, label) {
			s.t.Errorf("no metric has the label %s, in: %s", label, query)
		}
	}
	return grouped
}

type prometheusRule struct {
	Record      string            `json:"record,omitempty"`
	Expr        string            `json:"expr"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

func (s *scrapes) read(path string) []byte {
	text, err := os.ReadFile("../../" + path)
	s.l.Must(err)
	return text
}

func (s *scrapes) checkQueries() {
	var alerts struct {
		Groups []struct{ Rules []prometheusRule }
	}
	s.l.Must(yaml.Unmarshal(s.read("deploy/monitoring/alerts.yaml"), &alerts))
	for _, group := range alerts.Groups {
		for _, rule := range group.Rules {
			if grouped := s.checkQuery(rule.Expr, fmt.Sprint(rule.Annotations)); rule.Record != "" {
				s.series[rule.Record] = grouped
			}
		}
	}
	// The dashboard must work without the rules.
	maps.DeleteFunc(s.series, func(name string, _ []string) bool { return strings.Contains(name, ":") })

	var dashboard struct {
		Templating struct {
			List []struct{ Type, Query string }
		}
		Panels []struct {
			Targets []struct{ Expr, LegendFormat string }
		}
	}
	s.l.Must(json.Unmarshal(s.read("deploy/monitoring/dashboard.json"), &dashboard))
	for _, variable := range dashboard.Templating.List {
		if variable.Type == "query" {
			metric, label, _ := strings.Cut(strings.TrimSuffix(strings.TrimPrefix(variable.Query, "label_values("), ")"), ", ")
			s.checkQuery(metric, "{{"+label+"}}")
		}
	}
	var asRules []prometheusRule
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			s.checkQuery(target.Expr, target.LegendFormat)
			asRules = append(asRules, prometheusRule{Record: fmt.Sprint("query", len(asRules)), Expr: strings.ReplaceAll(target.Expr, "$__rate_interval", "2m")})
		}
	}
	rules, err := json.Marshal(asRules)
	s.l.Must(err)
	path := filepath.Join(s.t.TempDir(), "dashboard.yaml")
	s.l.Must(os.WriteFile(path, fmt.Appendf(nil, "groups: [{name: dashboard, rules: %s}]", rules), 0o644))
	if _, err := promtool(s.l, "", "check", "rules", path); err != nil || len(asRules) == 0 {
		s.t.Errorf("the dashboard's %d queries: %v", len(asRules), err)
	}
}

func (s *scrapes) checkDocs() {
	served, listed := map[string][]string{}, map[string][]string{}
	for family := range s.families {
		// A histogram has no series of the family's name.
		served[family] = slices.Concat(s.series[family], s.series[family+"_count"])
	}
	for _, row := range documented.FindAllStringSubmatch(string(s.read("docs/reference/metrics.md")), -1) {
		listed[row[1]] = slices.Sorted(slices.Values(captured(regexp.MustCompile("`(\\w+)`"), row[2])))
	}
	if diff := cmp.Diff(served, listed); diff != "" {
		s.t.Errorf("metrics and their labels (-served +in docs/reference/metrics.md):\n%s", diff)
	}
}
