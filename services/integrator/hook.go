package integrator

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/refit-operator/refit/bus"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/services/internal/worker"
	"github.com/refit-operator/refit/services/tasks"
)

// hookRun is one run of a hook, with the update or the rollout that it is for.
type hookRun struct {
	v1.HookRun
	of v1.HookSequence
}

// id is the same whenever this run is asked for, and differs for any other.
func (h hookRun) id() string {
	return fmt.Sprintf("%.6x", sha256.Sum256(fmt.Appendf(nil, "%s/%s/%s/%d", h.of.ID, h.At, h.Name, h.Runs)))
}

// hookFacts is what a hook is told. It is the body of an HTTP hook's request.
type hookFacts struct {
	ID     string        `json:"id"`
	Hook   string        `json:"hook"`
	At     v1.HookPoint  `json:"at"`
	Policy string        `json:"policy"`
	Node   string        `json:"node,omitempty"`
	From   string        `json:"from,omitempty"`
	Target string        `json:"target,omitempty"`
	Result v1.HookResult `json:"result,omitempty"`
}

func (h hookRun) facts() hookFacts {
	facts := hookFacts{ID: h.of.ID, Hook: h.Name, At: h.At, Policy: h.of.Policy, Node: h.of.Node, From: h.of.From, Target: h.of.Target}
	if h.At.Closes() {
		facts.Result = h.of.Result
	}
	return facts
}

// hooksOf returns false if the ledger has neither a grant nor a sequence with that ID.
func hooksOf(ledger *v1.UpdateLedgerSpec, id string) (v1.HookSequence, bool) {
	if g := grantOf(ledger, id); g != nil {
		return g.HookSequence(), true
	}
	if i := slices.IndexFunc(ledger.HookSequences, func(s v1.HookSequence) bool { return s.ID == id }); i >= 0 {
		return ledger.HookSequences[i], true
	}
	return v1.HookSequence{}, false
}

// confirmHook returns tasks.ErrObsolete unless the ledger has the task's hook running.
func (i *Integrator) confirmHook(ctx context.Context, task bus.Task) (hookRun, error) {
	ledger, err := i.ledger(ctx)
	if err != nil {
		return hookRun{}, err
	}
	sequence, _ := hooksOf(ledger, task.Grant)
	for _, h := range sequence.Hooks {
		if h.State == v1.HookRunning && h.Name == task.Hook.Name && string(h.At) == task.Hook.At && h.Runs == task.Hook.Run {
			return hookRun{h, sequence}, nil
		}
	}
	return hookRun{}, tasks.ErrObsolete
}

func (i *Integrator) runHook(ctx context.Context, task bus.Task, p progress) (_ bus.Result, pause time.Duration, _ error) {
	hook, err := i.confirmHook(ctx, task)
	if err == nil {
		err = i.stopEarlierJobs(ctx, hook)
	}
	switch waited := i.runtime.Now().Sub(p.began); {
	case err != nil:
		return bus.Result{}, 0, err
	case hook.Job != nil:
		result, err := i.runJob(ctx, task, hook, waited)
		return result, pollAfter(waited), err
	case hook.HTTP != nil:
		return i.call(ctx, hook), max(time.Second, pollAfter(waited)), nil
	default:
		return worker.Failed(v1.ReasonHookFailed, "It has neither a job nor an http"), 0, nil
	}
}
