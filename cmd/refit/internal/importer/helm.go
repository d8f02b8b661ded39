package importer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/refit-operator/refit/cmd/refit/internal/manifest"
)

// HelmValues is a chart's values. Reading a value removes it, so that those left over can be reported.
type HelmValues struct {
	root manifest.Object
	// OfChart is set if the file says which chart the values are for. ChartVersion may be a range, or empty.
	OfChart      bool
	ChartVersion string
}

func (v *HelmValues) locate(path string) (parent manifest.Object, key string) {
	keys := strings.Split(path, ".")
	parent = v.root
	for _, key := range keys[:len(keys)-1] {
		parent, _ = parent[key].(manifest.Object)
	}
	return parent, keys[len(keys)-1]
}

// Has reports whether a dotted path, such as logging.formatter, is there and not yet taken.
func (v *HelmValues) Has(path string) bool {
	parent, key := v.locate(path)
	_, found := parent[key]
	return found
}

// Take decodes the value at a dotted path. One that is absent or null leaves into as it is.
// A string takes a bare number or boolean too.
func Take[T any](v *HelmValues, path string, into *T) error {
	parent, key := v.locate(path)
	value := parent[key]
	delete(parent, key)
	if value == nil {
		return nil
	}
	if err := decode(value, into); err != nil {
		return fmt.Errorf("cannot read value %s: %w", path, err)
	}
	return nil
}

// Rest lists the paths of the values that are neither taken nor empty.
func (v *HelmValues) Rest() []string {
	paths := leaves("", v.root)
	slices.Sort(paths)
	return paths
}

func leaves(prefix string, object manifest.Object) (paths []string) {
	for key, value := range object {
		path := prefix + fmt.Sprint(key)
		if inner, isMap := value.(manifest.Object); isMap {
			paths = append(paths, leaves(path+".", inner)...)
		} else if list, isList := value.([]any); isList && len(list) > 0 || !isList && value != nil && value != "" {
			paths = append(paths, path)
		}
	}
	return paths
}
