package status

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/refit-operator/refit/cmd/refit/internal/term"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

var update = flag.Bool("update", false, "write the golden files")

func golden(t *testing.T, name, text string) {
	t.Helper()
	path := "testdata/" + name + ".golden"
	if *update {
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if diff := cmp.Diff(string(want), text); err != nil || diff != "" {
		t.Errorf("%s: %v (-want +got):\n%s", path, err, diff)
	}
}

func largeFleet() *Snapshot {
	s := newSnapshot()
	newPool(s, "workers", 50).nightly().done(2100).add(48, v1.PhaseDraining, v1.ReasonEvicting).queued(2848).
		add(1, v1.PhaseBlocked, v1.ReasonDrainTimeout).add(3, v1.PhaseUnknown, v1.ReasonAgentAbsent)
	return s
}

// scatteredFleet has 5,000 nodes in 40 policies and 60 zones, with one failure in the last of each.
func scatteredFleet() *Snapshot {
	s := newSnapshot()
	for i := range 39 {
		newPool(s, fmt.Sprintf("pool-%02d", i), 1).done(3 * i).queued(125 - 3*i)
	}
	newPool(s, "pool-39", 2).done(123).add(1, v1.PhaseDraining, v1.ReasonEvicting).add(1, v1.PhaseFailed, v1.ReasonDidNotReturn).is(v1.PolicyHalted, v1.ReasonNodeFailed)
	for i := range 5000 {
		s.Zones[fmt.Sprintf("node-%04d", i)] = fmt.Sprintf("a-rather-long-region-rack-%02d", i*60/5000)
	}
	return s
}

func draw(s *Snapshot, width, height int) []string {
	return frame(term.Screen{Width: width, Height: height}, s.Summarize("", noon), s.zones(""))
}

func TestFiveThousandNodes(t *testing.T) {
	golden(t, "large-frame", strings.Join(draw(largeFleet(), 80, 24), "\n")+"\n")
	golden(t, "scattered-frame", strings.Join(draw(scatteredFleet(), 80, 24), "\n")+"\n")
	golden(t, "large-status", largeFleet().Summarize("", noon).Text(term.Screen{}))
}

func TestAStatusFitsEightyColumns(t *testing.T) {
	for row := range strings.Lines(largeFleet().Summarize("", noon).Text(term.Screen{Width: 80})) {
		if len(strings.TrimSuffix(row, "\n")) > 80 {
			t.Errorf("too wide: %q", row)
		}
	}
}

func TestTheManualShowsARealFrame(t *testing.T) {
	page, err := os.ReadFile("../../../../docs/guides/watching.md")
	if want := strings.Join(draw(largeFleet(), 80, 24), "\n"); err != nil || !strings.Contains(string(page), want) {
		t.Errorf("%v: docs/guides/watching.md should show:\n%s", err, want)
	}
}

func TestAFrameFitsAnyScreen(t *testing.T) {
	for _, s := range []*Snapshot{newSnapshot(), largeFleet(), scatteredFleet()} {
		status, zones := s.Summarize("", noon), func() []zone { return s.zones("") }
		for _, width := range []int{1, 5, 40, 80, 300} {
			for _, height := range []int{1, 2, 5, 10, 24, 100} {
				rows := frame(term.Screen{Width: width, Height: height}, status, zones())
				for _, row := range rows {
					if len(rows) > height || utf8.RuneCountInString(row) > width {
						t.Fatalf("%dx%d has %d rows, one of them %q", width, height, len(rows), row)
					}
				}
			}
		}
	}
}

func TestOneNodeAmongThousandsShowsInAnyMap(t *testing.T) {
	for _, rows := range []int{1, 2, 10, 70} {
		lines, drawn := zoneMap(scatteredFleet().zones(""), 80, rows), ""
		for _, l := range lines[:len(lines)-1] {
			drawn += l.draw(term.Screen{Width: 80})
		}
		if len(lines) > rows+1 || strings.Count(drawn, "X") != 1 || strings.Count(drawn, ">") != 1 {
			t.Errorf("in %d rows: %s", rows, drawn)
		}
	}
}

func BenchmarkFrameOfFiveThousandNodes(b *testing.B) {
	s := largeFleet()
	for b.Loop() {
		draw(s, 80, 24)
	}
}
