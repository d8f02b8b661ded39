package service

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"
)

// quietFor is how long a repeated warning is suppressed.
const quietFor = time.Minute

// NewLog returns a logger that logs the same warning about the same node at most once a minute.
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
	return slog.New(quietHandler{handler, &warnings{seen: map[string]warning{}}}), nil
}

type quietHandler struct {
	slog.Handler
	warnings *warnings
}

func (h quietHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return quietHandler{h.Handler.WithAttrs(attrs), h.warnings}
}

func (h quietHandler) WithGroup(name string) slog.Handler {
	return quietHandler{h.Handler.WithGroup(name), h.warnings}
}

func (h quietHandler) Handle(ctx context.Context, record slog.Record) error {
	if record.Level >= slog.LevelWarn {
		suppressed, due := h.warnings.note(record.Message, nodeOf(record), record.Time)
		if !due {
			return nil
		}
		if suppressed > 0 {
			record.AddAttrs(slog.Int("repeats", suppressed))
		}
	}
	return h.Handler.Handle(ctx, record)
}

func nodeOf(record slog.Record) (node string) {
	record.Attrs(func(attr slog.Attr) bool {
		if attr.Key == "node" {
			node = attr.Value.String()
		}
		return node == ""
	})
	return node
}

// maxNodesPerWarning keeps an outage, in which all nodes fail alike, from filling the log.
const maxNodesPerWarning = 5

type warning struct {
	logged     time.Time
	suppressed int
	// nodes are the nodes that it was logged for since then, and earlier those of the minute before.
	nodes, earlier []string
}

type warnings struct {
	mu   sync.Mutex
	seen map[string]warning
}

// maxWarnings bounds the memory that libraries with varying messages can take.
const maxWarnings = 1000

func (c *warnings) note(message, node string, now time.Time) (suppressed int, due bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	last := c.seen[message]
	if now.Sub(last.logged) < quietFor {
		// The last place is kept for a node that was not logged in the minute before.
		room := maxNodesPerWarning - len(last.nodes)
		if due = !slices.Contains(last.nodes, node) && (room > 1 || room == 1 && !slices.Contains(last.earlier, node)); due {
			last.nodes = append(last.nodes, node)
		} else {
			last.suppressed++
		}
		c.seen[message] = last
		return 0, due
	}
	if len(c.seen) >= maxWarnings {
		clear(c.seen)
	}
	c.seen[message] = warning{logged: now, nodes: []string{node}, earlier: last.nodes}
	return last.suppressed, true
}
