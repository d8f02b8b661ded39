package tree

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"strings"
	"testing"
)

// A package's comment says what it does and what it may touch. Generated packages need none.
func TestEveryPackageHasOneComment(t *testing.T) {
	packages, commented := map[string]bool{}, map[string][]string{}
	for _, name := range files(t, ".go") {
		file, err := parser.ParseFile(token.NewFileSet(), name, read(t, name), parser.PackageClauseOnly|parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		if ast.IsGenerated(file) {
			continue
		}
		dir, comment := path.Dir(name), file.Doc.Text()
		packages[dir] = true
		if comment == "" {
			continue
		}
		commented[dir] = append(commented[dir], name)
		if start := "Package " + file.Name.Name + " "; file.Name.Name != "main" && !strings.HasPrefix(comment, start) {
			t.Errorf("the package comment in %s does not start with %q", name, start)
		}
	}
	for dir := range packages {
		if names := commented[dir]; len(names) != 1 {
			t.Errorf("%s needs a package comment in exactly one file, and has one in %v", dir, names)
		}
	}
}
