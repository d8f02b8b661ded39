// Command chartgen writes the parts of the Helm chart that follow from deploy/,
// and the reference of the values. Run it from the repository's root.
package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v2"
)

const (
	chart  = "charts/refit/"
	notice = "Generated from deploy/ by make generate. Do not edit."
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: chartgen PATH_OF_YTT")
		os.Exit(2)
	}
	if err := generate(ytt(os.Args[1])); err != nil {
		fmt.Fprintln(os.Stderr, "chartgen:", err)
		os.Exit(1)
	}
}

func generate(ytt ytt) error {
	values, err := readSchema(ytt)
	if err != nil {
		return err
	}
	schema, err := values.helmSchema()
	if err != nil {
		return err
	}
	crds, others, err := fixedObjects(ytt)
	if err != nil {
		return err
	}
	alerts, err := os.ReadFile("deploy/monitoring/alerts.yaml")
	if err != nil {
		return err
	}
	dashboard, err := os.ReadFile("deploy/monitoring/dashboard.json")
	if err != nil {
		return err
	}
	comment := "{{- /* " + notice + " */}}\n"
	pool := values.Properties.named("agent").Properties.named("pools").Items
	for path, text := range map[string]string{
		chart + "values.yaml":                      "# " + notice + "\n" + values.defaults(""),
		chart + "values.schema.json":               schema,
		chart + "templates/generated/crds.yaml":    comment + crds,
		chart + "templates/generated/objects.yaml": comment + others,
		// Outside templates/, Helm leaves their {{ }} alone.
		chart + "generated/alerts.yaml":    "# " + notice + "\n" + string(alerts),
		chart + "generated/dashboard.json": string(dashboard),
		// Helm gives the items of a list no defaults.
		chart + "templates/generated/_pool.tpl": comment + "{{- define \"refit.poolDefaults\" }}" + pool.defaults("") + "{{- end }}\n",
		"docs/reference/values.md":                        referenceHead + values.rows(""),
	} {
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// ytt is the path of the program.
type ytt string

func (y ytt) run(stdin string, args ...string) ([]byte, error) {
	cmd := exec.Command(string(y), args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), os.Stderr
	output, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("cannot run ytt: %w", err)
	}
	return output, nil
}

// byHand lists the kinds that depend on more values than the namespace.
var byHand = []string{"Namespace", "Deployment", "DaemonSet", "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"}

// fixedObjects turns every other object of a default installation into a Helm template.
func fixedObjects(ytt ytt) (crds, others string, err error) {
	const namespace = "namespace-from-values"
	rendered, err := ytt.run("", "-f", "deploy", "--data-value", "namespace="+namespace)
	if err != nil {
		return "", "", err
	}
	toTemplate := strings.NewReplacer(namespace, "{{ quote .Values.namespace }}", "{{", `{{ "{{" }}`)
	for document := range bytes.SplitSeq(bytes.TrimSpace(rendered), []byte("\n---\n")) {
		var object struct{ Kind string }
		if err := yaml.Unmarshal(document, &object); err != nil {
			return "", "", fmt.Errorf("cannot read the manifests: %w", err)
		}
		text := "---\n" + toTemplate.Replace(string(document)) + "\n"
		switch {
		case object.Kind == "CustomResourceDefinition":
			const shortName = "    shortNames:\n    - nu\n"
			text = strings.Replace(text, shortName, shortName+"    {{- if .Values.compatibility.brupopShortName }}\n    - brs\n    {{- end }}\n", 1)
			// Deleting a CRD would delete the user's policies.
			const annotations = "\n  annotations:\n"
			crds += strings.Replace(text, annotations, annotations+"    helm.sh/resource-policy: keep\n", 1)
		case !slices.Contains(byHand, object.Kind):
			others += text
		}
	}
	return crds, others, nil
}
