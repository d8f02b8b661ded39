// Package nodehistory decides what the NodeHistory objects hold, and says what they lack. The status
// writer stores them, and the commands of refit read them. This package does no I/O.
package nodehistory

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-operator/refit/bus"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const maxTextBytes = 300

// RecordOf keeps what an auditor needs of a node's status.
func RecordOf(name string, uid types.UID, status v1.NodeUpdateStatus) v1.NodeRecord {
	r := v1.NodeRecord{
		Name: name, UID: uid, Joined: status.Joined, Stamp: status.Stamp, Attempts: slices.Clone(status.History),
		Last: v1.NodeFacts{
			Policy: status.Policy, Phase: status.Phase, Reason: status.Reason, Driver: status.Driver, Version: status.Version, Target: status.Target,
			OS: status.OS, Kernel: status.Kernel, Compliance: status.Compliance, Packages: v1.PackageFacts{Group: status.Packages.Group},
		},
	}
	for i := range r.Attempts {
		r.Attempts[i].Message = bus.CleanText(r.Attempts[i].Message, maxTextBytes)
	}
	return r
}

// Merge joins two records of one node. Replicas and repeats may bring them in any order, and more than once.
func Merge(a, b v1.NodeRecord) v1.NodeRecord {
	if a.Stamp.After(b.Stamp) {
		a, b = b, a
	}
	merged := b
	merged.Name, merged.UID, merged.Joined = cmp.Or(b.Name, a.Name), cmp.Or(b.UID, a.UID), cmp.Or(b.Joined, a.Joined)
	merged.Last = cmp.Or(b.Last, a.Last)
	if knowsDeletionBetter(a, b) {
		merged.Deleted, merged.LastSeen = a.Deleted, a.LastSeen
	}
	merged.Attempts = slices.Clone(b.Attempts)
	for _, attempt := range a.Attempts {
		// An attempt that ended by itself replaces the note that the node's deletion cut it short.
		if i := slices.IndexFunc(merged.Attempts, func(other v1.Attempt) bool { return other.Grant == attempt.Grant }); i < 0 {
			merged.Attempts = append(merged.Attempts, attempt)
		} else if merged.Attempts[i].Reason == v1.ReasonNodeDeleted {
			merged.Attempts[i] = attempt
		}
	}
	slices.SortStableFunc(merged.Attempts, func(x, y v1.Attempt) int { return y.Finished.Compare(x.Finished.Time) })
	return merged
}

// knowsDeletionBetter prefers a deletion that was seen to one that was noticed later, and then the earlier time.
func knowsDeletionBetter(a, b v1.NodeRecord) bool {
	switch {
	case a.Deleted == "" || b.Deleted == "":
		return a.Deleted != ""
	case (a.LastSeen == "") != (b.LastSeen == ""):
		return a.LastSeen == ""
	default:
		return a.Deleted.Time().Before(b.Deleted.Time())
	}
}

// Records has one record for each Node's UID.
type Records map[types.UID]v1.NodeRecord

// Add merges a record into the one that is there.
func (records Records) Add(r v1.NodeRecord) {
	if earlier, ok := records[r.UID]; ok {
		r = Merge(earlier, r)
	}
	records[r.UID] = r
}

// Sorted lists the records by name, and the nodes of one name in the order in which they joined.
func (records Records) Sorted() []v1.NodeRecord {
	list := make([]v1.NodeRecord, 0, len(records))
	for _, r := range records {
		list = append(list, r)
	}
	slices.SortFunc(list, func(a, b v1.NodeRecord) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Joined, b.Joined), cmp.Compare(a.UID, b.UID))
	})
	return list
}

// newest is the time of the last deletion or attempt.
func (records Records) newest() (newest time.Time) {
	for _, r := range records {
		if newest = later(newest, r.Deleted.Time()); len(r.Attempts) > 0 {
			newest = later(newest, r.Attempts[0].Finished.Time)
		}
	}
	return newest
}

func later(a, b time.Time) time.Time { return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare) }
