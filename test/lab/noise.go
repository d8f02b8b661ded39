package lab

import (
	"hash/crc32"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-operator/refit/test/lab/kubelet"
)

// MakeFlaky crashes a workload's pods on any node, each time that they have run for between once and
// twice the period. Each pod has its own rhythm, so that they are not all down together.
func (l *Lab) MakeFlaky(app string, period, backOff time.Duration) (undo func()) {
	return l.Kubelets.AddRule(func(pod *corev1.Pod, _ kubelet.Machine, b *kubelet.Behaviour) {
		if pod.Labels[AppLabel] == app {
			b.Fate, b.BackOff = kubelet.Crashes, backOff
			b.RunTime = period + period*time.Duration(crc32.ChecksumIEEE([]byte(pod.Name))%100)/100
		}
	})
}

// Outage plays the loss of something that a workload's pods need to start, at the most misleading moment:
// just as the first of them reaches NewVersion. It spares the pods that have a node by then, and changes
// all later ones, on any node. change is told for how long the outage has lasted.
func (l *Lab) Outage(app string, change func(lasted time.Duration, b *kubelet.Behaviour)) (end func()) {
	var began time.Time
	spared := map[types.UID]bool{}
	for _, pod := range l.Pods(app) {
		spared[pod.UID] = true
	}
	return l.Kubelets.AddRule(func(pod *corev1.Pod, machine kubelet.Machine, b *kubelet.Behaviour) {
		switch {
		case pod.Labels[AppLabel] != app || spared[pod.UID]:
		case began.IsZero() && machine.OSVersion != NewVersion:
			spared[pod.UID] = true
		case began.IsZero():
			began = time.Now()
			fallthrough
		default:
			change(time.Since(began), b)
		}
	})
}
