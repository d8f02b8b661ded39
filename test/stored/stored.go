// Package stored holds what each release of Refit wrote, and checks that the present code still reads
// it whole. It needs no server, and writes only temporary files unless a test is run with -record.
//
// testdata has a directory for each release that changed a format. A released
// directory is never edited: a new field goes into a new one.
package stored

import (
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

//go:embed testdata
var files embed.FS

// Files returns, by path, the files of every release that match a pattern.
func Files(t testing.TB, pattern string) map[string][]byte {
	t.Helper()
	paths, _ := fs.Glob(files, "testdata/*/"+pattern)
	if len(paths) == 0 {
		t.Fatalf("no release has a file %s", pattern)
	}
	contents := map[string][]byte{}
	for _, path := range paths {
		// An embedded file that was just listed can be read.
		contents[path], _ = files.ReadFile(path)
	}
	return contents
}

// Check reads each release's files through read, which gets them as JSON. It fails
// if a value is lost, if an unknown field matters, or if T has a field that no file has.
func Check[T any](t *testing.T, pattern string, read func(data []byte) (T, error)) {
	t.Helper()
	covered := map[string]bool{}
	for path, content := range Files(t, pattern) {
		data, err := yaml.YAMLToJSON(content)
		if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		fromLaterRelease := append([]byte(`{"addedLater":{"x":1},`), data[1:]...)
		for _, input := range [][]byte{data, fromLaterRelease} {
			value, err := read(input)
			if err != nil {
				t.Fatalf("%s: %v", path, err)
			}
			again, err := json.Marshal(value)
			if err != nil {
				t.Fatalf("%s: %v", path, err)
			}
			got := flatten(again)
			for place, want := range flatten(data) {
				covered[place.field] = true
				if got[place] != want {
					t.Errorf("%s: %s%s is read as %s, want %s", path, place.field, place.indexes, got[place], want)
				}
			}
		}
	}
	for _, field := range fieldsOf(reflect.TypeFor[T](), "") {
		if !hasPrefix(covered, field) {
			t.Errorf("no %s under test/stored/testdata has the field %s", pattern, field)
		}
	}
}

// CheckStateFile is Check for one of the agent's files, which load reads from the disk.
func CheckStateFile[T any](t *testing.T, pattern string, load func(path string) (T, error)) {
	t.Helper()
	type stateFile struct {
		Format int `json:"format"`
		State  T   `json:"state"`
	}
	path := filepath.Join(t.TempDir(), "state.json")
	Check(t, pattern, func(data []byte) (file stateFile, err error) {
		if err := os.WriteFile(path, data, 0o600); err != nil {
			return file, err
		}
		file.Format = 1
		file.State, err = load(path)
		return file, err
	})
}

func hasPrefix(fields map[string]bool, prefix string) bool {
	for field := range fields {
		if strings.HasPrefix(field+".", prefix+".") {
			return true
		}
	}
	return false
}

// place is where a value stands in a document.
type place struct{ field, indexes string }

func flatten(document json.RawMessage) map[place]string {
	values := map[place]string{}
	var walk func(at place, value json.RawMessage)
	walk = func(at place, value json.RawMessage) {
		var object map[string]json.RawMessage
		var list []json.RawMessage
		if json.Unmarshal(value, &object) != nil && json.Unmarshal(value, &list) != nil {
			values[at] = string(value)
		}
		for name, child := range object {
			walk(place{at.field + "." + name, at.indexes}, child)
		}
		for i, child := range list {
			walk(place{at.field, fmt.Sprintf("%s[%d]", at.indexes, i)}, child)
		}
	}
	walk(place{}, document)
	return values
}

// fieldsOf stops at the types of other projects.
func fieldsOf(t reflect.Type, at string) []string {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct || !strings.HasPrefix(t.PkgPath(), "github.com/refit-operator/") {
		return []string{at}
	}
	var fields []string
	for field := range t.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			fields = append(fields, fieldsOf(field.Type, at+"."+name)...)
		} else if field.Anonymous {
			fields = append(fields, fieldsOf(field.Type, at)...)
		}
	}
	return fields
}
