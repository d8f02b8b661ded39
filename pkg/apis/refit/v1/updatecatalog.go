package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// UpdateCatalog records which updates the hosts of one group have been offered, and when
// first. Deadlines count from those times, so a node that joins on an old image does not
// begin a new one. Only Refit's scheduler writes it.
//
// +genclient
// +genclient:nonNamespaced
// +genclient:noStatus
// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:printcolumn:name="Hosts",type=string,JSONPath=`.spec.group`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type UpdateCatalog struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the record itself.
	Spec UpdateCatalogSpec `json:"spec"`
}

// UpdateCatalogSpec is what one group of hosts has been offered.
type UpdateCatalogSpec struct {
	// group identifies the hosts: their driver, OS variant and architecture.
	Group string `json:"group"`
	// updates are the updates that some host has been offered, oldest first.
	// +listType=atomic
	// +optional
	Updates []OfferedUpdate `json:"updates,omitempty"`
	// advisories are the distribution's notices about them, oldest first.
	// +listType=atomic
	// +optional
	Advisories []OfferedAdvisory `json:"advisories,omitempty"`
	// lists say which of those the hosts with packages lack now. Hosts that are alike share one.
	// +listType=atomic
	// +optional
	Lists []OfferedList `json:"lists,omitempty"`
}

// OfferedUpdate is the update of one package, or of the whole operating system.
type OfferedUpdate struct {
	// package is the package's name. It is absent for a new version of the operating system.
	// +optional
	Package string `json:"package,omitempty"`
	// from is the version of the package that the host had installed.
	// +optional
	From string `json:"from,omitempty"`
	// to is the version that it was offered.
	To string `json:"to"`
	// held is true if the host would not install it, as because of a hold of its owner's.
	// +optional
	Held bool `json:"held,omitempty"`
	// firstOffered is when Refit first saw a host with this offer.
	FirstOffered metav1.Time `json:"firstOffered"`
	// outdatedSince is when the first of the package's versions after from was offered.
	// +optional
	OutdatedSince *metav1.Time `json:"outdatedSince,omitempty"`
	// securitySince is the same for the versions that fix a vulnerability. It is absent if
	// this update fixes none.
	// +optional
	SecuritySince *metav1.Time `json:"securitySince,omitempty"`
}

// OfferedAdvisory is a distribution's notice of a security update.
type OfferedAdvisory struct {
	// id is the distribution's name for it.
	ID string `json:"id"`
	// severity is the distribution's rating, such as Important.
	// +optional
	Severity string `json:"severity,omitempty"`
	// cves are the vulnerabilities that it fixes.
	// +listType=atomic
	// +optional
	CVEs []string `json:"cves,omitempty"`
	// fixedBy has, for each package that it covers, the oldest version that is known to hold the fix.
	// +listType=atomic
	// +optional
	FixedBy []PackageVersion `json:"fixedBy,omitempty"`
	// firstOffered is when Refit first saw a host that it applied to.
	FirstOffered metav1.Time `json:"firstOffered"`
}

// PackageVersion is one version of one package.
type PackageVersion struct {
	// name is the package's name.
	Name string `json:"name"`
	// version is in the package manager's spelling.
	Version string `json:"version"`
}

// OfferedList is what some hosts lack.
type OfferedList struct {
	// id is the status.compliance.list of their NodeUpdates.
	ID string `json:"id"`
	// updates is a big-endian number, whose bit N is set if they lack entry N of spec.updates.
	// +optional
	Updates []byte `json:"updates,omitempty"`
	// advisories is the same for spec.advisories.
	// +optional
	Advisories []byte `json:"advisories,omitempty"`
	// abridged is true if the hosts left out advisories for their size.
	// +optional
	Abridged bool `json:"abridged,omitempty"`
}

// UpdateCatalogList is a list of UpdateCatalog objects.
//
// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object
// +kubebuilder:object:root=true
type UpdateCatalogList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []UpdateCatalog `json:"items"`
}
