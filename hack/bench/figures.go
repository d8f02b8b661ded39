package main

import (
	"fmt"
	"io"
	"text/tabwriter"
)

// figure is one result. An ideal or a target of zero means that there is none.
type figure struct {
	measure, unit string
	got           float64
	// ideal is what the same work would take if Refit and the control plane cost nothing.
	ideal float64
	// target is the most that got should be.
	target float64
}

func (b *bench) record(figures ...figure) { b.figures = append(b.figures, figures...) }

func mebibytes(bytes uint64) float64 { return float64(bytes) / (1 << 20) }

func printFigures(out io.Writer, figures []figure) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "MEASURE\tMEASURED\tIDEAL\tTARGET")
	for _, f := range figures {
		var ideal, target string
		if f.ideal > 0 {
			ideal = f.show(f.ideal)
		}
		if f.target > 0 {
			if target = f.show(f.target) + ", met"; f.got > f.target {
				target = f.show(f.target) + ", MISSED"
			}
		}
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", f.measure, f.show(f.got), ideal, target)
	}
	_ = table.Flush()
}

func (f figure) show(value float64) string {
	number := fmt.Sprintf("%.3g", value)
	if value >= 100 {
		number = fmt.Sprintf("%.0f", value)
	}
	if f.unit == "" {
		return number
	}
	return number + " " + f.unit
}
