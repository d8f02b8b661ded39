package v1

// Silence has an Alertmanager silence a node's own alerts while the node is out of
// service. The silence ends at once if the node fails or the rollout halts.
type Silence struct {
	GateServer `json:",inline"`

	// nodeLabels are the alert labels that name a node. An alert is silenced if one of
	// them holds the node's name or one of its addresses, with or without a port. It
	// defaults to [node, instance].
	// +kubebuilder:validation:MaxItems=8
	// +kubebuilder:validation:items:MaxLength=128
	// +listType=atomic
	// +optional
	NodeLabels []string `json:"nodeLabels,omitempty"`

	// matchers limits the silence to the alerts that also meet all of these label
	// matchers, written as in Alertmanager, such as cluster="prod".
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MaxLength=1024
	// +listType=atomic
	// +optional
	Matchers []string `json:"matchers,omitempty"`

	// lapsesAfter is how long the silence lasts if Refit stops renewing it. It defaults
	// to 5m, and is at most 1h.
	// +kubebuilder:validation:XValidation:rule=`self.matches('[1-9]')`,message="must be above zero, such as 5m"
	// +optional
	LapsesAfter Duration `json:"lapsesAfter,omitempty"`
}
