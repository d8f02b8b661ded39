package brupop

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/refit-operator/refit/cmd/refit/internal/importer"
)

// plainWorkload, plainPod and plainContainer hold, as JSON, what brupop's chart or the
// API server writes by itself. An empty text stands for a field that is read elsewhere.
var (
	plainWorkload = map[string]string{
		"selector": "", "template": "", "replicas": `1`, "revisionHistoryLimit": `10`, "progressDeadlineSeconds": `600`,
		"strategy": `{"type":"Recreate"}`, "updateStrategy": `{"type":"RollingUpdate","rollingUpdate":{"maxUnavailable":1,"maxSurge":0}}`,
	}
	plainPod = map[string]string{
		"affinity": "", "containers": "", "hostNetwork": "", "imagePullSecrets": "", "nodeSelector": "",
		"priorityClassName": "", "tolerations": "", "volumes": "", "serviceAccount": "", "serviceAccountName": "",
		"dnsPolicy": `"ClusterFirst"`, "restartPolicy": `"Always"`, "schedulerName": `"default-scheduler"`,
		"terminationGracePeriodSeconds": `30`,
	}
	plainContainer = map[string]string{
		"name": "", "image": "", "command": "", "env": "", "resources": "", "volumeMounts": "",
		"imagePullPolicy": `"IfNotPresent"`, "terminationMessagePath": `"/dev/termination-log"`, "terminationMessagePolicy": `"File"`,
		"securityContext": `{"seLinuxOptions":{"user":"system_u","role":"system_r","type":"super_t","level":"s0"}}`,
	}
	// plainMounts are the chart's volumes, with where it mounts them. Those from the host have the same path there.
	plainMounts = map[string]string{
		"bottlerocket-api-socket": "/run/api.sock", "bottlerocket-apiclient": "/bin/apiclient",
		"bottlerocket-agent-service-account-token": "/var/run/secrets/tokens", "bottlerocket-tls-keys": "/etc/brupop-tls-keys",
	}
	// plainKeys begin the labels and annotations that tools write.
	plainKeys = []string{
		componentLabel, "app.kubernetes.io/component", "app.kubernetes.io/managed-by", "app.kubernetes.io/part-of",
		"meta.helm.sh/", "kubectl.kubernetes.io/", "deployment.kubernetes.io/", "deprecated.daemonset.",
	}
)

// noteRest reports all that a workload has and the import did not take.
func (p *program) noteRest(r *importer.Result) {
	var rest []string
	for _, name := range slices.Sorted(maps.Keys(p.env)) {
		if name != "MY_NODE_NAME" {
			rest = append(rest, "variable "+name)
		}
	}
	rest = append(rest, p.unusual...)
	rest = append(rest, unusualFields(p.pod.Spec, plainPod)...)
	rest = append(rest, unusualFields(p.container, plainContainer)...)
	if command := strings.Join(p.container.Command, " "); !slices.Contains([]string{"", "./agent", "./controller"}, command) {
		rest = append(rest, "field command")
	}
	for _, m := range p.container.VolumeMounts {
		if path.Clean(m.MountPath) != plainMounts[m.Name] || m.SubPath+m.SubPathExpr != "" {
			rest = append(rest, "mount "+m.MountPath)
		}
	}
	for _, c := range p.pod.Spec.Containers {
		if c.Name != p.container.Name {
			rest = append(rest, "container "+c.Name)
		}
	}
	for _, v := range p.pod.Spec.Volumes {
		if usual, known := plainMounts[v.Name]; !known || v.HostPath != nil && v.HostPath.Path != usual {
			rest = append(rest, "volume "+v.Name)
		}
	}
	rest = slices.Concat(rest, unusualKeys("label ", p.meta.Labels), unusualKeys("annotation ", p.meta.Annotations), unusualKeys("pod annotation ", p.pod.Annotations))
	if len(rest) > 0 {
		r.Note(importer.NoEquivalent, p.name, "Left out: %s", strings.Join(rest, ", "))
	}
}

func unusualFields[T appsv1.DaemonSetSpec | appsv1.DeploymentSpec | corev1.PodSpec | corev1.Container](object T, plain map[string]string) (names []string) {
	var fields map[string]json.RawMessage
	text, _ := json.Marshal(object) // These types always make a JSON object.
	_ = json.Unmarshal(text, &fields)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if usual, known := plain[name]; string(fields[name]) != "{}" && (!known || usual != "" && usual != string(fields[name])) {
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
