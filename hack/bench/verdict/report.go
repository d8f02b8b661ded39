package main

import (
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/refit-operator/refit/hack/bench/verdict/world"
)

// column is one planner's part of the report.
type column struct {
	rule string
	outcomes
}

func report(out io.Writer, columns []column) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, "\nMeasure\tTarget")
	for _, c := range columns {
		fmt.Fprint(table, "\t", c.rule)
	}
	for _, m := range measures {
		fmt.Fprint(table, "\n", m.name, "\t", m.target)
		for _, c := range columns {
			fmt.Fprint(table, "\t", m.of(c.outcomes))
		}
	}
	fmt.Fprintln(table)
	for _, c := range columns {
		breakDown(table, c)
	}
	listMisses(table, columns[0])
	table.Flush()
}

func breakDown(table io.Writer, c column) {
	fmt.Fprintf(table, "\nBad releases, %s\tShowed in time\tStopped\tBarred\tNo node started after\tPods kept down\n", c.rule)
	row := func(name string, t test) {
		if all := c.where(bad).where(t); len(all) > 0 {
			shown := all.where(stoppable)
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", name, all.share(stoppable), shown.share(stopped), shown.share(barred), shown.share(wentNoFurther), all.total(keptDown))
		}
	}
	for _, kind := range world.BadKinds {
		row(string(kind), func(o world.Outcome) bool { return o.Kind == kind })
	}
	row("share-of-starts, of containers", func(o world.Outcome) bool { return o.RestartCures })
	row("share-of-starts, of pods", func(o world.Outcome) bool { return o.Kind == world.ShareOfStarts && !o.RestartCures })
	row("all but a share of containers", func(o world.Outcome) bool { return !o.RestartCures })
	row("any kind, at once", func(o world.Outcome) bool { return !o.Late })
	row("any kind, after the soak", func(o world.Outcome) bool { return o.Late })

	fmt.Fprintf(table, "\nGood releases, %s\tBarred or stopped\tBarred\tTime added, median\n", c.rule)
	for _, noise := range world.NoiseNames() {
		if all := c.where(good).where(func(o world.Outcome) bool { return o.Noise == noise }); len(all) > 0 {
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", noise, all.share(needsPerson), all.share(barred), all.addedTime(0.5))
		}
	}
}

func listMisses(table io.Writer, c column) {
	list := func(title string, misses outcomes) {
		if len(misses) > 0 {
			fmt.Fprintf(table, "\n%s, %s:\n", title, c.rule)
		}
		for _, o := range misses {
			fmt.Fprintf(table, "  --trace %d --only %s\t%d nodes, %s\t%s\t", o.Seed, o.Kind, o.Nodes, o.Noise, o.StoppedBy)
			if bad(o) {
				fmt.Fprintf(table, "%s; %d started after", o.Release, o.RebootsAfter)
			}
			fmt.Fprintln(table)
		}
	}
	list("Good releases barred or stopped", c.where(good).where(needsPerson))
	list("Bad releases barred before they broke anything", c.where(bad).where(barred).where(not(barRight)))
	list("Bad releases not stopped", c.where(stoppable).where(not(stopped)))
	list("Bad releases stopped only after more nodes started", c.where(stoppable).where(stopped).where(not(wentNoFurther)))
	list("Releases with pods kept down", c.where(func(o world.Outcome) bool { return o.KeptDown > 0 }))
	list("Releases with pods left failing", c.where(func(o world.Outcome) bool { return o.LeftFailing > 0 }))
}
