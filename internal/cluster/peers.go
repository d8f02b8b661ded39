package cluster

import (
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Peer is another program that updates or reboots nodes.
type Peer string

// The peers.
const (
	NoPeer Peer = ""
	Kured  Peer = "kured"
	Brupop Peer = "brupop"
)

// PeerOf returns the updater whose node agent the pod is, or NoPeer. The agent is the part that can reboot the node.
func PeerOf(pod *corev1.Pod) Peer {
	owner := metav1.GetControllerOfNoCopy(pod)
	switch {
	case owner == nil || owner.Kind != "DaemonSet" || pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed:
		return NoPeer
	case pod.Labels["app.kubernetes.io/name"] == "refit":
		// The value podLabels may have been carried over from a peer.
		return NoPeer
	case pod.Labels["brupop.bottlerocket.aws/component"] == "agent":
		return Brupop
	case pod.Labels["name"] == "kured", pod.Labels["app.kubernetes.io/name"] == "kured", slices.ContainsFunc(pod.Spec.Containers, RunsKured):
		return Kured
	default:
		return NoPeer
	}
}

// RunsKured recognizes kured by its image or command, whatever its labels and registry are.
func RunsKured(c corev1.Container) bool {
	image, _, _ := strings.Cut(path.Base(c.Image), "@")
	image, _, _ = strings.Cut(image, ":")
	return image == "kured" || len(c.Command) > 0 && path.Base(c.Command[0]) == "kured"
}
