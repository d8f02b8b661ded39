// Package observer checks Refit's promises from outside. It records what the API server and the hosts
// saw, and checks that record afterwards. It only reads the cluster, shares no code with the services,
// and trusts nothing that they report.
package observer

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"

	refitv1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	refitinformers "github.com/refit-operator/refit/pkg/generated/informers/externalversions"
	"github.com/refit-operator/refit/test/lab/controlplane"
)

// Namespace holds Refit's pods and accounts.
const Namespace = "refit-system"

// Observer records one run.
type Observer struct {
	plane *controlplane.ControlPlane
	audit *controlplane.Audit

	mu       sync.Mutex
	history  history
	pods     map[types.UID]*podLife
	lastSeen map[types.UID]int64
	allowed  []Violation
}

// Start records from the factories' watches. The caller starts the factories afterwards.
func Start(plane *controlplane.ControlPlane, kube informers.SharedInformerFactory, refit refitinformers.SharedInformerFactory) (*Observer, error) {
	audit, err := plane.OpenAudit()
	if err != nil {
		return nil, err
	}
	o := &Observer{plane: plane, audit: audit, pods: map[types.UID]*podLife{}, lastSeen: map[types.UID]int64{}}
	o.history.listed = map[types.UID]int64{}
	for _, informer := range []cache.SharedIndexInformer{
		kube.Core().V1().Nodes().Informer(), kube.Core().V1().Pods().Informer(),
		refit.Refit().V1().UpdatePolicies().Informer(), refit.Refit().V1().UpdateLedgers().Informer(),
		refit.Refit().V1().NodeUpdates().Informer(), refit.Refit().V1().UpdateOverrides().Informer(),
		refit.Refit().V1().UpdateBudgets().Informer(), refit.Refit().V1().MaintenanceRequests().Informer(),
	} {
		if _, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
			AddFunc:    func(object any) { o.record(object, false) },
			UpdateFunc: func(_, object any) { o.record(object, false) },
			DeleteFunc: func(object any) { o.record(object, true) },
		}); err != nil {
			return nil, fmt.Errorf("cannot start the observer: %w", err)
		}
	}
	return o, nil
}

// revision reads a resourceVersion. The lab has one etcd, so these order the
// writes of all kinds.
func revision(resourceVersion string) int64 {
	number, _ := strconv.ParseInt(resourceVersion, 10, 64)
	return number
}

func (o *Observer) record(object any, deleted bool) {
	if tombstone, ok := object.(cache.DeletedFinalStateUnknown); ok {
		object = tombstone.Obj
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	h, meta := &o.history, object.(metav1.Object)
	at := moment{time: time.Now(), revision: revision(meta.GetResourceVersion())}
	o.lastSeen[meta.GetUID()] = at.revision
	switch object := object.(type) {
	case *corev1.Node:
		h.nodes = append(h.nodes, version[*corev1.Node]{at, object, deleted})
	case *refitv1.UpdatePolicy:
		h.policies = append(h.policies, version[*refitv1.UpdatePolicy]{at, object, deleted})
	case *refitv1.NodeUpdate:
		h.updates = append(h.updates, version[*refitv1.NodeUpdate]{at, object, deleted})
	case *refitv1.UpdateOverride:
		h.overrides = append(h.overrides, version[*refitv1.UpdateOverride]{at, object, deleted})
	case *refitv1.UpdateBudget:
		h.budgets = append(h.budgets, version[*refitv1.UpdateBudget]{at, object, deleted})
	case *refitv1.MaintenanceRequest:
		h.borrowings = append(h.borrowings, version[*refitv1.MaintenanceRequest]{at, object, deleted})
	case *refitv1.UpdateLedger:
		if deleted {
			object = &refitv1.UpdateLedger{}
		}
		h.seeGrants(object.Spec.Grants, at.time)
		h.seeVerdicts(object.Spec, at)
	case *corev1.Pod:
		if o.pods[object.UID] == nil {
			o.pods[object.UID] = &podLife{created: at.time}
			h.pods = append(h.pods, o.pods[object.UID])
		}
		o.pods[object.UID].see(object, at, deleted)
	}
}

// Reboot records that a host obeyed a reboot. The host must stay up until it
// returns, so that the live lists show what the reboot would kill.
func (o *Observer) Reboot(ctx context.Context, name string) {
	r := reboot{time: time.Now(), name: name}
	node, nodeErr := o.plane.Kube.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	pods, podsErr := o.plane.Kube.CoreV1().Pods("").List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName=" + name})
	o.mu.Lock()
	defer o.mu.Unlock()
	if nodeErr == nil && podsErr == nil {
		r.cordoned = node.Spec.Unschedulable
		for i := range pods.Items {
			r.pods = append(r.pods, &pods.Items[i])
		}
	} else {
		// The API server or the Node is gone, so use the last version that was seen.
		for _, v := range o.history.nodes {
			if v.object.Name == name {
				r.cordoned = v.object.Spec.Unschedulable
			}
		}
		for _, life := range o.history.pods {
			if life.pod.Spec.NodeName == name && life.gone.IsZero() {
				r.pods = append(r.pods, life.pod)
			}
		}
	}
	o.history.reboots = append(o.history.reboots, r)
}

// Exited records that a service or an agent ended by itself.
func (o *Observer) Exited(name string, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.history.exits = append(o.history.exits, Violation{Exit, name, err.Error()})
}

// Allow excuses the breaches of a rule that a test brings about on purpose.
// The subjects are those of Violation.
func (o *Observer) Allow(rule Rule, subjects ...string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, subject := range subjects {
		o.allowed = append(o.allowed, Violation{Rule: rule, Subject: subject})
	}
}

// ExpectFailed says that these nodes must end the run still cordoned by Refit.
func (o *Observer) ExpectFailed(nodes ...string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.history.failed = append(o.history.failed, nodes...)
}

// Requests returns the audit log of the run so far, also while the API server is away.
func (o *Observer) Requests() ([]controlplane.Request, error) { return o.audit.Requests() }

// Report judges the run so far as if it had ended.
func (o *Observer) Report(ctx context.Context) (Report, error) {
	if err := o.catchUp(ctx); err != nil {
		return Report{}, fmt.Errorf("the observer cannot catch up: %w", err)
	}
	o.mu.Lock()
	h := o.history.clone()
	allowed := slices.Clone(o.allowed)
	o.mu.Unlock()
	// Read after the watches, so that the log names the author of each version.
	err := o.audit.Flush(ctx)
	if err == nil {
		h.requests, err = o.audit.Requests()
	}
	if err != nil {
		return Report{}, err
	}
	report := h.judge()
	report.Violations = slices.DeleteFunc(report.Violations, func(v Violation) bool {
		return slices.Contains(allowed, Violation{Rule: v.Rule, Subject: v.Subject})
	})
	return report, nil
}

// catchUp waits until the watches have shown the present Nodes, pods and ledger.
func (o *Observer) catchUp(ctx context.Context) error {
	nodes, err := o.plane.Kube.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	pods, err := o.plane.Kube.CoreV1().Pods("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	ledgers, err := o.plane.Refit.RefitV1().UpdateLedgers().List(ctx, metav1.ListOptions{})
	if apierrors.IsNotFound(err) {
		// An uninstall has deleted the CRD.
		ledgers, err = &refitv1.UpdateLedgerList{}, nil
	}
	if err != nil {
		return err
	}
	return wait.PollUntilContextTimeout(ctx, 10*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
		o.mu.Lock()
		defer o.mu.Unlock()
		return !slices.ContainsFunc(nodes.Items, func(n corev1.Node) bool { return o.lastSeen[n.UID] < revision(n.ResourceVersion) }) &&
			!slices.ContainsFunc(ledgers.Items, func(l refitv1.UpdateLedger) bool { return o.lastSeen[l.UID] < revision(l.ResourceVersion) }) &&
			!slices.ContainsFunc(pods.Items, func(p corev1.Pod) bool { return o.lastSeen[p.UID] < revision(p.ResourceVersion) }), nil
	})
}
