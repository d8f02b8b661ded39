//go:build real

package real

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/refit-operator/refit/test/lab/labtest"
	"github.com/refit-operator/refit/test/lab/process"
)

// buildTools builds the tools of a module in hack, once for each go.mod, and returns their directory.
func buildTools(t *testing.T, module string) string {
	pinned, err := os.ReadFile(filepath.Join(module, "go.mod"))
	if err != nil {
		t.Fatal(err)
	}
	name, key := filepath.Base(module), sha256.Sum256(pinned)
	dir, err := process.InCache(fmt.Sprintf("%s-%x", name, key[:6]), func(dir string) error {
		if _, err := os.Stat(dir); err == nil {
			return nil
		}
		t.Logf("Building %s, once", name)
		if _, err := process.Run(t.Context(), module, "", "env", "CGO_ENABLED=0", "GOFLAGS=-buildvcs=false",
			"go", "build", "-gcflags=all=-dwarf=false -l", "-ldflags=-w", "-o", dir+".new/", "tool"); err != nil {
			return err
		}
		return os.Rename(dir+".new", dir)
	})
	if err != nil {
		t.Fatalf("cannot build %s: %v", name, err)
	}
	return dir
}

// installCRDs applies directories of a dependency's source, at the version that the module pins.
func installCRDs(l *labtest.Lab, module, dependency string, dirs ...string) {
	found, err := process.Run(l.Context(), module, "", "go", "mod", "download", "-json", dependency)
	l.Must(err)
	var source struct{ Dir string }
	l.Must(json.Unmarshal([]byte(found), &source))
	for _, dir := range dirs {
		crds := filepath.Join(source.Dir, dir)
		l.Kubectl("apply", "--server-side", "-f", crds)
		l.Kubectl("wait", "--for=condition=Established", "-f", crds)
	}
}
