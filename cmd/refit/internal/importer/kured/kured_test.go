package kured

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/refit-operator/refit/cmd/refit/internal/importer"
	"github.com/refit-operator/refit/deploy"
	"github.com/refit-operator/refit/internal/policy"
)

var now = time.Date(2026, time.December, 1, 12, 0, 0, 0, time.UTC)

// failer is what testing.T and rapid.T share.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func readFile(path string) string { return string(must(os.ReadFile(path))) }

func daemonSet(pod, container string) string {
	return fmt.Sprintf("{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: kured}, spec: {selector: {}, template: {spec: {containers: [{image: kured, %s}], %s}}}}", container, pod)
}

func withArgs(args ...string) string {
	return daemonSet("", "args: "+string(must(json.Marshal(args))))
}

func affinity(terms string) string {
	return daemonSet("affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: ["+terms+"]}}}", "")
}

func tryImport(text string) (importer.Result, error) {
	in, err := importer.Read([]byte(text), now)
	if err != nil {
		return importer.Result{}, err
	}
	return Import(in)
}

func imported(t failer, text string) importer.Result {
	t.Helper()
	result, err := tryImport(text)
	if err == nil {
		_, err = policy.Read(result.Policy)
	}
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return result
}

func output(result importer.Result) string {
	return string(must(json.Marshal(map[string]any{"policy": result.Policy, "values": result.Values})))
}

func parsed(text string) any {
	var value any
	return *must(&value, yaml.Unmarshal([]byte(text), &value))
}

// field follows a dotted path through the output. pool stands for the only pool.
func field(result importer.Result, path string) any {
	value := parsed(output(result))
	for key := range strings.SplitSeq(strings.Replace(path, "pool.", "values.agent.pools.", 1), ".") {
		if list, isList := value.([]any); isList {
			value = list[0]
		}
		object, _ := value.(map[string]any)
		value = object[key]
	}
	return value
}

func notes(result importer.Result) (text string) {
	for _, note := range result.Notes {
		text += note.Subject + ": " + note.Text + "\n"
	}
	return text
}

// example is an input, the fields that it must give as YAML, and part of a note.
type example struct{ input, fields, note string }

func expect(t *testing.T, examples map[string]example) {
	t.Helper()
	for name, e := range examples {
		t.Run(name, func(t *testing.T) {
			result := imported(t, e.input)
			for path, want := range parsed("{" + e.fields + "}").(map[string]any) {
				if diff := cmp.Diff(want, field(result, path)); diff != "" {
					t.Errorf("%s (-want +got):\n%s", path, diff)
				}
			}
			if !strings.Contains(notes(result), e.note) {
				t.Errorf("no note has %q:\n%s", e.note, notes(result))
			}
		})
	}
}

func TestEveryFormOfTheSameSettingsGivesTheSameResult(t *testing.T) {
	want := parsed(readFile("testdata/imported.yaml"))
	for _, file := range []string{"testdata/values.yaml", "testdata/installed.yaml"} {
		text := readFile(file)
		for form, saved := range map[string]string{
			"as it is":          text,
			"Windows line ends": strings.ReplaceAll(text, "\n", "\r\n"),
			"a byte order mark": "\ufeff" + text,
			"quoted numbers":    regexp.MustCompile(`(?m)([:-] )(\d+)(}?)$`).ReplaceAllString(strings.ReplaceAll(text, "status:", "#"), `$1"$2"$3`),
			"days in capitals":  strings.NewReplacer("Sat", "SATURDAY", "sunday", "SU").Replace(text),
			"empty documents":   "---\n# nothing\n---\n" + text + "---\n",
		} {
			if diff := cmp.Diff(want, parsed(output(imported(t, saved)))); diff != "" {
				t.Errorf("%s with %s (-want +got):\n%s", file, form, diff)
			}
		}
	}
}

func TestPodsAndCharts(t *testing.T) {
	expect(t, map[string]example{
		"no settings":                {withArgs(), "policy: {budget: {maxUnavailable: 1}, canary: {nodes: 0}, drain: {evictOwnerless: [{selector: {}}]}}, pool.sentinel.file: /var/run/reboot-required", "kured waits for ever"},
		"no tolerations are not all": {withArgs(), "pool.tolerations: [{key: node.kubernetes.io/unschedulable, operator: Exists, effect: NoSchedule}]", "refit.dev/ignore"},
		"alternative values of a label": {affinity("{matchExpressions: [{key: a, operator: In, values: [b]}]}, {matchExpressions: [{key: a, operator: In, values: [c]}]}"),
			"policy.nodeSelector: {matchExpressions: [{key: a, operator: In, values: [b, c]}]}", ""},
		"other fields":   {daemonSet("dnsPolicy: None", ""), "", "the pod: Not carried over: dnsPolicy"},
		"other objects":  {withArgs() + "\n---\n{apiVersion: v1, kind: Service, metadata: {name: kured}}", "", "Not read: Service kured"},
		"a monitor":      {withArgs() + "\n---\n{apiVersion: x/v1, kind: ServiceMonitor, metadata: {name: kured}}", "values.metrics.serviceMonitor.enabled: true", "ServiceMonitor: Copy"},
		"a lock by hand": {strings.Replace(withArgs(), "name: kured", `annotations: {weave.works/kured-node-lock: '{"nodeID":"manual"}'}`, 1), "policy.paused: true", "by hand"},

		"a variable wins":          {daemonSet("", "args: [--concurrency=3], env: [{name: KURED_CONCURRENCY, value: '010'}]"), "policy.budget.maxUnavailable: 10", ""},
		"a variable adds to days":  {daemonSet("", "args: [--reboot-days=mo], env: [{name: KURED_REBOOT_DAYS, value: fr}]"), "policy.schedule.windows.days: [Mon, Fri]", ""},
		"a reference":              {daemonSet("", "args: ['--start-time=$(FROM)'], env: [{name: FROM, value: 9am}]"), "policy.schedule.windows.start: '09:00'", ""},
		"the shell's reference":    {withArgs("--reboot-command=sh -c 'off $(hostname) $$(A)'"), `pool.rebootCommand: "sh -c 'off $(hostname) $(A)'"`, ""},
		"a variable kured ignores": {daemonSet("", "env: [{name: KURED_BLOCKING_POD_SELECTOR, value: a=b}]"), "policy.drain.mustFinish: null", "kured ignores this variable"},
		"an unknown variable":      {daemonSet("", "env: [{name: HTTP_PROXY, value: a}]"), "", "HTTP_PROXY: The variable sets no flag"},
		"an unknown flag":          {withArgs("--colour", "red", "--concurrency", "2"), "policy.budget.maxUnavailable: 2", "--colour: kured 1.23 has no such flag"},
		"a word after a switch":    {withArgs("--drain-timeout=1m", "--force-reboot", "false"), "policy.drain.deletePastBudget: [{selector: {}}]", "argument 3: It is no flag"},

		"the chart's defaults": {"configuration: {period: ''}", "policy.nodeSelector.matchLabels: {kubernetes.io/os: linux}, pool.tolerations.key: node-role.kubernetes.io/control-plane, pool.sentinel.file: /var/run/reboot-required", ""},
		"only placement":       {"nodeSelector: {kubernetes.io/os: null, rack: 7}", "policy.nodeSelector.matchLabels: {rack: '7'}", ""},
		"only the chart's own": {"{service: {create: true}, image: {tag: 1.23.0}}", "policy.budget.maxUnavailable: 1", "Not carried over: image, service"},
		"a parent chart":       {"kured: {configuration: {concurrency: 4}}", "policy.budget.maxUnavailable: 4", ""},
		"a misspelt value":     {"configuration: {period: 1h, rebootDelays: 1m}", "", "configuration.rebootDelays: kured's chart has no such value"},
		"the chart's own":      {"{configuration: {period: 1h}, service: {create: true}}", "", "Not carried over: service"},
		"a dropped command":    {"configuration: {rebootSentinelCommand: check, useRebootSentinelHostPath: true}", "pool.sentinel: {file: /var/run/reboot-required}", "useRebootSentinelHostPath"},
		"the chart's monitor":  {"{configuration: {period: 1h}, metrics: {create: 'true', labels: {a: b}}}", "values.metrics.serviceMonitor: {enabled: true, interval: 60s, labels: {a: b}}", ""},
	})
}

func TestWhatCannotBeExactIsRefusedInOneLine(t *testing.T) {
	for _, c := range []struct{ input, want string }{
		{withArgs("--reboot-days="), "never reboots"},
		{withArgs("--reboot-days=mo, tu"), `has " tu"`},
		{withArgs("--reboot-days=7"), `has "7"`},
		{withArgs("--reboot-days mo"), "write --reboot-days=VALUE"},
		{withArgs("-start-time=3"), "write --start-time=VALUE"},
		{withArgs("--start-time", "--end-time=3"), "--start-time has no value"},
		{"configuration: {drainGracePeriod: 0}", "a bare 0"},
		{withArgs("--end-time=24:00"), "use a time of day"},
		{withArgs("--time-zone=Local"), "IANA"},
		{withArgs("--time-zone=Mars/Olympus"), "IANA"},
		{between("23:30", "5pm", "America/Nuuk"), "around the clock change at 2027-03-2"},
		{withArgs("--drain-timeout=300"), "use a duration"},
		{withArgs("--concurrency=two"), "use a whole number"},
		{withArgs("--drain-pod-selector=size>3"), "no < or >"},
		{withArgs("--blocking-pod-selector=a in b"), "use a label selector"},
		{withArgs("--pre-reboot-node-labels=a"), "use a label such as"},
		{withArgs("--post-reboot-node-labels=a=,b=,c=,d=,e=,f=,g=,h=,i="), "takes 8"},
		{withArgs("--prometheus-url=prometheus:9090"), "must be a URL"},
		{withArgs("--prometheus-url=http://p", "--alert-filter-regexp=("), "use a regular expression"},
		{withArgs("--reboot-method=kexec"), "command or signal"},
		{withArgs("--reboot-command=sh -c 'reboot"), "open quote"},
		{withArgs("--reboot-sentinel=flag"), "absolute path"},
		{withArgs("$(FLAGS)"), "can be any flag"},
		{daemonSet("", "command: [sh, -c, kured --start-time=3]"), `runs "sh"`},
		{daemonSet("", "envFrom: [{configMapRef: {name: c}}]"), "envFrom can set any flag"},
		{daemonSet("", "env: [{name: KURED_END_TIME, valueFrom: {configMapKeyRef: {name: c, key: k}}}]"), `ConfigMap "c"`},
		{daemonSet("", "args: ['--reboot-days=$(D)'], env: [{name: D, valueFrom: {secretKeyRef: {name: s, key: k}}}]"), "comes from $(D)"},
		{affinity("{matchExpressions: [{key: a, operator: Exists}]}, {matchExpressions: [{key: b, operator: Exists}]}"), "alternative terms"},
		{affinity("{matchFields: [{key: metadata.name, operator: In, values: [n1]}]}"), "matchFields"},
		{withArgs() + "\n---\n" + withArgs(), "2 DaemonSets"},
		{"configuration: {rebootDays: {sa: true}}", "configuration.rebootDays"},
		{"configuration: {startTime: [3]}", "configuration.startTime"},
	} {
		if _, err := tryImport(c.input); err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%s: got %v, want one line with %q", c.input, err, c.want)
		}
	}
}

func TestAnotherToolsFileIsForeign(t *testing.T) {
	for _, input := range []string{
		"", "{}", "{replicaCount: 3, resources: {}}", "image: {repository: nginx}", "image: brupop", "{scheduler_cron_expression: '* * * * * * *', image: brupop}",
		strings.Replace(withArgs(), "image: kured", "image: kured-exporter", 1),
	} {
		if _, err := tryImport(input); !errors.Is(err, importer.ErrForeign) {
			t.Errorf("%q: got %v", input, err)
		}
	}
}

func TestNoSecretIsShown(t *testing.T) {
	const url = "slack://hook:hunter2@webhook"
	inputs := []string{
		withArgs("--prometheus-url=https://me:hunter2@p"), withArgs("--prometheus-url=https://p?token=hunter2"),
		withArgs("--notify-url " + url), withArgs("--notify-uri", url), withArgs("--notify-uri=" + url), withArgs(url),
		daemonSet("", "env: [{name: KURED_NOTIFY_URL, value: '"+url+"'}, {name: TOKEN, value: hunter2}]"),
		daemonSet("", "args: ['--notify-url=$(URL)'], env: [{name: URL, value: '"+url+"'}]"),
		"configuration: {notifyUrl: ['" + url + "']}", "configuration: {period: 1h, notifyURL: '" + url + "'}", "extraArgs: {notify-url: '" + url + "'}",
	}
	for _, name := range flagNames {
		inputs = append(inputs, withArgs("--"+name, "--notify-url="+url), withArgs("--"+name+"="+url, "--prometheus-url=none"))
	}
	for _, input := range inputs {
		result, err := tryImport(input)
		if shown := fmt.Sprint(output(result), notes(result), err); strings.Contains(shown, "hunter2") {
			t.Errorf("%s: %s", input, shown)
		}
	}
}

func TestRefitTakesTheImportedValues(t *testing.T) {
	var all []string
	for name, use := range uses {
		all = append(all, "--"+name+"="+use.value)
	}
	slices.Sort(all)
	for _, input := range []string{withArgs(), withArgs(all...), readFile("testdata/values.yaml"), "{configuration: {period: 1h}, metrics: {create: true}, hostNetwork: true}"} {
		if _, err := deploy.Render(must(yaml.Marshal(imported(t, input).Values))); err != nil {
			t.Errorf("%s: %v", input, err)
		}
	}
}
