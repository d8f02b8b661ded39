package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/refit-operator/refit/cmd/refit/internal/export"
	"github.com/refit-operator/refit/internal/patchset"
	"github.com/refit-operator/refit/internal/promotion"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/controlplane"
	"github.com/refit-operator/refit/test/lab/labtest"
)

// exportOnceItShows waits until the policy's status has such a run, and every service that an export relies on is ready.
func exportOnceItShows(l *labtest.Lab, carol onCall, policy string, wanted func(v1.VersionRun) bool) (documents string) {
	l.Wait("an export of policy "+policy, func() bool {
		if live := l.Policy(policy); live == nil || !slices.ContainsFunc(live.Status.VersionsRun, wanted) {
			return false
		}
		got := run(carol.t, carol.kubeconfig, "", "export", policy, "--name", "staging-"+policy)
		documents = got.stdout
		return got.code == 0
	})
	return documents
}

func applyClientSide(t *testing.T, l *labtest.Lab, documents string) {
	path := filepath.Join(t.TempDir(), "export.yaml")
	l.Must(os.WriteFile(path, []byte(documents), 0o600))
	l.Kubectl("apply", "-f", path)
}

func inPool(pool string, spec lab.NodeSpec) lab.NodeSpec {
	spec.Labels = map[string]string{"pool": pool}
	return spec
}

func poolSelector(pool string) string { return "nodeSelector: {matchLabels: {pool: " + pool + "}}\n" }

func TestAnotherClusterTakesWhatAnExportPromotes(t *testing.T) {
	t.Parallel()
	mirror := newPatchesMirror()
	staging := labtest.NewAlone(t, controlplane.Options{}, lab.Options{Nodes: []lab.NodeSpec{inPool("images", lab.NodeSpec{Name: "s1"}), inPool("packages", mirror.host("s2"))}})
	carol := newOnCall(t, staging)
	staging.ApplyPolicy("images", poolSelector("images"))
	staging.ApplyPolicy("packages", poolSelector("packages"))
	images := exportOnceItShows(staging, carol, "images", func(r v1.VersionRun) bool { return r.Version == lab.NewVersion && r.Since != nil })
	packages := exportOnceItShows(staging, carol, "packages", func(r v1.VersionRun) bool { return r.Digest != "" && r.Since != nil })
	set := staging.Policy("packages").Status.VersionsRun[0].Version

	staging.ApplyPolicy("packages", poolSelector("packages")+"version: {deny: ["+set+"]}")
	denied := exportOnceItShows(staging, carol, "packages", func(r v1.VersionRun) bool { return r.Withheld != "" })
	if strings.Count(packages, "kind: PatchSet") != 1 || strings.Contains(denied, "kind: PatchSet") {
		t.Fatalf("the exports before and after the set was denied are:\n%s\n%s", packages, denied)
	}

	staging.Kubectl("-n", lab.Namespace, "scale", "deployment/refit-status-writer", "--replicas=0")
	doctorWaitsFor(staging, lab.StatusWriter, 0)
	expectRefusals(t, carol.kubeconfig, []string{"export images"}, "may be out of date", "refit-status-writer")
	narrow := account(t, staging.ControlPlane, "narrow", historyReader)
	staging.Wait("a refusal of a user who cannot tell", func() bool {
		return strings.Contains(run(t, narrow, "", "export", "images").stderr, "could not be read")
	})

	// The mirror has moved on, and production must still get only what staging ran.
	next := *mirror.Load()
	next.Updates = slices.Clone(next.Updates)
	next.Updates[0].Security = true
	mirror.Store(&next)
	host := inPool("packages", mirror.host("p2"))
	production := labtest.NewAlone(t, controlplane.Options{}, lab.Options{Nodes: []lab.NodeSpec{inPool("images", lab.NodeSpec{Name: "p1"})}})
	for _, pool := range []string{"images", "packages"} {
		production.ApplyPolicy(pool, poolSelector(pool)+"version: {after: {record: staging-"+pool+"}}")
	}
	production.WaitForNode("p1", v1.PhaseWaiting, v1.ReasonNotPromoted)
	// A host that has no policy yet would get a set of this cluster's own, which could have the same name.
	production.AddNodes(host)
	expectMentions(t, run(t, production.Kubeconfig(), images, "plan", "images", "-f", "-").stdout, "1 to update", "It installs "+lab.NewVersion)
	applyClientSide(t, production, images+packages)
	production.WaitUntilUpdated("p1")
	production.Wait("p2 to run staging's set", func() bool { return production.Status("p2").Version == set && production.Grant("p2").ID == "" })
	if got := host.Packages.Installed("openssl") + host.Packages.Installed("curl"); got != "21" {
		t.Errorf("p2 has the versions %s of openssl and curl", got)
	}

	applyClientSide(t, production, packages)
	applyClientSide(t, production, denied)
	production.AddNodes(inPool("packages", mirror.host("p3")))
	expectMentions(t, production.WaitForNode("p3", v1.PhaseBlocked, v1.ReasonNotPromoted).Message, "denies "+set)
}

func TestAnExportTellsOfABar(t *testing.T) {
	t.Parallel()
	l := labtest.NewAlone(t, controlplane.Options{}, lab.Options{Nodes: lab.Nodes(3, inPool("staging", lab.NodeSpec{}))})
	l.Run(lab.Workload{Name: "web", On: []string{"n1", "n2", "n3"}})
	l.CrashOnTheRelease("web")
	carol := newOnCall(t, l)
	l.ApplyPolicy("all", "")
	barred := exportOnceItShows(l, carol, "all", func(r v1.VersionRun) bool { return r.Withheld == v1.ReasonBarred })
	l.Observer.ExpectFailed(l.WaitForQuarantine(lab.NewVersion))

	production := labtest.NewAlone(t, controlplane.Options{}, lab.Options{Nodes: lab.Nodes(1, lab.NodeSpec{})})
	applyClientSide(t, production, barred)
	production.ApplyPolicy("all", "version: {after: {record: staging-all}}")
	expectMentions(t, production.WaitForNode("n1", v1.PhaseBlocked, v1.ReasonNotPromoted).Message, "has barred "+lab.NewVersion)
	expectMentions(t, refit(t, production, 2, "plan").stdout, "1 left out", "has barred")
	production.ExpectReboots()
}

func TestTheLargestPatchSetFitsAClientSideApply(t *testing.T) {
	t.Parallel()
	set := &v1.PatchSet{Spec: v1.PatchSetSpec{Group: "dnf/amzn-2023/x86_64", Version: "2027.1.1-1", Updates: v1.UpdatesAll}}
	set.Name = patchset.ObjectName(set.Spec.Group, set.Spec.Version)
	for i := range 1500 {
		set.Spec.Packages = append(set.Spec.Packages, v1.PatchedPackage{Name: fmt.Sprint("package-", i), Arch: "x86_64", Version: "1.2.3-4.amzn2023.0.5", Security: true})
		set.Spec.Advisories = append(set.Spec.Advisories, v1.Advisory{ID: fmt.Sprint("SA-", i), CVEs: slices.Repeat([]string{"CVE-2027-0001"}, 8)})
	}
	policy := &v1.UpdatePolicy{}
	policy.Status.VersionsRun = []v1.VersionRun{{Group: set.Spec.Group, Version: set.Spec.Version, Digest: promotion.Digest(&set.Spec), Seconds: 1}}
	documents, warnings, err := export.Source{Policy: policy, Time: time.Now(), Sets: []*v1.PatchSet{set}}.YAML("large", time.Hour)
	if err != nil || len(warnings) > 0 || !strings.Contains(string(documents), "advisoriesAbridged: true") {
		t.Fatalf("got %q and %v, or the set was not abridged", warnings, err)
	}
	l := labtest.New(t, lab.Options{Nodes: lab.Nodes(1, lab.NodeSpec{})})
	for range 2 {
		applyClientSide(t, l, string(documents))
	}
}
