package doctor

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	kubeversion "k8s.io/apimachinery/pkg/util/version"

	"github.com/refit-operator/refit/internal/text"
)

const matchProgram = "Use the refit program of the release that the services run, or upgrade them."

var oldestKubernetes = kubeversion.MajorMinor(1, 30)

func checkKubernetes(f *Facts, found *findings) string {
	if found.cannotRead(f.kubernetes.err) {
		return ""
	}
	fix := fmt.Sprintf("Run Kubernetes %s or later.", oldestKubernetes)
	if running, err := kubeversion.ParseGeneric(f.kubernetes.got); err != nil {
		found.add(Finding{Status: Warning, Cause: fmt.Sprintf("The API server gives its version as %q.", f.kubernetes.got), Fix: fix})
	} else if running.LessThan(oldestKubernetes) {
		found.add(Finding{Status: Failed, Cause: "Kubernetes " + f.kubernetes.got + " is too old.", Fix: fix})
	}
	return "Kubernetes " + f.kubernetes.got + " is supported."
}

// images maps each image to the parts that run it, or are meant to. It leaves
// out the registry, which a webhook may rewrite in pods.
func (f *Facts) images() map[string][]string {
	images := map[string][]string{}
	add := func(labels map[string]string, spec corev1.PodSpec) {
		for _, c := range spec.Containers {
			if c.Name == labels[componentLabel] {
				images[path.Base(c.Image)] = append(images[path.Base(c.Image)], c.Name)
			}
		}
	}
	for _, d := range f.deployments.got {
		add(d.Labels, d.Spec.Template.Spec)
	}
	for _, d := range f.daemonSets.got {
		add(d.Labels, d.Spec.Template.Spec)
	}
	for _, p := range f.ownPods.got {
		if live(p) {
			add(p.Labels, p.Spec)
		}
	}
	return images
}

// releaseOf is nil for an image whose tag is no version.
func releaseOf(image string) *kubeversion.Version {
	image, _, _ = strings.Cut(image, "@")
	_, tag, _ := strings.Cut(image, ":")
	release, _ := kubeversion.ParseSemantic(tag)
	return release
}

func (f *Facts) newerThanServices() bool {
	own, err := kubeversion.ParseSemantic(f.ownVersion)
	images := slices.Collect(maps.Keys(f.images()))
	return err == nil && len(images) > 0 && !slices.ContainsFunc(images, func(image string) bool {
		return releaseOf(image) == nil || releaseOf(image).AtLeast(own)
	})
}

func checkVersions(f *Facts, found *findings) string {
	found.cannotRead(f.deployments.err, f.daemonSets.err, f.ownPods.err)
	images := f.images()
	names := slices.Sorted(maps.Keys(images))
	own, _ := kubeversion.ParseSemantic(f.ownVersion)
	var uses []string
	for _, image := range names {
		uses = append(uses, fmt.Sprintf("%s (%s)", image, text.List(images[image])))
		if release := releaseOf(image); own != nil && release != nil && !release.EqualTo(own) {
			found.add(Finding{Status: Warning, Cause: "This program is " + f.ownVersion + ", and the cluster runs another release.", Kind: "image", Fix: matchProgram}, image)
		}
	}
	if len(names) > 1 {
		found.add(Finding{
			Status: Warning, Cause: "Refit's components run different images.", Kind: "image",
			Fix: "Unless an upgrade is under way, set the value image and apply the manifests again.",
		}, uses...)
	}
	return fmt.Sprintf("Every component runs %s, and this program is %s.", text.List(names), f.ownVersion)
}
