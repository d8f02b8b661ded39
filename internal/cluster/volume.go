package cluster

import (
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Attachment is what Refit needs of a VolumeAttachment.
type Attachment struct {
	metav1.ObjectMeta

	Node string
	// Volume names the PersistentVolume. It is empty for a disk written into a pod's spec.
	Volume string
}

// NewAttachment reduces a VolumeAttachment.
func NewAttachment(whole *storagev1.VolumeAttachment) *Attachment {
	a := &Attachment{ObjectMeta: metav1.ObjectMeta{Name: whole.Name, ResourceVersion: whole.ResourceVersion}, Node: whole.Spec.NodeName}
	if name := whole.Spec.Source.PersistentVolumeName; name != nil {
		a.Volume = *name
	}
	return a
}

// Volume is what Refit needs of a PersistentVolume.
type Volume struct {
	metav1.ObjectMeta

	// Claim is namespace/name of the claim that it is bound to, or empty.
	Claim string
	// OnlyAt has each value to which its node affinity narrows a label, such as the host name of a local disk.
	OnlyAt []string
}

// NewVolume reduces a PersistentVolume.
func NewVolume(whole *corev1.PersistentVolume) *Volume {
	v := &Volume{ObjectMeta: metav1.ObjectMeta{Name: whole.Name, ResourceVersion: whole.ResourceVersion}}
	if claim := whole.Spec.ClaimRef; claim != nil {
		v.Claim = claim.Namespace + "/" + claim.Name
	}
	if affinity := whole.Spec.NodeAffinity; affinity != nil {
		for _, requirement := range singleValues(affinity.Required) {
			v.OnlyAt = append(v.OnlyAt, requirement.Values[0])
		}
	}
	return v
}

func claims(pod *corev1.Pod) []string {
	var names []string
	for i := range pod.Spec.Volumes {
		switch volume := &pod.Spec.Volumes[i]; {
		case volume.PersistentVolumeClaim != nil:
			names = append(names, volume.PersistentVolumeClaim.ClaimName)
		case volume.Ephemeral != nil:
			names = append(names, pod.Name+"-"+volume.Name)
		}
	}
	return names
}
