package doctor

import (
	"context"
	"fmt"
	"io/fs"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/yaml"

	"github.com/refit-operator/refit/cmd/refit/internal/kubeclient"
	"github.com/refit-operator/refit/deploy"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const applyCRDs = `Apply the manifests of the release that the services run, with "refit manifests" or "helm upgrade".`

// crd is the part of a CustomResourceDefinition that names its fields.
type crd struct {
	Metadata struct {
		Name string `json:"name"`
	} `json:"metadata"`
	Spec struct {
		Versions []struct {
			Name   string `json:"name"`
			Schema struct {
				Root schema `json:"openAPIV3Schema"`
			} `json:"schema"`
		} `json:"versions"`
	} `json:"spec"`
}

type schema struct {
	Properties map[string]schema `json:"properties"`
	Items      *schema           `json:"items"`
}

// crdPair is one CRD's schema as built into this program, and as installed. installed is nil if the
// cluster lacks the CRD.
type crdPair struct {
	name      string
	own       schema
	installed *schema
}

func (c crd) root() (root schema) {
	for _, version := range c.Spec.Versions {
		if version.Name == v1.SchemeGroupVersion.Version {
			root = version.Schema.Root
		}
	}
	return root
}

func readCRDs(ctx context.Context, client *kubeclient.Client) (pairs []crdPair, _ error) {
	files, err := deploy.CRDs()
	if err != nil {
		return nil, err
	}
	err = fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		var own, installed crd
		data, err := fs.ReadFile(files, path)
		if err == nil {
			err = yaml.Unmarshal(data, &own)
		}
		if err != nil {
			return fmt.Errorf("cannot read this program's %s: %w", path, err)
		}
		pair := crdPair{name: own.Metadata.Name, own: own.root()}
		if err := getJSON(ctx, client, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/"+pair.name, &installed); err == nil {
			pair.installed = new(installed.root())
		} else if !apierrors.IsNotFound(err) {
			return err
		}
		pairs = append(pairs, pair)
		return nil
	})
	return pairs, err
}

// fieldsNotIn lists the topmost fields of s that other lacks.
func (s schema) fieldsNotIn(other schema, path string) (fields []string) {
	if s.Items != nil && other.Items != nil {
		return s.Items.fieldsNotIn(*other.Items, path+"[]")
	}
	for name, field := range s.Properties {
		at := strings.TrimPrefix(path+"."+name, ".")
		if theirs, ok := other.Properties[name]; ok {
			fields = append(fields, field.fieldsNotIn(theirs, at)...)
		} else {
			fields = append(fields, at)
		}
	}
	return fields
}

func checkCRDs(f *Facts, found *findings) string {
	found.cannotRead(f.crds.err)
	for _, c := range f.crds.got {
		if c.installed == nil {
			found.add(Finding{Status: Failed, Cause: "A CRD is not installed.", Kind: "CRD", Fix: applyCRDs}, c.name)
			continue
		}
		if missing := c.own.fieldsNotIn(*c.installed, ""); len(missing) > 0 {
			// This is only a warning if the services are older than this program, since they do not use the missing fields.
			found.add(Finding{Status: failedIf(!f.newerThanServices()), Cause: "CRD " + c.name + " lacks fields that this program knows.", Kind: "field", Fix: applyCRDs}, missing...)
		}
		if further := c.installed.fieldsNotIn(c.own, ""); len(further) > 0 {
			found.add(Finding{Status: Warning, Cause: "CRD " + c.name + " has fields that this program does not know.", Kind: "field", Fix: matchProgram}, further...)
		}
	}
	outdated := func(kind, name, message string) {
		found.add(Finding{Status: Failed, Cause: "The CRD of a " + kind + " cannot hold its status, so no node starts.", Kind: "object", Detail: message, Fix: applyCRDs}, name)
	}
	for _, policy := range f.policies.got {
		if meta.IsStatusConditionTrue(policy.Status.Conditions, v1.ConditionCRDOutdated) {
			outdated("policy", policy.Name, meta.FindStatusCondition(policy.Status.Conditions, v1.ConditionCRDOutdated).Message)
		}
	}
	for _, update := range f.updates.got {
		if meta.IsStatusConditionTrue(update.Status.Conditions, v1.ConditionCRDOutdated) {
			outdated("NodeUpdate", update.Name, meta.FindStatusCondition(update.Status.Conditions, v1.ConditionCRDOutdated).Message)
		}
	}
	return "The CRDs have the fields that this program knows."
}
