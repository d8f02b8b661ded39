package kured

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const sundays = `{configuration: {rebootDays: [su], startTime: "01:00", endTime: "03:00", concurrency: 2}}`

func object(kind, rest string) string {
	return "{apiVersion: example.com/v1, kind: " + kind + ", metadata: {name: reboots}, " + rest + "}\n---\n"
}

func inNamespace(namespace, objects string) string {
	return strings.ReplaceAll(objects, "metadata: {", "metadata: {namespace: "+namespace+", ")
}

func flux(version, rest string) string {
	return object("HelmRelease", "spec: {chart: {spec: {chart: kured, version: '"+version+"'}}, "+rest+"}")
}

func TestEveryWrapperGivesWhatItsValuesGive(t *testing.T) {
	const (
		text    = "'" + sundays + "'"
		asSet   = `[{name: configuration.rebootDays, value: "{su}"}, {name: configuration.concurrency, value: "2"}]`
		theRest = `{configuration: {rebootDays: [mo], startTime: "01:00", endTime: "03:00"}}`
	)
	want := imported(t, sundays)
	for name, file := range map[string]string{
		"Flux":                 flux("6.1.0", "values: "+sundays),
		"FluxAmongOthers":      object("HelmRepository", "spec: {}") + object("HelmRelease", "spec: {chart: {spec: {chart: other}}, values: {a: b}}") + flux("6.x", "values: "+sundays),
		"FluxWithAChartRef":    object("HelmRelease", "spec: {chartRef: {kind: OCIRepository, name: kured}, values: "+sundays+"}"),
		"FluxWithAConfigMap":   object("ConfigMap", "data: {values.yaml: '"+theRest+"'}") + flux("", "valuesFrom: [{kind: ConfigMap, name: reboots}], values: {configuration: {rebootDays: [su], concurrency: 2}}"),
		"FluxTargetPathWins":   object("ConfigMap", "data: {start: '01:00'}") + flux("", "valuesFrom: [{kind: ConfigMap, name: reboots, valuesKey: start, targetPath: configuration.startTime}], values: "+strings.Replace(sundays, "01:00", "02:00", 1)),
		"FluxInItsNamespace":   inNamespace("other", object("ConfigMap", "data: {values.yaml: '{}'}")) + inNamespace("ops", object("ConfigMap", "data: {values.yaml: "+text+"}")+flux("", "valuesFrom: [{kind: ConfigMap, name: reboots}]")),
		"ConfigMapAlone":       object("ConfigMap", "data: {values.yaml: "+text+"}"),
		"Argo":                 object("Application", "spec: {source: {chart: kured, helm: {values: "+text+"}}}"),
		"ArgoPrefersTheObject": object("Application", "spec: {sources: [{ref: x}, {chart: kured, helm: {values: 'configuration: {period: 1m}', valuesObject: "+sundays+"}}]}"),
		"ArgoParameters":       object("Application", "spec: {source: {chart: kured, helm: {valuesObject: "+theRest+", parameters: "+asSet+"}}}"),
		"ApplicationSet":       object("ApplicationSet", "spec: {template: {spec: {source: {chart: kured, helm: {values: "+text+"}}}}}"),
		"K3s":                  object("HelmChart", "spec: {chart: kured, valuesContent: '"+theRest+"', set: {configuration.concurrency: 2}}") + object("HelmChartConfig", "spec: {valuesContent: 'configuration: {rebootDays: [su]}'}"),
		"Crossplane":           object("Release", "spec: {forProvider: {chart: {name: kured}, values: "+sundays+"}}"),
		"ClusterAPI":           object("HelmChartProxy", "spec: {chartName: kured, valuesTemplate: "+text+"}"),
		"Kustomize":            "helmCharts: [{name: kured, valuesInline: " + sundays + "}]",
		"Helmfile":             "repositories: []\n---\nreleases: [{chart: kubereboot/kured, values: [" + theRest + "], set: " + asSet + "}]",
		"Fleet":                "helm: {chart: oci://example.com/charts/kured, values: " + sundays + "}",
		"Umbrella":             "kured: " + sundays,
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(want, imported(t, file)); diff != "" {
				t.Errorf("(-values +wrapped):\n%s", diff)
			}
		})
	}
	if imported(t, flux("", "valuesFrom: [{kind: Secret, name: s, targetPath: configuration.notifyUrl}]")).Values.Notifications.SecretName == "" {
		t.Error("a notification URL from a Secret is lost")
	}
}

func TestAFileThatDoesNotShowAllSettingsIsRefused(t *testing.T) {
	const patch = "{apiVersion: apps/v1, kind: DaemonSet, spec: {template: {spec: {containers: [{name: kured, command: [/usr/bin/kured, --reboot-sentinel=/sentinel/x]}]}}}}"
	for file, want := range map[string]string{
		flux("", "valuesFrom: [{kind: Secret, name: mine}]"):                                                                   "Secret mine",
		flux("", "postRenderers: [{kustomize: {}}]"):                                                                           "postRenderers",
		flux("", "") + flux("", ""):                                                                                            "2 releases",
		object("Application", "spec: {source: {chart: kured, helm: {valueFiles: [v.yaml]}}}"):                                  "helm.valueFiles",
		object("Application", "spec: {source: {path: apps/kured}}"):                                                            "has path",
		object("HelmChartProxy", `spec: {chartName: kured, valuesTemplate: 'nameOverride: "{{ .Name }}"'}`):                    "template",
		"releases: [{chart: kured, values: [kured.yaml]}]":                                                                     `file "kured.yaml"`,
		"helmCharts: [{name: kured}]\npatches: [{path: p.yaml}]":                                                               "patches",
		flux("", "values: {configuration: {rebootCommand: '${REBOOT}'}}"):                                                      "${REBOOT}",
		flux("", "valuesFrom: ["+strings.Repeat("{kind: ConfigMap},", 17)+"]"):                                                 "limit of 16",
		"releases: [{chart: kured, set: [{name: " + strings.Repeat("a.", 100) + "a, value: b}]}]":                              "cannot follow",
		"kured: {enabled: true, values: " + sundays + "}":                                                                      "neither",
		"{apiVersion: apps/v1, kind: DaemonSet, spec: {template: {spec: {containers: [{name: kured, image: mirror/kured}]}}}}": "kustomize build",
		patch: "kustomize build",
		withArgs("--reboot-sentinel=/sentinel/reboot-required"):                "kustomize build",
		"configuration: {rebootSentinelCommand: check}":                        "before 5.4.0",
		flux("5.x", "values: {configuration: {rebootSentinelCommand: check}}"): "before 5.4.0",
	} {
		if _, err := tryImport(file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", file, err, want)
		}
	}
}

func TestTheChartsVersionDecidesOnTheSentinelCommand(t *testing.T) {
	for version, want := range map[string]string{"4.x": "check", "5.3.2": "check", "v5.4.0": "", "^6.0.0": ""} {
		result := imported(t, flux(version, "values: {configuration: {rebootSentinelCommand: check}}"))
		if got := result.Values.Agent.Pools[0].Sentinel.Command; got != want {
			t.Errorf("chart %s gives the command %q, want %q", version, got, want)
		}
	}
}
