package lab

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
)

// The lab runs no volume controller, so the claim is created as that would leave it.
const localVolume = `
apiVersion: v1
kind: PersistentVolume
metadata: {name: %[1]s-%[2]s}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  local: {path: /mnt/disk}
  claimRef: {namespace: %[1]s, name: %[2]s}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [%[3]s]}]}]}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {namespace: %[1]s, name: %[2]s, annotations: {pv.kubernetes.io/bind-completed: "yes"}}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, volumeName: %[1]s-%[2]s}
`

func (l *Lab) addLocalVolume(w Workload, pod *corev1.PodSpec) error {
	pod.Volumes = append(pod.Volumes, corev1.Volume{Name: "data", VolumeSource: corev1.VolumeSource{
		PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: w.Name},
	}})
	_, err := l.Apply(l.ctx, fmt.Sprintf(localVolume, w.Namespace, w.Name, w.LocalVolumeOn))
	return err
}
