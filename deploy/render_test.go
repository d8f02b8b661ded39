package deploy

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

const someValues = `namespace: os-updates
image: registry.example.com:5000/refit:v1.2.3
agent:
  pools:
  - name: default
    driver: sentinel
    rebootCommand: /sbin/restart --now
`

func render(t *testing.T, values string) string {
	t.Helper()
	manifests, err := Render([]byte(values))
	if err != nil {
		t.Fatal(err)
	}
	return string(manifests)
}

func heads(t *testing.T, manifests string) (heads []metav1.PartialObjectMetadata) {
	t.Helper()
	for document := range strings.SplitSeq(manifests, "\n---\n") {
		var head metav1.PartialObjectMetadata
		if err := yaml.Unmarshal([]byte(document), &head); err != nil {
			t.Fatal(err)
		}
		heads = append(heads, head)
	}
	return heads
}

// objects decodes strictly, so that a misspelled field fails the test.
func objects[T any](t *testing.T, manifests string, kinds ...string) (objects []T) {
	t.Helper()
	documents := strings.Split(manifests, "\n---\n")
	for i, head := range heads(t, manifests) {
		if slices.Contains(kinds, head.Kind) {
			var object T
			if err := yaml.UnmarshalStrict([]byte(documents[i]), &object); err != nil {
				t.Fatalf("%s %s: %v", head.Kind, head.Name, err)
			}
			objects = append(objects, object)
		}
	}
	if len(objects) == 0 {
		t.Fatalf("no object of kind %v", kinds)
	}
	return objects
}

func equal[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestNamespaceAndCRDsComeFirstAndNamesAreFixed(t *testing.T) {
	all := heads(t, render(t, ""))
	names := map[string][]string{}
	var kinds []string
	for _, head := range all {
		names[head.Kind] = append(names[head.Kind], head.Name)
		kinds = append(kinds, head.Kind)
	}
	const crd = "CustomResourceDefinition"
	equal(t, "first kinds", []string{"Namespace", crd, crd, crd, crd}, kinds[:5])
	for kind, want := range map[string]string{
		"Namespace":      "refit-system",
		"Deployment":     "refit-bus refit-drainer refit-integrator refit-scheduler refit-status-writer refit-verifier",
		"DaemonSet":      "refit-agent",
		"Service":        "refit-bus",
		"ServiceAccount": "refit-agent refit-bus refit-drainer refit-integrator refit-scheduler refit-status-writer refit-verifier refit-viewer",
		// Whom to bind to refit-on-call is the administrator's choice.
		"ClusterRoleBinding": "refit-bus refit-drainer refit-integrator refit-scheduler refit-status-writer refit-verifier refit-gates",
		// The bus makes these, and applying the manifests again must not reset them.
		"ConfigMap": "",
		"Secret":    "",
	} {
		equal(t, kind, want, strings.Join(names[kind], " "))
	}
}

func TestValuesReachEveryObject(t *testing.T) {
	manifests := render(t, someValues)
	for text, want := range map[string]int{
		"refit-system":           0,
		"--namespace=os-updates": 6,
		"image: registry.example.com:5000/refit:v1.2.3": 7,
		"--driver=sentinel":                             1,
		"--reboot-command=/sbin/restart --now":          1,
	} {
		equal(t, "count of "+text, want, strings.Count(manifests, text))
	}
}

func TestValuesForUsersOfBrupopAndKuredAreOptIn(t *testing.T) {
	plain, manifests := render(t, ""), render(t, `podLabels: {team: platform}
metrics: {serviceMonitor: {enabled: true}}
compatibility: {brupopMetrics: true, kuredMetrics: true, brupopShortName: true}
notifications: {secretName: chat, templates: {drain: "a {node}", reboot: "$(b)", uncordon: c}}`)
	for text, want := range map[string]int{
		"team: platform":                   7,
		"--metrics-brupop":                 1,
		"--metrics-kured":                  1,
		"honorLabels: true":                1,
		"- brs\n":                          1,
		"--notify-template-drain=a {node}": 1,
		"--notify-template-reboot=$$(b)":   1,
		"--notify-template-uncordon=c":     1,
	} {
		equal(t, "count of "+text, want, strings.Count(manifests, text))
		equal(t, "by default, count of "+text, 0, strings.Count(plain, text))
	}
}

func TestRebootCommandStaysOneLiteralArgument(t *testing.T) {
	for name, test := range map[string]struct {
		values string
		want   []string
	}{
		"Default":        {"", []string{"systemctl reboot"}},
		"Blank":          {`agent: {pools: [{name: a, rebootCommand: " "}]}`, []string{"systemctl reboot"}},
		"YttSyntax":      {`agent: {pools: [{name: a, rebootCommand: "say (@= 1 @) #@ x: y"}]}`, []string{"say (@= 1 @) #@ x: y"}},
		"KubeletsSyntax": {`agent: {pools: [{name: a, rebootCommand: "say $(HOME)"}]}`, []string{"say $$(HOME)"}},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			agent := objects[appsv1.DaemonSet](t, render(t, test.values), "DaemonSet")[0]
			for _, arg := range agent.Spec.Template.Spec.Containers[0].Args {
				if command, ok := strings.CutPrefix(arg, "--reboot-command="); ok {
					got = append(got, command)
				}
			}
			equal(t, "command", test.want, got)
		})
	}
}

func busTokens(pod corev1.PodSpec) (tokens []corev1.ServiceAccountTokenProjection) {
	for _, volume := range pod.Volumes {
		if volume.Projected != nil {
			tokens = append(tokens, *volume.Projected.Sources[0].ServiceAccountToken)
		}
	}
	return tokens
}

func busToken(seconds int64) []corev1.ServiceAccountTokenProjection {
	return []corev1.ServiceAccountTokenProjection{{Audience: "refit-bus", Path: "token", ExpirationSeconds: &seconds}}
}

func TestServicesAreRestrictedAndOutliveADrain(t *testing.T) {
	for _, deployment := range objects[appsv1.Deployment](t, render(t, ""), "Deployment") {
		t.Run(deployment.Name, func(t *testing.T) {
			component := strings.TrimPrefix(deployment.Name, "refit-")
			pod := deployment.Spec.Template.Spec
			equal(t, "labels", map[string]string{"app.kubernetes.io/name": "refit", "app.kubernetes.io/component": component},
				deployment.Spec.Template.Labels)
			equal(t, "account", deployment.Name, pod.ServiceAccountName)
			equal(t, "service", component, pod.Containers[0].Args[0])
			equal(t, "non-root", new(true), pod.SecurityContext.RunAsNonRoot)
			equal(t, "seccomp", corev1.SeccompProfileTypeRuntimeDefault, pod.SecurityContext.SeccompProfile.Type)
			equal(t, "container security", &corev1.SecurityContext{
				AllowPrivilegeEscalation: new(false),
				ReadOnlyRootFilesystem:   new(true),
				Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
			}, pod.Containers[0].SecurityContext)

			tolerated := map[string]*int64{}
			for _, toleration := range pod.Tolerations {
				tolerated[toleration.Key] = toleration.TolerationSeconds
			}
			equal(t, "tolerations", map[string]*int64{
				corev1.TaintNodeUnschedulable:           nil,
				"node-role.kubernetes.io/control-plane": nil,
				"node-role.kubernetes.io/master":        nil,
				corev1.TaintNodeNotReady:                new(int64(30)),
				corev1.TaintNodeUnreachable:             new(int64(30)),
			}, tolerated)

			limits := pod.Containers[0].Resources.Limits
			equal(t, "limits only memory", true, len(limits) == 1 && limits.Memory().Value() >= 1<<30)

			if component == "bus" {
				equal(t, "strategy", appsv1.RecreateDeploymentStrategyType, deployment.Spec.Strategy.Type)
				// It cannot wait for the ConfigMap that it has yet to write.
				equal(t, "volumes", []corev1.Volume{{Name: "store", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}}, pod.Volumes)
			} else {
				equal(t, "tokens", busToken(600), busTokens(pod))
			}
		})
	}
}

func TestAgentHasOnlyABusToken(t *testing.T) {
	pod := objects[appsv1.DaemonSet](t, render(t, ""), "DaemonSet")[0].Spec.Template.Spec
	equal(t, "API token", new(false), pod.AutomountServiceAccountToken)
	equal(t, "tokens", busToken(3600), busTokens(pod))
	equal(t, "tolerations", []corev1.Toleration{{Operator: corev1.TolerationOpExists}}, pod.Tolerations)
}

func TestEachAccountWritesOnlyWhatItOwns(t *testing.T) {
	manifests := render(t, "")
	for _, binding := range objects[rbacv1.RoleBinding](t, manifests, "RoleBinding", "ClusterRoleBinding") {
		account := strings.Replace(binding.RoleRef.Name, "refit-gates", "refit-verifier", 1)
		equal(t, "subjects", []rbacv1.Subject{{Kind: "ServiceAccount", Name: account, Namespace: "refit-system"}}, binding.Subjects)
	}
	writes := map[string][]string{}
	for _, role := range objects[rbacv1.ClusterRole](t, manifests, "Role", "ClusterRole") {
		holder := strings.TrimSuffix(role.Name+" in "+role.Namespace, " in ")
		own := []string{}
		for _, rule := range role.Rules {
			for _, verb := range rule.Verbs {
				if !slices.Contains([]string{"get", "list", "watch"}, verb) {
					own = append(own, strings.Join(slices.Concat([]string{verb}, rule.Resources, rule.ResourceNames), " "))
				}
			}
		}
		writes[holder] = own
	}
	equal(t, "writes", map[string][]string{
		"refit-bus":                        {"create tokenreviews"},
		"refit-bus in refit-system":        {"create secrets configmaps", "update secrets refit-bus-ca", "update configmaps refit-bus"},
		"refit-drainer":                    {"patch nodes", "delete pods", "create pods/eviction"},
		"refit-on-call":                    {"create updateoverrides", "delete updateoverrides", "patch nodeupdates"},
		"refit-scheduler":                  {"delete updateoverrides", "create patchsets", "delete patchsets", "create updatecatalogs", "update updatecatalogs", "create updateledgers", "update updateledgers"},
		"refit-scheduler in refit-system":  {"create leases", "update leases refit-scheduler"},
		"refit-status-writer":              {"create nodeupdates", "delete nodeupdates", "update nodeupdates/status updatepolicies/status updatebudgets/status maintenancerequests/status", "create nodehistories", "update nodehistories", "delete nodehistories", "create events"},
		"refit-verifier":                   {},
		"refit-verifier in refit-system":   {"create configmaps refit-gate-urls", "patch configmaps refit-gate-urls", "update configmaps refit-gate-urls"},
		"refit-integrator":                 {},
		"refit-integrator in refit-system": {"create configmaps refit-integrator", "patch configmaps refit-integrator", "update configmaps refit-integrator"},
		// These three are bound to nobody.
		"refit-hooks":      {"create jobs", "patch jobs", "delete jobs"},
		"refit-surge":      {"patch pods"},
		"refit-spare-room": {"create pods", "delete pods"},
		"refit-gates":      {},
	}, writes)
}

func TestPlainYttPrintsTheSame(t *testing.T) {
	for values, args := range map[string][]string{
		"":                 {"-f", "."},
		sample(t, "pools"): {"-f", ".", "--data-values-file", "testdata/pools.values"},
	} {
		output, err := tool(t, "ytt", args...).CombinedOutput()
		if err != nil {
			t.Fatalf("cannot run ytt: %v\n%s", err, output)
		}
		equal(t, "manifests", string(output), render(t, values))
	}
}

func TestValuesAsPeopleSaveThemGiveTheSameManifests(t *testing.T) {
	crlf := strings.ReplaceAll(someValues, "\n", "\r\n")
	var powerShell []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + crlf)) {
		powerShell = append(powerShell, byte(unit), byte(unit>>8))
	}
	for name, test := range map[string]struct{ saved, clean string }{
		"CRLF":           {crlf, someValues},
		"CR":             {strings.ReplaceAll(sample(t, "pools"), "\n", "\r"), sample(t, "pools")},
		"BOM":            {"\ufeff" + crlf, someValues},
		"BOMThenComment": {"\ufeff# Ours\r\n---\r\n" + crlf, someValues},
		"UTF16":          {string(powerShell), someValues},
		"Comments":       {"# Ours\n" + strings.ReplaceAll(someValues, "\n", " # why\n"), someValues},
		"OnlyComments":   {"# Nothing yet\n", ""},
		"Documents":      {"---\n" + strings.Replace(someValues, "agent:", "---\nagent:", 1) + "---\n", someValues},
		"JSON":           {`{"log": {"level": "warn"}}`, "log:\n  level: warn"},
		"LetterCase":     {"agent: {pools: [{name: a, driver: Bottlerocket}]}", "agent: {pools: [{name: a, driver: bottlerocket}]}"},
		"QuotedNumber":   {`drainer: {replicas: "2"}`, "drainer: {replicas: 2}"},
	} {
		t.Run(name, func(t *testing.T) {
			equal(t, "manifests", render(t, test.clean), render(t, test.saved))
		})
	}
}

func TestBadValuesGetOneLineThatNamesThem(t *testing.T) {
	for name, test := range map[string]struct{ values, want string }{
		"Unknown":              {"namepsace: x", `unknown value "namepsace": expected one of admissionPolicy, agent, apiServer, bus`},
		"UnknownNested":        {"agent: {drivr: auto}", `unknown value "agent.drivr"`},
		"UnknownLater":         {"image: x\n---\nimag: y", `unknown value "imag"`},
		"NumberForString":      {"namespace: 123", "value namespace must be a string, not a whole number: put it in quotes"},
		"BooleanForString":     {"namespace: no", "value namespace must be a string, not a boolean"},
		"ListForString":        {"agent: {pools: [{rebootCommand: [a, b]}]}", "value agent.pools[0].rebootCommand must be a string, not a list"},
		"StringForMap":         {"agent: sentinel", "value agent must be a map, not a string"},
		"Empty":                {"image:", "value image must be a string, not empty"},
		"NotAMap":              {"- image: x", "the values must be a map, not a list"},
		"Repeated":             {"image: a\nimage: b", `line 2: key "image" already set`},
		"NotYAML":              {"image: a\n\tnamespace: b", "line 2"},
		"Template":             {"#@ fail('ran')\nimage: x", "Expected to be plain YAML"},
		"NotAChoice":           {"log: {format: xml}", "value log.format must be one of json, text"},
		"NotAName":             {"namespace: Refit_System", "value namespace must be at most 63 lower-case"},
		"LongName":             {"namespace: " + strings.Repeat("a", 64), "value namespace must be at most 63"},
		"SharedNamespace":      {"namespace: kube-system", "not default or kube-*"},
		"NoImage":              {`image: ""`, "value image must be an image reference"},
		"TwoAtOnce":            {"image: a b\nlog: {level: x}", "; value log.level must be"},
		"InsideAFreeFormValue": {"bus: {resources: {limits: {memory: 1GB}}}", "64Mi (see limits.memory)"},
		"EmptyNumber":          {"drainer: {replicas: }", "value drainer.replicas must be filled in"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := Render([]byte(test.values))
			if err == nil || !strings.Contains(err.Error(), test.want) || strings.Contains(err.Error(), "\n") {
				t.Errorf("got error %q, want one line with %q", err, test.want)
			}
		})
	}
}
