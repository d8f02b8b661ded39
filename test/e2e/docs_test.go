package e2e

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
)

var yamlBlock = regexp.MustCompile("(?s)```yaml\n(.*?)```")

func TestEveryPolicyInTheDocsIsAcceptedAndInForce(t *testing.T) {
	l := start(t, 1, lab.NodeSpec{Labels: map[string]string{v1.IgnoreLabel: "true"}})
	pages := []string{"../../README.md"}
	l.Must(filepath.WalkDir("../../docs", func(path string, _ fs.DirEntry, err error) error {
		if filepath.Ext(path) == ".md" {
			pages = append(pages, path)
		}
		return err
	}))
	applied := 0
	for _, page := range pages {
		text, err := os.ReadFile(page)
		l.Must(err)
		for _, block := range yamlBlock.FindAllStringSubmatch(string(text), -1) {
			for document := range strings.SplitSeq(block[1], "\n---\n") {
				var object metav1.PartialObjectMetadata
				if yaml.Unmarshal([]byte(document), &object) != nil {
					continue
				}
				if slices.Contains([]string{"CronJob", "UpdateBudget", "MaintenanceRequest"}, object.Kind) {
					l.Bind(cmp.Or(object.Namespace, metav1.NamespaceDefault))
					if _, err := l.Lab.Kubectl(l.Context(), document, "apply", "--validate=strict", "--dry-run=server", "-f", "-"); err != nil {
						t.Errorf("%s: %v", page, err)
					}
				}
				if object.Kind != "UpdatePolicy" {
					continue
				}
				if _, err := l.Lab.Kubectl(l.Context(), document, "apply", "--validate=strict", "-f", "-"); err != nil {
					t.Fatalf("%s: %v", page, err)
				}
				policy, err := l.Refit.RefitV1().UpdatePolicies().Get(l.Context(), object.Name, metav1.GetOptions{})
				l.Must(err)
				l.Wait("the policy to be read", func() bool { p := l.Policy(object.Name); return p != nil && p.Generation == policy.Generation })
				l.WaitForPolicy(object.Name, v1.PolicyReady, metav1.ConditionTrue, v1.ReasonValid)
				applied++
			}
		}
	}
	if applied < 5 {
		t.Errorf("found only %d policies", applied)
	}
}

// schemaNode is the part of a CRD's schema that names its fields.
type schemaNode struct {
	Properties map[string]schemaNode `json:"properties"`
}

func TestPolicyPageListsEveryField(t *testing.T) {
	var crd struct {
		Spec struct {
			Versions []struct {
				Schema struct {
					Root schemaNode `json:"openAPIV3Schema"`
				} `json:"schema"`
			} `json:"versions"`
		} `json:"spec"`
	}
	definition, err := os.ReadFile("../../deploy/crds/refit.dev_updatepolicies.yaml")
	if err != nil {
		t.Fatal(err)
	}
	page, err := os.ReadFile("../../docs/reference/policy.md")
	if err != nil {
		t.Fatal(err)
	}
	if err := yaml.Unmarshal(definition, &crd); err != nil {
		t.Fatal(err)
	}
	var check func(path string, node schemaNode)
	check = func(path string, node schemaNode) {
		if len(node.Properties) == 0 || strings.HasSuffix(path, "Selector") {
			expectMentions(t, string(page), "| `"+path+"` |")
			return
		}
		for name, child := range node.Properties {
			check(strings.TrimPrefix(path+"."+name, "."), child)
		}
	}
	check("", crd.Spec.Versions[0].Schema.Root.Properties["spec"])
}
