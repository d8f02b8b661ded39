package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	strictjson "sigs.k8s.io/json"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/refit-operator/refit/cmd/refit/internal/manifest"
	"github.com/refit-operator/refit/internal/policy"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const policyKind = "UpdatePolicy"

// policyFile is the flags -f and --name, which choose an UpdatePolicy in a file.
type policyFile struct {
	// A list, so that a second -f is refused and does not silently replace the first.
	paths []string
	name  string
}

func (f *policyFile) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringArrayVarP(&f.paths, "filename", "f", nil, fmt.Sprintf("YAML or JSON `file` with an UpdatePolicy, at most %d MiB; - is standard input", maxInputMiB))
	cmd.Flags().StringVar(&f.name, "name", "", "which policy, if the file has several")
}

// read returns the chosen policy, which must be valid. The caller has checked that -f was given once.
func (f *policyFile) read(cmd *cobra.Command) (found v1.UpdatePolicy, rules policy.Rules, _ error) {
	data, err := readInput(cmd, f.paths[0])
	if err != nil {
		return found, rules, fmt.Errorf("cannot read the policy: %w", err)
	}
	if found, err = findPolicy(data, f.name); err == nil {
		rules, err = policy.Read(found.Spec)
	}
	if err != nil {
		return found, rules, fmt.Errorf("cannot use %s: %w", inputName(f.paths[0]), err)
	}
	return found, rules, nil
}

// findPolicy decodes the one UpdatePolicy among YAML documents, or the one of that name.
func findPolicy(data []byte, name string) (policy v1.UpdatePolicy, err error) {
	manifests, err := manifest.Read(data)
	if err != nil {
		return policy, err
	}
	var found []manifest.Object
	var names []string
	for _, m := range manifests {
		if m["kind"] != policyKind {
			continue
		}
		itsName := nameOf(m)
		if names = append(names, itsName); name == "" || name == itsName {
			found, policy.Name = append(found, m), itsName
		}
	}
	switch {
	case len(found) == 1:
		policy.Spec, err = decodeSpec[v1.UpdatePolicySpec](found[0])
		return policy, err
	case len(names) == 0:
		return policy, fmt.Errorf("it holds no policy: expected apiVersion: %s and kind: %s", v1.SchemeGroupVersion, policyKind)
	}
	return policy, fmt.Errorf("choose one of its policies with --name: %.300s", strings.Join(names, ", "))
}

func nameOf(m manifest.Object) string {
	metadata, _ := m["metadata"].(manifest.Object)
	name, _ := metadata["name"].(string)
	return name
}

// decodeSpec rejects unknown fields, as the API server does.
func decodeSpec[Spec any](m manifest.Object) (spec Spec, err error) {
	if want := v1.SchemeGroupVersion.String(); m["apiVersion"] != want {
		return spec, errors.New("the apiVersion must be " + want)
	}
	text, err := yaml.Marshal(m)
	if err == nil {
		text, err = kubeyaml.YAMLToJSON(text)
	}
	if err != nil {
		return spec, err
	}
	var object struct {
		metav1.TypeMeta `json:",inline"`
		Metadata        json.RawMessage `json:"metadata"`
		Spec            Spec            `json:"spec"`
		Status          json.RawMessage `json:"status"`
	}
	unknown, err := strictjson.UnmarshalStrict(text, &object)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return spec, fmt.Errorf("%s must be %s", mismatch.Field, formOf(mismatch.Type))
	}
	if err == nil && len(unknown) > 0 {
		err = fmt.Errorf("%.300s: kubectl explain %s --recursive lists the fields", unknown[0].Error(), strings.ToLower(object.Kind))
	}
	return object.Spec, err
}

func formOf(t reflect.Type) string {
	switch {
	case t == reflect.TypeFor[v1.Duration]():
		return "a duration with its unit, such as 90s, 15m or 6h"
	case t.Kind() == reflect.String:
		return "text in quotes"
	case t.Kind() == reflect.Slice:
		return "a list, written in [ ] or with a dash before each item"
	case t.Kind() == reflect.Bool:
		return "true or false, without quotes"
	case t.Kind() == reflect.Struct, t.Kind() == reflect.Map:
		return "a map of names to values"
	}
	return "a whole number, without quotes"
}
