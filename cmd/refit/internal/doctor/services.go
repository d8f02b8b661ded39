package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/text"
)

const applyManifests = `Apply the manifests again, with "refit manifests" or "helm upgrade".`

var requiredServices = []string{"bus", "scheduler", "drainer", "verifier", "status-writer", "integrator"}

func (f *Facts) deployment(component string) *appsv1.Deployment {
	for _, d := range f.deployments.got {
		if d.Labels[componentLabel] == component {
			return d
		}
	}
	return nil
}

func checkServices(f *Facts, found *findings) string {
	if found.cannotRead(f.deployments.err) {
		return ""
	}
	for _, name := range requiredServices {
		if f.deployment(name) == nil {
			found.add(Finding{Status: Failed, Cause: "A service has no Deployment.", Kind: "service", Fix: applyManifests}, name)
		}
	}
	for _, d := range f.deployments.got {
		name, wanted := d.Labels[componentLabel], ptr.Deref(d.Spec.Replicas, 1)
		switch {
		case d.Namespace != f.namespace:
			found.add(Finding{Status: Failed, Cause: "Refit is installed more than once.", Kind: "namespace", Fix: "Delete the workloads of all but one installation."}, d.Namespace, f.namespace)
		case wanted == 0:
			found.add(Finding{Status: Failed, Cause: "A service is scaled to zero.", Kind: "service", Fix: applyManifests}, name)
		case d.Status.ReadyReplicas < wanted:
			problem := f.serviceProblem(d)
			problem.Status, problem.Kind, problem.Cause = failedIf(d.Status.ReadyReplicas == 0), "service", "A service is not ready: "+problem.Cause
			found.add(problem, name)
		}
	}
	return fmt.Sprintf("%s are ready in namespace %s.", text.Count(len(f.deployments.got), "service"), f.namespace)
}

func (f *Facts) serviceProblem(d *appsv1.Deployment) Finding {
	for _, p := range f.ownPods.got {
		if p.Labels[componentLabel] == d.Labels[componentLabel] && live(p) && !cluster.NewPod(p).Ready {
			return f.podProblem(p)
		}
	}
	problem := Finding{Cause: "it lacks a ready pod.", Fix: "Look for a quota or an admission rule in " + f.kubectl("events") + "."}
	for _, c := range d.Status.Conditions {
		if c.Type == appsv1.DeploymentReplicaFailure && c.Status == corev1.ConditionTrue {
			problem.Cause, problem.Detail = "its pod cannot be created.", c.Message
		}
	}
	return problem
}

func live(p *corev1.Pod) bool {
	return p.DeletionTimestamp == nil && p.Status.Phase != corev1.PodSucceeded && p.Status.Phase != corev1.PodFailed
}

// podProblem says why a pod is not ready. Cause leaves out what differs from pod to pod, so that pods
// with the same problem share a finding.
func (f *Facts) podProblem(p *corev1.Pod) Finding {
	for _, c := range p.Status.Conditions {
		if c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse {
			return Finding{Cause: "its pod cannot be scheduled.", Detail: c.Message, Fix: "Make room for it, or change its resources, nodeSelector or tolerations in the values."}
		}
	}
	for _, c := range slices.Concat(p.Status.InitContainerStatuses, p.Status.ContainerStatuses) {
		waiting, ended := c.State.Waiting, cmp.Or(c.State.Terminated, c.LastTerminationState.Terminated)
		switch {
		case waiting != nil && strings.Contains(waiting.Reason, "Image"):
			return Finding{Cause: "its image cannot be pulled.", Detail: waiting.Message, Fix: "Check the values image and imagePullSecrets."}
		case c.State.Running == nil && ended != nil && ended.Reason == "OOMKilled":
			return Finding{Cause: "its pod runs out of memory.", Fix: "Raise or remove the memory limit under resources in the values."}
		case c.State.Running == nil && ended != nil && ended.ExitCode != 0:
			message := strings.TrimSpace(ended.Message)
			return Finding{Cause: "its pod keeps crashing.", Detail: message[strings.LastIndex(message, "\n")+1:], Fix: "Read " + f.kubectl("logs --previous %s", p.Name) + "."}
		case waiting != nil:
			return Finding{
				Cause: "its pod has not started (" + waiting.Reason + ").", Detail: waiting.Message,
				Fix: "Read " + f.kubectl("describe pod %s", p.Name) + ". No other pod starts until the bus has written ConfigMap refit-bus.",
			}
		}
	}
	if p.Status.Phase != corev1.PodRunning {
		return Finding{Cause: "its pod is pending.", Fix: "Read " + f.kubectl("describe pod %s", p.Name) + "."}
	}
	return Finding{Cause: "its pod runs but is not ready.", Fix: "Read " + f.kubectl("logs %s", p.Name) + ". A service needs the bus and the API server; the values apiServer and hostNetwork help if it reaches neither."}
}

// leaseExpired waits for twice the Lease's duration, to allow for clock skew and for a change of leader.
func (f *Facts) leaseExpired() bool {
	lease := f.lease.got
	if lease == nil || lease.Spec.RenewTime == nil || ptr.Deref(lease.Spec.HolderIdentity, "") == "" {
		return true
	}
	return f.now.Sub(lease.Spec.RenewTime.Time) > 2*time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0))*time.Second
}

func checkScheduler(f *Facts, found *findings) string {
	if !found.cannotRead(f.lease.err) && f.leaseExpired() {
		finding := Finding{
			Status: Failed, Cause: "No scheduler holds its Lease, so no update makes progress and every status may be out of date.",
			Fix: "Read " + f.kubectl("logs deployment/refit-scheduler") + ". If it is leading, check this machine's clock.",
		}
		if lease := f.lease.got; lease != nil && lease.Spec.RenewTime != nil {
			finding.Detail = "It was last renewed at " + text.Time(lease.Spec.RenewTime.Time)
		}
		found.add(finding)
	}
	return "A scheduler holds its Lease."
}
