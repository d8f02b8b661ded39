package lab

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	refitv1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab/process"
)

// These getters read caches, so they are cheap to poll, lag a little, and
// return objects that must not be changed.

// Node is nil if there is none.
func (l *Lab) Node(name string) *corev1.Node {
	node, _ := l.kube.Core().V1().Nodes().Lister().Get(name)
	return node
}

// Status is that of the node's NodeUpdate, and zero if there is none.
func (l *Lab) Status(node string) refitv1.NodeUpdateStatus {
	if update, err := l.refit.Refit().V1().NodeUpdates().Lister().Get(node); err == nil {
		return update.Status
	}
	return refitv1.NodeUpdateStatus{}
}

// Policy is nil if there is none.
func (l *Lab) Policy(name string) *refitv1.UpdatePolicy {
	policy, _ := l.refit.Refit().V1().UpdatePolicies().Lister().Get(name)
	return policy
}

// Ledger is zero if there is none.
func (l *Lab) Ledger() refitv1.UpdateLedgerSpec {
	if ledger, err := l.refit.Refit().V1().UpdateLedgers().Lister().Get(refitv1.LedgerName); err == nil {
		return ledger.Spec
	}
	return refitv1.UpdateLedgerSpec{}
}

// Suspects lists those of every rollout in the ledger.
func (l *Lab) Suspects() (suspects []refitv1.Suspect) {
	for _, policy := range l.Ledger().Policies {
		for _, rollout := range policy.Rollouts {
			suspects = append(suspects, rollout.Suspects...)
		}
	}
	return suspects
}

// Pods lists the pods of a workload by name or, given "", all pods.
func (l *Lab) Pods(app string) []*corev1.Pod {
	selector := labels.Everything()
	if app != "" {
		selector = labels.SelectorFromSet(labels.Set{AppLabel: app})
	}
	pods, _ := l.kube.Core().V1().Pods().Lister().List(selector)
	return sortByName(pods)
}

func sortByName[T metav1.Object](objects []T) []T {
	slices.SortFunc(objects, func(a, b T) int { return strings.Compare(a.GetName(), b.GetName()) })
	return objects
}

// sleep is false if the lab ended first.
func (l *Lab) sleep(d time.Duration) bool {
	select {
	case <-l.ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// Wait polls until done is true. If the time runs out, the error shows the fleet.
func (l *Lab) Wait(what string, done func() bool) error {
	deadline := time.Now().Add(l.options.Timeout)
	// Polling a large fleet takes CPU from the work that is waited for.
	interval := max(25*time.Millisecond, time.Duration(len(l.options.Nodes))*100*time.Microsecond)
	for !done() {
		l.check(l.Err())
		if time.Now().After(deadline) {
			return fmt.Errorf("waited %s for %s\n%s", l.options.Timeout, what, l.Fleet())
		}
		if !l.sleep(interval) {
			return fmt.Errorf("cannot wait for %s: %w", what, context.Cause(l.ctx))
		}
	}
	return nil
}

// WaitForNode waits until a node shows the phase and the reason, either of
// which may be empty. To wait for a step that passes quickly, hold it open.
func (l *Lab) WaitForNode(node string, phase refitv1.Phase, reason refitv1.Reason) (status refitv1.NodeUpdateStatus, err error) {
	err = l.Wait(fmt.Sprintf("node %s to be %s %s", node, phase, reason), func() bool {
		status = l.Status(node)
		return status.Phase != "" && (phase == "" || status.Phase == phase) && (reason == "" || status.Reason == reason)
	})
	return status, err
}

// WaitForPolicy waits for a condition of a policy's present generation. The reason may be empty.
func (l *Lab) WaitForPolicy(name, condition string, status metav1.ConditionStatus, reason refitv1.Reason) (found metav1.Condition, err error) {
	// The cache may not have the caller's last edit yet.
	live, err := l.Refit.RefitV1().UpdatePolicies().Get(l.ctx, name, metav1.GetOptions{})
	if err != nil {
		return found, fmt.Errorf("cannot read policy %s: %w", name, err)
	}
	err = l.Wait(fmt.Sprintf("policy %s to be %s=%s %s", name, condition, status, reason), func() bool {
		policy := l.Policy(name)
		if policy == nil || policy.UID != live.UID {
			return false
		}
		c := meta.FindStatusCondition(policy.Status.Conditions, condition)
		if c != nil {
			found = *c
		}
		return c != nil && c.ObservedGeneration >= live.Generation && c.Status == status && (reason == "" || c.Reason == string(reason))
	})
	return found, err
}

// WaitUntilUpdated waits until the nodes, or all if none is named, have
// rebooted, are up to date and have no grant.
func (l *Lab) WaitUntilUpdated(nodes ...string) error {
	if len(nodes) == 0 {
		for _, host := range l.Hosts() {
			nodes = append(nodes, host.Name)
		}
	}
	return l.Wait(strings.Join(nodes, ", ")+" to be updated", func() bool {
		return !slices.ContainsFunc(nodes, func(node string) bool {
			status := l.Status(node)
			return l.Host(node).Reboots() == 0 || status.Phase != refitv1.PhaseUpToDate || status.Version != l.Host(node).Version() ||
				slices.ContainsFunc(l.Ledger().Grants, func(grant refitv1.Grant) bool { return grant.Node == node })
		})
	})
}

// Fleet describes every node, policy, grant, suspect and troubled pod.
func (l *Lab) Fleet() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "NODE\tHOST\tREBOOTS\tCORDONED\tPHASE\tVERSION\tTARGET\tREASON\tMESSAGE")
	for _, host := range l.Hosts() {
		state, cordoned, s := host.Version(), "deleted", l.Status(host.Name)
		if host.Off() {
			state = "off"
		}
		if node := l.Node(host.Name); node != nil {
			cordoned = fmt.Sprint(node.Spec.Unschedulable)
		}
		_, _ = fmt.Fprintf(table, "%s\t%s\t%d\t%s\t%s\t%s\t%s\t%s\t%s\n", host.Name, state, host.Reboots(), cordoned, s.Phase, s.Version, s.Target, s.Reason, s.Message)
	}
	_ = table.Flush()
	policies, _ := l.refit.Refit().V1().UpdatePolicies().Lister().List(labels.Everything())
	for _, policy := range sortByName(policies) {
		fmt.Fprintf(&text, "policy %s: %s\n", policy.Name, policy.Status.Progress)
		for _, c := range policy.Status.Conditions {
			fmt.Fprintf(&text, "  %s=%s %s: %s\n", c.Type, c.Status, c.Reason, c.Message)
		}
	}
	for _, grant := range l.Ledger().Grants {
		fmt.Fprintf(&text, "grant %s: %s in step %s, undo %v, failure %v\n", grant.ID, grant.Node, grant.Step, grant.Undo, grant.Failure)
	}
	for _, s := range l.Suspects() {
		fmt.Fprintf(&text, "suspect %s: %s on %s, in stage %s since %s; failed on %v, ran on %v, failed elsewhere %d times\n",
			s.Name, s.Symptom, s.Node, s.Stage, s.StageSince.Format(time.TimeOnly), s.FailedOn, s.RanOn, s.FailedElsewhere)
	}
	for _, pod := range l.Pods("") {
		if deleted := pod.DeletionTimestamp != nil; deleted || !PodReady(pod) {
			fmt.Fprintf(&text, "pod %s/%s on %q: %s, ready %t, deleted %t\n", pod.Namespace, pod.Name, pod.Spec.NodeName, pod.Status.Phase, PodReady(pod), deleted)
		}
	}
	return text.String()
}

// Logs returns the last lines of every service's and agent's log.
func (l *Lab) Logs(lines int) string {
	var text strings.Builder
	logs, _ := os.ReadDir(l.LogDir())
	for _, log := range logs {
		if tail := process.Tail(l.path("logs", log.Name()), lines); tail != "" {
			fmt.Fprintf(&text, "--- %s\n%s\n", log.Name(), tail)
		}
	}
	return text.String()
}

// ApplyPolicy creates or replaces an UpdatePolicy, given the YAML of its spec.
func (l *Lab) ApplyPolicy(name, spec string) error {
	if strings.TrimSpace(spec) == "" {
		spec = "{}"
	}
	_, err := l.Apply(l.ctx, fmt.Sprintf("apiVersion: refit.dev/v1\nkind: UpdatePolicy\nmetadata: {name: %q}\nspec:\n  %s\n",
		name, strings.ReplaceAll(spec, "\n", "\n  ")))
	return err
}
