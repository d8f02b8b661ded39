// Package tree checks the source tree itself: its imports, and what its pages refer to.
package tree

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const module = "github.com/refit-operator/refit/"

var root = os.DirFS("../..")

// mayImport gives the parts that each part may import, besides itself. A package
// belongs to the longest part that it is under. Tests may import anything.
var mayImport = map[string][]string{
	"pkg":                   nil,
	"deploy":                nil,
	"bus":                   nil,
	"bus/server":            {"bus"},
	"internal":              {"bus", "pkg"},
	"agent":                 {"bus", "internal/version"},
	"services/tasks":        {"bus", "pkg"},
	"services/internal":     {"bus", "pkg", "internal", "services/tasks"},
	"services/scheduler":    {"bus", "pkg", "internal", "services/internal", "services/tasks"},
	"services/drainer":      {"bus", "pkg", "internal", "services/internal", "services/tasks"},
	"services/verifier":     {"bus", "pkg", "internal", "services/internal", "services/tasks"},
	"services/integrator":   {"bus", "pkg", "internal", "services/internal", "services/tasks"},
	"services/statuswriter": {"bus", "pkg", "internal", "services/internal", "services/tasks"},
	"services": {
		"bus", "bus/server", "internal", "services/internal",
		"services/scheduler", "services/drainer", "services/verifier", "services/integrator", "services/statuswriter",
	},
	"cmd/refit":         {"bus", "pkg", "deploy", "internal"},
	"cmd/refit-agent":   {"agent", "bus", "internal/version"},
	"cmd/refit-service": {"services"},
}

func partOf(pkg string) string {
	for ; pkg != "."; pkg = path.Dir(pkg) {
		if _, ok := mayImport[pkg]; ok {
			return pkg
		}
	}
	return ""
}

// files lists the tree's own files with that ending.
func files(t *testing.T, suffix string) (names []string) {
	t.Helper()
	if err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", "bin", "dist", "testdata"}, entry.Name()):
			return fs.SkipDir
		case strings.HasSuffix(name, suffix):
			names = append(names, name)
		}
		return nil
	}); err != nil || names == nil {
		t.Fatalf("found no %s files: %v", suffix, err)
	}
	return names
}

func read(t *testing.T, name string) string {
	t.Helper()
	content, err := fs.ReadFile(root, name)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// TestTheAgentLinksNothingHeavy covers what the agent imports from other modules.
func TestImportsRunOneWay(t *testing.T) {
	for _, name := range files(t, ".go") {
		if strings.HasSuffix(name, "_test.go") || strings.HasPrefix(name, "test/") || strings.HasPrefix(name, "hack/") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, read(t, name), parser.ImportsOnly)
		if err != nil {
			t.Fatal(err)
		}
		from := partOf(path.Dir(name))
		allowed := append([]string{from}, mayImport[from]...)
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			if to, own := strings.CutPrefix(imported, module); own && !slices.Contains(allowed, to) && !slices.Contains(allowed, partOf(to)) {
				t.Errorf("%s imports %s, but %s may import only %v", name, to, from, mayImport[from])
			}
			if strings.HasPrefix(imported, "github.com/nats-io/") && !strings.HasPrefix(name, "bus/") {
				t.Errorf("%s imports %s, which only bus may", name, imported)
			}
		}
	}
}
