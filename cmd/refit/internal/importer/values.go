package importer

import corev1 "k8s.io/api/core/v1"

// Values are those of deploy/values-schema.yml that an import can set.
type Values struct {
	ImagePullSecrets []string          `json:"imagePullSecrets,omitempty"`
	PodLabels        map[string]string `json:"podLabels,omitempty"`
	HostNetwork      bool              `json:"hostNetwork,omitempty"`
	Log              Log               `json:"log,omitzero"`
	AdmissionPolicy  AdmissionPolicy   `json:"admissionPolicy,omitzero"`
	Metrics          Metrics           `json:"metrics,omitzero"`
	Notifications    Notifications     `json:"notifications,omitzero"`
	Compatibility    Compatibility     `json:"compatibility,omitzero"`

	Bus          Service `json:"bus,omitzero"`
	Scheduler    Service `json:"scheduler,omitzero"`
	Drainer      Service `json:"drainer,omitzero"`
	Verifier     Service `json:"verifier,omitzero"`
	StatusWriter Service `json:"statusWriter,omitzero"`
	Integrator   Service `json:"integrator,omitzero"`
	Agent        Agent   `json:"agent,omitzero"`
}

// Log is the value log.
type Log struct {
	Level  string `json:"level,omitempty"`
	Format string `json:"format,omitempty"`
}

// AdmissionPolicy is the value admissionPolicy.
type AdmissionPolicy struct {
	ExtraNodeLabels []string `json:"extraNodeLabels,omitempty"`
}

// Metrics is the value metrics.
type Metrics struct {
	ServiceMonitor ServiceMonitor `json:"serviceMonitor,omitzero"`
}

// ServiceMonitor is the value metrics.serviceMonitor.
type ServiceMonitor struct {
	Enabled  bool              `json:"enabled,omitempty"`
	Labels   map[string]string `json:"labels,omitempty"`
	Interval string            `json:"interval,omitempty"`
}

// Notifications is the value notifications.
type Notifications struct {
	SecretName string    `json:"secretName,omitempty"`
	NodeSteps  bool      `json:"nodeSteps,omitempty"`
	Templates  Templates `json:"templates,omitzero"`
}

// Templates is the value notifications.templates.
type Templates struct {
	Drain    string `json:"drain,omitempty"`
	Reboot   string `json:"reboot,omitempty"`
	Uncordon string `json:"uncordon,omitempty"`
}

// Compatibility is the value compatibility.
type Compatibility struct {
	BrupopMetrics   bool `json:"brupopMetrics,omitempty"`
	BrupopShortName bool `json:"brupopShortName,omitempty"`
	KuredMetrics    bool `json:"kuredMetrics,omitempty"`
}

// Placement says where pods run.
type Placement struct {
	NodeSelector map[string]string   `json:"nodeSelector,omitempty"`
	Tolerations  []corev1.Toleration `json:"tolerations,omitempty"`
	Affinity     *corev1.Affinity    `json:"affinity,omitempty"`
}

// Service is the value of one of the five services.
type Service struct {
	Placement         `json:",inline"`
	Resources         corev1.ResourceRequirements `json:"resources,omitzero"`
	PriorityClassName string                      `json:"priorityClassName,omitempty"`
}

// Agent is the value agent.
type Agent struct {
	Resources         corev1.ResourceRequirements `json:"resources,omitzero"`
	PriorityClassName string                      `json:"priorityClassName,omitempty"`
	Pools             []Pool                      `json:"pools,omitempty"`
}

// Pool is an entry of agent.pools.
type Pool struct {
	Name          string `json:"name"`
	Placement     `json:",inline"`
	Driver        string   `json:"driver,omitempty"`
	CheckInterval string   `json:"checkInterval,omitempty"`
	RebootCommand string   `json:"rebootCommand,omitempty"`
	Sentinel      Sentinel `json:"sentinel,omitzero"`
}

// Sentinel is a pool's value sentinel.
type Sentinel struct {
	File    string `json:"file,omitempty"`
	Command string `json:"command,omitempty"`
}
