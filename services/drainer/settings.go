package drainer

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/drain"
	"github.com/refit-operator/refit/internal/policy"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/services/tasks"
)

// orders is how a task and its policy say to drain.
type orders struct {
	*drain.Settings
	overdue, quarantine bool
}

// readOrders returns tasks.ErrNotYet, or the policy's fault.
func readOrders(task *bus.DrainTask, policies func(name string) *v1.UpdatePolicy) (orders, error) {
	if task == nil {
		task = &bus.DrainTask{}
	}
	read := policy.Default()
	if task.Policy.Name != "" {
		pol := policies(task.Policy.Name)
		if pol == nil || pol.Generation < task.Policy.Generation {
			return orders{}, tasks.ErrNotYet
		}
		var err error
		if read, err = policy.Read(pol.Spec); err != nil {
			return orders{}, err
		}
	}
	if task.Quarantine {
		// Its ready pods stay, and still need their traffic. Its failing pods should not wait.
		read.Drain.LoadBalancerDelay, read.Drain.Delay = 0, 0
	}
	return orders{Settings: &read.Drain, overdue: task.Overdue, quarantine: task.Quarantine}, nil
}

func (o orders) at(ownNamespace string, began, now time.Time) drain.Drain {
	d := o.At(ownNamespace, began, now)
	d.Overdue, d.Quarantine = o.overdue, o.quarantine
	return d
}

// deleteOptions name the UID, which spares a StatefulSet's new pod of the same name.
func (o orders) deleteOptions(pod *cluster.Pod) *metav1.DeleteOptions {
	options := &metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &pod.UID}}
	if o.GracePeriod != nil {
		// With zero, the pod's object would go while its containers still run.
		options.GracePeriodSeconds = new(max(1, int64((*o.GracePeriod+time.Second-1)/time.Second)))
	}
	return options
}
