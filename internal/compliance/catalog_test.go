package compliance

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/patchset"
	"github.com/refit-operator/refit/internal/version"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const (
	group = "dnf/rhel-9/x86_64"
	day   = 24 * time.Hour
)

var start = time.Date(2027, time.January, 1, 0, 0, 0, 0, time.UTC)

// offer takes words such as ssl:1:2, for an update from 1 to 2, and ssl:1:2:Low for a security update with
// the advisory SA-ssl-2 of CVE-ssl-2. The rating "-" is for one without an advisory.
func offer(words string) *patchset.List {
	var list bus.UpdateList
	for word := range strings.FieldsSeq(words) {
		parts := strings.Split(word, ":")
		list.Updates = append(list.Updates, bus.Update{Package: bus.Package{Name: parts[0], Arch: "x86_64", Version: parts[2]}, Installed: parts[1], Security: len(parts) > 3})
		if id := parts[0] + "-" + parts[2]; len(parts) > 3 && parts[3] != "-" {
			list.Advisories = append(list.Advisories, bus.Advisory{ID: "SA-" + id, Severity: parts[3], CVEs: []string{"CVE-" + id}, Packages: parts[:1]})
		}
	}
	return patchset.ListOf(list)
}

// history has a host with each list in turn, one a day. Each list is its own ID.
func history(lists ...string) *Catalog {
	c := New(group)
	for i, words := range lists {
		c = Read(c.WithLists(map[string]HostList{words: {offer(words), 1}}, start.Add(time.Duration(i)*day)).Stored())
	}
	return c
}

func TestSinceWhenAHostLacksAnUpdate(t *testing.T) {
	for name, tc := range map[string]struct {
		lists []string
		want  string
	}{
		"RatingsInAnySpelling":       {[]string{"a:1:2:CRITICAL b:1:2:high c:1:2:Medium d:1:2:low e:1:2:None"}, "Critical=0 Important=0 Moderate=0 Low=0 Security=0"},
		"ALaterVersion":              {[]string{"ssl:1:2:-", "ssl:1:3:-"}, "Security=0"},
		"AnOlderHost":                {[]string{"ssl:2:3:-", "ssl:1:4:-"}, "Security=0"},
		"ANewerHostWithTheSameOffer": {[]string{"ssl:1:3:-", "ssl:2:3:-"}, "Security=0"},
		"AHostThatHasTheEarlierOne":  {[]string{"ssl:1:2:-", "ssl:2:3:-"}, "Security=1"},
		"AHostPatchedInBetween":      {[]string{"ssl:1:2:-", "ssl:1:3:-", "ssl:2:3:-"}, "Security=1"},
		"AndAgain":                   {[]string{"ssl:1:2", "ssl:1:3", "ssl:2:3", "ssl:2:4", "ssl:3:4"}, "Other=3"},
		"AVersionInBetween":          {[]string{"ssl:1:3", "ssl:2:4"}, "Other=0"},
		"InTheManagersOwnOrder":      {[]string{"ssl:9:10:-", "ssl:10:11:-"}, "Security=1"},
		"AnInventedVersion":          {[]string{"ssl:1:99:-", "ssl:1:2:-"}, "Security=1"},
		"AnotherPackage":             {[]string{"ssl:1:2:-", "curl:1:2:-"}, "Security=1"},
		"AFixOnTopOfAnotherUpdate":   {[]string{"ssl:1:2", "ssl:1:3:Critical"}, "Critical=1 Other=0"},
		"AWorseFixOnTop":             {[]string{"ssl:1:2:Low", "ssl:1:3:Critical"}, "Critical=1"},
		"ARatingThatIsRaised":        {[]string{"ssl:1:2:Low", "ssl:1:2:Critical"}, "Critical=0"},
		"ARatingThatOneHostInvents":  {[]string{"ssl:1:2:Critical", "ssl:1:2:Low"}, "Low=0"},
	} {
		t.Run(name, func(t *testing.T) {
			c := history(tc.lists...)
			var got []string
			for severity, since := range c.LackOfPackages(c.List(tc.lists[len(tc.lists)-1]), patchset.Selection{Updates: v1.UpdatesAll}).Since {
				if !since.IsZero() {
					got = append(got, fmt.Sprintf("%s=%d", Severity(severity), since.Sub(start)/day))
				}
			}
			if strings.Join(got, " ") != tc.want {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}

func TestTheFirstDeadlineToEndCounts(t *testing.T) {
	since := Since{Critical: start.Add(20 * day), Low: start, Other: start.Add(-day)}
	for _, tc := range []struct {
		deadlines   Deadlines
		due, length time.Duration
	}{
		{Deadlines{Critical: 3 * day, Low: 90 * day}, 23 * day, 3 * day},
		{Deadlines{Critical: 3 * day, Low: 10 * day, Moderate: day}, 10 * day, 10 * day},
	} {
		if due, length := since.Due(tc.deadlines); due.Sub(start) != tc.due || length != tc.length {
			t.Errorf("under %v it is due at %v, after %v", tc.deadlines, due, length)
		}
	}
	if due, _ := since.Due(Deadlines{Moderate: day}); !due.IsZero() {
		t.Errorf("with no deadline for what it lacks, it is due at %v", due)
	}
}

func storedBytes(t *testing.T, c *Catalog) int {
	t.Helper()
	data, err := json.Marshal(c.Stored())
	if err != nil {
		t.Fatal(err)
	}
	return len(data)
}

func manyUpdates(prefix string, count int) (words string) {
	var b strings.Builder
	for i := range count {
		fmt.Fprintf(&b, "%s-package-%d:3.0.7-27.el9_4:3.0.7-28.el9_4:Low ", prefix, i)
	}
	return b.String()
}

func TestACatalogFitsOneObjectAndKeepsWhatMostHostsLack(t *testing.T) {
	const common = "ssl:1:2:Critical"
	c, current := history("old:1:2:Low", common), map[string]HostList{common: {Hosts: 100}}
	for i := range 20 {
		id := fmt.Sprint("host", i)
		current[id] = HostList{offer(manyUpdates(id, 1000)), 1}
	}
	for i := range 5000 {
		current[fmt.Sprintf("%032d", i)] = HostList{offer(common), 1}
	}
	c = c.WithLists(current, start.Add(9*day))
	for id := range current {
		if c.List(id) == nil {
			t.Fatalf("the scheduler forgets list %s, which a host has", id)
		}
	}
	if size := storedBytes(t, c); size > 1<<20 {
		t.Errorf("it takes %d bytes", size)
	}
	stored := Read(c.Stored())
	if lack := stored.LackOfPackages(stored.List(common), patchset.Selection{}); lack.Text != "1 security update (ssl)" || !lack.Since[Critical].Equal(start.Add(day)) {
		t.Errorf("most hosts now lack %+v", lack)
	}
}

func TestACatalogForgetsItsOldestEntries(t *testing.T) {
	var lists []string
	for i := range 12 {
		lists = append(lists, manyUpdates(fmt.Sprint("day", i), 500))
	}
	c := history(lists...)
	if first, last := c.updates[0].Package, c.updates[len(c.updates)-1].Package; strings.HasPrefix(first, "day0") || !strings.HasPrefix(last, "day11") || len(c.updates) < 1900 {
		t.Errorf("it has %d updates, from %s to %s", len(c.updates), first, last)
	}

	images := New("bottlerocket/aws-k8s-1.34/x86_64")
	for i := range 2 * maxVersions {
		images = images.WithVersions(Versions{Offered: map[string]time.Time{"1.0.0": start, fmt.Sprintf("2.%d.0", i): start.Add(day)}}, version.Order{})
	}
	if len(images.updates) != maxVersions || images.updates[0].To != "1.0.0" {
		t.Errorf("it has %d versions, from %s", len(images.updates), images.updates[0].To)
	}
}

func TestAListThatWasEditedByHandIsLeftOut(t *testing.T) {
	spec := history("ssl:1:2:Low").Stored()
	if spec.Updates = nil; Read(spec).List("ssl:1:2:Low") != nil {
		t.Error("a list names an update that is not there")
	}
}
