package v1

// ComplianceState says whether a node has the updates that it should.
type ComplianceState string

// The states of compliance.
const (
	// Compliant means that a check has shown the node to lack nothing.
	Compliant ComplianceState = "Compliant"
	// CompliancePending means that the node lacks an update, and is not past a deadline.
	CompliancePending ComplianceState = "Pending"
	// InstalledNotRunning means that the host has installed an update that takes effect only with a reboot.
	InstalledNotRunning ComplianceState = "InstalledNotRunning"
	// Overdue means that the node has lacked an update for longer than its policy's deadline.
	Overdue ComplianceState = "Overdue"
	// ComplianceUnknown means that the node could not be checked.
	ComplianceUnknown ComplianceState = "Unknown"
)

// ComplianceStates lists all states, the worst first.
var ComplianceStates = []ComplianceState{Overdue, ComplianceUnknown, InstalledNotRunning, CompliancePending, Compliant}

// Compliance says what a node lacks, since when, and by when it must have it.
type Compliance struct {
	// state is Compliant, Pending, InstalledNotRunning (the update needs a reboot), Overdue or
	// Unknown (the node could not be checked).
	// +optional
	State ComplianceState `json:"state,omitempty"`
	// lacks describes the updates that the node does not run. If it cannot be checked, this
	// is what the last check found.
	// +optional
	Lacks string `json:"lacks,omitempty"`
	// needsReboot is true if the host has installed an update, and does not run it yet.
	// +optional
	NeedsReboot bool `json:"needsReboot,omitempty"`
	// excluded names the packages whose security updates the node lacks because its policy
	// excludes them. They have no deadline.
	// +optional
	Excluded string `json:"excluded,omitempty"`
	// since says when those updates were first offered: the oldest of each severity.
	// +optional
	Since OfferedSince `json:"since,omitzero"`
	// due is when the first of the policy's deadlines ends for this node.
	// +optional
	Due Timestamp `json:"due,omitempty"`
	// lastPatched is when Refit last completed an update of the node.
	// +optional
	LastPatched Timestamp `json:"lastPatched,omitempty"`
	// list identifies the host's updates and advisories in its group's UpdateCatalog.
	// +optional
	List string `json:"list,omitempty"`
}

// OfferedSince has, for each severity, when the oldest update that a node lacks was first
// offered to a host of its group.
type OfferedSince struct {
	// critical is for security updates that are rated Critical.
	// +optional
	Critical Timestamp `json:"critical,omitempty"`
	// important is for those rated Important or High.
	// +optional
	Important Timestamp `json:"important,omitempty"`
	// moderate is for those rated Moderate or Medium.
	// +optional
	Moderate Timestamp `json:"moderate,omitempty"`
	// low is for those rated Low.
	// +optional
	Low Timestamp `json:"low,omitempty"`
	// security is for security updates without a rating, as on Debian and Ubuntu.
	// +optional
	Security Timestamp `json:"security,omitempty"`
	// other is for all other updates, such as a new OS version.
	// +optional
	Other Timestamp `json:"other,omitempty"`
}

// ComplianceCounts counts a policy's nodes by their compliance.
type ComplianceCounts struct {
	// compliant is the number of nodes that lack nothing.
	Compliant int32 `json:"compliant"`
	// pending is the number of nodes that lack an update, and are not past a deadline.
	Pending int32 `json:"pending"`
	// installedNotRunning is the number of nodes whose update needs a reboot.
	InstalledNotRunning int32 `json:"installedNotRunning"`
	// overdue is the number of nodes that are past a deadline.
	Overdue int32 `json:"overdue"`
	// unknown is the number of nodes that could not be checked.
	Unknown int32 `json:"unknown"`
	// atRisk is how many of the nodes that are not overdue are expected to miss their deadline.
	AtRisk int32 `json:"atRisk"`
	// nextDue is the earliest deadline of any node. It is in the past while a node is overdue.
	// +optional
	NextDue Timestamp `json:"nextDue,omitempty"`
}

// Of returns the count of one state. A state that this release does not know is unknown.
func (c *ComplianceCounts) Of(state ComplianceState) *int32 {
	switch state {
	case Compliant:
		return &c.Compliant
	case CompliancePending:
		return &c.Pending
	case InstalledNotRunning:
		return &c.InstalledNotRunning
	case Overdue:
		return &c.Overdue
	default:
		return &c.Unknown
	}
}
