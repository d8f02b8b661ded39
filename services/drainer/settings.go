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

// drainSettings says how to drain: the policy's settings, adjusted by the task.
type drainSettings struct {
	*drain.Settings
	overdue, quarantine, hold bool
}

// readSettings returns tasks.ErrNotYet if the cached policy is older than the task, or the error of an
// invalid policy.
func readSettings(task *bus.DrainTask, policies func(name string) *v1.UpdatePolicy) (drainSettings, error) {
	if task == nil {
		task = &bus.DrainTask{}
	}
	read := policy.Default()
	if task.Policy.Name != "" {
		pol := policies(task.Policy.Name)
		if pol == nil || pol.Generation < task.Policy.Generation {
			return drainSettings{}, tasks.ErrNotYet
		}
		// During a rollback, only the scheduler knows whether spec.version is valid.
		spec := pol.Spec
		spec.Version = v1.VersionPolicy{}
		var err error
		if read, err = policy.Read(spec); err != nil {
			return drainSettings{}, err
		}
	}
	if task.Quarantine {
		// A quarantined node's ready pods stay, and still need their traffic. Its failing pods should not wait.
		read.Drain.LoadBalancerDelay, read.Drain.Delay = 0, 0
	}
	return drainSettings{Settings: &read.Drain, overdue: task.Overdue, quarantine: task.Quarantine, hold: task.Hold}, nil
}

func (o drainSettings) at(ownNamespace string, began, now time.Time) drain.Drain {
	d := o.At(ownNamespace, began, now)
	d.Overdue, d.Quarantine = o.overdue, o.quarantine
	return d
}

// deleteOptions names the pod's UID, so that a StatefulSet's new pod of the same name is not evicted.
func (o drainSettings) deleteOptions(pod *cluster.Pod) *metav1.DeleteOptions {
	options := &metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &pod.UID}}
	if o.GracePeriod != nil {
		// With zero, the pod's object would go while its containers still run.
		options.GracePeriodSeconds = new(max(1, int64((*o.GracePeriod+time.Second-1)/time.Second)))
	}
	return options
}
