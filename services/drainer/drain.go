package drainer

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/drain"
	"github.com/refit-operator/refit/internal/nodestate"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/services/internal/worker"
	"github.com/refit-operator/refit/services/tasks"
)

// drain advances a node's drain: it cordons the node and evicts the pods that are due. While it only
// waits, it makes no API request.
func (d *Drainer) drain(ctx context.Context, ref bus.Node, task bus.Task) (bus.Result, error) {
	settings, err := readSettings(task.Drain, d.cached.Policy)
	if errors.Is(err, tasks.ErrNotYet) {
		return bus.Result{}, err
	}
	if err != nil {
		return worker.Waiting(v1.ReasonInvalidPolicy, "Nothing is evicted while the policy's "+err.Error()), nil
	}
	cached := d.cached.Node(ref.Name)
	if cached != nil && cordonComplete(cached, task.Grant, settings) {
		if now := d.observe(cached, settings); len(now.due().Pods) == 0 {
			return d.report(ref, now), nil
		}
	}

	// A node that is yet to be cordoned needs no read: the patch lands only if the cache was current.
	if cached != nil && string(cached.UID) == ref.UID && !cached.Spec.Unschedulable && cluster.GrantOn(cached) == nil && !d.written.after(cached) {
		if result, err := d.drainFrom(ctx, ref, task, settings, cached); !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
			return result, err
		}
	}
	node, err := d.uncachedNode(ctx, ref)
	if err != nil {
		return bus.Result{}, err
	}
	return d.drainFrom(ctx, ref, task, settings, node)
}

// drainFrom must be given a Node that was read before the ledger. A restore follows its ledger write
// and always writes the Node, so a cordon that comes too late gets a conflict.
func (d *Drainer) drainFrom(ctx context.Context, ref bus.Node, task bus.Task, settings drainSettings, node *corev1.Node) (bus.Result, error) {
	grant, err := d.uncachedGrant(ctx, ref, task.Grant, v1.StepDrain)
	if err != nil {
		return bus.Result{}, err
	}
	confirmed := d.runtime.Now()
	switch marked := cluster.HasGrant(node, grant.ID); {
	case marked && !node.Spec.Unschedulable:
		return worker.Failed(v1.ReasonUncordoned, "Something else uncordoned the node during its drain"), nil
	case !marked && node.Spec.Unschedulable:
		return worker.Failed(v1.ReasonCordoned, "Someone else cordoned the node first"), nil
	case !cordonComplete(node, grant.ID, settings):
		if node, err = d.cordon(ctx, node, grant, settings); refusedLabels(err) {
			return worker.Waiting(v1.ReasonLabelsRefused, "The node is not cordoned, since the installation value "+labelsValue+" lacks a key of the policy's nodeLabels.during"), nil
		} else if err != nil {
			return bus.Result{}, err
		}
		if !marked {
			d.announceCordon(ref, task, d.observe(node, settings))
		}
	}

	if grant.AwaitingWindow {
		return bus.Result{}, tasks.ErrObsolete
	}
	now := d.observe(node, settings)
	tried := d.evictAll(ctx, ref, task, settings, now.due(), confirmed)
	d.evictions.countReplacements(grant, tried, now.Now)
	after := d.observe(node, settings)
	// A wait that ended during the evictions must still get its wake-up.
	after.Now = now.Now
	return d.report(ref, after), nil
}

// cordonComplete reports whether the Node has all that cordon would write. It is false again when a
// quarantine has become a full drain, or the policy has gained a delay.
func cordonComplete(node *corev1.Node, grantID string, settings drainSettings) bool {
	grant := cluster.GrantOn(node)
	return node.Spec.Unschedulable && grant != nil && grant.ID == grantID &&
		(grant.Purpose != v1.PurposeQuarantine || settings.quarantine) &&
		(settings.LoadBalancerDelay == 0 || !nodestate.LeftBalancers(node).IsZero()) &&
		(settings.Delay == 0 || !nodestate.DelayBegan(node).IsZero())
}

func (d *Drainer) cordon(ctx context.Context, node *corev1.Node, grant *v1.Grant, settings drainSettings) (*corev1.Node, error) {
	next := nodestate.Cordoned(node, grant)
	if settings.LoadBalancerDelay > 0 {
		next = nodestate.OutOfBalancers(next, d.runtime.Now())
	}
	if settings.Delay > 0 {
		next = nodestate.Delayed(next, d.runtime.Now())
	}
	return next, d.patchNode(ctx, node, next)
}

func (d *Drainer) announceCordon(ref bus.Node, task bus.Task, s drainState) {
	message := "Cordoned the node"
	if staying := s.Staying(s.pods); len(staying) > 0 {
		message += "; these pods stay: " + text.List(cluster.Keys(staying))
	}
	d.announce(ref, task, "Cordoned", message)
}

func (d *Drainer) report(ref bus.Node, s drainState) bus.Result {
	if wait := s.wakeAfter(); wait > 0 {
		d.runtime.After(ref.Name, wait)
	}
	return s.result()
}

// observe gathers the facts about a node that carries its grant.
func (d *Drainer) observe(node *corev1.Node, settings drainSettings) drainState {
	grant, pods, now := cluster.GrantOn(node), d.cached.PodsOn(node.Name), d.runtime.Now()
	s := drainState{
		Drain: settings.at(d.namespace, grant.Started.Time, now), leftBalancers: nodestate.LeftBalancers(node), delayBegan: nodestate.DelayBegan(node),
		pods: pods, budgets: d.cached.Budgets, tried: d.evictions.of(pods), replaced: d.evictions.replacementsIn(grant), hold: settings.hold,
	}
	for _, a := range d.cached.AttachedTo(node.Name) {
		s.volumes = append(s.volumes, drain.VolumeOf(a, d.cached.ClaimOf(a.Volume)))
	}
	return s
}
