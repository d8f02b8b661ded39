package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// CurrentHistoryName is the name of the NodeHistory that has the newest records, and lists all others.
const CurrentHistoryName = "current"

// NodeHistory is one part of Refit's record of deleted nodes and of all update attempts. The
// commands refit history, refit report and refit compliance read it. The one named current has
// the newest records and lists the others, which never change. Only the status writer writes it.
//
// +genclient
// +genclient:nonNamespaced
// +genclient:noStatus
// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:printcolumn:name="Complete-Since",type=string,JSONPath=`.spec.index.since`
// +kubebuilder:printcolumn:name="Written",type=date,JSONPath=`.spec.index.written`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type NodeHistory struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the record itself.
	Spec NodeHistorySpec `json:"spec"`
}

// NodeHistorySpec holds NodeRecords. They are compressed, since the API server keeps every
// object in its memory.
type NodeHistorySpec struct {
	// records has a line of JSON for each node that was deleted or finished an attempt, compressed
	// with gzip. One node may have records in several objects.
	// +optional
	Records []byte `json:"records,omitempty"`
	// present has the last known facts of each node in the cluster, in the same format. It shows
	// which nodes were deleted while Refit was not running. Only the object named current has it.
	// +optional
	Present []byte `json:"present,omitempty"`
	// index says which period the record covers, and lists its older parts. Only the object
	// named current has it.
	// +optional
	Index HistoryIndex `json:"index,omitzero"`
}

// HistoryIndex describes the whole record.
type HistoryIndex struct {
	// since is the time from which the record is complete, apart from its gaps.
	Since metav1.Time `json:"since"`
	// droppedFor is Age or Size if records from before that time were dropped. It is absent if
	// the record began then.
	// +optional
	DroppedFor HistoryLimit `json:"droppedFor,omitempty"`
	// written is when the status writer last wrote this object. It does so about once an hour, or more often.
	Written metav1.Time `json:"written"`
	// gaps are the periods in which nothing was recorded, oldest first.
	// +listType=atomic
	// +optional
	Gaps []HistoryGap `json:"gaps,omitempty"`
	// parts are the other NodeHistory objects, oldest first.
	// +listType=atomic
	// +optional
	Parts []HistoryPart `json:"parts,omitempty"`
}

// HistoryLimit is what made Refit drop old records.
type HistoryLimit string

// The limits of the record.
const (
	HistoryAge  HistoryLimit = "Age"
	HistorySize HistoryLimit = "Size"
)

// HistoryGap is a period in which nothing was recorded.
type HistoryGap struct {
	// from is the start of the period.
	From metav1.Time `json:"from"`
	// until is its end.
	Until metav1.Time `json:"until"`
}

// HistoryPart describes one of the older NodeHistory objects.
type HistoryPart struct {
	// name is the object's name.
	Name string `json:"name"`
	// until is the time of its newest deletion or attempt.
	Until metav1.Time `json:"until"`
	// bytes is the stored size of its records.
	Bytes int32 `json:"bytes"`
}

// NodeRecord is one line of a NodeHistory's records.
type NodeRecord struct {
	Name string `json:"name"`
	// UID is the Node's. A Node that is created again under its name is another node.
	UID    types.UID `json:"uid"`
	Joined Timestamp `json:"joined,omitempty"`
	// Deleted is when Refit saw that the Node was gone. It is empty while the Node exists.
	Deleted Timestamp `json:"deleted,omitempty"`
	// LastSeen is set if Refit was not running when the Node was deleted. That happened between
	// LastSeen and Deleted, and Last is from LastSeen.
	LastSeen Timestamp `json:"lastSeen,omitempty"`
	// Last is the part of the node's last status that is kept, and Stamp says which of two is newer.
	Last  NodeFacts `json:"last,omitzero"`
	Stamp Stamp     `json:"stamp,omitzero"`
	// Attempts has the newest first.
	Attempts []Attempt `json:"attempts,omitempty"`
	// Recorded, in the list of present nodes, is the grant ID of the newest attempt that is on record.
	Recorded string `json:"recorded,omitempty"`
}

// NodeHistoryList is a list of NodeHistory objects.
//
// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object
// +kubebuilder:object:root=true
type NodeHistoryList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []NodeHistory `json:"items"`
}
