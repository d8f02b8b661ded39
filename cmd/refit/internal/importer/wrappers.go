package importer

import (
	"fmt"
	"strings"

	"github.com/refit-operator/refit/cmd/refit/internal/manifest"
)

// wrapper says where a deployment tool keeps a Helm release. Each field lists
// dotted paths, of which all but releases and overrides start at a release.
type wrapper struct {
	// kind is empty for a tool whose file is no Kubernetes object.
	kind                     string
	releases, chart, version string
	// values are merged in this order. Each is a map, YAML as text, or a list of those.
	values string
	// set holds single values, as for helm --set. They win over the others.
	set string
	// valuesFrom is Flux's list of ConfigMaps and Secrets.
	valuesFrom string
	// elsewhere and overrides are fields that change the values from outside the file. The import refuses
	// a release that has one.
	elsewhere, overrides string
	// templated means that the tool fills in {{ }} before Helm sees the values.
	templated bool
}

const argoElsewhere = "path helm.valueFiles helm.fileParameters kustomize plugin"

var wrappers = []wrapper{
	{
		kind: "HelmRelease", releases: "spec", chart: "chart.spec.chart chart.name chartRef.name", version: "chart.spec.version chart.version",
		values: "values", valuesFrom: "valuesFrom", elsewhere: "postRenderers chart.spec.valuesFiles chart.spec.valuesFile",
	},
	// Of valuesObject and values, Argo CD reads only the first that it finds.
	{
		kind: "Application", releases: "spec.source spec.sources", chart: "chart path repoURL", version: "targetRevision",
		values: "helm.valuesObject|helm.values", set: "helm.parameters", elsewhere: argoElsewhere,
	},
	{
		kind: "ApplicationSet", releases: "spec.template.spec.source spec.template.spec.sources", chart: "chart path repoURL", version: "targetRevision",
		values: "helm.valuesObject|helm.values", set: "helm.parameters", elsewhere: argoElsewhere, overrides: "spec.templatePatch", templated: true,
	},
	// k3s and RKE2.
	{kind: "HelmChart", releases: "spec", chart: "chart", version: "version", values: "valuesContent values", set: "set", elsewhere: "valuesSecrets"},
	// Cluster API's add-on provider.
	{kind: "HelmChartProxy", releases: "spec", chart: "chartName", version: "version", values: "valuesTemplate", templated: true},
	// Crossplane's provider-helm.
	{kind: "Release", releases: "spec.forProvider", chart: "chart.name", version: "chart.version", values: "values", set: "set", elsewhere: "valuesFrom patchesFrom"},
	{
		kind: "Kustomization", releases: "helmCharts", chart: "name", version: "version", values: "valuesInline", elsewhere: "valuesFile additionalValuesFiles",
		overrides: "patches patchesStrategicMerge patchesJson6902 components replacements transformers",
	},
	// helmfile.
	{releases: "releases", chart: "chart", version: "version", values: "values", set: "set setString", elsewhere: "valuesTemplate setTemplate secrets inherit strategicMergePatches jsonPatches", templated: true},
	// Rancher's Fleet.
	{releases: "helm", chart: "chart", version: "version", values: "values", elsewhere: "valuesFiles valuesFrom", overrides: "targetCustomizations kustomize"},
}

// wraps reports whether the object may be this tool's. A kustomization need not name its kind.
func (w wrapper) wraps(object manifest.Object) bool {
	kind, _ := object["kind"].(string)
	return kind == w.kind || kind == "" && w.kind == "Kustomization"
}

// at returns what is at a dotted path, or at the first of several with | between them. It is nil if that is empty.
func at(object manifest.Object, paths string) any {
	for path := range strings.SplitSeq(paths, "|") {
		var value any = object
		for key := range strings.SplitSeq(path, ".") {
			parent, _ := value.(manifest.Object)
			value = parent[key]
		}
		list, isList := value.([]any)
		inner, isMap := value.(manifest.Object)
		if value != nil && value != "" && (!isList || len(list) > 0) && (!isMap || len(inner) > 0) {
			return value
		}
	}
	return nil
}

// textAt is the first single value at any of the paths.
func textAt(object manifest.Object, paths string) string {
	for path := range strings.FieldsSeq(paths) {
		switch value := at(object, path).(type) {
		case nil, manifest.Object, []any:
		default:
			return fmt.Sprint(value)
		}
	}
	return ""
}

// itemsAt gathers what is at the paths, with each list replaced by its items.
func itemsAt(object manifest.Object, paths string) (items []any) {
	for path := range strings.FieldsSeq(paths) {
		switch value := at(object, path).(type) {
		case nil:
		case []any:
			items = append(items, value...)
		default:
			items = append(items, value)
		}
	}
	return items
}

// firstPresent is the first of the paths at which there is something.
func firstPresent(object manifest.Object, paths string) string {
	for path := range strings.FieldsSeq(paths) {
		if at(object, path) != nil {
			return path
		}
	}
	return ""
}
