package bus

import "time"

// Unpatched is the version of a host with packages on which no patch set was ever installed.
// On Amazon Linux it is the host's release followed by "-0" instead.
const Unpatched = "0.0.0"

// Packages is what an agent knows about a host that it patches with a package manager. The version
// of such a host is the name of the last patch set that the agent has proven to be installed.
type Packages struct {
	// Kernel is the release of the running kernel.
	Kernel string `json:"kernel,omitempty"`
	// Missing counts the installed packages that the host's repositories have an update for, held or
	// not. Security counts those of them that fix a vulnerability.
	Missing  int `json:"missing,omitempty"`
	Security int `json:"security,omitempty"`
	// MissingSince and SecuritySince are when the agent first saw the package that has waited longest.
	MissingSince  time.Time `json:"missingSince,omitzero"`
	SecuritySince time.Time `json:"securitySince,omitzero"`
	// Skipped names up to MaxSkipped packages that stayed older than the host's patch set has them, since its
	// repositories do not serve that version.
	Skipped []string `json:"skipped,omitempty"`
	// NoAdvisories means that no repository of the host says which updates fix a vulnerability.
	NoAdvisories bool `json:"noAdvisories,omitempty"`
	// RebootRequired says why the host needs a drain and a reboot even with nothing new to install, such
	// as a kernel that is installed and not running. Its next patch set then ends in a reboot.
	RebootRequired string `json:"rebootRequired,omitempty"`

	// Digest identifies the UpdateList of the last check that succeeded.
	Digest string `json:"digest,omitempty"`
	// CheckedFor repeats the Echo of a check command, once a check that began after that command has ended.
	CheckedFor string `json:"checkedFor,omitempty"`
	// Page is the answer to the last list command. It stays for PageLifetime.
	Page *ListPage `json:"page,omitempty"`

	// Fetch is the progress of the last fetch command of this boot.
	Fetch Stage `json:"fetch,omitzero"`
	// Plan describes the download that State.Stage reports as done.
	Plan InstallPlan `json:"plan,omitzero"`
	// Previous lists the versions that the host can go back to without its repositories, newest first.
	// Each can be staged without a PatchSet. It begins with the host's own version if the
	// Unfinished install can be undone.
	Previous []string `json:"previous,omitempty"`
	// NoWayBack says why the last install cannot be undone, if it cannot.
	NoWayBack string `json:"noWayBack,omitempty"`
	// Unfinished is set from the start of an install until its proof.
	Unfinished Unfinished `json:"unfinished,omitzero"`
}

// PageLifetime is how long a State repeats a ListPage. The bus keeps only a node's last state, so a
// page that was sent once could be replaced before it is read.
const PageLifetime = 15 * time.Second

// InstallPlan is what installing a staged target would do on one host.
type InstallPlan struct {
	Target string `json:"target"`
	// Packages counts the packages that would change.
	Packages int `json:"packages,omitempty"`
	// RebootFor says why the install must end in a reboot, such as a package's name. If it is empty,
	// the agent also accepts an install command.
	RebootFor string `json:"rebootFor,omitempty"`
	// NoWayBack says why the install could not be undone.
	NoWayBack string `json:"noWayBack,omitempty"`
}

// Unfinished is an install that may have changed the host, and is not proven.
type Unfinished struct {
	Target string `json:"target"`
	// Failed means that the package manager or the proof failed. Message then says how.
	Failed  bool   `json:"failed,omitempty"`
	Message string `json:"message,omitempty"`
}

// PatchSet is the package versions that a stage or fetch command asks for. A host upgrades those that
// it has installed, and takes the others only if an upgrade depends on them.
type PatchSet struct {
	// Release is the release of Amazon Linux whose repositories serve the packages.
	Release  string    `json:"release,omitempty"`
	Packages []Package `json:"packages,omitempty"`
	// Unconfirmed are versions that only one host was offered. A host that is offered no update of such
	// a package skips it, so that one node cannot make the download fail on all others.
	Unconfirmed []Package `json:"unconfirmed,omitempty"`
	// Carried are versions from earlier sets. A host skips one that is no longer served, since no later
	// set need replace it.
	Carried []Package `json:"carried,omitempty"`
}

// UpdateList is all that a host's repositories offer it. Hosts that are alike have the same list, so
// a State carries only its digest, and the scheduler asks one of them for its pages.
type UpdateList struct {
	// Release is the release of Amazon Linux that the updates come from.
	Release string `json:"release,omitempty"`
	// Updates is sorted by name and architecture, and Advisories by ID.
	Updates    []Update   `json:"updates,omitempty"`
	Advisories []Advisory `json:"advisories,omitempty"`
	// Abridged means that advisories were left out, to stay within MaxListSize.
	Abridged bool `json:"abridged,omitempty"`
}

// Update is the newest version of one package that a host would install.
type Update struct {
	Package Package `json:"package"`
	// Installed is the version that it replaces. It is empty if New is set.
	Installed string `json:"installed,omitempty"`
	// Security means that it fixes a vulnerability. ForSecurity means that such an update depends on it.
	Security    bool `json:"security,omitempty"`
	ForSecurity bool `json:"forSecurity,omitempty"`
	// New means that the package is not installed, and that an update depends on it.
	New bool `json:"new,omitempty"`
	// Held means that the host will not install it, because of a hold, a pin or an exclusion of its
	// owner's, or because a package would have to be removed.
	Held bool `json:"held,omitempty"`
	// Reboot means that it takes effect only with a reboot.
	Reboot bool `json:"reboot,omitempty"`
	// NoWayBack means that the installed version is neither kept on the host nor served any more.
	NoWayBack bool `json:"noWayBack,omitempty"`
}

// Advisory is a distribution's notice of a security update.
type Advisory struct {
	ID       string   `json:"id"`
	Severity string   `json:"severity,omitempty"`
	CVEs     []string `json:"cves,omitempty"`
	// Packages names the updates that it covers.
	Packages []string `json:"packages,omitempty"`
}

// ListPage is one part of the UpdateList whose digest is in the same State. Numbers start at 0.
type ListPage struct {
	Number int `json:"number"`
	// Of is the number of pages.
	Of   int        `json:"of"`
	Part UpdateList `json:"part"`
}
