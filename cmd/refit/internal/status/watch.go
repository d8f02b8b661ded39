package status

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/refit-operator/refit/cmd/refit/internal/kubeclient"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// refreshEvery bounds the cost of a busy fleet, and is how soon a resize shows. A refresh makes no request.
const refreshEvery = 200 * time.Millisecond

// ErrStopped ends a watch with --until-done when the rollout cannot go on without a person.
var ErrStopped = errors.New("the rollout has stopped")

// Display shows a watch.
type Display interface {
	// changed is called for each change after the first refresh.
	changed(c change, now time.Time) error
	refresh(s *Snapshot, summary Summary) error
	close(summary Summary)
}

// Watch shows one policy, or all, until ctx ends or, if asked, their rollouts do.
func Watch(ctx context.Context, client *kubeclient.Client, only string, untilDone bool, display Display) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if err := checkName(ctx, client, only); err != nil {
		return err
	}
	tty, onTerminal := display.(*terminal)
	feed, scope := newFeed(), statuses
	if onTerminal {
		scope = nodeLabels
	}
	client, err := feed.observed(client)
	if err != nil {
		return err
	}
	snapshot, err := feed.follow(ctx, client, scope)
	if err != nil {
		return err
	}
	suspended := make(chan os.Signal, 1)
	if onTerminal {
		signal.Notify(suspended, syscall.SIGTSTP)
		defer signal.Stop(suspended)
	}
	var summary Summary
	shown, dirty, end := false, true, completion{}
	defer func() {
		if shown {
			display.close(summary)
		}
	}()
	ticker := time.NewTicker(refreshEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			if untilDone {
				return errors.New("interrupted before the rollout ended")
			}
			return nil
		case <-suspended:
			if err := tty.suspend(ctx); err != nil {
				return err
			}
		case c := <-feed.changes:
			snapshot.apply(c)
			end.note(c)
			if dirty = true; shown {
				if err := display.changed(c, time.Now()); err != nil {
					return err
				}
			}
		case now := <-ticker.C:
			lost := feed.health.fault()
			if !feed.complete() {
				if lost != nil {
					return fmt.Errorf("cannot load the nodes and policies: %w", lost)
				}
				continue
			}
			if only != "" && snapshot.Policies[only] == nil {
				return fmt.Errorf("policy %s was deleted", only)
			}
			if dirty || now.Sub(summary.Time) >= time.Second {
				if summary, dirty = snapshot.Summarize(only, now), false; lost != nil {
					summary.Stale = slices.Insert(summary.Stale, 0, "lost the connection to the cluster, and trying again: "+lost.Error())
				}
			}
			shown = true
			if err := display.refresh(snapshot, summary); err != nil {
				return err
			}
			if done, err := end.reached(summary); untilDone && done {
				return err
			}
		}
	}
}

// completion decides when a watch with --until-done is over. It holds the policies that were seen with
// an open rollout.
type completion map[string]bool

func (e completion) note(c change) {
	if policy, ok := c.object.(*v1.UpdatePolicy); ok && slices.ContainsFunc(policy.Status.Rollouts, isOpen) {
		e[policy.Name] = true
	}
}

func (e completion) reached(summary Summary) (bool, error) {
	if len(summary.Policies) == 0 {
		return true, errors.New("the cluster has no UpdatePolicy to wait for: " + writeAPolicy)
	}
	// A status from before a resume still shows the halt.
	if slices.ContainsFunc(summary.Policies, func(p Policy) bool { return p.current && (p.Halted || p.Reason == v1.ReasonInvalidPolicy) }) {
		return true, ErrStopped
	}
	return len(summary.Stale) == 0 && !slices.ContainsFunc(summary.Policies, e.inProgress), nil
}

// inProgress reports whether a policy still has work. That includes a rollout which has yet to open,
// so that a new policy is not done at once.
func (e completion) inProgress(p Policy) bool {
	switch {
	case p.Finish != nil, int(p.Counts.Updating) > p.borrowed(), len(p.InFlight) > p.borrowed():
		return true
	case p.upToDate != int(p.Counts.UpToDate):
		// The statuses of a policy and of its nodes are written separately, and do not agree yet.
		return true
	case e[p.Name]:
		return false
	}
	return int(p.Counts.UpToDate)+p.borrowed() < int(p.Counts.Total)
}
