package gates

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Alerts is a gate that alerts close.
type Alerts struct {
	Server
	include, exclude []*regexp.Regexp
	matchers         []matcher
	includePending   bool
}

// shellWildcard finds the likes of Ceph*, a valid expression that matches no
// alert, and so would leave a gate open.
var shellWildcard = regexp.MustCompile(`(^|[^\\])\w\*`)

func readAlerts(spec v1.AlertsGate) (*Alerts, error) {
	server, serverErr := ReadServer(spec.GateServer)
	include, includeErr := readPatterns("include", spec.Include)
	exclude, excludeErr := readPatterns("exclude", spec.Exclude)
	matchers, matchersErr := readMatchers(spec.Matchers)
	return &Alerts{server, include, exclude, matchers, spec.IncludePending}, cmp.Or(serverErr, includeErr, excludeErr, matchersErr)
}

func readPatterns(field string, texts []string) ([]*regexp.Regexp, error) {
	var patterns []*regexp.Regexp
	for i, text := range texts {
		pattern, err := wholeText("(?is)", text)
		if err != nil || text == "" || shellWildcard.MatchString(text) {
			return nil, fmt.Errorf("%s[%d] is %q: use a regular expression for a whole alert name, such as Watchdog or Ceph.*", field, i, text)
		}
		patterns = append(patterns, pattern)
	}
	return patterns, nil
}

// causedByGates are Refit's own alerts that a closed gate sets off. If they counted, the gate could never open again.
var causedByGates = []string{"RefitRolloutStalled", "RefitSuspicionLasts"}

type alertLabels map[string]string

// JudgePrometheus judges the answers from /api/v1/alerts and to the query ALERTS.
// Some servers know their alerts in only one of these ways, and answer the other with an empty list.
func (a *Alerts) JudgePrometheus(bodies ...[]byte) error {
	var alerts []alertLabels
	add := func(labels alertLabels, state string) {
		if (a.includePending || state != "pending") && state != "inactive" {
			alerts = append(alerts, labels)
		}
	}
	for _, body := range bodies {
		data, err := prometheusData[struct {
			Alerts []struct {
				Labels alertLabels
				State  string
			}
			Result []struct{ Metric alertLabels }
		}](body)
		if err != nil {
			return err
		}
		for _, alert := range data.Alerts {
			add(alert.Labels, alert.State)
		}
		for _, series := range data.Result {
			add(series.Metric, series.Metric["alertstate"])
		}
	}
	if a.includePending {
		return a.judge("Prometheus has firing or pending alerts", alerts)
	}
	return a.judge("Prometheus has firing alerts", alerts)
}

// SilenceAuthor begins the createdBy of each silence that Refit makes.
const SilenceAuthor = "refit/"

// JudgeAlertmanager judges an answer from /api/v2/alerts.
func (a *Alerts) JudgeAlertmanager(body []byte) error { return a.JudgeSilencedToo(body, nil) }

// JudgeSilencedToo also counts the alerts that only Refit has silenced. silence fetches one by its ID.
func (a *Alerts) JudgeSilencedToo(body []byte, silence func(id string) ([]byte, error)) error {
	var alerts []struct {
		Labels alertLabels
		Status struct {
			State                   string
			SilencedBy, InhibitedBy []string
		}
	}
	if json.Unmarshal(body, &alerts) != nil || alerts == nil {
		return errors.New("the answer is not from Alertmanager's API: check the url")
	}
	const lead = "Alertmanager has active alerts"
	var active []alertLabels
	ownSilences := map[string]bool{}
	for _, alert := range alerts {
		counts := alert.Status.State != "suppressed"
		if !counts && silence != nil && len(alert.Status.InhibitedBy) == 0 && a.judge(lead, []alertLabels{alert.Labels}) != nil {
			var err error
			if counts, err = allOwn(alert.Status.SilencedBy, ownSilences, silence); err != nil {
				return err
			}
		}
		if counts {
			active = append(active, alert.Labels)
		}
	}
	return a.judge(lead, active)
}

func allOwn(ids []string, known map[string]bool, fetch func(id string) ([]byte, error)) (bool, error) {
	for _, id := range ids {
		if _, asked := known[id]; !asked {
			body, err := fetch(id)
			if err != nil {
				return false, err
			}
			var silence struct{ CreatedBy string }
			if json.Unmarshal(body, &silence) != nil {
				return false, errors.New("a silence is not in the form of Alertmanager's API: check the url")
			}
			known[id] = strings.HasPrefix(silence.CreatedBy, SilenceAuthor)
		}
		if !known[id] {
			return false, nil
		}
	}
	return len(ids) > 0, nil
}

func (a *Alerts) judge(lead string, alerts []alertLabels) error {
	var names, blocking []string
	for _, labels := range alerts {
		if !slices.ContainsFunc(a.matchers, func(m matcher) bool { return m.rejects(labels) }) {
			names = append(names, labels["alertname"])
		}
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		matches := func(pattern *regexp.Regexp) bool { return pattern.MatchString(name) }
		if !slices.Contains(causedByGates, name) && (len(a.include) == 0 || slices.ContainsFunc(a.include, matches)) && !slices.ContainsFunc(a.exclude, matches) {
			blocking = append(blocking, cmp.Or(name, "one with no name"))
		}
	}
	if len(blocking) > 0 {
		return fmt.Errorf("%s: %s", lead, text.List(blocking))
	}
	return nil
}
