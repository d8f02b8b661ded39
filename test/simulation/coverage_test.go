package simulation

import (
	"maps"
	"reflect"
	"slices"
	"testing"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// A new field of the policy fails this test until featureSettings sets it.
func TestTheDefaultSeedsSetEveryPolicyField(t *testing.T) {
	set := map[string]bool{}
	for _, run := range defaultRuns() {
		for _, spec := range run.specs {
			noteFields(set, "spec", reflect.ValueOf(spec))
		}
	}
	for _, field := range slices.Sorted(maps.Keys(set)) {
		if !set[field] {
			t.Errorf("no seed sets %s", field)
		}
	}
	if !set["spec.Gates.Objects.Expression"] {
		t.Errorf("the walk over the spec missed its innermost fields, and found only %d", len(set))
	}
}

// noteFields records, for each field of Refit's own types at or below v, whether any value so far has set it.
func noteFields(set map[string]bool, path string, v reflect.Value) {
	set[path] = set[path] || !v.IsZero()
	switch kind := v.Kind(); {
	case kind == reflect.Pointer && v.IsNil(), kind == reflect.Slice && v.Len() == 0:
		noteFields(set, path, reflect.Zero(v.Type().Elem()))
	case kind == reflect.Pointer:
		noteFields(set, path, v.Elem())
	case kind == reflect.Slice:
		for i := range v.Len() {
			noteFields(set, path, v.Index(i))
		}
	case kind == reflect.Struct && v.Type().PkgPath() == reflect.TypeFor[v1.UpdatePolicySpec]().PkgPath():
		for i := range v.NumField() {
			noteFields(set, path+"."+v.Type().Field(i).Name, v.Field(i))
		}
	}
}

func TestTheDefaultSeedsIncludeTheLargestFleet(t *testing.T) {
	if !slices.ContainsFunc(defaultRuns(), func(r run) bool { return r.nodes == largestFleet }) {
		t.Errorf("no seed has %d nodes", largestFleet)
	}
}
