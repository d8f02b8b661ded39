package drain

import (
	"cmp"
	"slices"

	"github.com/refit-operator/refit/internal/cluster"
)

// Volume is one that is attached to the node.
type Volume struct {
	Name string
	// Claim is namespace/name, or empty if there is none.
	Claim string
}

// VolumeOf names what is attached. A disk written into a pod's spec goes by its attachment's name.
func VolumeOf(a *cluster.Attachment, claim string) Volume {
	return Volume{Name: cmp.Or(a.Volume, a.Name), Claim: claim}
}

// String names the volume and its claim.
func (v Volume) String() string {
	if v.Claim == "" {
		return v.Name
	}
	return v.Name + " (claim " + v.Claim + ")"
}

// Detaching names the volumes that the reboot waits for: all but the claims of pods that stay.
func (d Drain) Detaching(pods []*cluster.Pod, attached []Volume) []string {
	if d.Quarantine {
		return nil
	}
	return Unused(d.Staying(pods), attached)
}

// Unused names the volumes that none of the pods claims.
func Unused(pods []*cluster.Pod, attached []Volume) (names []string) {
	var claims []string
	for _, pod := range pods {
		for _, claim := range pod.Claims {
			claims = append(claims, pod.Namespace+"/"+claim)
		}
	}
	for _, volume := range attached {
		if !slices.Contains(claims, volume.Claim) {
			names = append(names, volume.String())
		}
	}
	return names
}
