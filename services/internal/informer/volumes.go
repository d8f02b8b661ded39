package informer

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/refit-operator/refit/internal/cluster"
)

// VolumeCache holds the VolumeAttachments, and the claims of their volumes.
type VolumeCache struct {
	Cache[*cluster.Attachment]
	onNode  func(string) []*cluster.Attachment
	volumes Cache[*cluster.Volume]
}

// WatchVolumes caches VolumeAttachments and PersistentVolumes.
func (s *Set) WatchVolumes() VolumeCache {
	attachments := newCache(s, "volumeattachments", s.env.Kube.StorageV1().VolumeAttachments(), cluster.NewAttachment)
	return VolumeCache{
		Cache:   attachments,
		onNode:  attachments.index("node", func(a *cluster.Attachment) string { return a.Node }),
		volumes: newCache(s, "persistentvolumes", s.env.Kube.CoreV1().PersistentVolumes(), cluster.NewVolume),
	}
}

// OnNode lists a node's attachments.
func (c VolumeCache) OnNode(name string) []*cluster.Attachment { return c.onNode(name) }

// ClaimOf is namespace/name of the claim that a volume is bound to, or empty.
func (c VolumeCache) ClaimOf(volume string) string {
	if v := c.volumes.Get(volume); v != nil {
		return v.Claim
	}
	return ""
}

// WatchClaimedVolumes caches PersistentVolumes, and finds them by their claim.
func (s *Set) WatchClaimedVolumes() cluster.Volumes {
	volumes := newCache(s, "persistentvolumes", s.env.Kube.CoreV1().PersistentVolumes(), volumeInUse)
	ofClaim := volumes.index("claim", func(v *cluster.Volume) string { return v.Claim })
	return func(claim string) *cluster.Volume {
		if found := ofClaim(claim); len(found) > 0 {
			return found[0]
		}
		return nil
	}
}

// volumeInUse drops the claim that a released volume still names. A new claim of that name has another volume.
func volumeInUse(whole *corev1.PersistentVolume) *cluster.Volume {
	v := cluster.NewVolume(whole)
	if whole.Status.Phase == corev1.VolumeReleased || whole.Status.Phase == corev1.VolumeFailed {
		v.Claim = ""
	}
	return v
}
