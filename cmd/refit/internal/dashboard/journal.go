package dashboard

import (
	"crypto/rand"
	"reflect"
	"time"
)

const (
	// recordEvery bounds the cost of many open pages.
	recordEvery = 200 * time.Millisecond
	// maxDeleted is how many deleted nodes are remembered, for pages that have yet to hear of them.
	maxDeleted = 1000
)

// update brings a page from the revision that it has to the newest.
type update struct {
	// Run tells the revisions of one process from those of the next.
	Run      string `json:"run"`
	Revision int    `json:"revision"`
	// Time is what the data describes. Lost says why it stands still.
	Time time.Time `json:"time"`
	Lost string    `json:"lost,omitempty"`
	// Whole is set if Nodes replaces all that the page has.
	Whole    bool      `json:"whole,omitempty"`
	Overview *overview `json:"overview,omitempty"`
	Nodes    []row     `json:"nodes,omitempty"`
	Deleted  []string  `json:"deleted,omitempty"`
}

type revised[T any] struct {
	value    T
	revision int
}

// journal remembers in which revision each thing last changed, so that a page gets only what is new to it.
type journal struct {
	run      string
	revision int
	// oldest is the first revision from which a page can be brought up to date.
	oldest   int
	recorded time.Time
	overview revised[*overview]
	rows     map[string]revised[row]
	deleted  map[string]int
}

func newJournal() *journal {
	return &journal{run: rand.Text(), rows: map[string]revised[row]{}, deleted: map[string]int{}}
}

func (j *journal) due(now time.Time) bool { return now.Sub(j.recorded) >= recordEvery }

func (j *journal) record(o *overview, rows map[string]row, now time.Time) {
	j.revision, j.recorded = j.revision+1, now
	if !reflect.DeepEqual(o, j.overview.value) {
		j.overview = revised[*overview]{o, j.revision}
	}
	for name, r := range rows {
		if j.rows[name].value != r {
			j.rows[name] = revised[row]{r, j.revision}
			delete(j.deleted, name)
		}
	}
	for name := range j.rows {
		if _, exists := rows[name]; !exists {
			delete(j.rows, name)
			j.deleted[name] = j.revision
		}
	}
	if len(j.deleted) > maxDeleted {
		clear(j.deleted)
		j.oldest = j.revision
	}
}

func (j *journal) since(run string, revision int) update {
	u := update{Run: j.run, Revision: j.revision, Whole: run != j.run || revision < j.oldest}
	if u.Whole || j.overview.revision > revision {
		u.Overview = j.overview.value
	}
	for _, r := range j.rows {
		if u.Whole || r.revision > revision {
			u.Nodes = append(u.Nodes, r.value)
		}
	}
	for name, deleted := range j.deleted {
		if !u.Whole && deleted > revision {
			u.Deleted = append(u.Deleted, name)
		}
	}
	return u
}
