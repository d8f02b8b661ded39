//go:build real

package real

import (
	"fmt"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-operator/refit/test/lab/labtest"
	"github.com/refit-operator/refit/test/lab/process"
)

const fluxModule = "../../hack/flux"

// flux is a labtest.Source: Flux's controllers, and the Git repository that they read.
type flux struct {
	t          *testing.T
	l          *labtest.Lab
	repository string
}

// startFlux needs a lab of its own. Flux applies the repository every two seconds, and waits for its health.
func startFlux(t *testing.T, l *labtest.Lab, programs string) flux {
	f := flux{t, l, filepath.Join(t.TempDir(), "fleet")}
	l.Must(os.Mkdir(f.repository, 0o700))
	f.git("init", "--initial-branch=main")
	f.git("commit", "--allow-empty", "--message=Start")
	git, err := exec.LookPath("git")
	l.Must(err)
	gitServer := httptest.NewServer(&cgi.Handler{
		Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + filepath.Dir(f.repository), "GIT_HTTP_EXPORT_ALL=1"},
	})
	t.Cleanup(gitServer.Close)

	artifacts, err := process.ReservePort()
	l.Must(err)
	t.Cleanup(artifacts.Release)
	f.startController(programs, "source-controller",
		"--storage-path="+t.TempDir(), "--storage-addr="+artifacts.Address(), "--storage-adv-addr="+artifacts.Address())
	f.startController(programs, "kustomize-controller", "--requeue-dependency=1s")
	l.Apply(fmt.Sprintf(`
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {namespace: default, name: fleet}
spec: {url: %q, ref: {branch: main}, interval: 2s}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {namespace: default, name: fleet}
spec: {sourceRef: {kind: GitRepository, name: fleet}, interval: 2s, prune: true, wait: true}
`, gitServer.URL+"/fleet"))
	t.Cleanup(func() { t.Logf("Flux applied the repository %d times", f.status().applies()) })
	return f
}

func (f flux) startController(programs, name string, args ...string) {
	installCRDs(f.l, fluxModule, "github.com/fluxcd/"+name, "config/crd/bases")
	controller, err := process.Start(process.Spec{
		// An address of 0 turns that listener off.
		Path: filepath.Join(programs, name), Args: append(args, "--metrics-addr=0", "--health-addr=0", "--log-encoding=console"),
		// A controller deletes what it takes for its own leftovers in TMPDIR.
		Env: []string{"KUBECONFIG=" + f.l.Kubeconfig(), "TMPDIR=" + f.t.TempDir()},
		Log: filepath.Join(f.l.LogDir(), name+".log"), OnExit: func(err error) { f.l.Observer.Exited(name, err) },
	})
	f.l.Must(err)
	f.t.Cleanup(controller.Kill)
}

func (f flux) git(args ...string) string {
	output, err := process.Run(f.l.Context(), f.repository, "", "env", append([]string{
		"GIT_CONFIG_GLOBAL=/dev/null", "git", "-c", "user.name=Test", "-c", "user.email=test@example.com",
	}, args...)...)
	f.l.Must(err)
	return strings.TrimSpace(output)
}

// kustomizationStatus is the part of a Kustomization's status that the tests read.
type kustomizationStatus struct {
	Conditions []metav1.Condition `json:"conditions"`
	// History is newest first, with an entry for each content and outcome.
	History []struct {
		Outcome  string `json:"lastReconciledStatus"`
		Count    int    `json:"totalReconciliations"`
		Metadata struct {
			Revision string `json:"revision"`
		} `json:"metadata"`
	} `json:"history"`
}

const fluxSucceeded, fluxUnhealthy = "ReconciliationSucceeded", "HealthCheckFailed"

// applies counts the reconciles that got past applying.
func (s kustomizationStatus) applies() (count int) {
	for _, entry := range s.History {
		if entry.Outcome == fluxSucceeded || entry.Outcome == fluxUnhealthy {
			count += entry.Count
		}
	}
	return count
}

func (f flux) status() (status kustomizationStatus) {
	resource := schema.GroupVersionResource{Group: "kustomize.toolkit.fluxcd.io", Version: "v1", Resource: "kustomizations"}
	object, err := f.l.Dynamic.Resource(resource).Namespace("default").Get(f.l.Context(), "fleet", metav1.GetOptions{})
	f.l.Must(err)
	if fields, ok := object.Object["status"].(map[string]any); ok {
		f.l.Must(runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &status))
	}
	return status
}

func (f flux) Commit(manifest string) {
	f.t.Helper()
	writeFile(f.l, f.repository, "policy.yaml", manifest)
	f.git("add", ".")
	f.git("commit", "--message=Change the policy")
	commit := f.git("rev-parse", "HEAD")
	f.l.Wait("Flux to apply "+commit, func() bool {
		history := f.status().History
		return len(history) > 0 && strings.HasSuffix(history[0].Metadata.Revision, commit)
	})
}

func (f flux) Sync() {
	f.t.Helper()
	before := f.status().applies()
	f.l.Wait("Flux to apply the repository again", func() bool { return f.status().applies() > before })
}

func (f flux) ExpectHealthy(healthy bool) {
	f.t.Helper()
	f.l.Wait(fmt.Sprintf("the Kustomization's Ready to be %t", healthy), func() bool {
		ready := meta.FindStatusCondition(f.status().Conditions, "Ready")
		if ready == nil || healthy {
			return ready != nil && ready.Status == metav1.ConditionTrue
		}
		// A health check that only timed out has the same reason.
		failed := ready.Reason == fluxUnhealthy && strings.Contains(ready.Message, "UpdatePolicy/all status: 'Failed'")
		if failed {
			f.t.Logf("Flux says: %s", ready.Message)
		}
		return failed
	})
}
