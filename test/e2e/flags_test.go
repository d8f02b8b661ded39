package e2e

import (
	"os"
	"os/exec"
	"path"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/yaml"

	"github.com/refit-operator/refit/test/lab/labtest"
)

func TestTheProgramsKnowEveryFlagThatValuesGiveThem(t *testing.T) {
	t.Parallel()
	for _, sample := range []string{"every-value", "host-network", "own-nats", "pools"} {
		values, err := os.ReadFile("../../deploy/testdata/" + sample + ".values")
		if err != nil {
			t.Fatal(err)
		}
		containers := 0
		for document := range strings.SplitSeq(labtest.Manifests(t, string(values)), "\n---\n") {
			// A DaemonSet keeps its pod in the same place, and the other kinds have none.
			var workload appsv1.Deployment
			if err := yaml.Unmarshal([]byte(document), &workload); err != nil {
				t.Fatal(err)
			}
			for _, container := range workload.Spec.Template.Spec.Containers {
				containers++
				// Flags are parsed in order, so a last --help succeeds only if all before it do.
				program := labtest.Programs(t).Path(path.Base(container.Command[0]))
				if output, err := exec.CommandContext(t.Context(), program, append(container.Args, "--help")...).CombinedOutput(); err != nil {
					t.Errorf("%s: %s refuses %q: %v: %s", sample, workload.Name, container.Args, err, output)
				}
			}
		}
		if containers < 7 {
			t.Errorf("%s: found %d containers, want six services and an agent", sample, containers)
		}
	}
}
