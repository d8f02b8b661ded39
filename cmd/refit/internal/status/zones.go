package status

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/refit-operator/refit/cmd/refit/internal/term"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// styles gives each state a glyph that needs no colour, and no font beyond ASCII.
var styles = [...]struct {
	glyph, name string
	colour      term.Colour
}{
	upToDate:  {"#", "done", term.Green},
	updating:  {">", "in flight", term.Cyan},
	failed:    {"X", "failed", term.Red},
	blocked:   {"!", "blocked", term.Yellow},
	unknown:   {"?", "unknown", term.Yellow},
	waiting:   {".", "waiting", term.Plain},
	unmanaged: {" ", "unmanaged", term.Faint},
}

// tally counts managed nodes by state.
type tally [unmanaged]int

func tallyOf(c v1.NodeCounts) tally {
	return tally{upToDate: int(c.UpToDate), updating: int(c.Updating), failed: int(c.Failed), blocked: int(c.Blocked), unknown: int(c.Unknown), waiting: int(c.Waiting)}
}

func (t tally) total() (n int) {
	for _, count := range t {
		n += count
	}
	return n
}

// cells converts counts of nodes to counts of cells. It rounds each state up, so that a single failed
// node still shows.
func (t tally) cells(nodesPerCell int) tally {
	for s := range t {
		t[s] = divideUp(t[s], nodesPerCell)
	}
	return t
}

// glyphs draws the cells from one position up to another.
func (t tally) glyphs(from, to int) (l line) {
	start := 0
	for s, count := range t {
		if n := min(to, start+count) - max(from, start); n > 0 {
			l = append(l, term.Cell{Text: strings.Repeat(styles[s].glyph, n), Colour: styles[s].colour})
		}
		start += count
	}
	return l
}

// severity is greater for nodes that someone should see first.
func (t tally) severity() []int {
	return []int{t[failed], t[updating], t[blocked], t[unknown], t[waiting]}
}

func divideUp(a, b int) int { return (a + b - 1) / b }

type zone struct {
	name string
	tally
}

// zones counts the nodes of one policy, or of all.
func (s *Snapshot) zones(only string) (zones []zone) {
	byName := map[string]tally{}
	for _, node := range s.Nodes {
		if state := node.state(); state != unmanaged && (only == "" || node.Policy == only) {
			name := cmp.Or(s.Zones[node.Name], "(no zone)")
			t := byName[name]
			t[state]++
			byName[name] = t
		}
	}
	for name, t := range byName {
		zones = append(zones, zone{name, t})
	}
	slices.SortFunc(zones, byZoneName)
	return zones
}

func byZoneName(a, b zone) int { return cmp.Compare(a.name, b.name) }

// foldZones merges the zones with the fewest problems into one, until each zone has a row.
func foldZones(zones []zone, rows int) []zone {
	if len(zones) <= rows {
		return zones
	}
	slices.SortStableFunc(zones, func(a, b zone) int { return slices.Compare(b.severity(), a.severity()) })
	kept, rest := zones[:rows-1], zone{name: text.Count(len(zones)-rows+1, "more zone")}
	for _, z := range zones[rows-1:] {
		for s, count := range z.tally {
			rest.tally[s] += count
		}
	}
	slices.SortFunc(kept, byZoneName)
	return append(kept, rest)
}

// zoneMap draws the zones in at most that many rows, and then a legend.
func zoneMap(zones []zone, width, rows int) (lines []line) {
	if len(zones) == 0 {
		return nil
	}
	zones = foldZones(zones, rows)
	nameWidth, largest := 0, 0
	for _, z := range zones {
		nameWidth, largest = max(nameWidth, len(z.name)), max(largest, z.total())
	}
	nameWidth = min(nameWidth, width/4)
	countWidth := 2*len(fmt.Sprint(largest)) + 1
	columns := max(len(tally{}), width-nameWidth-countWidth-2)
	perCell := 1 + sort.Search(largest, func(i int) bool {
		needed := 0
		for _, z := range zones {
			needed += divideUp(z.cells(i+1).total(), columns)
		}
		return needed <= rows
	})
	for _, z := range zones {
		cells := z.cells(perCell)
		label := fmt.Sprintf("%-*s %*s ", nameWidth, shorten(z.name, nameWidth), countWidth, fmt.Sprintf("%d/%d", z.tally[upToDate], z.total()))
		for from := 0; from < cells.total(); from += columns {
			lines = append(lines, append(plain(label), cells.glyphs(from, from+columns)...))
			label = strings.Repeat(" ", nameWidth+countWidth+2)
		}
	}
	return append(lines, legend(perCell))
}

func legend(perCell int) (l line) {
	for _, style := range styles[:unmanaged] {
		l = append(l, term.Cell{Text: style.glyph, Colour: style.colour}, term.Cell{Text: " " + style.name + " "})
	}
	scale := "(cell: 1 node)"
	if perCell > 1 {
		scale = fmt.Sprintf("(cell: 1-%d nodes)", perCell)
	}
	return append(l, term.Cell{Text: scale, Colour: term.Faint})
}

// shorten cuts an ASCII name to width. It keeps the end, which is where the names in one cluster differ.
func shorten(name string, width int) string {
	if len(name) <= width {
		return name
	}
	return "…" + name[len(name)-max(0, width-1):]
}
