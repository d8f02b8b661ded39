package main

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"time"
	"unicode"

	"golang.org/x/term"

	"github.com/refit-operator/refit/test/lab"
)

// display prints each event from the bus. On a terminal it also keeps a table
// of the nodes below them.
type display struct {
	lab     *lab.Lab
	started time.Time
	printed int
	// tableLines is the height of the table that is on the screen.
	tableLines int
}

func showLive(l *lab.Lab, started time.Time) (stop func()) {
	d := &display{lab: l, started: started}
	stopping := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		for {
			select {
			case <-stopping:
				d.draw(false)
				return
			case <-time.After(150 * time.Millisecond):
				d.draw(true)
			}
		}
	})
	return func() {
		close(stopping)
		running.Wait()
	}
}

func (d *display) draw(withTable bool) {
	var frame strings.Builder
	if d.tableLines > 0 {
		fmt.Fprintf(&frame, "\x1b[%dA\x1b[J", d.tableLines)
		d.tableLines = 0
	}
	events := d.lab.Events()
	for _, e := range events[d.printed:] {
		frame.WriteString(printable(fmt.Sprintf("%5.1fs  %-8s %-17s %s",
			max(0, e.Time.Sub(d.started).Seconds()), e.Node.Name+e.Topic.Policy, e.Reason, e.Message)) + "\n")
	}
	d.printed = len(events)

	width, height, err := term.GetSize(int(os.Stdout.Fd()))
	if table := d.table(); withTable && err == nil && width > 1 && height > len(table) && os.Getenv("TERM") != "dumb" {
		for _, line := range table {
			// A wrapped line would put the next redraw out of step.
			fmt.Fprintf(&frame, "%.*s\n", width-1, printable(line))
		}
		d.tableLines = len(table)
	}
	fmt.Print(frame.String())
}

func (d *display) table() []string {
	const row = "%-8s %-10s %-8s %-8s %-18s %s"
	lines := []string{"", fmt.Sprintf(row, "NODE", "PHASE", "VERSION", "TARGET", "REASON", "MESSAGE")}
	for _, host := range d.lab.Hosts() {
		s := d.lab.Status(host.Name)
		lines = append(lines, fmt.Sprintf(row, host.Name, s.Phase, s.Version, s.Target, s.Reason, s.Message))
	}
	return lines
}

func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text)
}
