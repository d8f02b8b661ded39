package report

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/refit-operator/refit/cmd/refit/internal/history"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// WriteTogether renders each policy's open rollouts, or else its last, on one timeline. A target chooses each policy's last rollout of that version.
func WriteTogether(w io.Writer, policies []*v1.UpdatePolicy, target string, nodes history.Nodes, now time.Time) error {
	var parts []page
	for _, policy := range policies {
		for _, rollout := range latest(policy, target, now) {
			parts = append(parts, newPage(policy, rollout, nodes, now))
		}
	}
	switch {
	case len(parts) > 0:
		return joined(parts, nodes, now).write(w)
	case target != "":
		return fmt.Errorf(`no policy has a rollout to %q: "refit history" lists those that they keep`, target)
	default:
		return errors.New(`no policy has had a rollout: "refit status" says what they wait for`)
	}
}

// latest has one rollout for each target, since the groups that share a target share a page.
func latest(policy *v1.UpdatePolicy, target string, now time.Time) (chosen []history.Rollout) {
	for _, r := range history.Rollouts(policy) {
		listed := slices.ContainsFunc(chosen, func(other history.Rollout) bool { return other.Target == r.Target })
		if !listed && (target == "" || target == r.Target) && (len(chosen) == 0 || r.Finished == nil || sideBySide(chosen[0], r, now)) {
			chosen = append(chosen, r)
		}
	}
	return chosen
}

func joined(parts []page, nodes history.Nodes, now time.Time) page {
	p := page{Now: now, Parts: parts, Missing: nodes.Missing}
	p.Started, p.Finished = parts[0].Started, parts[0].Finished
	seen, listed := map[[2]string]bool{}, map[nodeID]int{}
	for i, part := range parts {
		p.include(part.Rollout)
		p.Forgotten += max(0, part.Forgotten)
		for _, u := range part.updates {
			// A rollback belongs to the rollout that it leaves, and to the one that goes back.
			if key := [2]string{u.Node, u.Grant}; !seen[key] {
				seen[key], p.updates = true, append(p.updates, u)
			}
		}
		for _, m := range part.Members {
			// A node that two of its policy's rollouts cover counts once, under the one that did most to it.
			if at, ok := listed[nodeID{m.Name, m.UID}]; !ok {
				listed[nodeID{m.Name, m.UID}], p.Members = len(p.Members), append(p.Members, m)
			} else if m.Fate < p.Members[at].Fate {
				p.Members[at] = m
			}
		}
		for _, o := range part.Overrides {
			if !slices.ContainsFunc(p.Overrides, func(other v1.OverrideRecord) bool { return other.Name == o.Name && other.UID == o.UID }) {
				p.Overrides = append(p.Overrides, o)
			}
		}
		if i > 0 && parts[i-1].Policy == part.Policy {
			continue
		}
		if p.statuses = append(p.statuses, part.statuses...); part.Halt != "" {
			p.Halt += fmt.Sprintf("Policy %s is halted: %s. ", part.Policy, part.Halt)
		}
	}
	slices.SortStableFunc(p.updates, func(a, b history.Update) int { return a.Started.Compare(b.Started) })
	slices.SortStableFunc(p.Overrides, func(a, b v1.OverrideRecord) int { return a.Started.Compare(b.Started.Time) })
	p.Groups, p.Borrowed = nil, p.borrowedMeanwhile(nodes)
	p.summarize()
	for _, c := range p.Charts {
		for i, r := range c.Rows {
			if r.policy != "" {
				c.Rows[i].Name = r.policy + " · " + r.Name
			}
		}
	}
	return p
}
