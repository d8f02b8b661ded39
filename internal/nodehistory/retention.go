package nodehistory

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// dropParts takes the oldest parts out of the index until the rest are within the limits.
func (c *Current) dropParts(now time.Time) (names []string) {
	total := 0
	for _, part := range c.index.Parts {
		total += int(part.Bytes)
	}
	for len(c.index.Parts) > 0 {
		switch oldest := c.index.Parts[0]; {
		case now.Sub(oldest.Until.Time) > c.limits.Retention:
			c.dropped(oldest.Until.Time, v1.HistoryAge)
		case total > c.limits.TotalBytes || len(c.index.Parts) > c.limits.Parts:
			c.dropped(oldest.Until.Time, v1.HistorySize)
		default:
			return names
		}
		names, total = append(names, c.index.Parts[0].Name), total-int(c.index.Parts[0].Bytes)
		c.index.Parts = c.index.Parts[1:]
	}
	return names
}

// dropRecords ages the newest records one by one, since a small cluster never fills a part.
func (c *Current) dropRecords(now time.Time) {
	expired := func(t time.Time) bool {
		old := now.Sub(t) > c.limits.Retention
		if old {
			c.dropped(t, v1.HistoryAge)
		}
		return old
	}
	for uid, r := range c.records {
		r.Attempts = slices.DeleteFunc(slices.Clone(r.Attempts), func(a v1.Attempt) bool { return expired(a.Finished.Time) })
		if c.records[uid] = r; r.Deleted == "" && len(r.Attempts) == 0 || r.Deleted != "" && expired(r.Deleted.Time()) {
			delete(c.records, uid)
		}
	}
}

// dropped moves the start of the complete record to after the time of what was dropped.
func (c *Current) dropped(at time.Time, limit v1.HistoryLimit) {
	if since := at.Add(time.Second); since.After(c.index.Since.Time) {
		c.index.Since, c.index.DroppedFor = metav1.NewTime(since), limit
		c.index.Gaps = slices.DeleteFunc(c.index.Gaps, func(gap v1.HistoryGap) bool { return gap.Until.Time.Before(since) })
	}
}
