package kured

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/refit-operator/refit/internal/policy/gates"
)

const prometheus = "--prometheus-url=http://prometheus:9090"

// uses has a value for each flag, and what must come of it. A flag without fields must get a note.
var uses = map[string]struct {
	value, fields string
	beside        []string
}{
	"alert-filter-match-only":      {"true", "policy.gates.prometheusAlerts.include: ['(?-i).*(?:Ceph).*']", []string{prometheus, "--alert-filter-regexp=Ceph"}},
	"alert-filter-regexp":          {"^(A|Bc)$", "policy.gates.prometheusAlerts.exclude: ['(?-i)^(A|Bc)$']", []string{prometheus}},
	"alert-firing-only":            {"true", "policy.gates.prometheusAlerts: {url: 'http://prometheus:9090'}", []string{prometheus}},
	"annotate-nodes":               {value: "true"},
	"blocking-pod-selector":        {value: "a=b,!c", fields: "policy.drain.mustFinish.pods: [{selector: {matchLabels: {a: b}, matchExpressions: [{key: c, operator: DoesNotExist}]}}]"},
	"concurrency":                  {value: "3", fields: "policy.budget.maxUnavailable: 3"},
	"drain-delay":                  {value: "90s", fields: "policy.drain.delay: 1m30s"},
	"drain-grace-period":           {value: "0", fields: "policy.drain.gracePeriod: 0s"},
	"drain-pod-selector":           {value: "a!=b", fields: "policy.drain.podSelector: {matchExpressions: [{key: a, operator: NotIn, values: [b]}]}"},
	"drain-timeout":                {value: "1h0m0s", fields: "policy.drain.timeout: 1h"},
	"ds-name":                      {value: "reboots"},
	"ds-namespace":                 {value: "ops"},
	"end-time":                     {value: "05:30pm", fields: "policy.schedule: {windows: [{start: '00:00', end: '17:30:01'}]}"},
	"force-reboot":                 {"true", "policy.drain.deletePastBudget: [{selector: {}}]", []string{"--drain-timeout=5m"}},
	"lock-annotation":              {value: "example.com/lock"},
	"lock-release-delay":           {value: "30m", fields: "policy.budget.gap: 30m"},
	"lock-ttl":                     {value: "1h"},
	"log-format":                   {value: "json", fields: "values.log.format: json"},
	"message-template-drain":       {value: "%s: 100%% drained", fields: "values.notifications.templates: {drain: '{node}: 100% drained'}"},
	"message-template-reboot":      {value: "A reboot", fields: "values.notifications.templates: {reboot: A reboot}"},
	"message-template-uncordon":    {value: "{{%v}} is back", fields: "values.notifications.templates: {uncordon: '{{{node}}} is back'}"},
	"metrics-host":                 {value: "127.0.0.1"},
	"metrics-port":                 {value: "9000"},
	"node-id":                      {value: "n1"},
	"notify-url":                   {value: "teams://a", fields: "values.notifications: {secretName: refit-notifications, nodeSteps: true}"},
	"period":                       {value: "10m", fields: "pool.checkInterval: 10m"},
	"post-reboot-node-labels":      {value: "b=up,a=", fields: "policy.nodeLabels: {after: {a: '', b: up}}, values.admissionPolicy.extraNodeLabels: [a, b]"},
	"pre-reboot-node-labels":       {value: "a=down", fields: "policy.nodeLabels: {during: {a: down}}, values.admissionPolicy.extraNodeLabels: [a]"},
	"prefer-no-schedule-taint":     {value: "example.com/soon"},
	"prometheus-url":               {value: "http://p/x", fields: "policy.gates: [{name: alerts, before: [Drain], prometheusAlerts: {url: 'http://p/x', includePending: true}}]"},
	"reboot-command":               {value: "/sbin/reboot -f", fields: "pool.rebootCommand: /sbin/reboot -f"},
	"reboot-days":                  {value: "0,WE,friday", fields: "policy.schedule: {windows: [{days: [Wed, Fri, Sun], start: '00:00', end: '24:00'}]}"},
	"reboot-delay":                 {value: "1m", fields: "policy.reboot.delay: 1m"},
	"reboot-method":                {"signal", "pool.rebootCommand: null", []string{"--reboot-command=reboot"}},
	"reboot-sentinel":              {value: "/run/due", fields: "pool.sentinel: {file: /run/due}"},
	"reboot-sentinel-command":      {value: "sh -c '! fresh'", fields: `pool.sentinel: {command: "sh -c '! fresh'"}`},
	"reboot-signal":                {"15", `pool.rebootCommand: "/bin/sh -c 'kill -15 1'"`, []string{"--reboot-method=signal"}},
	"skip-wait-for-delete-timeout": {value: "120", fields: "policy.drain.stuckPodTimeout: 2m"},
	"slack-channel":                {value: "ops"},
	"slack-hook-url":               {value: "https://hooks.example.com/a", fields: "values.notifications.secretName: refit-notifications"},
	"slack-username":               {value: "bot"},
	"start-time":                   {value: "9am", fields: "policy.schedule: {windows: [{start: '09:00', end: '24:00'}]}"},
	"time-zone":                    {value: "Asia/Tokyo", fields: "policy.schedule: {timeZone: Asia/Tokyo}"},
}

func TestEachOfThe43FlagsIsMappedOrNotedInEveryForm(t *testing.T) {
	if len(flagNames) != 43 || len(uses) != 43 {
		t.Fatalf("there are %d flags and %d uses", len(flagNames), len(uses))
	}
	manual := readFile("../../../../../docs/reference/kured-settings.md")
	examples := map[string]example{}
	for _, name := range flagNames {
		if !strings.Contains(manual, "`--"+name+"`") {
			t.Errorf("the manual lacks --%s", name)
		}
		use := uses[name]
		beside, extra := "", ""
		for _, arg := range use.beside {
			key, value, _ := strings.Cut(arg[2:], "=")
			beside, extra = beside+fmt.Sprintf("%q,", arg), extra+fmt.Sprintf("%s: %q,", key, value)
		}
		forms := map[string]string{"one argument": withArgs(append(use.beside, "--"+name+"="+use.value)...)}
		value := fmt.Sprintf("%q", use.value)
		forms["extraArgs"] = fmt.Sprintf("extraArgs: {%s %s: %s}", extra, name, value)
		if flags[name].kind == boolean {
			forms["a switch"] = withArgs(append(use.beside, "--"+name)...)
		} else {
			forms["two arguments"] = withArgs(append(use.beside, "--"+name, use.value)...)
		}
		if flags[name].kind != repeated {
			forms["a variable"] = daemonSet("", fmt.Sprintf("args: [%s], env: [{name: %s, value: %s}]", beside, variableOf(name), value))
		}
		if kind := flags[name].kind; kind == list || kind == repeated {
			value = "[" + value + "]"
		}
		if key, found := strings.CutPrefix(chartKey(name), "configuration."); found {
			forms["a value"] = fmt.Sprintf("{extraArgs: {%s}, configuration: {useRebootSentinelHostPath: false, %s: %s}}", extra, key, value)
		}
		without := notes(imported(t, withArgs(use.beside...)))
		note := ""
		if use.fields == "" {
			with := slices.Collect(strings.Lines(notes(imported(t, forms["one argument"]))))
			at := slices.IndexFunc(with, func(line string) bool {
				return strings.HasPrefix(line, "--"+name+":") && !strings.Contains(without, line)
			})
			if at < 0 {
				t.Fatalf("--%s is dropped in silence", name)
			}
			note = with[at]
		}
		for form, input := range forms {
			examples[name+" as "+form] = example{input, use.fields, note}
		}
	}
	expect(t, examples)
}

func TestFlagsThatBearOnEachOther(t *testing.T) {
	const balancers = "node.kubernetes.io/exclude-from-external-load-balancers"
	expect(t, map[string]example{
		"the balancers' label": {withArgs("--pre-reboot-node-labels=a=b,"+balancers+"=true", "--post-reboot-node-labels="+balancers+"=false", "--drain-delay=40s"),
			"policy.drain.loadBalancerDelay: 40s, policy.nodeLabels: {during: {a: b}}, values.admissionPolicy.extraNodeLabels: [a]", "remove it once"},
		"that label without a delay":  {withArgs("--pre-reboot-node-labels=" + balancers + "="), "policy.drain.loadBalancerDelay: 1s, policy.nodeLabels: null", "becomes drain.loadBalancerDelay"},
		"Refit's label":               {withArgs("--post-reboot-node-labels=refit.dev/ignore=true"), "policy.nodeLabels: null", "refit.dev/ignore is left out"},
		"a label that selects":        {daemonSet("nodeSelector: {pool: a}", "args: [--pre-reboot-node-labels=pool=b]"), "policy.nodeLabels: null", "pool is left out"},
		"force without a timeout":     {withArgs("--force-reboot"), "policy.drain.deletePastBudget: null", "--force-reboot: Without --drain-timeout"},
		"a filter without a server":   {withArgs("--alert-filter-regexp=A"), "policy.gates: null", "--alert-filter-regexp: It has no effect"},
		"a signal without its method": {withArgs("--reboot-signal=15"), "pool.rebootCommand: /bin/systemctl reboot", "--reboot-signal: It has no effect"},
		"a file beside a command":     {withArgs("--reboot-sentinel=/a", "--reboot-sentinel-command=b"), "pool.sentinel: {command: b}", "--reboot-sentinel: It has no effect"},
		"a password":                  {withArgs("--prometheus-url=https://me:pw@p", "--alert-firing-only"), "policy.gates.prometheusAlerts: {url: 'https://p', credentials: prometheus}", "prometheus.password"},
		"two places for the node":     {withArgs("--message-template-drain=%s %s"), "values.notifications: null", "--message-template-drain: It is not a template with a single %s"},
		"quotes for nothing":          {withArgs(`--drain-pod-selector=""`, `--reboot-sentinel-command=""`), "policy.drain.podSelector: null, pool.sentinel: {file: /var/run/reboot-required}", "two quotation marks"},
		"one key twice":               {withArgs("--drain-pod-selector=a=b,a=c"), "policy.drain.podSelector: {matchLabels: {a: b}, matchExpressions: [{key: a, operator: In, values: [c]}]}", ""},
		"numbers that mean none":      {withArgs("--concurrency=0", "--drain-grace-period", "-1", "--drain-timeout=0"), "policy.budget.maxUnavailable: 1, policy.drain: {evictOwnerless: [{selector: {}}]}", ""},
		"a URL in a Secret": {daemonSet("", "env: [{name: KURED_NOTIFY_URL, valueFrom: {secretKeyRef: {name: s, key: k}}}]"),
			"values.notifications.secretName: refit-notifications", `Copy it from the key "k" of the Secret "s"`},
	})
}

func TestTheGateIsClosedByTheAlertsThatBlockKured(t *testing.T) {
	pieces := []string{"a", "b", "A", "^", "$", "|", "*", "+", "?", ".", "(a|b)", "[ab]", `\w`, `\Q`, "(?i)"}
	rapid.Check(t, func(t *rapid.T) {
		expression := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 6).Draw(t, "expression"), "")
		filter, err := regexp.Compile(expression)
		if err != nil {
			t.Skip()
		}
		matchOnly := rapid.Bool().Draw(t, "match only")
		// Doubled, a dollar passes the kubelet as it is.
		policy := imported(t, withArgs(prometheus, "--alert-filter-regexp="+strings.ReplaceAll(expression, "$", "$$"), fmt.Sprint("--alert-filter-match-only=", matchOnly))).Policy
		gate := must(gates.Read(policy.Gates, false))[0].PrometheusAlerts
		for _, name := range rapid.SliceOfN(rapid.StringMatching(`[abAB*]{1,4}`), 20, 20).Draw(t, "alerts") {
			closed := gate.JudgePrometheus(fmt.Appendf(nil, `{"status":"success","data":{"alerts":[{"labels":{"alertname":%q},"state":"pending"}]}}`, name))
			if blocks := filter.MatchString(name) == matchOnly; blocks != (closed != nil) {
				t.Fatalf("%s blocks kured: %t, but the gate %+v says %v", name, blocks, policy.Gates[0].PrometheusAlerts, closed)
			}
		}
	})
}
