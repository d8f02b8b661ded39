// Package labtest gives each test a lab on a pooled control plane, which the test may change as an
// administrator. When the test ends the observer checks it, and a failed test shows the fleet and the
// logs.
package labtest

import (
	"context"
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	refitv1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/controlplane"
	"github.com/refit-operator/refit/test/lab/observer"
	"github.com/refit-operator/refit/test/lab/process"
)

// Lab is a lab whose methods fail the test in place of returning an error.
// The forms that return one are on the embedded Lab.
type Lab struct {
	*lab.Lab
	t testing.TB
}

// New starts a lab on a shared control plane.
func New(t testing.TB, options lab.Options) *Lab {
	t.Helper()
	plane, err := acquire(t.Context())
	must(t, err)
	t.Cleanup(func() { release(plane) })
	return start(t, plane, options)
}

// NewAlone starts a lab on a control plane of its own, for a test that stops
// the API server or changes CRDs, roles, webhooks or Refit's own workloads.
// Without manifests it installs the default ones.
func NewAlone(t testing.TB, cluster controlplane.Options, options lab.Options) *Lab {
	t.Helper()
	if cluster.Manifests == "" {
		cluster.Manifests = Manifests(t, "")
	}
	plane, err := controlplane.Start(t.Context(), cluster)
	must(t, err)
	t.Cleanup(plane.Stop)
	return start(t, plane, options)
}

// NewOn starts a lab on the caller's control plane, which has Refit's manifests.
func NewOn(t testing.TB, plane *controlplane.ControlPlane, options lab.Options) *Lab {
	t.Helper()
	return start(t, plane, options)
}

// Programs returns the freshly built programs.
func Programs(t testing.TB) lab.Programs {
	t.Helper()
	built, err := programs()
	must(t, err)
	return built
}

// Manifests renders the installation with the values, which are YAML.
func Manifests(t testing.TB, values string) string {
	t.Helper()
	rendered, err := Programs(t).Manifests(t.Context(), values)
	must(t, err)
	return rendered
}

func start(t testing.TB, plane *controlplane.ControlPlane, options lab.Options) *Lab {
	t.Helper()
	// The test's own context ends before its clean-up.
	l, err := lab.Start(context.Background(), plane, Programs(t), options)
	must(t, err)
	t.Cleanup(func() {
		defer l.Close()
		cutShort := t.Failed()
		report, err := l.Finish()
		if err != nil {
			t.Errorf("The lab broke: %v", err)
		} else if err := l.Leaks(); err != nil {
			t.Error(err)
		}
		for _, violation := range report.Violations {
			if !cutShort || violation.Rule != observer.Leftover {
				t.Errorf("Broken promise: %v", violation)
			}
		}
		if t.Failed() {
			for _, e := range l.Events() {
				t.Logf("%s %s%s %s: %s", e.Time.Format(time.TimeOnly), e.Node.Name, e.Topic.Policy, e.Reason, e.Message)
			}
			t.Logf("At the end:\n%s\n%s", l.Fleet(), l.Logs(40))
		}
	})
	return &Lab{Lab: l, t: t}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Must fails the test if err is not nil.
func (l *Lab) Must(err error) {
	l.t.Helper()
	must(l.t, err)
}

// AddNodes is lab.Lab.AddNodes.
func (l *Lab) AddNodes(specs ...lab.NodeSpec) []*lab.Host {
	l.t.Helper()
	hosts, err := l.Lab.AddNodes(specs...)
	l.Must(err)
	return hosts
}

// Run is lab.Lab.Run.
func (l *Lab) Run(workloads ...lab.Workload) {
	l.t.Helper()
	l.Must(l.Lab.Run(workloads...))
}

// Apply applies YAML documents. A namespaced object must name its namespace.
func (l *Lab) Apply(documents string) {
	l.t.Helper()
	_, err := l.Lab.Apply(l.Context(), documents)
	l.Must(err)
}

// ApplyPolicy is lab.Lab.ApplyPolicy, with no canary unless the spec has one.
func (l *Lab) ApplyPolicy(name, spec string) {
	l.t.Helper()
	fields := map[string]json.RawMessage{"canary": json.RawMessage(`{"nodes":0}`)}
	if strings.TrimSpace(spec) != "" {
		l.Must(yaml.Unmarshal([]byte(spec), &fields))
	}
	whole, err := json.Marshal(fields)
	l.Must(err)
	l.Must(l.Lab.ApplyPolicy(name, string(whole)))
}

// PatchNode applies a JSON merge patch as an administrator.
func (l *Lab) PatchNode(name, patch string) {
	l.t.Helper()
	_, err := l.Kube.CoreV1().Nodes().Patch(l.Context(), name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	l.Must(err)
}

// Cordon cordons a node as an administrator.
func (l *Lab) Cordon(name string) {
	l.t.Helper()
	l.PatchNode(name, `{"spec":{"unschedulable":true}}`)
}

// Uncordon uncordons a node as an administrator.
func (l *Lab) Uncordon(name string) {
	l.t.Helper()
	l.PatchNode(name, `{"spec":{"unschedulable":null}}`)
}

// Wait is lab.Lab.Wait.
func (l *Lab) Wait(what string, done func() bool) {
	l.t.Helper()
	l.Must(l.Lab.Wait(what, done))
}

// WaitForNode is lab.Lab.WaitForNode.
func (l *Lab) WaitForNode(node string, phase refitv1.Phase, reason refitv1.Reason) refitv1.NodeUpdateStatus {
	l.t.Helper()
	status, err := l.Lab.WaitForNode(node, phase, reason)
	l.Must(err)
	return status
}

// WaitForPolicy is lab.Lab.WaitForPolicy.
func (l *Lab) WaitForPolicy(name, condition string, status metav1.ConditionStatus, reason refitv1.Reason) metav1.Condition {
	l.t.Helper()
	found, err := l.Lab.WaitForPolicy(name, condition, status, reason)
	l.Must(err)
	return found
}

// WaitUntilUpdated is lab.Lab.WaitUntilUpdated.
func (l *Lab) WaitUntilUpdated(nodes ...string) {
	l.t.Helper()
	l.Must(l.Lab.WaitUntilUpdated(nodes...))
}

// Report is the observer's verdict and figures so far.
func (l *Lab) Report() observer.Report {
	l.t.Helper()
	report, err := l.Observer.Report(l.Context())
	l.Must(err)
	return report
}

// Kubectl runs kubectl as the administrator and returns its standard output.
func (l *Lab) Kubectl(args ...string) string {
	l.t.Helper()
	output, err := l.Lab.Kubectl(l.Context(), "", args...)
	l.Must(err)
	return output
}

// BusToken is lab.Lab.BusToken, bound to no pod. An agent's is in its Host's TokenFile.
func (l *Lab) BusToken(account string) string {
	l.t.Helper()
	token, err := l.Lab.BusToken(account, nil)
	l.Must(err)
	return token
}

// APIToken issues a token for the API server to one of Refit's accounts.
func (l *Lab) APIToken(account string) string {
	l.t.Helper()
	token, err := l.Token(l.Context(), controlplane.TokenRequest{Namespace: lab.Namespace, Account: account})
	l.Must(err)
	return token
}

// CollectEvents is lab.Lab.CollectEvents.
func (l *Lab) CollectEvents() {
	l.t.Helper()
	l.Must(l.Lab.CollectEvents())
}

// NATS starts the nats CLI as the viewer, and kills it when the test ends.
// Read what it prints with Output.
func (l *Lab) NATS(args ...string) *process.Process {
	l.t.Helper()
	command, err := l.NATSCommand()
	l.Must(err)
	cli, err := process.Start(process.Spec{Path: command[0], Args: append(command[1:], args...), Log: filepath.Join(l.t.TempDir(), "nats.log")})
	l.Must(err)
	l.t.Cleanup(cli.Kill)
	return cli
}
