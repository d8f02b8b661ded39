package world

import (
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const gracePeriod = 30 * time.Second

// object is the pod as the API server would have it.
func (p *pod) object() *corev1.Pod {
	a := p.workload
	o := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: a.name, Name: p.name, UID: p.uid, Labels: p.revision.labels, CreationTimestamp: stamp(p.created),
			OwnerReferences: []metav1.OwnerReference{p.owner()},
		},
		Spec: corev1.PodSpec{
			Containers:    []corev1.Container{{Name: "main", Image: a.name + ":" + p.revision.hash}},
			RestartPolicy: p.restartPolicy(), TerminationGracePeriodSeconds: new(int64(gracePeriod / time.Second)),
		},
		Status: p.status(),
	}
	if p.node != nil {
		o.Spec.NodeName = p.node.name
	}
	if p.terminating {
		o.DeletionTimestamp = new(stamp(p.deleted + gracePeriod))
	}
	if p.pin != nil {
		only := []corev1.NodeSelectorRequirement{{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{p.pin.name}}}
		term := corev1.NodeSelectorTerm{MatchExpressions: only}
		if a.controller == daemonSet {
			only[0].Key, term = metav1.ObjectNameField, corev1.NodeSelectorTerm{MatchFields: only}
			o.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
		}
		o.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{term}},
		}}
	}
	return o
}

func (p *pod) owner() metav1.OwnerReference {
	a := p.workload
	owner := metav1.OwnerReference{APIVersion: "apps/v1", Kind: string(a.controller), Name: a.name, Controller: new(true)}
	switch a.controller {
	case deployment:
		owner.Kind, owner.Name = "ReplicaSet", a.name+"-"+p.revision.hash
	case operator:
		owner.APIVersion = "databases.example.com/v1"
	case cronJob:
		owner.APIVersion, owner.Kind, owner.Name = "batch/v1", "Job", p.job.name
	}
	return owner
}

func (p *pod) restartPolicy() corev1.RestartPolicy {
	switch {
	case p.workload.onFailure:
		return corev1.RestartPolicyOnFailure
	case p.job != nil:
		return corev1.RestartPolicyNever
	default:
		return corev1.RestartPolicyAlways
	}
}

func (p *pod) status() corev1.PodStatus {
	s := corev1.PodStatus{Phase: corev1.PodPending}
	if p.unschedulable {
		s.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable, LastTransitionTime: stamp(p.created)}}
	} else if p.node != nil {
		s.Conditions = append(make([]corev1.PodCondition, 0, 2), corev1.PodCondition{Type: corev1.PodScheduled, Status: corev1.ConditionTrue, LastTransitionTime: stamp(p.created)})
	}
	if p.disruption != "" {
		s.Conditions = append(s.Conditions, corev1.PodCondition{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, Reason: p.disruption})
	}
	if p.state == unseen {
		return s
	}
	s.StartTime = new(stamp(p.admitted))
	ready := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: stamp(p.readyChanged)}
	if p.ready {
		ready.Status = corev1.ConditionTrue
	}
	s.Conditions, s.ContainerStatuses = append(s.Conditions, ready), []corev1.ContainerStatus{p.containerStatus()}
	switch ended := p.state == terminated && (p.finished || p.terminating); {
	case ended && p.exit.code == 0:
		s.Phase = corev1.PodSucceeded
	case ended:
		s.Phase = corev1.PodFailed
	case p.hasRun:
		s.Phase = corev1.PodRunning
	}
	return s
}

func (p *pod) containerStatus() corev1.ContainerStatus {
	c := corev1.ContainerStatus{Name: "main", Ready: p.ready, RestartCount: p.restarts}
	if p.hasRun {
		c.ContainerID = "containerd://" + string(p.uid) + "-" + strconv.Itoa(int(p.restarts))
	}
	c.LastTerminationState.Terminated = p.last.state()
	switch p.state {
	case running:
		c.State.Running = &corev1.ContainerStateRunning{StartedAt: stamp(p.started)}
	case terminated:
		c.State.Terminated = p.exit.state()
	default:
		c.State.Waiting = &corev1.ContainerStateWaiting{Reason: string(p.state)}
	}
	return c
}

func (e *exit) state() *corev1.ContainerStateTerminated {
	if e == nil {
		return nil
	}
	s := &corev1.ContainerStateTerminated{ExitCode: e.code, Reason: e.reason, StartedAt: stamp(e.started), FinishedAt: stamp(e.finished)}
	if e.reason == reasonStartError {
		s.StartedAt = metav1.Unix(0, 0)
	}
	return s
}
