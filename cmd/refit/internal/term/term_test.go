package term

import "testing"

func TestProseFoldsOnlyWhereATerminalHasRoom(t *testing.T) {
	const whole = "Next:   Refit tries again after 10 minutes, doubling up to a day.\n"
	row := Row("Next:", "Refit tries again after 10 minutes, doubling up to a day.")
	for width, want := range map[int]string{
		0:  whole,
		27: whole,
		42: "Next:   Refit tries again after 10\n        minutes, doubling up to a day.\n",
		43: "Next:   Refit tries again after 10 minutes,\n        doubling up to a day.\n",
		80: whole,
	} {
		s := Screen{Width: width}
		if table, paragraph := s.Folded(row), s.Paragraph("Next:   ", row[1].Text); table != want || paragraph != want || s.Table(row) != whole {
			t.Errorf("in %d columns: got %q, %q and %q", width, table, paragraph, s.Table(row))
		}
	}
}
