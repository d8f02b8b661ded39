package brupop

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/refit-operator/refit/cmd/refit/internal/importer"
	"github.com/refit-operator/refit/deploy"
	"github.com/refit-operator/refit/internal/policy"
)

func importText(text string) (importer.Result, error) {
	in, err := importer.Read([]byte(text), now)
	if err != nil {
		return importer.Result{}, err
	}
	return Import(in)
}

// manifest writes a workload. Each of spec, pod and container holds further fields in YAML's flow style.
func manifest(kind, component, spec, pod, container string) string {
	if !strings.Contains(container, "image:") {
		container = "image: brupop, " + container
	}
	return fmt.Sprintf(`---
{apiVersion: apps/v1, kind: %s, metadata: {name: %s, namespace: ops}, spec: {
  template: {metadata: {labels: {%s: %[2]s}}, spec: {containers: [{name: brupop, %[6]s}], %[5]s}}, %[4]s}}
`, kind, component, componentLabel, spec, pod, container)
}

func controller(container string) string {
	return manifest("Deployment", "brupop-controller", "", "", container)
}

func agent(pod, container string) string { return manifest("DaemonSet", "agent", "", pod, container) }

// env takes names and values in turn.
func env(pairs ...string) string {
	var vars []string
	for i := 0; i < len(pairs); i += 2 {
		vars = append(vars, fmt.Sprintf("{name: %s, value: %q}", pairs[i], pairs[i+1]))
	}
	return "env: [" + strings.Join(vars, ", ") + "]"
}

func requiredAffinity(terms string) string {
	return "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [" + terms + "]}}}"
}

// lookUp follows a dotted path through what a result would print.
func lookUp(t *testing.T, r importer.Result, path string) any {
	t.Helper()
	text, err := yaml.Marshal(r)
	if err != nil {
		t.Fatal(err)
	}
	value := parse[any](t, string(text))
	for key := range strings.SplitSeq(path, ".") {
		object, _ := value.(map[string]any)
		value = object[key]
	}
	return value
}

const (
	optIn       = `bottlerocket.aws/updater-interface-version: "2.0.0"`
	chartsTerms = `{key: kubernetes.io/os, operator: In, values: [linux]}, {key: kubernetes.io/arch, operator: In, values: [amd64, arm64]},
  {key: bottlerocket.aws/updater-interface-version, operator: In, values: ["2.0.0"]}`
)

func TestEachSettingIsMappedOrNoted(t *testing.T) {
	type fields = map[string]string
	for name, c := range map[string]struct {
		input string
		want  fields
		notes []string
	}{
		"Defaults": {"max_concurrent_updates: '1'", fields{
			"Policy": `{nodeSelector: {matchLabels: {` + optIn + `}}, budget: {maxUnavailable: 1}, canary: {nodes: 0}, drain: {evictOwnerless: [{selector: {}}]}}`,
			"Values": `{log: {level: info, format: text}, compatibility: {brupopMetrics: true, brupopShortName: true},
  agent: {pools: [{name: bottlerocket, driver: bottlerocket, nodeSelector: {` + optIn + `}}]}}`,
		}, []string{"canary: It is off", "tolerates every taint"}},
		"Unlimited":      {"max_concurrent_updates: UnLimited", fields{"Policy.budget.maxUnavailable": "100%"}, nil},
		"HugeCount":      {"max_concurrent_updates: 5000000000", fields{"Policy.budget.maxUnavailable": "100%"}, nil},
		"ZeroPauses":     {"max_concurrent_updates: 0", fields{"Policy.paused": "true"}, []string{"max_concurrent_updates: 0 starts no node"}},
		"Wait":           {"exclude_from_lb_wait_time_in_sec: 90", fields{"Policy.drain.loadBalancerDelay": "1m30s"}, nil},
		"UnreadableWait": {"exclude_from_lb_wait_time_in_sec: 30s", fields{"Policy.drain.loadBalancerDelay": ""}, []string{`"30s" is no number`}},
		"OneShot":        {"scheduler_cron_expression: '@daily'", fields{"Policy.schedule.runToEnd": "true"}, []string{"one minute at each firing", "downloads: "}},
		"EveryMinute":    {"scheduler_cron_expression: '0 * * * * *'", fields{"Policy.schedule": ""}, []string{"fires every minute"}},
		"LegacyValuesNarrowAnyTime": {"{update_window_start: '20:30:0', update_window_stop: 4:15:00, scheduler_cron_expression: '* * * * * * *'}",
			fields{"Policy.schedule": `windows: [{start: "20:00", duration: 9h}]`}, []string{"No template"}},
		"LegacyValuesNeverWidenACron": {"{update_window_start: '1:0:0', update_window_stop: '9:0:0', scheduler_cron_expression: '* * 3 * * *'}",
			fields{"Policy.schedule": `windows: [{start: "03:00", duration: 1h}]`}, []string{"had no effect"}},
		"DefaultLegacyValues": {"{update_window_start: '0:0:0', update_window_stop: '0:0:0'}", fields{"Policy.schedule": ""}, nil},
		"Placement": {`placement: {agent: {tolerations: [{key: gpu, operator: Exists}], priorityClassName: high},
  controller: {nodeSelector: {tier: 1}, podAffinity: {}, priorityClassName: brupop-controller-high-priority}, apiserver: {nodeSelector: {a: b}}}`, fields{
			"Values.agent": `{priorityClassName: high, pools: [{name: bottlerocket, driver: bottlerocket, nodeSelector: {` + optIn + `}, tolerations: [{key: gpu, operator: Exists}]}]}`,
			"Values.bus":   `nodeSelector: {tier: "1"}`, "Values.verifier": `nodeSelector: {tier: "1"}`, "Values.integrator": `nodeSelector: {tier: "1"}`,
		}, []string{"removed with brupop", "placement.apiserver: Refit has no"}},
		"EmptyPlacement": {"placement: {controller: {nodeSelector: {}, tolerations: [], podAffinity: {}}}", fields{"Values.bus": ""}, nil},
		"MisspeltFields": {"placement: {controller: {tolerations: [{key: a, value: 1, efect: NoSchedule}], podAffinity: {near: db}}}",
			fields{"Values.bus": `tolerations: [{key: a, value: "1"}]`}, []string{`such as "efect"`, `such as "near"`}},
		"SmallResources": {"resources: {agent: {resources: {limits: {cpu: 10m, memory: 50Mi}, requests: {memory: 8Mi}}}}",
			fields{"Values.agent.resources": ""}, []string{"memory limit of 50Mi is left out", "from 8Mi to 32Mi"}},
		"LargeResources": {"resources: {controller: {resources: {limits: {memory: 600Mi}, requests: {cpu: 1}}}}", fields{
			"Values.drainer.resources": `{requests: {cpu: "1", memory: 64Mi}, limits: {memory: 600Mi}}`,
			"Values.bus.resources":     `requests: {cpu: "1", memory: 128Mi}`,
		}, []string{"bus, the memory limit of 600Mi is left out"}},
		"Logging": {"logging: {formatter: json, ansi_enabled: true, controller: {tracing_filter: WARN}, agent: {tracing_filter: 'trace,hyper=off'}}",
			fields{"Values.log": "{level: debug, format: json}"}, []string{`"WARN" becomes debug`, "logging.ansi_enabled"}},
		"PodLabels": {"podLabels: {cost: 12, app.kubernetes.io/name: x}", fields{"Values.podLabels": `cost: "12"`}, []string{"app.kubernetes.io/name"}},
		"ServiceMonitor": {"prometheus: {controller: {serviceMonitor: {enabled: 'true', extra: 1}}}",
			fields{"Values.metrics.serviceMonitor.enabled": "true"}, []string{"prometheus.controller.serviceMonitor.extra: "}},
		"NoEquivalent": {"{image: mine, namespace: ops, apiserver_service_port: 444, image_pull_secrets: '- name: a', odd: {key: 1}}", nil,
			[]string{"image: ", "namespace: ", "apiserver_service_port: ", "image_pull_secrets: ", "odd.key: "}},

		"Manifests": {controller(env("MAX_CONCURRENT_UPDATE", "4", "SCHEDULER_CRON_EXPRESSION", "* * 3 * * *", "UPDATE_WINDOW_START", "1:0:0", "UPDATE_WINDOW_STOP", "9:0:0")) +
			agent(requiredAffinity("{matchExpressions: ["+chartsTerms+"]}")+", imagePullSecrets: [{name: pull}]", env("EXCLUDE_FROM_LB_WAIT_TIME_IN_SEC", "20")) +
			"---\n{apiVersion: monitoring.coreos.com/v1, kind: ServiceMonitor, metadata: {name: brupop-controller}}", fields{
			"Policy.budget.maxUnavailable": "4", "Policy.drain.loadBalancerDelay": "20s", "Policy.paused": "",
			"Policy.schedule": `windows: [{start: "03:00", duration: 1h}]`, "Policy.nodeSelector": "matchLabels: {" + optIn + "}",
			"Values.agent.pools":      `[{name: bottlerocket, driver: bottlerocket, nodeSelector: {` + optIn + `}}]`,
			"Values.imagePullSecrets": "[pull]", "Values.podLabels": "", "Values.metrics.serviceMonitor.enabled": "true",
		}, []string{"brupop ignores them", "Copy these Secrets"}},
		"LegacyVariables": {controller(env("UPDATE_WINDOW_START", "09:45:00", "UPDATE_WINDOW_STOP", "11:00:00")),
			fields{"Policy.schedule": `windows: [{start: "09:00", duration: 3h}]`}, []string{"stop hour included", "DaemonSet is missing"}},
		"OldReleaseWithoutAWindow": {controller("image: 'brupop:v1.1.0', " + env("UPDATE_WINDOW_START", "0:0:0", "UPDATE_WINDOW_STOP", "0:0:0")),
			fields{"Policy.schedule": ""}, nil},
		"UnknownSchedulePauses":   {agent("", ""), fields{"Policy.paused": "true"}, []string{"Deployment is missing"}},
		"StoppedControllerPauses": {manifest("Deployment", "brupop-controller", "replicas: 0", "", ""), fields{"Policy.paused": "true"}, []string{"no replicas"}},
		"AgentsNodesAreThePolicys": {agent("nodeSelector: {pool: a}, "+requiredAffinity("{matchExpressions: ["+chartsTerms+", {key: db, operator: DoesNotExist}]}"), ""),
			fields{"Policy.nodeSelector": "{matchLabels: {pool: a, " + optIn + "}, matchExpressions: [{key: db, operator: DoesNotExist}]}"}, nil},
		"AlternativeAffinities": {agent(requiredAffinity("{matchExpressions: [{key: a, operator: Exists}]}, {matchExpressions: [{key: b, operator: Exists}]}"), ""),
			nil, []string{"cannot hold its node affinity"}},
		"EditedWorkloads": {manifest("Deployment", "brupop-controller", "replicas: 2, paused: true, strategy: {type: Recreate}", "", "command: [sh, -c, ./controller]") +
			manifest("DaemonSet", "agent", "revisionHistoryLimit: 10, updateStrategy: {type: OnDelete}", "volumes: [{name: bottlerocket-api-socket, hostPath: {path: /other.sock}}]",
				"command: [./agent], volumeMounts: [{name: bottlerocket-api-socket, mountPath: /run/api.sock}, {name: bottlerocket-tls-keys, mountPath: /keys}]"),
			nil, []string{"Left out: field paused, field replicas, field command\n", "Left out: field updateStrategy, mount /keys, volume bottlerocket-api-socket\n"}},
		"HandEdits": {agent("dnsPolicy: Default, restartPolicy: Always, volumes: [{name: ca}]", "args: [x], "+env("HTTPS_PROXY", "p")),
			nil, []string{"Left out: variable HTTPS_PROXY, field dnsPolicy, field args, volume ca\n"}},
	} {
		t.Run(name, func(t *testing.T) {
			r, err := importText(c.input)
			if err != nil {
				t.Fatal(err)
			}
			for path, want := range c.want {
				if diff := cmp.Diff(parse[any](t, want), lookUp(t, r, path)); diff != "" {
					t.Errorf("%s:\n%s", path, diff)
				}
			}
			var notes string
			for _, note := range r.Notes {
				notes += note.Subject + ": " + note.Text + "\n"
			}
			for _, want := range c.notes {
				if !strings.Contains(notes, want) {
					t.Errorf("no note has %q:\n%s", want, notes)
				}
			}
			if _, err := policy.Read(r.Policy); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestValuesRender(t *testing.T) {
	r, err := importText(`
podLabels: {team: 7, pod-template-hash: x}
logging: {formatter: compact, agent: {tracing_filter: "off"}}
prometheus: {controller: {serviceMonitor: {enabled: true}}}
resources: {controller: {resources: {limits: {memory: 2Gi}}}, agent: {resources: {requests: {cpu: 0.5}}}}
placement:
  agent: {tolerations: [{operator: Exists}]}
  controller: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, labelSelector: {matchLabels: {a: b}}}]}}
`)
	if err != nil {
		t.Fatal(err)
	}
	values, err := yaml.Marshal(r.Values)
	if err == nil {
		_, err = deploy.Render(values)
	}
	if err != nil {
		t.Errorf("%v\n%s", err, values)
	}
}

func TestHowAFileIsSavedChangesNothing(t *testing.T) {
	for _, quoted := range []string{
		"max_concurrent_updates: \"3\"\nexclude_from_lb_wait_time_in_sec: \"45\"\n",
		controller(env("MAX_CONCURRENT_UPDATE", "3")) + agent("", env("EXCLUDE_FROM_LB_WAIT_TIME_IN_SEC", "45")),
	} {
		want, err := importText(quoted)
		if err != nil {
			t.Fatal(err)
		}
		for _, text := range []string{strings.ReplaceAll(quoted, `"`, ""), "\ufeff" + strings.ReplaceAll(quoted, "\n", "\r\n")} {
			if got, err := importText(text); err != nil || !cmp.Equal(want, got) {
				t.Errorf("%q: %v\n%s", text, err, cmp.Diff(want, got))
			}
		}
	}
}

func TestWhatCannotBeKnownIsRefused(t *testing.T) {
	const fromConfigMap = "valueFrom: {configMapKeyRef: {name: a, key: b}}"
	for input, want := range map[string]string{
		"max_concurrent_updates: many":                                                "whole number or unlimited",
		"max_concurrent_updates: -1":                                                  "whole number or unlimited",
		"max_concurrent_updates: [1]":                                                 "max_concurrent_updates",
		"exclude_from_lb_wait_time_in_sec: '99999999999'":                             "at most a year",
		"scheduler_cron_expression: ''":                                               "6 or 7 fields",
		"placement: {agent: {tolerations: all}}":                                      "placement.agent.tolerations",
		"placement: {controller: {tolerations: {key: a}}}":                            "tolerations: it must be a list",
		"placement: {controller: {nodeSelector: [a]}}":                                "nodeSelector: it must be a map",
		controller("args: x"):                                                         "spec.template.spec.containers.args must be a list",
		"update_window_start: '24:00:00'":                                             "not a time",
		"prometheus: {controller: {serviceMonitor: {enabled: maybe}}}":                "true or false",
		controller(env("UPDATE_WINDOW_STOP", "4:0:0")):                                "both or neither",
		controller("envFrom: [{configMapRef: {name: a}}]"):                            "another object",
		controller("") + controller(""):                                               "two installations",
		controller("env: [{name: UPDATE_WINDOW_START, " + fromConfigMap + "}]"):       "another object",
		controller("env: [{name: SCHEDULER_CRON_EXPRESSION, " + fromConfigMap + "}]"): "another object",
		controller("image: 'b:v1.0.0', " + env("UPDATE_WINDOW_START", "1:30:0", "UPDATE_WINDOW_STOP", "4:0:0")): "before 1.2",
	} {
		if _, err := importText(input); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: want an error with %q, got %v", input, want, err)
		}
	}
}

func TestOtherToolsFilesAreForeign(t *testing.T) {
	for _, input := range []string{
		"{image: {repository: kured}, podLabels: {a: b}, resources: {limits: {cpu: 1}}, configuration: {period: 1h}}",
		"namespace: shop",
		"{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: kured}}",
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: brupop}}",
	} {
		if _, err := importText(input); !errors.Is(err, importer.ErrForeign) {
			t.Errorf("%s: got %v", input, err)
		}
	}
}

func TestAHelmReleaseGivesWhatItsValuesGive(t *testing.T) {
	const values = "{max_concurrent_updates: 3, scheduler_cron_expression: '* * 22 * * Sat *'}"
	release := func(chart, values string) string {
		return "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: brupop}, spec: {chart: {spec: {chart: " + chart + "}}, values: " + values + "}}\n---\n"
	}
	imported := func(text string) importer.Result {
		result, err := importText(text)
		if err != nil {
			t.Fatal(err)
		}
		return result
	}
	for _, wrapped := range []string{release("bottlerocket-shadow", "{}") + release("bottlerocket-update-operator", values), "bottlerocket-update-operator: " + values} {
		if diff := cmp.Diff(imported(values), imported(wrapped)); diff != "" {
			t.Errorf("%s (-values +wrapped):\n%s", wrapped, diff)
		}
	}
}
