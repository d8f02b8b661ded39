package dashboard

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"
	"time"
)

func TestOnlyChangesAreSent(t *testing.T) {
	j, rows := newJournal(), map[string]row{"a": {Name: "a"}, "b": {Name: "b"}, "c": {Name: "c"}}
	j.record(&overview{}, rows, time.Time{})
	first := j.since("an earlier process", 7)
	if !first.Whole || len(first.Nodes) != 3 || first.Overview == nil {
		t.Errorf("at first: got %+v", first)
	}
	rows["a"] = row{Name: "a", Version: "2"}
	delete(rows, "b")
	j.record(&overview{}, rows, time.Time{})
	if u := j.since(first.Run, first.Revision); u.Whole || u.Overview != nil || len(u.Nodes) != 1 || u.Nodes[0] != rows["a"] || fmt.Sprint(u.Deleted) != "[b]" {
		t.Errorf("after a change: got %+v", u)
	}
}

func TestAPageCatchesUpHoweverSeldomItAsks(t *testing.T) {
	for _, every := range []int{1, 3, 40} {
		random, j, rows, page := rand.New(rand.NewPCG(1, 1)), newJournal(), map[string]row{}, map[string]row{}
		var last update
		for step := range 200 {
			for range 200 {
				name := fmt.Sprint(random.IntN(3 * maxDeleted))
				if rows[name] = (row{Name: name, Version: fmt.Sprint(step)}); random.IntN(2) == 0 {
					delete(rows, name)
				}
			}
			if j.record(&overview{}, rows, time.Time{}); step%every > 0 {
				continue
			}
			if last = j.since(last.Run, last.Revision); last.Whole {
				clear(page)
			}
			for _, name := range last.Deleted {
				delete(page, name)
			}
			for _, r := range last.Nodes {
				page[r.Name] = r
			}
			if !maps.Equal(page, rows) || len(j.deleted) > maxDeleted {
				t.Fatalf("asking every %d steps, the page is wrong at step %d", every, step)
			}
		}
	}
}
