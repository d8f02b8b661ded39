package nodehistory

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/stored"
)

const day = 24 * time.Hour

var start = time.Date(2027, 1, 4, 0, 0, 0, 0, time.UTC)

func minute(n int) time.Time { return start.Add(time.Duration(n) * time.Minute) }

// status is a node's nth status. Each attempt is named after the minute in which it finished.
func status(uid string, n int64, attempts ...int) v1.NodeRecord {
	r := v1.NodeRecord{Name: uid, UID: types.UID(uid), Stamp: v1.Stamp{Term: 1, Sequence: n}, Last: v1.NodeFacts{Version: fmt.Sprint("v", n)}}
	for _, m := range attempts {
		r.Attempts = append(r.Attempts, v1.Attempt{Grant: fmt.Sprint(m), Finished: metav1.NewTime(minute(m)), Cause: v1.Cause{Reason: v1.ReasonUpdated}})
	}
	return r
}

func deleted(r v1.NodeRecord, at time.Time) v1.NodeRecord {
	r.Deleted = v1.TimestampOf(at)
	return r
}

// store is the objects of a cluster, and its clock.
type store struct {
	t       testing.TB
	limits  Limits
	now     time.Time
	current v1.NodeHistorySpec
	parts   map[string][]byte
	writes  int
}

func newStore(t testing.TB) *store {
	return &store{t: t, limits: DefaultLimits(400 * day), now: start, parts: map[string][]byte{}}
}

func recordsOf(list ...v1.NodeRecord) Records {
	records := Records{}
	for _, r := range list {
		records.Add(r)
	}
	return records
}

func (s *store) write(list ...v1.NodeRecord) {
	for news, first := recordsOf(list...), true; first || len(news) > 0; first = false {
		change := Open(s.current, s.limits, start).Apply(news, time.Time{}, s.now)
		if change.Create != nil {
			s.parts[change.Create.Name] = change.Create.Spec.Records
		}
		for _, name := range change.Delete {
			delete(s.parts, name)
		}
		if news = change.Left; change.Current != nil {
			s.current, s.writes = *change.Current, s.writes+1
		}
	}
}

// pass moves the clock, with the writes of an idle status writer.
func (s *store) pass(d time.Duration) {
	s.now = s.now.Add(d)
	s.current.Index.Written = metav1.NewTime(s.now.Add(-WriteEvery))
	s.write()
}

// lines has a line for each stored record, so that a record which is stored twice shows.
func (s *store) lines() (lines []string) {
	for _, data := range append(slices.Collect(maps.Values(s.parts)), s.current.Records) {
		if err := Decode(data, "", func(r v1.NodeRecord) {
			line := r.Name
			if r.Deleted != "" {
				line += fmt.Sprintf(" deleted at %.0f on %s", r.Deleted.Time().Sub(start).Minutes(), r.Last.Version)
			}
			if r.LastSeen != "" {
				line += " unseen"
			}
			for _, a := range r.Attempts {
				line += " #" + a.Grant
			}
			lines = append(lines, line)
		}); err != nil {
			s.t.Fatal(err)
		}
	}
	return slices.Sorted(slices.Values(lines))
}

func TestWhatIsRecorded(t *testing.T) {
	unseen := deleted(status("a", 1), minute(9))
	unseen.LastSeen = v1.TimestampOf(start)
	sameFacts := status("a", 2, 1)
	sameFacts.Last = status("a", 1).Last
	for name, c := range map[string]struct {
		batches []v1.NodeRecord
		want    []string
		writes  int
	}{
		"a present node has only its attempts":     {[]v1.NodeRecord{status("a", 1), status("b", 1, 1)}, []string{"b #1"}, 2},
		"attempts outlast the last five":           {[]v1.NodeRecord{status("a", 1, 2, 1), status("a", 2, 7, 6, 5, 4, 3)}, []string{"a #7 #6 #5 #4 #3 #2 #1"}, 2},
		"a status with the same facts is no write": {[]v1.NodeRecord{status("a", 1, 1), sameFacts}, []string{"a #1"}, 1},
		"a lagging replica undoes nothing":         {[]v1.NodeRecord{status("a", 2, 2, 1), status("a", 1, 1), deleted(status("a", 1, 1), minute(3))}, []string{"a deleted at 3 on v2 #2 #1"}, 2},
		"two replicas see one deletion":            {[]v1.NodeRecord{deleted(status("a", 1, 1), minute(3)), deleted(status("a", 1, 1), minute(4))}, []string{"a deleted at 3 on v1 #1"}, 1},
		"a late status brings no node back":        {[]v1.NodeRecord{deleted(status("a", 1), minute(3)), status("a", 2, 2)}, []string{"a deleted at 3 on v2 #2"}, 2},
		"a seen deletion replaces a noticed one":   {[]v1.NodeRecord{unseen, deleted(status("a", 2), minute(10))}, []string{"a deleted at 10 on v2"}, 2},
		"a noticed deletion replaces no seen one":  {[]v1.NodeRecord{deleted(status("a", 1), minute(10)), unseen}, []string{"a deleted at 10 on v1"}, 1},
		"a deletion with no facts keeps the known": {[]v1.NodeRecord{status("a", 1), deleted(v1.NodeRecord{Name: "a", UID: "a", Stamp: v1.Stamp{Term: 2}}, minute(3))}, []string{"a deleted at 3 on v1"}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStore(t)
			s.now = minute(10)
			for _, r := range c.batches {
				s.write(r)
			}
			if diff := cmp.Diff(c.want, s.lines()); diff != "" || s.writes != c.writes {
				t.Errorf("%d writes, want %d; records (-want +got):\n%s", s.writes, c.writes, diff)
			}
		})
	}
}

func TestNothingIsRecordedTwiceAcrossParts(t *testing.T) {
	s := newStore(t)
	s.limits.PartBytes, s.now = 1, minute(10)
	s.write(status("a", 1, 1), status("b", 1, 1))
	s.write(status("a", 2, 2, 1), status("b", 1, 1))
	s.write(deleted(status("a", 2, 2, 1), minute(3)))
	if diff := cmp.Diff([]string{"a #1", "a #2", "a deleted at 3 on v2", "b #1"}, s.lines()); diff != "" {
		t.Errorf("records (-want +got):\n%s", diff)
	}
}

func TestReplicasMakeTheSamePart(t *testing.T) {
	s := newStore(t)
	s.limits.PartBytes = 1
	s.write(deleted(status("a", 1), start))
	first := Open(s.current, s.limits, start).Apply(recordsOf(deleted(status("b", 1), minute(1))), time.Time{}, minute(1))
	second := Open(s.current, s.limits, start).Apply(recordsOf(deleted(status("c", 1), minute(2))), time.Time{}, minute(2))
	if diff := cmp.Diff(first.Create, second.Create); diff != "" || first.Create == nil {
		t.Errorf("the parts differ, so the replica that loses the race leaves one behind:\n%s", diff)
	}
}

func TestWhatIsDroppedIsSaid(t *testing.T) {
	for name, c := range map[string]struct {
		limits Limits
		want   string
	}{
		"by age, from the newest records": {Limits{Retention: 36 * time.Hour, PartBytes: 1 << 20, TotalBytes: 1 << 20, Parts: 9}, "history.days"},
		"by age, from the parts":          {Limits{Retention: 36 * time.Hour, PartBytes: 1, TotalBytes: 1 << 20, Parts: 9}, "history.days"},
		"by the number of parts":          {Limits{Retention: 9 * day, PartBytes: 1, TotalBytes: 1 << 20, Parts: 1}, "size limit"},
		"by their size":                   {Limits{Retention: 9 * day, PartBytes: 1, TotalBytes: 300, Parts: 9}, "size limit"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStore(t)
			s.limits = c.limits
			for i, node := range []string{"a", "b", "c", "d"} {
				s.now, s.current.Index.Written = start.Add(time.Duration(i)*day), metav1.Time{}
				s.write(deleted(status(node, 1), s.now))
			}
			if diff := cmp.Diff([]string{"c deleted at 2880 on v1", "d deleted at 4320 on v1"}, s.lines()); diff != "" {
				t.Errorf("records (-want +got):\n%s", diff)
			}
			if notes := Lacks(s.current.Index, start.Add(day), s.now); len(notes) != 1 || !strings.Contains(notes[0], c.want) {
				t.Errorf("about the day of the last dropped node: %q", notes)
			}
			if notes := Lacks(s.current.Index, start.Add(day+time.Second), s.now); notes != nil {
				t.Errorf("about the time after it: %q", notes)
			}
		})
	}
}

func TestGapsAreSaid(t *testing.T) {
	for name, c := range map[string]struct {
		happen func(*store)
		want   string
	}{
		"an idle year":                {func(s *store) { s.pass(365 * day) }, ""},
		"a restart":                   {func(s *store) { s.now = minute(90); s.write() }, ""},
		"a downgrade, while it lasts": {func(s *store) { s.now = start.Add(day) }, "deleted after 2027-01-04T00:00:00Z are missing"},
		"a downgrade, afterwards":     {func(s *store) { s.now = start.Add(day); s.write() }, "no record from 2027-01-04T00:00:00Z to 2027-01-05T00:00:00Z"},
		"a damaged object":            {func(s *store) { s.now, s.current.Records = minute(1), []byte("x"); s.write() }, "no record from 2027-01-04T00:00:00Z to 2027-01-04T00:01:00Z"},
		"records that were discarded": {func(s *store) { s.current = *Open(s.current, s.limits, start).Apply(nil, minute(1), minute(2)).Current }, "to 2027-01-04T00:02:00Z"},
		"more gaps than are listed": {func(s *store) {
			for range 2 * maxGaps {
				s.now = s.now.Add(day)
				s.write()
			}
		}, "no record from 2027-01-04T00:00:00Z to 2027-01-25"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStore(t)
			s.write()
			c.happen(s)
			if notes := strings.Join(Lacks(s.current.Index, start, s.now), "\n"); !strings.Contains(notes, c.want) || c.want == "" && notes != "" {
				t.Errorf("got %q, want %q", notes, c.want)
			}
		})
	}
}

func TestAnIdleClusterIsWrittenOnceAnHour(t *testing.T) {
	s := newStore(t)
	for ; s.now.Before(start.Add(day)); s.now = s.now.Add(10 * time.Minute) {
		s.write(status("a", 1))
	}
	if s.writes != 24 {
		t.Errorf("%d writes in a day", s.writes)
	}
}

func TestTheStoredExampleIsReadWhole(t *testing.T) {
	for path, content := range stored.Files(t, "nodehistory.yaml") {
		var history v1.NodeHistory
		if err := yaml.Unmarshal(content, &history); err != nil {
			t.Fatal(err)
		}
		for _, data := range [][]byte{history.Spec.Records, history.Spec.Present} {
			var written, again bytes.Buffer
			reader, err := gzip.NewReader(bytes.NewReader(data))
			if err == nil {
				_, err = written.ReadFrom(reader)
			}
			if err == nil {
				err = Decode(data, "", func(r v1.NodeRecord) { again.Write(lineOf(r)) })
			}
			if diff := cmp.Diff(written.String(), again.String()); err != nil || diff != "" {
				t.Errorf("%s: %v (-stored +read):\n%s", path, err, diff)
			}
		}
	}
}

func TestAnObjectThatExpandsWithoutEndIsRefused(t *testing.T) {
	var data bytes.Buffer
	compressor, _ := gzip.NewWriterLevel(&data, gzip.BestSpeed)
	_, _ = compressor.Write(bytes.Repeat([]byte(strings.Repeat(" ", 1021)+"{}\n"), maxDecodedBytes/1024+1))
	_ = compressor.Close()
	if err := Decode(data.Bytes(), "n1", func(v1.NodeRecord) {}); err == nil {
		t.Error("it was read")
	}
}
