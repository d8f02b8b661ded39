package dashboard

import (
	"strings"

	"github.com/refit-operator/refit/cmd/refit/internal/status"
	"github.com/refit-operator/refit/cmd/refit/internal/term"
)

// tone is the name of a style in the page. Like a terminal's colour, it says nothing that the text does not.
type tone string

const (
	bad  tone = "bad"
	warn tone = "warn"
)

var tones = map[term.Colour]tone{term.Red: bad, term.Yellow: warn, term.Green: "good", term.Cyan: "busy"}

type cell struct {
	Text string `json:"text"`
	Tone tone   `json:"tone,omitempty"`
}

func cellOf(c term.Cell) cell { return cell{term.Text(c.Text), tones[c.Colour]} }

func plain(text string) cell { return cell{Text: term.Text(text)} }

type field struct {
	Label string `json:"label"`
	cell
}

func fieldsOf(lines []status.Field) (fields []field) {
	for _, line := range lines {
		fields = append(fields, field{strings.TrimSuffix(line.Label, ":"), cellOf(line.Cell)})
	}
	return fields
}

type table struct {
	Title  string   `json:"title"`
	Header []string `json:"header"`
	Rows   [][]cell `json:"rows"`
}

// tableOf takes the header from the first row.
func tableOf(title string, rows [][]term.Cell) table {
	t := table{Title: title, Rows: make([][]cell, len(rows)-1)}
	for _, c := range rows[0] {
		t.Header = append(t.Header, c.Text[:1]+strings.ToLower(c.Text[1:]))
	}
	for i, row := range rows[1:] {
		for _, c := range row {
			t.Rows[i] = append(t.Rows[i], cellOf(c))
		}
	}
	return t
}
