package export

import (
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/refit-operator/refit/internal/promotion"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func TestOnlySetsThatCanBePromotedAreExported(t *testing.T) {
	set := &v1.PatchSet{ObjectMeta: metav1.ObjectMeta{Name: "s", UID: "local"}, Spec: v1.PatchSetSpec{Group: "apt/d/amd64", Version: "2027.1.1-1"}}
	for name, tc := range map[string]struct {
		change         func(*v1.VersionRun)
		sets, warnings int
	}{
		"HasRun":        {func(*v1.VersionRun) {}, 1, 0},
		"HasJustBegun":  {func(r *v1.VersionRun) { r.Seconds, r.Since = 0, new(metav1.Now()) }, 1, 0},
		"RollingOut":    {func(r *v1.VersionRun) { r.Seconds = 0 }, 0, 0},
		"Barred":        {func(r *v1.VersionRun) { r.Withheld = v1.ReasonBarred }, 0, 0},
		"NoPatchSet":    {func(r *v1.VersionRun) { r.Digest = "" }, 0, 0},
		"OtherPackages": {func(r *v1.VersionRun) { r.Digest = "other" }, 0, 1},
	} {
		run, policy := v1.VersionRun{Group: set.Spec.Group, Version: set.Spec.Version, Digest: promotion.Digest(&set.Spec), Seconds: 60}, &v1.UpdatePolicy{}
		tc.change(&run)
		policy.Status.VersionsRun = []v1.VersionRun{run}
		out, warnings, err := Source{policy, time.Now(), []*v1.PatchSet{set}}.YAML("eu", time.Hour)
		if text := string(out); err != nil || strings.Count(text, "kind: PatchSet") != tc.sets || len(warnings) != tc.warnings || !strings.Contains(text, run.Version) || strings.Contains(text, "local") {
			t.Errorf("%s: got %q, %v and:\n%s", name, warnings, err, text)
		}
	}
}

func TestALargeSetKeepsItsPackagesAndItsNewestAdvisories(t *testing.T) {
	var spec v1.PatchSetSpec
	for i := range 1500 {
		spec.Packages = append(spec.Packages, v1.PatchedPackage{Name: fmt.Sprint("package-", i), Arch: "x86_64", Version: "1.2.3-4.amzn2023.0.5"})
		spec.Advisories = append(spec.Advisories, v1.Advisory{ID: fmt.Sprint("SA-", i), CVEs: []string{strings.Repeat("CVE-2027-0001", 10)}})
	}
	got := abridged(spec)
	if size := sizeOf(got); size > maxSpecBytes || size < maxSpecBytes-200 || !got.AdvisoriesAbridged || promotion.Digest(&got) != promotion.Digest(&spec) || got.Advisories[len(got.Advisories)-1].ID != "SA-1499" {
		t.Errorf("got %d bytes, with %d advisories", size, len(got.Advisories))
	}
}

func TestAStatusMustAgreeWithTheLedger(t *testing.T) {
	ledger := v1.UpdateLedgerSpec{Policies: []v1.PolicyRecord{{Name: "p", VersionsRun: []v1.VersionRun{{Version: "2", Withheld: v1.ReasonBarred}}}}}
	for status, want := range map[string]bool{
		"conditions: [{type: Ready, reason: Valid}], versionsRun: [{version: '2', withheld: Barred}]":         true,
		"conditions: [{type: Ready, reason: Valid}], versionsRun: [{version: '2'}]":                           false,
		"conditions: [{type: Ready, reason: InvalidPolicy}], versionsRun: [{version: '2', withheld: Barred}]": false,
		"": false,
	} {
		var policy v1.UpdatePolicy
		if err := yaml.UnmarshalStrict([]byte("{metadata: {name: p}, status: {"+status+"}}"), &policy); err != nil {
			t.Fatal(err)
		}
		if err := agrees(&policy, ledger); (err == nil) != want {
			t.Errorf("%s: got %v", status, err)
		}
	}
}
