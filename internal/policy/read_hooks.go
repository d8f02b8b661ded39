package policy

import (
	"fmt"
	"math"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/refit-operator/refit/internal/policy/gates"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const usualHookTimeout = 10 * time.Minute

// HookRun is a hook as the ledger keeps it, before its start.
func HookRun(hook v1.Hook) v1.HookRun {
	limit := usualHookTimeout
	new(reader).timeout("", hook.Timeout, &limit)
	return v1.HookRun{
		Name: hook.Name, At: hook.At, Job: hook.Job.DeepCopy(), HTTP: (*v1.StoredEndpoint)(hook.HTTP.DeepCopy()),
		TimeoutSeconds: int32(min(math.Ceil(limit.Seconds()), math.MaxInt32)), OnFailure: hook.OnFailure,
	}
}

// HookServer is where an HTTP hook's request goes.
func HookServer(endpoint v1.StoredEndpoint) (gates.Server, error) {
	return gates.ReadServer(v1.GateServer{URL: endpoint.URL, Credentials: endpoint.Credentials, Proxy: endpoint.Proxy})
}

// hooks only checks them, since they run from their copy in the ledger.
func (r *reader) hooks(specs []v1.Hook) {
	for i, hook := range specs {
		field := fmt.Sprintf("hooks[%d]", i)
		if len(validation.IsDNS1123Label(hook.Name)) > 0 {
			r.fail(field+".name", "is %q: use lower-case letters, digits and dashes, such as ceph-noout", hook.Name)
		}
		if slices.ContainsFunc(specs[:i], func(earlier v1.Hook) bool { return earlier.Name == hook.Name && earlier.At == hook.At }) {
			r.fail(field+".name", "is %q again: give each hook of one point a name of its own", hook.Name)
		}
		if !slices.Contains(v1.HookPoints, hook.At) {
			r.fail(field+".at", "is %q: use one of %v", hook.At, v1.HookPoints)
		}
		if hook.OnFailure != "" && hook.OnFailure != v1.HookStops && hook.OnFailure != v1.HookReports {
			r.fail(field+".onFailure", "is %q: use Stop or Report", hook.OnFailure)
		}
		r.timeout(field+".timeout", hook.Timeout, new(time.Duration))
		switch {
		case (hook.Job == nil) == (hook.HTTP == nil):
			r.fail(field, "must have exactly one of job and http")
		case hook.Job != nil:
			r.jobHook(field+".job", hook)
		default:
			if _, err := HookServer(v1.StoredEndpoint(*hook.HTTP)); err != nil {
				r.failWith(field+".http", err)
			}
		}
	}
}

func (r *reader) jobHook(field string, hook v1.Hook) {
	r.namespace(field+".namespace", hook.Job.Namespace)
	r.objectName(field+".cronJob", hook.Job.CronJob, "a suspended CronJob")
	if hook.Job.OnNode && hook.At.OfRollout() {
		r.fail(field+".onNode", "is true, but a rollout has no one node: remove it")
	}
}

func (r *reader) namespace(field, name string) {
	if len(validation.IsDNS1123Label(name)) > 0 {
		r.fail(field, "is %q: use the name of a namespace", name)
	}
}

func (r *reader) objectName(field, name, what string) {
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		r.fail(field, "is %q: use the name of %s", name, what)
	}
}
