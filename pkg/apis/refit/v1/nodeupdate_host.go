package v1

import "time"

// PackageFacts describes the packages of a host with the apt or dnf driver. The
// command refit patches lists them.
type PackageFacts struct {
	// group is the spec.group of the patch sets that are for this host. Each group
	// numbers its sets by itself, so a version alone does not name one.
	// +optional
	Group string `json:"group,omitempty"`
	// kernel is the release of the running kernel.
	// +optional
	Kernel string `json:"kernel,omitempty"`
	// missing counts the installed packages that had an update at the last check that
	// succeeded, whether or not the policy takes it. It is absent if there were none.
	// +optional
	Missing int32 `json:"missing,omitempty"`
	// missingSince is when the agent first saw the one of them that has waited longest.
	// +optional
	MissingSince Timestamp `json:"missingSince,omitempty"`
	// security counts the missing updates that fix a vulnerability.
	// +optional
	Security int32 `json:"security,omitempty"`
	// securitySince is when the agent first saw the one of them that has waited longest.
	// +optional
	SecuritySince Timestamp `json:"securitySince,omitempty"`
	// skipped counts the packages that stayed older than the host's patch set has them,
	// since its repositories do not serve that version. It counts up to 16.
	// +optional
	Skipped int32 `json:"skipped,omitempty"`
	// previous is the version to which refit rollback can take the host back.
	// +optional
	Previous string `json:"previous,omitempty"`
	// noWayBack says why the host's last update cannot be rolled back.
	// +optional
	NoWayBack string `json:"noWayBack,omitempty"`
}

// Timestamp is a time in the form of RFC 3339. As text, it lets statuses be compared.
// +kubebuilder:validation:Format=date-time
type Timestamp string

// TimestampOf is empty for the zero time, and for any other that the schema would refuse.
func TimestampOf(t time.Time) Timestamp {
	if t = t.UTC(); t.Year() < 1970 || t.Year() > 9999 {
		return ""
	}
	return Timestamp(t.Format(time.RFC3339))
}

// Time is zero if the text is empty, or is no time.
func (t Timestamp) Time() time.Time {
	if t == "" {
		return time.Time{}
	}
	parsed, _ := time.Parse(time.RFC3339, string(t))
	return parsed.UTC()
}

// SelfUpdateFacts describes the programs with which a host patches or reboots itself,
// past Refit's canary, budget and schedule.
type SelfUpdateFacts struct {
	// programs names them, such as unattended-upgrades.
	// +optional
	Programs string `json:"programs,omitempty"`
	// disableCommand turns them off, when run as root on the host.
	// +optional
	DisableCommand string `json:"disableCommand,omitempty"`
}
