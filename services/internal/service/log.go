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

// quietFor is how long a repeated complaint is held back.
const quietFor = time.Minute

// NewLog returns a logger that says the same warning about the same node at most once a minute.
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
		heldBack, due := h.complaints.note(record.Message, nodeOf(record), record.Time)
		if !due {
			return nil
		}
		if heldBack > 0 {
			record.AddAttrs(slog.Int("repeats", heldBack))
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

// maxNodesPerComplaint keeps an outage, in which all nodes fail alike, from filling the log.
const maxNodesPerComplaint = 5

type complaint struct {
	said     time.Time
	heldBack int
	// nodes are those that it has been said of since then. earlier are those of the minute before.
	nodes, earlier []string
}

type complaints struct {
	mu   sync.Mutex
	seen map[string]complaint
}

// maxComplaints bounds the memory that libraries with varying messages can take.
const maxComplaints = 1000

func (c *complaints) note(message, node string, now time.Time) (heldBack int, due bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	last := c.seen[message]
	if now.Sub(last.said) < quietFor {
		// A node that was named a minute ago leaves the last place to one that was not.
		room := maxNodesPerComplaint - len(last.nodes)
		if due = !slices.Contains(last.nodes, node) && (room > 1 || room == 1 && !slices.Contains(last.earlier, node)); due {
			last.nodes = append(last.nodes, node)
		} else {
			last.heldBack++
		}
		c.seen[message] = last
		return 0, due
	}
	if len(c.seen) >= maxComplaints {
		clear(c.seen)
	}
	c.seen[message] = complaint{said: now, nodes: []string{node}, earlier: last.nodes}
	return last.heldBack, true
}
