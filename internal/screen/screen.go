// Package screen writes for people at a terminal. Text from users and hosts
// stays text in all that it writes.
package screen

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/refit-operator/refit/bus"
)

const maxTextBytes = 4096

// Colour is the number of an ANSI style.
type Colour string

// The colours. Each only repeats what the text says.
const (
	Plain  Colour = ""
	Bold   Colour = "1"
	Faint  Colour = "2"
	Red    Colour = "31"
	Green  Colour = "32"
	Yellow Colour = "33"
	Cyan   Colour = "36"
)

// Screen is an output, with what is known of the terminal behind it.
type Screen struct {
	io.Writer
	// Terminal is false for a pipe or a file. Width and Height are then 0.
	Terminal      bool
	Width, Height int
	Coloured      bool
}

// On looks at an output. Colour needs a terminal, and NO_COLOR turns it off.
func On(w io.Writer) Screen {
	s := Screen{Writer: w}
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		s.Terminal, s.Coloured = true, os.Getenv("NO_COLOR") == ""
		s.Width, s.Height, _ = term.GetSize(int(file.Fd()))
	}
	return s
}

// Text makes one line of plain text.
func Text(text string) string { return bus.CleanText(text, maxTextBytes) }

// Paint colours text that is already plain.
func (s Screen) Paint(colour Colour, text string) string {
	if !s.Coloured || colour == Plain || text == "" {
		return text
	}
	return "\x1b[" + string(colour) + "m" + text + "\x1b[0m"
}

// Line prints one line of plain text.
func (s Screen) Line(format string, args ...any) {
	_, _ = fmt.Fprintln(s, Text(fmt.Sprintf(format, args...)))
}

// Cell is one field of a table.
type Cell struct {
	Text   string
	Colour Colour
}

// Row makes cells without colour.
func Row(texts ...string) []Cell {
	cells := make([]Cell, len(texts))
	for i, text := range texts {
		cells[i].Text = text
	}
	return cells
}

// Table aligns rows as kubectl does, and returns the lines.
func (s Screen) Table(rows ...[]Cell) string {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], utf8.RuneCountInString(Text(cell.Text)))
		}
	}
	var table strings.Builder
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			text := Text(cell.Text)
			line.WriteString(s.Paint(cell.Colour, text) + strings.Repeat(" ", widths[i]-utf8.RuneCountInString(text)+3))
		}
		table.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
	return table.String()
}
