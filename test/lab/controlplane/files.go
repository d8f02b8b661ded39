package controlplane

import (
	"crypto/rand"
	"crypto/rsa"
	"fmt"
	"net"
	"os"
	"path/filepath"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// auditPolicy logs all that Refit asks, and who made each version of a Node.
const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
omitManagedFields: true
rules:
- level: RequestResponse
  verbs: [create, update, patch]
  resources: [{group: "", resources: [nodes, nodes/status]}]
- level: Request
  verbs: [create, delete]
  userGroups: [system:serviceaccounts]
  resources: [{group: "", resources: [pods, pods/eviction]}]
- level: Metadata
  nonResourceURLs: [/version]
- level: None
  userGroups: [system:masters]
- level: Metadata
`

const schedulerConfig = `apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
clientConnection: {kubeconfig: %q, qps: 500, burst: 1000}
leaderElection: {leaderElect: false}
podInitialBackoffSeconds: 1
podMaxBackoffSeconds: 1
`

// largeScheduling has a pod's placement look at 100 nodes. The default spreading would go over all.
const largeScheduling = `percentageOfNodesToScore: 1
profiles:
- schedulerName: default-scheduler
  pluginConfig: [{name: PodTopologySpread, args: {defaultingType: List}}]
`

func (c *ControlPlane) path(name string) string { return filepath.Join(c.Dir, name) }

func (c *ControlPlane) writeFiles() error {
	certificate, key, err := cert.GenerateSelfSignedCertKey(c.ip(), []net.IP{net.ParseIP(serviceIP)}, []string{"kubernetes.default.svc"})
	if err != nil {
		return err
	}
	signer, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return err
	}
	signingKey, err := keyutil.MarshalPrivateKeyToPEM(signer)
	if err != nil {
		return err
	}
	c.Config.Host, c.Config.CAData, c.Config.BearerToken = fmt.Sprintf("https://%s:%d", c.ip(), c.apiPort.Number), certificate, rand.Text()
	scheduling := fmt.Appendf(nil, schedulerConfig, c.Kubeconfig())
	if c.options.Large {
		scheduling = append(scheduling, largeScheduling...)
	}
	for name, content := range map[string][]byte{
		"serving.crt":       certificate,
		"serving.key":       key,
		"signing.key":       signingKey,
		"tokens.csv":        []byte(c.Config.BearerToken + ",admin,admin,system:masters\n"),
		"audit-policy.yaml": []byte(auditPolicy),
		"scheduler.yaml":    scheduling,
	} {
		if err := os.WriteFile(c.path(name), content, 0o600); err != nil {
			return err
		}
	}
	return c.WriteKubeconfig(c.Kubeconfig(), c.Config.Host, c.Config.BearerToken)
}

// Kubeconfig is the path of the administrator's kubeconfig.
func (c *ControlPlane) Kubeconfig() string { return c.path("admin.kubeconfig") }

// ServingCertificate returns the paths of the API server's certificate and
// key, with which a proxy can stand in for it.
func (c *ControlPlane) ServingCertificate() (certFile, keyFile string) {
	return c.path("serving.crt"), c.path("serving.key")
}

// WriteKubeconfig writes a kubeconfig for a token. The server is Config.Host,
// or a proxy in front of it.
func (c *ControlPlane) WriteKubeconfig(path, server, token string) error {
	return clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"lab": {Server: server, CertificateAuthorityData: c.Config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"lab": {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{"lab": {Cluster: "lab", AuthInfo: "lab"}},
		CurrentContext: "lab",
	}, path)
}
