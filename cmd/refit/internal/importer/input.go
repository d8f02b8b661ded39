// Package importer holds what the importers of kured's and brupop's settings share: their input and
// their result. Neither it nor the packages below it do any I/O.
package importer

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"go.yaml.in/yaml/v2"
	appsv1 "k8s.io/api/apps/v1"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/refit-operator/refit/cmd/refit/internal/manifest"
)

// ErrForeign says that the input holds nothing of the tool that was named.
var ErrForeign = errors.New("it holds neither the tool's Helm values nor its workloads")

// Input is either Helm values or Kubernetes objects.
type Input struct {
	Now time.Time
	// Values is nil unless the input is Helm values.
	Values *HelmValues

	DaemonSets  []appsv1.DaemonSet
	Deployments []appsv1.Deployment
	// Others are the objects of all further kinds.
	Others []Reference

	objects []manifest.Object
}

// Reference names an object.
type Reference struct{ Kind, Namespace, Name string }

// Read takes Helm values, or manifests as they are rendered or as kubectl prints them.
func Read(data []byte, now time.Time) (Input, error) {
	in := Input{Now: now}
	objects, err := manifest.Read(data)
	if err != nil {
		return in, err
	}
	in.objects = objects
	helmfile := slices.ContainsFunc(objects, func(object manifest.Object) bool { return object["releases"] != nil })
	for _, object := range objects {
		if object["kind"] == nil || object["apiVersion"] == nil {
			if len(objects) > 1 && !helmfile {
				return in, errors.New("it has several documents, and one is no Kubernetes object: give one file of Helm values, or only manifests")
			}
			in.Values = &HelmValues{root: object}
		} else if err := in.add(object); err != nil {
			return in, err
		}
	}
	return in, nil
}

// PatchError is the error for a workload that lacks a required part, as a Kustomize patch does.
func PatchError(lack string) error {
	return fmt.Errorf(`%s, so this looks like a patch: import the output of "kustomize build", or the running installation`, lack)
}

func (in *Input) add(object manifest.Object) (err error) {
	metadata, _ := object["metadata"].(manifest.Object)
	var ref Reference
	ref.Kind, _ = object["kind"].(string)
	ref.Namespace, _ = metadata["namespace"].(string)
	ref.Name, _ = metadata["name"].(string)
	switch ref.Kind {
	case "DaemonSet":
		in.DaemonSets = append(in.DaemonSets, appsv1.DaemonSet{})
		err = decode(object, &in.DaemonSets[len(in.DaemonSets)-1])
	case "Deployment":
		in.Deployments = append(in.Deployments, appsv1.Deployment{})
		err = decode(object, &in.Deployments[len(in.Deployments)-1])
	default:
		in.Others = append(in.Others, ref)
	}
	if err != nil {
		return fmt.Errorf("%s %.253s: %w", ref.Kind, ref.Name, err)
	}
	return nil
}

// decode converts a YAML value to T. It accepts an unquoted number or boolean for a string.
func decode[T any](from any, into *T) error {
	text, err := yaml.Marshal(from)
	if err == nil {
		err = kubeyaml.Unmarshal(text, into)
	}
	if err != nil {
		return Explain(err)
	}
	return nil
}

var shapes = map[reflect.Kind]string{
	reflect.Slice: "a list", reflect.Map: "a map", reflect.Struct: "a map", reflect.String: "text", reflect.Bool: "true or false, without quotes",
}

// Explain rewrites a decoding error without the names of Go types and decoders.
func Explain(err error) error {
	if wrong, is := errors.AsType[*json.UnmarshalTypeError](err); is {
		return fmt.Errorf("%.200s must be %s", cmp.Or(wrong.Field, "it"), cmp.Or(shapes[wrong.Type.Kind()], "a whole number, without quotes"))
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return fmt.Errorf("%.300s", err.Error())
}
