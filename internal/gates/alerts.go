package gates

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/refit-operator/refit/internal/words"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Alerts is a gate that alerts close.
type Alerts struct {
	Server
	include, exclude []*regexp.Regexp
	includePending   bool
}

// shellWildcard finds the likes of Ceph*, a valid expression that matches no
// alert, and so would leave a gate open.
var shellWildcard = regexp.MustCompile(`(^|[^\\])\w\*`)

func readAlerts(spec v1.AlertsGate) (*Alerts, error) {
	server, serverErr := readServer(spec.GateServer)
	include, includeErr := readPatterns("include", spec.Include)
	exclude, excludeErr := readPatterns("exclude", spec.Exclude)
	return &Alerts{server, include, exclude, spec.IncludePending}, cmp.Or(serverErr, includeErr, excludeErr)
}

func readPatterns(field string, texts []string) ([]*regexp.Regexp, error) {
	var patterns []*regexp.Regexp
	for i, text := range texts {
		_, alone := regexp.Compile(text)
		pattern, err := regexp.Compile(`(?is)^(?:` + text + `)$`)
		if alone != nil || err != nil || text == "" || shellWildcard.MatchString(text) {
			return nil, fmt.Errorf("%s[%d] is %q: use a regular expression for a whole alert name, such as Watchdog or Ceph.*", field, i, text)
		}
		patterns = append(patterns, pattern)
	}
	return patterns, nil
}

type alertLabels struct {
	Name string `json:"alertname"`
}

// JudgePrometheus judges an answer from /api/v1/alerts.
func (a *Alerts) JudgePrometheus(body []byte) error {
	data, err := prometheusData[struct {
		Alerts []struct {
			Labels alertLabels
			State  string
		}
	}](body)
	if err != nil {
		return err
	}
	var names []string
	for _, alert := range data.Alerts {
		if (a.includePending || alert.State != "pending") && alert.State != "inactive" {
			names = append(names, alert.Labels.Name)
		}
	}
	if a.includePending {
		return a.judge("Prometheus has firing or pending alerts", names)
	}
	return a.judge("Prometheus has firing alerts", names)
}

// JudgeAlertmanager judges an answer from /api/v2/alerts.
func (a *Alerts) JudgeAlertmanager(body []byte) error {
	var alerts []struct {
		Labels alertLabels
		Status struct{ State string }
	}
	if json.Unmarshal(body, &alerts) != nil || alerts == nil {
		return errors.New("the answer is not from Alertmanager's API: check the url")
	}
	var names []string
	for _, alert := range alerts {
		if alert.Status.State != "suppressed" {
			names = append(names, alert.Labels.Name)
		}
	}
	return a.judge("Alertmanager has active alerts", names)
}

func (a *Alerts) judge(lead string, names []string) error {
	var blocking []string
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		matches := func(pattern *regexp.Regexp) bool { return pattern.MatchString(name) }
		if (len(a.include) == 0 || slices.ContainsFunc(a.include, matches)) && !slices.ContainsFunc(a.exclude, matches) {
			blocking = append(blocking, cmp.Or(name, "one with no name"))
		}
	}
	if len(blocking) > 0 {
		return fmt.Errorf("%s: %s", lead, words.List(blocking))
	}
	return nil
}
