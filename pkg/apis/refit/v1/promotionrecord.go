package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// PromotionRecord says which versions a policy in another cluster has run, and for how
// long. The command refit export writes it. A policy follows it with spec.version.after.record.
//
// +genclient
// +genclient:nonNamespaced
// +genclient:noStatus
// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=refit
// +kubebuilder:printcolumn:name="Policy",type=string,JSONPath=`.spec.policy`
// +kubebuilder:printcolumn:name="Exported",type=date,JSONPath=`.spec.exported`
// +kubebuilder:printcolumn:name="Valid-For",type=string,JSONPath=`.spec.validFor`
type PromotionRecord struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the record itself.
	Spec PromotionRecordSpec `json:"spec"`
}

// PromotionRecordSpec is what one policy had run at one moment.
type PromotionRecordSpec struct {
	// policy is the name of the UpdatePolicy in the exporting cluster.
	// +kubebuilder:validation:MaxLength=253
	Policy string `json:"policy"`
	// exported is when the record was written. The time since then counts for no version.
	Exported metav1.Time `json:"exported"`
	// validFor is how long after that the record promotes anything. An old record could
	// not tell of a version that has been barred since. It defaults to 24h.
	// +optional
	ValidFor Duration `json:"validFor,omitempty"`
	// versions are the last versions that the policy has run.
	// +kubebuilder:validation:MaxItems=256
	// +listType=atomic
	// +optional
	Versions []VersionRun `json:"versions,omitempty"`
}

// VersionRun is how long a policy's hosts have run one version. The time counts while
// its rollout is over, and most of the hosts are Ready and run it.
type VersionRun struct {
	// group identifies the hosts: their driver, OS variant and architecture.
	// +kubebuilder:validation:MaxLength=512
	Group string `json:"group"`
	// version is the OS version, or the name of a patch set.
	// +kubebuilder:validation:MaxLength=64
	Version string `json:"version"`
	// digest identifies the packages of a patch set, since two clusters may give the same
	// name to different sets.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	Digest string `json:"digest,omitempty"`
	// since is when the present period began. It is absent while the time does not count.
	// +optional
	Since *metav1.Time `json:"since,omitempty"`
	// seconds is how long the earlier periods lasted.
	// +kubebuilder:validation:Minimum=0
	// +optional
	Seconds int32 `json:"seconds,omitempty"`
	// withheld, if set, says why the version is not promoted however long it has run:
	// Barred, VersionDenied, RolledBack, ReleaseSuspect or Halted.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	Withheld Reason `json:"withheld,omitempty"`
}

// PromotionRecordList is a list of PromotionRecord objects.
//
// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object
// +kubebuilder:object:root=true
type PromotionRecordList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []PromotionRecord `json:"items"`
}
