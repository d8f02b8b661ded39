package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"path"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"

	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/memhost"
)

const (
	sizePodsPerNode = 30
	// putsPerTransaction keeps within etcd's limits of 128 operations and 1.5 MiB.
	putsPerTransaction = 100
)

var (
	sizeDaemonSets = []string{"refit-agent", "kube-proxy", "cni", "log-shipper"}
	// sizeReplicas are the sizes of the Deployments, in turn.
	sizeReplicas = []int{2, 3, 3, 5, 10, 10, 20, 50, 200}
)

// storeFullCluster writes straight into etcd, since the API server would take
// many minutes. Each Deployment has a disruption budget, and shares a namespace with 19 others.
func storeFullCluster(ctx context.Context, etcd string, nodes int) (agents []agentPod, podBytes int, _ error) {
	s, names := &etcdStore{ctx: ctx, url: etcd}, make([]string, nodes)
	for i := range names {
		host := memhost.New(lab.OldVersion, lab.NewVersion, func() {})
		node := fullNode(i, host.BootID())
		names[i] = node.Name
		s.put("minions", node)
		for _, daemonSet := range sizeDaemonSets {
			pod := fullPod("DaemonSet", lab.Namespace, daemonSet, i, node.Name)
			if podBytes += s.put("pods", pod); daemonSet == sizeDaemonSets[0] {
				agents = append(agents, agentPod{&corev1.Pod{ObjectMeta: pod.ObjectMeta, Spec: corev1.PodSpec{ServiceAccountName: daemonSet}}, host})
			}
		}
	}
	places := rand.New(rand.NewPCG(1, 1)).Perm(nodes * (sizePodsPerNode - len(sizeDaemonSets)))
	for i := 0; len(places) > 0; i++ {
		namespace, name, replicas := fmt.Sprint("team-", i/20), fmt.Sprint("service-", i), min(len(places), sizeReplicas[i%len(sizeReplicas)])
		if i%20 == 0 {
			s.put("namespaces", &corev1.Namespace{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}, ObjectMeta: newMeta("", namespace)})
		}
		for _, place := range places[:replicas] {
			podBytes += s.put("pods", fullPod("ReplicaSet", namespace, name, place, names[place%nodes]))
		}
		s.put("poddisruptionbudgets", fullBudget(namespace, name, int32(replicas)))
		places = places[replicas:]
	}
	s.flush()
	return agents, podBytes / (nodes * sizePodsPerNode), s.err
}

// etcdStore keeps its first error.
type etcdStore struct {
	ctx  context.Context
	url  string
	puts []etcdOperation
	err  error
}

type etcdOperation struct {
	Put struct {
		Key   []byte `json:"key"`
		Value []byte `json:"value"`
	} `json:"requestPut"`
}

type storedObject interface {
	runtime.Object
	metav1.Object
}

// put returns the object's size.
func (s *etcdStore) put(resource string, object storedObject) int {
	if s.err != nil {
		return 0
	}
	var op etcdOperation
	op.Put.Key = []byte(path.Join("/registry", resource, object.GetNamespace(), object.GetName()))
	op.Put.Value, s.err = runtime.Encode(protobuf.NewSerializer(nil, nil), object)
	if s.puts = append(s.puts, op); len(s.puts) == putsPerTransaction {
		s.flush()
	}
	return len(op.Put.Value)
}

func (s *etcdStore) flush() {
	if s.err == nil {
		s.err = s.commit()
	}
	s.puts = nil
}

func (s *etcdStore) commit() error {
	body, err := json.Marshal(map[string][]etcdOperation{"success": s.puts})
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(s.ctx, http.MethodPost, s.url+"/v3/kv/txn", bytes.NewReader(body))
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return fmt.Errorf("cannot write to etcd: %w", err)
	}
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		return fmt.Errorf("cannot write to etcd: %s: %s", response.Status, answer)
	}
	return err
}
