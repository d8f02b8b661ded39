package bottlerocket

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// status waits until no command is running. It notes what a prepare wrote,
// because the next command erases that.
func (d *Driver) status(ctx context.Context) (status, error) {
	var poll poller
	for {
		current, err := get[status](ctx, d, "/updates/status")
		if hasCode(err, http.StatusLocked) {
			if err := poll.wait(ctx); err != nil {
				return status{}, fmt.Errorf("cannot wait for the host's update lock: %w", err)
			}
			continue
		}
		// There is no status before the first command of a boot.
		if err != nil && !hasCode(err, http.StatusNotFound) {
			return status{}, err
		}
		return current, d.noteWritten(current.written(d.storedState.Written))
	}
}

// run starts a command and waits for its outcome. The host gives commands no
// ID, so a new timestamp with the right type is all that marks it as ours.
func (d *Driver) run(ctx context.Context, c command) (status, error) {
	const tries = 3
	for range tries {
		before, err := d.start(ctx, c)
		if err != nil {
			return status{}, err
		}
		after, err := d.status(ctx)
		switch {
		case err != nil:
			return status{}, err
		case c == activate && after.State == stateReady, c == deactivate && after.State == stateStaged:
			return after, nil
		case after.Last.Timestamp == before.Last.Timestamp || after.Last.Command != c:
			// The worker died, or another client's command overwrote the outcome.
			continue
		case !after.Last.succeeded():
			return status{}, fmt.Errorf("the host's %s command failed: %s", c, cmp.Or(strings.TrimSpace(after.Last.Stderr), "no cause given"))
		case c == activate || c == deactivate:
			return status{}, fmt.Errorf("the host's %s command left it in state %s", c, after.State)
		}
		return after, nil
	}
	return status{}, fmt.Errorf("the host's %s command left no outcome, %d times", c, tries)
}

func (d *Driver) start(ctx context.Context, c command) (before status, err error) {
	var poll poller
	for {
		if before, err = d.status(ctx); err != nil {
			return before, err
		}
		if _, err = d.call(ctx, http.MethodPost, c.path(), nil); !hasCode(err, http.StatusLocked) {
			return before, err
		}
		if err := poll.wait(ctx); err != nil {
			return before, fmt.Errorf("cannot wait for the host's update lock: %w", err)
		}
	}
}

// refreshUntil refreshes until the status shows that new settings have reached
// the updater, or they have had ample time to. It returns the last status.
func (d *Driver) refreshUntil(ctx context.Context, settled func(status) bool) (status, error) {
	deadline := time.Now().Add(10 * d.config.SettleTime)
	poll := poller{delay: d.config.SettleTime / 100}
	for {
		late := time.Now().After(deadline)
		current, err := d.run(ctx, refresh)
		if err != nil || late || settled(current) {
			return current, err
		}
		if err := poll.wait(ctx); err != nil {
			return status{}, fmt.Errorf("cannot wait for the host to apply its settings: %w", err)
		}
	}
}
