package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

const (
	// GateSecret is the Secret, in Refit's namespace, with the credentials of all gates.
	GateSecret = "refit-gates"
	// LabelAggregateToGates, set to "true" on a ClusterRole, lets gates read what that role can.
	LabelAggregateToGates = "refit.dev/aggregate-to-gates"
)

// Gate is a condition outside Refit that must hold before a node is disrupted.
// +kubebuilder:validation:XValidation:rule=`(has(self.prometheusAlerts) ? 1 : 0) + (has(self.prometheusQuery) ? 1 : 0) + (has(self.alertmanagerAlerts) ? 1 : 0) + (has(self.objects) ? 1 : 0) == 1`,message="must have exactly one of prometheusAlerts, prometheusQuery, alertmanagerAlerts and objects"
type Gate struct {
	// name shows in the status of the nodes that wait for the gate.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name"`

	// before lists when the gate must be open: Drain, Reboot or, if omitted,
	// both. Use [Drain] for anything that the drain itself degrades, such as
	// replicated storage.
	// +kubebuilder:validation:MaxItems=2
	// +listType=set
	// +optional
	Before []GateMoment `json:"before,omitempty"`

	// holdFor is how long the gate must have been open, without a break, before
	// a drain. It starts again whenever a node returns to service, and does not
	// apply before a reboot.
	// +optional
	HoldFor Duration `json:"holdFor,omitempty"`

	// prometheusAlerts is closed while an alert is firing. Pending alerts do not count.
	// +optional
	PrometheusAlerts *AlertsGate `json:"prometheusAlerts,omitempty"`

	// prometheusQuery is open while a PromQL query returns only ones.
	// +optional
	PrometheusQuery *QueryGate `json:"prometheusQuery,omitempty"`

	// alertmanagerAlerts is closed while there is an alert that is neither
	// silenced nor inhibited.
	// +optional
	AlertmanagerAlerts *AlertsGate `json:"alertmanagerAlerts,omitempty"`

	// objects is open while a CEL expression is true of some Kubernetes objects.
	// +optional
	Objects *ObjectsGate `json:"objects,omitempty"`
}

// GateMoment is a step of an update that a gate can hold up.
// +kubebuilder:validation:Enum=Drain;Reboot
type GateMoment string

// The moments at which gates are checked.
const (
	GateBeforeDrain  GateMoment = "Drain"
	GateBeforeReboot GateMoment = "Reboot"
)

// GateServer is a Prometheus or an Alertmanager.
type GateServer struct {
	// url is where the server is, without /api, such as
	// http://prometheus.monitoring.svc:9090. Redirects are not followed.
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:XValidation:rule=`self.matches('^(?i)https?://[^/?#@ ]+(/[^?# ]*)?$')`,message="must be a URL such as http://prometheus.monitoring.svc:9090, with no user, password or query; put those in the Secret refit-gates"
	URL string `json:"url"`

	// credentials is a NAME that picks keys of the Secret refit-gates in Refit's
	// namespace: NAME.token, or NAME.username and NAME.password, and NAME.ca.crt.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Credentials string `json:"credentials,omitempty"`

	// tenant is sent as the header X-Scope-OrgID, which Mimir and Cortex need.
	// +kubebuilder:validation:MaxLength=512
	// +optional
	Tenant string `json:"tenant,omitempty"`

	// proxy is the URL of a proxy through which the server is asked, such as
	// http://proxy.example.com:3128.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Proxy string `json:"proxy,omitempty"`
}

// AlertsGate is closed by alerts.
type AlertsGate struct {
	GateServer `json:",inline"`

	// include lists the alerts that count, as regular expressions that match a
	// whole name in any letter case, such as Ceph.*. Omit it for all.
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=1024
	// +listType=atomic
	// +optional
	Include []string `json:"include,omitempty"`

	// matchers limits the gate to the alerts that meet all of these label
	// matchers, written as in Alertmanager, such as severity=~"warning|critical"
	// or namespace!="test".
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=1024
	// +listType=atomic
	// +optional
	Matchers []string `json:"matchers,omitempty"`

	// includePending also counts alerts that have not yet fired. Only Prometheus has those.
	// +optional
	IncludePending bool `json:"includePending,omitempty"`

	// exclude lists, in the same way, alerts that never count, such as Watchdog.
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=1024
	// +listType=atomic
	// +optional
	Exclude []string `json:"exclude,omitempty"`
}

// QueryGate is opened by a PromQL query.
type QueryGate struct {
	GateServer `json:",inline"`

	// query opens the gate if it returns at least one sample, and each is 1.
	// Compare with bool, as in: sum(kafka_under_replicated) == bool 0. Without
	// it, PromQL drops the series that fail the comparison.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=4096
	Query string `json:"query"`
}

// ObjectsGate is opened by the state of Kubernetes objects. It is closed while
// none matches. A ClusterRole labelled refit.dev/aggregate-to-gates: "true" must
// allow listing them.
type ObjectsGate struct {
	// apiVersion is that of the objects, such as ceph.rook.io/v1.
	// +kubebuilder:validation:MaxLength=317
	APIVersion string `json:"apiVersion"`

	// kind is that of the objects, such as CephCluster. It cannot be Secret.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:XValidation:rule=`!self.matches('^(?i)secrets?$')`,message="must not be Secret: gates never read Secrets"
	Kind string `json:"kind"`

	// namespace is where the objects are. Omit it for any.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Namespace string `json:"namespace,omitempty"`

	// name picks objects by their name. Omit it for any.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Name string `json:"name,omitempty"`

	// selector picks objects by their labels. Omit it for any.
	// +optional
	Selector *metav1.LabelSelector `json:"selector,omitempty"`

	// expression is CEL that must be true of each object, such as
	// object.status.phase == 'Ready'. Its variables are object and now.
	// +kubebuilder:validation:MaxLength=4096
	Expression string `json:"expression"`
}
