package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

const (
	// GateSecret is the Secret, in Refit's namespace, with the credentials of all gates, hooks and silences.
	GateSecret = "refit-gates"
	// LabelAggregateToGates, set to "true" on a ClusterRole, lets gates read what that role can.
	LabelAggregateToGates = "refit.dev/aggregate-to-gates"
)

// Gate is a check of something outside Refit that must pass before a node is
// disrupted. A gate that passes is called open, and one that does not is closed.
// +kubebuilder:validation:XValidation:rule=`(has(self.prometheusAlerts) ? 1 : 0) + (has(self.prometheusQuery) ? 1 : 0) + (has(self.alertmanagerAlerts) ? 1 : 0) + (has(self.objects) ? 1 : 0) == 1`,message="must have exactly one of prometheusAlerts, prometheusQuery, alertmanagerAlerts and objects"
type Gate struct {
	// name identifies the gate in the status of the nodes that wait for it.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name"`

	// before lists the steps that wait for this gate: Drain, Reboot or, if omitted,
	// both. Use [Drain] for anything that the drain itself degrades, such as
	// replicated storage. Proof makes the gate part of the release's proof: it must
	// be open from the start of the soak to the end of the rollout. A gate with
	// [Proof] alone can use the names of the updated nodes.
	// +kubebuilder:validation:MaxItems=3
	// +listType=set
	// +optional
	Before []GateMoment `json:"before,omitempty"`

	// holdFor is how long the gate must stay open without a break before a drain
	// starts. The time starts again whenever a node returns to service. It does not
	// apply to the check before a reboot, or to the proof.
	// +optional
	HoldFor Duration `json:"holdFor,omitempty"`

	// prometheusAlerts closes the gate while an alert is firing in Prometheus. Pending
	// alerts count only with includePending.
	// +optional
	PrometheusAlerts *AlertsGate `json:"prometheusAlerts,omitempty"`

	// prometheusQuery opens the gate while every sample that a PromQL query returns is
	// 1.
	// +optional
	PrometheusQuery *QueryGate `json:"prometheusQuery,omitempty"`

	// alertmanagerAlerts closes the gate while Alertmanager has an alert that is
	// neither silenced nor inhibited. Refit's own silences do not count.
	// +optional
	AlertmanagerAlerts *AlertsGate `json:"alertmanagerAlerts,omitempty"`

	// objects opens the gate while a CEL expression is true for every selected
	// Kubernetes object.
	// +optional
	Objects *ObjectsGate `json:"objects,omitempty"`
}

// GateMoment is a step of an update that can wait for a gate.
// +kubebuilder:validation:Enum=Drain;Reboot;Proof
type GateMoment string

// The moments at which gates are checked.
const (
	GateBeforeDrain  GateMoment = "Drain"
	GateBeforeReboot GateMoment = "Reboot"
	GateBeforeProof  GateMoment = "Proof"
)

// GateServer is a Prometheus or an Alertmanager.
type GateServer struct {
	// url is the server's base URL, without /api, such as
	// http://prometheus.monitoring.svc:9090. Redirects are not followed.
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:XValidation:rule=`self.matches('^(?i)https?://[^/?#@ ]+(/[^?# ]*)?$')`,message="must be a URL such as http://prometheus.monitoring.svc:9090, with no user, password or query; put those in the Secret refit-gates"
	URL string `json:"url"`

	// credentials is the prefix of this server's keys in the Secret refit-gates, in
	// Refit's namespace. With the value NAME, Refit reads NAME.token, or NAME.username
	// and NAME.password, and NAME.ca.crt. It sends them only to the URLs that NAME.url
	// lists. If a gate's credentials lack that key, they go only to the URLs with which
	// they were first used.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Credentials string `json:"credentials,omitempty"`

	// tenant is sent as the header X-Scope-OrgID, which Mimir and Cortex need.
	// +kubebuilder:validation:MaxLength=512
	// +optional
	Tenant string `json:"tenant,omitempty"`

	// proxy is the URL of a proxy for the requests to this server, such as
	// http://proxy.example.com:3128.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Proxy string `json:"proxy,omitempty"`
}

// AlertsGate is a gate that is closed while certain alerts are active.
type AlertsGate struct {
	GateServer `json:",inline"`

	// include lists the names of the alerts that close the gate. Each entry is a
	// case-insensitive regular expression that must match the whole name, such as
	// Ceph.*. Omit it for all alerts.
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=1024
	// +listType=atomic
	// +optional
	Include []string `json:"include,omitempty"`

	// matchers limits the gate to the alerts that meet all of these label
	// matchers, written as in Alertmanager, such as severity=~"warning|critical"
	// or namespace!="test". With before: [Proof], node=~"$updatedNodes" matches the
	// names of the updated nodes.
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=1024
	// +listType=atomic
	// +optional
	Matchers []string `json:"matchers,omitempty"`

	// includePending makes pending alerts close the gate too. It applies only to
	// Prometheus.
	// +optional
	IncludePending bool `json:"includePending,omitempty"`

	// exclude lists the names of alerts that never close the gate, such as Watchdog.
	// Entries are regular expressions, as in include.
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=1024
	// +listType=atomic
	// +optional
	Exclude []string `json:"exclude,omitempty"`
}

// QueryGate is a gate that a PromQL query opens.
type QueryGate struct {
	GateServer `json:",inline"`

	// query is PromQL. The gate is open if it returns at least one sample and every
	// sample is 1. Use the bool modifier in comparisons, as in
	// sum(kafka_under_replicated) == bool 0. Without it, PromQL drops the series that
	// fail the comparison. With before: [Proof], node=~"$updatedNodes" matches the
	// names of the updated nodes.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=4096
	Query string `json:"query"`
}

// ObjectsGate is a gate that depends on the state of Kubernetes objects. It is
// closed if it selects no object. To let Refit list the objects, create a
// ClusterRole labelled refit.dev/aggregate-to-gates: "true".
type ObjectsGate struct {
	// apiVersion is the API version of the objects, such as ceph.rook.io/v1.
	// +kubebuilder:validation:MaxLength=317
	APIVersion string `json:"apiVersion"`

	// kind is the kind of the objects, such as CephCluster. It cannot be Secret.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:XValidation:rule=`!self.matches('^(?i)secrets?$')`,message="must not be Secret: gates never read Secrets"
	Kind string `json:"kind"`

	// namespace limits the gate to objects in this namespace. Omit it for all
	// namespaces.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Namespace string `json:"namespace,omitempty"`

	// name limits the gate to objects with this name. Omit it for any name.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Name string `json:"name,omitempty"`

	// selector limits the gate to objects with these labels. Omit it for any labels.
	// +optional
	Selector *metav1.LabelSelector `json:"selector,omitempty"`

	// expression is a CEL expression that must be true for every selected object, such
	// as object.status.phase == 'Ready'. It can use the variables object and now
	// and, with before: [Proof], updatedNodes, which lists the updated nodes' names.
	// +kubebuilder:validation:MaxLength=4096
	Expression string `json:"expression"`
}
