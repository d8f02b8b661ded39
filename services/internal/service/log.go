package service

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"sync"
	"time"
)

// quietFor is how long a repeated complaint is held back.
const quietFor = time.Minute

// NewLog returns a logger that says the same warning at most once a minute.
func NewLog(w io.Writer, level, format string) (*slog.Logger, error) {
	var threshold slog.Level
	if threshold.UnmarshalText([]byte(level)) != nil {
		return nil, fmt.Errorf("--log-level is %q: use debug, info, warn or error", level)
	}
	options := &slog.HandlerOptions{Level: threshold}
	var handler slog.Handler
	switch strings.ToLower(format) {
	case "text":
		handler = slog.NewTextHandler(w, options)
	case "json":
		handler = slog.NewJSONHandler(w, options)
	default:
		return nil, fmt.Errorf("--log-format is %q: use text or json", format)
	}
	return slog.New(quietHandler{handler, &complaints{seen: map[string]complaint{}}}), nil
}

type quietHandler struct {
	slog.Handler
	complaints *complaints
}

func (h quietHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return quietHandler{h.Handler.WithAttrs(attrs), h.complaints}
}

func (h quietHandler) WithGroup(name string) slog.Handler {
	return quietHandler{h.Handler.WithGroup(name), h.complaints}
}

func (h quietHandler) Handle(ctx context.Context, record slog.Record) error {
	if record.Level >= slog.LevelWarn {
		heldBack, due := h.complaints.note(record.Message, record.Time)
		if !due {
			return nil
		}
		if heldBack > 0 {
			record.AddAttrs(slog.Int("repeats", heldBack))
		}
	}
	return h.Handler.Handle(ctx, record)
}

type complaint struct {
	said     time.Time
	heldBack int
}

type complaints struct {
	mu   sync.Mutex
	seen map[string]complaint
}

// maxComplaints bounds the memory that libraries with varying messages can take.
const maxComplaints = 1000

func (c *complaints) note(message string, now time.Time) (heldBack int, due bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	last := c.seen[message]
	if now.Sub(last.said) < quietFor {
		c.seen[message] = complaint{last.said, last.heldBack + 1}
		return 0, false
	}
	if len(c.seen) >= maxComplaints {
		clear(c.seen)
	}
	c.seen[message] = complaint{said: now}
	return last.heldBack, true
}
