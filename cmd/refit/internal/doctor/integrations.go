package doctor

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"

	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/drain"
)

// The ClusterRoles that an administrator binds to the integrator, in each namespace that it may work in.
const (
	hooksRole     = "refit-hooks"
	surgeRole     = "refit-surge"
	spareRoomRole = "refit-spare-room"
)

type binding struct{ role, namespace string }

type jobHook struct {
	// name is policy/hook.
	name    string
	cronJob cache.ObjectName
}

func (f *Facts) jobHooks() (hooks []jobHook) {
	for _, pol := range f.policies.got {
		for _, hook := range pol.Spec.Hooks {
			if hook.Job != nil {
				hooks = append(hooks, jobHook{pol.Name + "/" + hook.Name, cache.NewObjectName(hook.Job.Namespace, hook.Job.CronJob)})
			}
		}
	}
	return hooks
}

// underSurge yields the long-running pods that a drain would evict, and that their policy's drain.surge selects.
func (f *Facts) underSurge(yield func(*cluster.Pod) bool) {
	for pod, d := range f.leaving {
		if pod.Owner == cluster.OwnerService && d.Surge.Match(pod) && !yield(pod) {
			return
		}
	}
}

// surges reports whether a pod gets a replacement before its eviction, as far as could be read.
func (f *Facts) surges(pod *cluster.Pod, d drain.Drain) bool {
	return d.Surge.Match(pod) && f.surge.got.Of(pod, f.namespace) == "" && !f.unbound(binding{surgeRole, pod.Namespace})
}

func (f *Facts) unbound(b binding) bool {
	answer, asked := f.bound[b]
	return asked && answer.err == nil && !answer.got
}

// neededBindings leaves out Refit's own namespace, where no binding would help.
func (f *Facts) neededBindings() (needed []binding) {
	need := func(b binding) {
		if b.namespace != f.namespace && !slices.Contains(needed, b) {
			needed = append(needed, b)
		}
	}
	for _, hook := range f.jobHooks() {
		need(binding{hooksRole, hook.cronJob.Namespace})
	}
	for _, pol := range f.policies.got {
		if room := pol.Spec.Drain.SpareRoom; room != nil {
			need(binding{spareRoomRole, room.Namespace})
		}
	}
	for pod := range f.underSurge {
		if pod.OfDeployment() {
			need(binding{surgeRole, pod.Namespace})
		}
	}
	return needed
}

var withoutRole = map[string]string{
	hooksRole:     "a hook's Job cannot be created",
	surgeRole:     "pods under drain.surge get no replacement before their eviction",
	spareRoomRole: "drains go on without spare room",
}

// checkIntegrations finds what keeps hooks, surge and spare room from working.
func checkIntegrations(f *Facts, found *findings) string {
	if found.cannotRead(f.policies.err) {
		return ""
	}
	findHookProblems(f, found)
	for _, pol := range f.policies.got {
		if room := pol.Spec.Drain.SpareRoom; room != nil && room.Namespace == f.namespace {
			found.add(Finding{
				Status: Failed, Kind: "policy spec", Cause: "drain.spareRoom names Refit's own namespace, where Refit creates no pods.", Fix: "Name another namespace, and bind " + spareRoomRole + " there.",
			}, pol.Name)
		}
	}
	for _, b := range f.neededBindings() {
		if !found.cannotRead(f.bound[b].err) && f.unbound(b) {
			found.add(Finding{
				Status: Failed, Kind: "namespace", Cause: fmt.Sprintf("The ClusterRole %s is not bound in a namespace, so %s.", b.role, withoutRole[b.role]),
				Fix: fmt.Sprintf(`For each, run "kubectl -n NAMESPACE create rolebinding %s --clusterrole %[1]s --serviceaccount %s:%s".`, b.role, cmp.Or(f.namespace, "refit-system"), integratorAccount),
			}, b.namespace)
		}
	}
	findPodsThatCannotSurge(f, found)
	return "Nothing keeps a hook, a surge or spare room from working."
}

func findHookProblems(f *Facts, found *findings) {
	for _, hook := range f.jobHooks() {
		finding := Finding{Status: Failed, Kind: "hook"}
		switch cronJob := f.cronJobs[hook.cronJob]; {
		case hook.cronJob.Namespace == f.namespace:
			finding.Cause = fmt.Sprintf("CronJob %s is in Refit's own namespace, where Refit runs no hook.", hook.cronJob)
			finding.Fix = "Move it to another namespace, bind " + hooksRole + " there, and change the hook's job.namespace."
		case found.cannotRead(cronJob.err):
			continue
		case cronJob.got == nil:
			finding.Cause = fmt.Sprintf("CronJob %s does not exist, so a hook that names it fails.", hook.cronJob)
			finding.Fix = "Create it with suspend: true, or correct the hook's job."
		case !ptr.Deref(cronJob.got.Spec.Suspend, false):
			finding.Cause = fmt.Sprintf("CronJob %s is not suspended, so Refit does not use it for a hook.", hook.cronJob)
			finding.Fix = "If it is meant for the hook, set its spec.suspend to true."
		default:
			continue
		}
		found.add(finding, hook.name)
	}
}

func findPodsThatCannotSurge(f *Facts, found *findings) {
	for _, pol := range f.policies.got {
		if len(pol.Spec.Drain.Surge) > 0 {
			found.cannotRead(f.pods.err, f.updates.err, f.surge.err)
		}
	}
	for pod := range f.underSurge {
		if why := f.surge.got.Of(pod, f.namespace); why != "" {
			found.add(Finding{
				Status: Warning, Kind: "workload", Cause: "A pod under drain.surge gets no replacement before its eviction, since " + why + ".",
				Fix: "Change the workload so that two of its pods can run at once, or narrow the policy's drain.surge.",
			}, cluster.DescribeWorkload(pod.Workload))
		}
	}
}
