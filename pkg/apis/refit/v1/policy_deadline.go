package v1

// DeadlineBySeverity has deadlines for security updates. Only the repositories of dnf rate
// their updates. An update whose rating has no deadline here gets that of security, and
// failing that spec.deadline.
type DeadlineBySeverity struct {
	// critical is for updates that are rated Critical.
	// +optional
	Critical Deadline `json:"critical,omitempty"`
	// important is for those rated Important or High.
	// +optional
	Important Deadline `json:"important,omitempty"`
	// moderate is for those rated Moderate or Medium.
	// +optional
	Moderate Deadline `json:"moderate,omitempty"`
	// low is for those rated Low.
	// +optional
	Low Deadline `json:"low,omitempty"`
	// security is for all other security updates, such as those of Debian and Ubuntu.
	// +optional
	Security Deadline `json:"security,omitempty"`
}

// Deadline is a length of time such as 30d, 72h or 1d12h. A day has 24 hours.
// +kubebuilder:validation:MaxLength=32
// +kubebuilder:validation:XValidation:rule=`self.matches('^([0-9]+d|[0-9]+([.][0-9]+)?(ms|s|m|h))([0-9]+([.][0-9]+)?(ms|s|m|h))*$')`,message="must be a length of time such as 30d, 72h or 1d12h"
type Deadline string
