package status

import (
	"context"
	"errors"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/refit-operator/refit/cmd/refit/internal/kubeclient"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// clockSlack allows for a reader's clock that is ahead of the scheduler's.
const clockSlack = 15 * time.Second

var (
	// statusServices are the Deployments that keep statuses current. They are read one by one, as the role refit-on-call allows.
	statusServices = []string{kubeclient.SchedulerName, "refit-status-writer", kubeclient.BusName}
	schedulerLease = metav1.ListOptions{FieldSelector: "metadata.name=" + kubeclient.SchedulerName}
)

// Services is the state of the services that keep statuses current. What the user may not read stays
// empty, and causes no warning.
type Services struct {
	Namespace string
	// Gone is set if the cluster has the CRDs, but no scheduler.
	Gone bool
	// Ready counts the ready replicas by Deployment. It is nil if they could not be read.
	Ready map[string]int32
	Lease *coordinationv1.Lease

	// downSince has each Deployment that should have pods, and since when it has too few, if it says so.
	downSince map[string]time.Time
}

func findServices(ctx context.Context, client *kubeclient.Client) (Services, error) {
	namespace, err := client.Namespace(ctx)
	return Services{Namespace: namespace, Gone: errors.Is(err, kubeclient.ErrNotInstalled)}, err
}

func readServices(ctx context.Context, client *kubeclient.Client) Services {
	s, err := findServices(ctx, client)
	if err != nil {
		return s
	}
	s.Ready = map[string]int32{}
	for _, name := range statusServices {
		list, err := client.Kube.AppsV1().Deployments(s.Namespace).List(ctx, kubeclient.Named(name))
		if err != nil {
			s.Ready = nil
			break
		}
		for i := range list.Items {
			s.note(&list.Items[i], false)
		}
	}
	if lease, err := client.Kube.CoordinationV1().Leases(s.Namespace).Get(ctx, kubeclient.SchedulerName, metav1.GetOptions{}); err == nil {
		s.Lease = lease
	}
	return s
}

func (s *Services) note(deployment *appsv1.Deployment, deleted bool) {
	if s.Ready == nil {
		return
	}
	s.noteDowntime(deployment, deleted)
	if s.Ready[deployment.Name] = deployment.Status.ReadyReplicas; deleted {
		s.Ready[deployment.Name] = 0
	}
}

// Faults says why statuses may be stale. Each text stays the same while its cause does.
func (s Services) Faults(now time.Time) (faults []string) {
	if s.Gone {
		return []string{"the cluster has no Deployment " + kubeclient.SchedulerName}
	}
	for _, name := range statusServices {
		if ready, installed := s.Ready[name]; s.Ready != nil && ready == 0 && (installed || name != kubeclient.BusName) {
			faults = append(faults, fmt.Sprintf("Deployment %s/%s has no ready replica", s.Namespace, name))
		}
	}
	if s.Lease != nil && s.Lease.Spec.RenewTime != nil {
		lease := s.Lease.Spec
		lapses := lease.RenewTime.Add(time.Duration(ptr.Deref(lease.LeaseDurationSeconds, 0))*time.Second + clockSlack)
		if ptr.Deref(lease.HolderIdentity, "") == "" || now.After(lapses) {
			faults = append(faults, "no scheduler has held its Lease since "+Clock(lease.RenewTime.Time, now))
		}
	}
	return faults
}

// WhyNotCurrent is empty only if a policy's status is known to be current. Unlike the warnings
// of refit status, it also counts what the user may not read.
func WhyNotCurrent(ctx context.Context, client *kubeclient.Client, policy *v1.UpdatePolicy) []string {
	return append(readServices(ctx, client).doubts(time.Now()), staleStatus(policy)...)
}

func (s Services) doubts(now time.Time) []string {
	causes := s.Faults(now)
	if !s.Gone && (s.Ready == nil || s.Lease == nil) {
		causes = append(causes, "Refit's Deployments or the scheduler's Lease could not be read, which the role refit-on-call allows")
	}
	return causes
}
