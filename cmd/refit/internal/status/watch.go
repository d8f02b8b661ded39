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

// ErrStopped ends a watch until done whose rollout cannot go on without a person.
var ErrStopped = errors.New("the rollout has stopped")

// Display shows a watch.
type Display interface {
	// changed follows each change after the first refresh.
	changed(c change, now time.Time) error
	refresh(s *Snapshot, status Status) error
	close(status Status)
}

// Watch shows one policy, or all, until ctx ends or, if asked, their rollouts do.
func Watch(ctx context.Context, client *kubeclient.Client, only string, untilDone bool, display Display) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if err := checkName(ctx, client, only); err != nil {
		return err
	}
	tty, onTerminal := display.(*terminal)
	feed, snapshot, err := follow(ctx, client, onTerminal)
	if err != nil {
		return err
	}
	suspended := make(chan os.Signal, 1)
	if onTerminal {
		signal.Notify(suspended, syscall.SIGTSTP)
		defer signal.Stop(suspended)
	}
	var status Status
	shown, dirty, end := false, true, ending{}
	defer func() {
		if shown {
			display.close(status)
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
			lost := feed.link.fault()
			if !feed.complete() {
				if lost != nil {
					return fmt.Errorf("cannot load the fleet: %w", lost)
				}
				continue
			}
			if only != "" && snapshot.Policies[only] == nil {
				return fmt.Errorf("policy %s was deleted", only)
			}
			if dirty || now.Sub(status.Time) >= time.Second {
				if status, dirty = snapshot.Status(only, now), false; lost != nil {
					status.Stale = slices.Insert(status.Stale, 0, "lost the cluster, and trying again: "+lost.Error())
				}
			}
			shown = true
			if err := display.refresh(snapshot, status); err != nil {
				return err
			}
			if done, err := end.reached(status); untilDone && done {
				return err
			}
		}
	}
}

// ending decides when a watch until done is over. It has the policies that it saw with an open rollout.
type ending map[string]bool

func (e ending) note(c change) {
	if policy, ok := c.object.(*v1.UpdatePolicy); ok && slices.ContainsFunc(policy.Status.Rollouts, isOpen) {
		e[policy.Name] = true
	}
}

func (e ending) reached(status Status) (bool, error) {
	if len(status.Policies) == 0 {
		return true, errors.New("the cluster has no UpdatePolicy to wait for: " + writeAPolicy)
	}
	// A status from before a resume still shows the halt.
	if slices.ContainsFunc(status.Policies, func(p Policy) bool { return p.current && (p.Halted || p.Reason == v1.ReasonInvalidPolicy) }) {
		return true, ErrStopped
	}
	return len(status.Stale) == 0 && !slices.ContainsFunc(status.Policies, e.underWay), nil
}

// underWay also holds for a rollout that has yet to open, so that a new policy is not done at once.
func (e ending) underWay(p Policy) bool {
	switch {
	case p.Finish != nil, p.Counts.Updating > 0, len(p.InFlight) > 0:
		return true
	case p.upToDate != int(p.Counts.UpToDate):
		// The statuses of a policy and of its nodes are written apart.
		return true
	case e[p.Name]:
		return false
	}
	return p.Counts.UpToDate < p.Counts.Total
}
