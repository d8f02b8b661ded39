package kubelet

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Machine is what a kubelet runs on.
type Machine struct {
	Name, BootID, OSVersion string
	// Off means that nothing runs. The Node is reported as the node controller
	// would report it, but at once.
	Off bool
	// Unnoticed leaves the Node and its pods looking as they did while the
	// machine is off, as in a reboot that is shorter than the grace period.
	Unnoticed bool
	// Unhealthy makes a running kubelet report NotReady.
	Unhealthy bool
}

// Registration is what a Node starts with.
type Registration struct {
	Labels, Annotations map[string]string
	Taints              []corev1.Taint
	// MaxPods is 110 if zero.
	MaxPods int64
}

// Kubelet is one node's kubelet.
type Kubelet struct {
	all          *Kubelets
	name         string
	registration Registration

	// mu is held across API calls, so that nothing is written for a machine
	// after it has gone off.
	mu      sync.Mutex
	machine Machine
	runs    map[string]*run
}

// Add starts a kubelet and registers its Node, unless a cloud provider has done so.
func (s *Kubelets) Add(ctx context.Context, machine Machine, registration Registration) (*Kubelet, error) {
	k := &Kubelet{all: s, name: machine.Name, registration: registration, machine: machine, runs: map[string]*run{}}
	s.mu.Lock()
	s.kubelets[k.name] = k
	s.mu.Unlock()
	err := k.Register(ctx)
	if apierrors.IsAlreadyExists(err) {
		err = k.adopt(ctx, err)
	}
	return k, err
}

// adopt takes over a Node that a cloud provider has created, with its labels, its size and the pods that
// are bound to it. For any other Node it returns exists.
func (k *Kubelet) adopt(ctx context.Context, exists error) error {
	node, err := k.all.client.CoreV1().Nodes().Get(ctx, k.name, metav1.GetOptions{})
	if err != nil || node.Spec.ProviderID == "" {
		return exists
	}
	k.Change(func(*Machine) {})
	return nil
}

// Register creates the Node. After Unregister that gives it a new UID.
func (k *Kubelet) Register(ctx context.Context) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	labels := map[string]string{corev1.LabelHostname: k.name, corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64"}
	maps.Copy(labels, k.registration.Labels)
	capacity := corev1.ResourceList{
		corev1.ResourceCPU: resource.MustParse("16"), corev1.ResourceMemory: resource.MustParse("64Gi"),
		corev1.ResourceEphemeralStorage: resource.MustParse("100Gi"), corev1.ResourcePods: resource.MustParse("110"),
	}
	if k.registration.MaxPods > 0 {
		capacity[corev1.ResourcePods] = *resource.NewQuantity(k.registration.MaxPods, resource.DecimalSI)
	}
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: k.name, Labels: labels, Annotations: k.registration.Annotations},
		Spec:       corev1.NodeSpec{Taints: k.registration.Taints},
		Status: corev1.NodeStatus{Capacity: capacity, Allocatable: capacity, NodeInfo: corev1.NodeSystemInfo{
			OperatingSystem: labels[corev1.LabelOSStable], Architecture: labels[corev1.LabelArchStable],
		}},
	}
	node.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: k.all.endpoint.IP.String()}}
	node.Status.DaemonEndpoints.KubeletEndpoint.Port = int32(k.all.endpoint.Port)
	k.describe(&node.Status)
	if _, err := k.all.client.CoreV1().Nodes().Create(ctx, node, metav1.CreateOptions{}); err != nil {
		return fmt.Errorf("cannot register node %s: %w", k.name, err)
	}
	return nil
}

// Unregister deletes the Node, and then its pods, for which the pod garbage
// collector would take a minute.
func (k *Kubelet) Unregister(ctx context.Context) error {
	client := k.all.client.CoreV1()
	if err := client.Nodes().Delete(ctx, k.name, metav1.DeleteOptions{}); err != nil {
		return fmt.Errorf("cannot delete node %s: %w", k.name, err)
	}
	pods, err := client.Pods("").List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName=" + k.name})
	if err != nil {
		return fmt.Errorf("cannot list the pods of node %s: %w", k.name, err)
	}
	for _, pod := range pods.Items {
		if err := k.remove(ctx, &pod); err != nil {
			return fmt.Errorf("cannot delete pod %s: %w", pod.Name, err)
		}
	}
	return nil
}

// Change alters the machine. Its containers have stopped by the time this
// returns, if it is now off or in another boot.
func (k *Kubelet) Change(change func(*Machine)) {
	k.mu.Lock()
	defer k.mu.Unlock()
	bootID := k.machine.BootID
	change(&k.machine)
	if k.machine.Off || k.machine.BootID != bootID {
		for _, r := range k.runs {
			k.stop(r)
		}
	}
	k.all.queue.Add(item{node: k.name})
	pods, _ := k.all.pods.ByIndex(byNode, k.name)
	for _, pod := range pods {
		k.all.enqueue(pod)
	}
}

func (k *Kubelet) sync(ctx context.Context, pod string) (again time.Duration, err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	switch {
	case k.machine.Off && k.machine.Unnoticed:
		return 0, nil
	case pod != "":
		return k.syncPod(ctx, pod)
	}
	cached, err := k.all.nodes.Get(k.name)
	if err != nil {
		return 0, nil // A kubelet registers only when it starts.
	}
	node := cached.DeepCopy()
	k.describe(&node.Status)
	if !equality.Semantic.DeepEqual(node.Status, cached.Status) {
		_, err = k.all.client.CoreV1().Nodes().UpdateStatus(ctx, node, metav1.UpdateOptions{})
	}
	return 0, err
}

func (k *Kubelet) describe(status *corev1.NodeStatus) {
	ready := corev1.NodeCondition{Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady"}
	switch {
	case k.machine.Off:
		ready.Status, ready.Reason = corev1.ConditionUnknown, "NodeStatusUnknown"
	case k.machine.Unhealthy:
		ready.Status, ready.Reason = corev1.ConditionFalse, "KubeletNotReady"
	}
	if !k.machine.Off {
		status.NodeInfo.BootID, status.NodeInfo.OSImage = k.machine.BootID, "Simulated Linux "+k.machine.OSVersion
		status.NodeInfo.KernelVersion = "6.1.0-simulated"
	}
	ready.LastHeartbeatTime, ready.LastTransitionTime = metav1.Now(), metav1.Now()
	if i := slices.IndexFunc(status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == corev1.NodeReady }); i < 0 {
		status.Conditions = append(status.Conditions, ready)
	} else if status.Conditions[i].Status != ready.Status {
		status.Conditions[i] = ready
	}
}
