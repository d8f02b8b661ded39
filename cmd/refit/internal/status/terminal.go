package status

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/refit-operator/refit/cmd/refit/internal/term"
)

const (
	// enterScreen takes the alternate screen, hides the cursor, and keeps wide characters from wrapping a row.
	enterScreen = "\x1b[?1049h\x1b[?25l\x1b[?7l"
	leaveScreen = "\x1b[?7h\x1b[?25h\x1b[?1049l"
	home        = "\x1b[H"
	clearRow    = "\x1b[2K"
	clearBelow  = "\x1b[J"
)

type terminal struct {
	out   term.Screen
	only  string
	shown string
}

// OnTerminal redraws a whole screen, and leaves the last status behind as text.
func OnTerminal(out term.Screen, only string) Display { return &terminal{out: out, only: only} }

func (*terminal) changed(change, time.Time) error { return nil }

func (t *terminal) refresh(s *Snapshot, summary Summary) error {
	out := term.On(t.out.Writer)
	resized := out.Width != t.out.Width || out.Height != t.out.Height
	t.out = out
	// A serial console reports no size.
	out.Width, out.Height = cmp.Or(out.Width, 80), cmp.Or(out.Height, 24)
	rows := frame(out, summary, s.zones(t.only))
	text := home + clearRow + strings.Join(rows, "\r\n"+clearRow)
	if len(rows) < out.Height {
		text += "\r\n" + clearBelow
	}
	if text == t.shown && !resized {
		return nil
	}
	prefix := ""
	if t.shown == "" {
		prefix = enterScreen
	}
	t.shown = text
	if _, err := io.WriteString(out, prefix+text); err != nil {
		return fmt.Errorf("cannot draw: %w", err)
	}
	return nil
}

func (t *terminal) close(summary Summary) {
	t.leave()
	_, _ = io.WriteString(t.out, summary.Text(t.out))
}

// leave gives the screen back. The next refresh takes it again.
func (t *terminal) leave() {
	if t.shown != "" {
		_, _ = io.WriteString(t.out, leaveScreen)
		t.shown = ""
	}
}
