package nodehistory

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Limits bound the record.
type Limits struct {
	Retention time.Duration
	// PartBytes is the size, before compression, at which the newest records move to an object of their own.
	PartBytes int
	// PresentBytes bounds the stored list of present nodes, and TotalBytes and Parts all older objects together.
	PresentBytes, TotalBytes, Parts int
}

// DefaultLimits keep each object within etcd's limit of 1.5 MiB, even if its records do not compress.
func DefaultLimits(retention time.Duration) Limits {
	return Limits{Retention: retention, PartBytes: 512 << 10, PresentBytes: 768 << 10, TotalBytes: 32 << 20, Parts: 800}
}

// Current is the NodeHistory of that name, decoded.
type Current struct {
	index            v1.HistoryIndex
	records, present Records
	// stored is the records as they were read, and full says that they take no more.
	stored []byte
	full   bool
	limits Limits
	// damaged is set if the object could not be read whole.
	damaged bool
}

// Open decodes the current NodeHistory. If there is none yet, the record begins at began.
func Open(spec v1.NodeHistorySpec, limits Limits, began time.Time) *Current {
	c := &Current{index: *spec.Index.DeepCopy(), records: Records{}, present: Records{}, stored: spec.Records, limits: limits}
	if c.index.Since.IsZero() {
		c.index.Since = metav1.NewTime(began.Truncate(time.Second))
	}
	recordsErr, presentErr := Decode(spec.Records, "", c.records.Add), Decode(spec.Present, "", c.present.Add)
	c.damaged = recordsErr != nil || presentErr != nil
	c.full = recordsErr == nil && c.records.bytes() >= limits.PartBytes
	return c
}

func (records Records) bytes() (n int) {
	for _, r := range records {
		n += len(lineOf(r))
	}
	return n
}

// Missing returns the nodes that were present at the last write, and that exists does not know now.
// Refit did not see when they were deleted.
func (c *Current) Missing(exists func(v1.NodeRecord) bool, now time.Time) (missing []v1.NodeRecord) {
	for _, r := range c.present {
		if !exists(r) {
			r.Deleted, r.LastSeen = v1.TimestampOf(now), v1.TimestampOf(c.index.Written.Time)
			missing = append(missing, r)
		}
	}
	return missing
}

// HasDeleted reports whether the newest records have that node's deletion.
func (c *Current) HasDeleted(r v1.NodeRecord) bool { return c.records[r.UID].Deleted != "" }

// Change is one write of the record. Its steps go in the order of these fields. Only the write of Current
// is a compare-and-swap, so the others come out the same if they are repeated.
type Change struct {
	// Create is a new part, or nil.
	Create *v1.NodeHistory
	// Delete names the parts that are too old, or that there is no room for.
	Delete []string
	// Current is nil if nothing needs to be written.
	Current *v1.NodeHistorySpec
	// Left are the records that did not fit. They belong in the next change.
	Left Records
}

// Apply adds what is new about nodes, and drops what is beyond the limits. If the caller has had to discard
// records, lostSince says since when. Call Apply only once.
func (c *Current) Apply(news Records, lostSince, now time.Time) Change {
	index, records, present := *c.index.DeepCopy(), maps.Clone(c.records), maps.Clone(c.present)
	var change Change
	if c.full {
		change.Create = c.seal()
	}
	change.Left = c.add(news)
	c.noteGaps(lostSince, now)
	change.Delete = c.dropParts(now)
	c.dropRecords(now)

	same := equality.Semantic.DeepEqual
	if c.damaged || now.Sub(index.Written.Time) >= WriteEvery || !same(index, c.index) || !same(records, c.records) || !same(present, c.present) {
		c.index.Written = metav1.NewTime(now)
		change.Current = &v1.NodeHistorySpec{Records: Encode(c.records.Sorted()), Present: c.encodePresent(), Index: c.index}
	}
	return change
}

// seal moves the stored records to a part. Nothing is added to full records, and the name follows from them,
// so every replica makes the same part.
func (c *Current) seal() *v1.NodeHistory {
	until, sum := c.records.newest(), sha256.Sum256(c.stored)
	name := fmt.Sprintf("until-%s-%x", until.UTC().Format("2006-01-02-1504"), sum[:5])
	c.index.Parts = append(c.index.Parts, v1.HistoryPart{Name: name, Until: metav1.NewTime(until), Bytes: int32(storedBytes(c.stored))})
	c.records = Records{}
	return &v1.NodeHistory{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1.NodeHistorySpec{Records: c.stored}}
}

func (c *Current) add(news Records) (left Records) {
	left, size := Records{}, c.records.bytes()
	for _, r := range news.Sorted() {
		if size >= c.limits.PartBytes {
			left.Add(r)
			continue
		}
		before, had := c.records[r.UID]
		c.addOne(r)
		if after, has := c.records[r.UID]; has {
			size += len(lineOf(after))
		}
		if had {
			size -= len(lineOf(before))
		}
	}
	return left
}

func (c *Current) addOne(r v1.NodeRecord) {
	known, isPresent := c.present[r.UID]
	if isPresent && known.Stamp.After(r.Stamp) && r.Deleted == "" {
		// Another replica has recorded a later status.
		return
	}
	recorded := known.Recorded
	if i := slices.IndexFunc(r.Attempts, func(a v1.Attempt) bool { return a.Grant == recorded }); i >= 0 && recorded != "" {
		r.Attempts = r.Attempts[:i]
	}
	r = Merge(known, r)
	if r.Recorded = ""; r.Deleted != "" || c.HasDeleted(r) {
		delete(c.present, r.UID)
		c.records.Add(r)
		return
	}
	if len(r.Attempts) > 0 {
		c.records.Add(v1.NodeRecord{Name: r.Name, UID: r.UID, Joined: r.Joined, Attempts: r.Attempts})
		recorded = r.Attempts[0].Grant
	}
	// A status that changes no fact that is kept must not cost a write.
	if r.Attempts, r.Recorded = nil, recorded; !isPresent || r.Last != known.Last || r.Joined != known.Joined || r.Recorded != known.Recorded {
		c.present[r.UID] = r
	}
}

// encodePresent leaves out the nodes that there is no room for. Their deletion is recorded only if Refit sees it.
func (c *Current) encodePresent() []byte {
	for list := c.present.Sorted(); ; list = list[:len(list)*9/10] {
		if data := Encode(list); storedBytes(data) <= c.limits.PresentBytes {
			return data
		}
	}
}
