package brupop

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/refit-operator/refit/internal/migrate"
)

// plainPod and plainContainer hold, as JSON, what brupop's chart or the API
// server writes by itself. An empty text stands for a field that is read elsewhere.
var (
	plainPod = map[string]string{
		"affinity": "", "containers": "", "hostNetwork": "", "imagePullSecrets": "", "nodeSelector": "",
		"priorityClassName": "", "tolerations": "", "volumes": "", "serviceAccount": "", "serviceAccountName": "",
		"dnsPolicy": `"ClusterFirst"`, "restartPolicy": `"Always"`, "schedulerName": `"default-scheduler"`,
		"securityContext": `{}`, "terminationGracePeriodSeconds": `30`,
	}
	plainContainer = map[string]string{
		"name": "", "image": "", "command": "", "env": "", "resources": "", "volumeMounts": "",
		"imagePullPolicy": `"IfNotPresent"`, "terminationMessagePath": `"/dev/termination-log"`, "terminationMessagePolicy": `"File"`,
		"securityContext": `{"seLinuxOptions":{"user":"system_u","role":"system_r","type":"super_t","level":"s0"}}`,
	}
	// plainKeys begin the labels and annotations that tools write.
	plainKeys = []string{
		componentLabel, "app.kubernetes.io/component", "app.kubernetes.io/managed-by", "app.kubernetes.io/part-of",
		"meta.helm.sh/", "kubectl.kubernetes.io/", "deployment.kubernetes.io/", "deprecated.daemonset.",
	}
)

// noteRest reports all that a workload has and the import did not take.
func (p *program) noteRest(r *migrate.Result) {
	var rest []string
	for _, name := range slices.Sorted(maps.Keys(p.env)) {
		if name != "MY_NODE_NAME" {
			rest = append(rest, "variable "+name)
		}
	}
	rest = append(rest, unusualFields(p.pod.Spec, plainPod)...)
	rest = append(rest, unusualFields(p.container, plainContainer)...)
	for _, c := range p.pod.Spec.Containers {
		if c.Name != p.container.Name {
			rest = append(rest, "container "+c.Name)
		}
	}
	for _, v := range p.pod.Spec.Volumes {
		if !strings.HasPrefix(v.Name, "bottlerocket-") {
			rest = append(rest, "volume "+v.Name)
		}
	}
	rest = slices.Concat(rest, unusualKeys("label ", p.meta.Labels), unusualKeys("annotation ", p.meta.Annotations), unusualKeys("pod annotation ", p.pod.Annotations))
	if len(rest) > 0 {
		r.Note(migrate.NoEquivalent, p.name, "Left out: %s", strings.Join(rest, ", "))
	}
}

func unusualFields[T corev1.PodSpec | corev1.Container](object T, plain map[string]string) (names []string) {
	var fields map[string]json.RawMessage
	text, _ := json.Marshal(object) // Both types always make a JSON object.
	_ = json.Unmarshal(text, &fields)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if usual, known := plain[name]; !known || usual != "" && usual != string(fields[name]) {
			names = append(names, "field "+name)
		}
	}
	return names
}

func unusualKeys(kind string, pairs map[string]string) (names []string) {
	for _, key := range slices.Sorted(maps.Keys(pairs)) {
		if !slices.ContainsFunc(plainKeys, func(prefix string) bool { return strings.HasPrefix(key, prefix) }) {
			names = append(names, kind+key)
		}
	}
	return names
}
