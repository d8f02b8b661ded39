package cli

import (
	"os"
	"path/filepath"
	"testing"
)

func TestImportedValuesAreForTheirOwnerOnly(t *testing.T) {
	path := filepath.Join(t.TempDir(), "values.yaml")
	if err := writeValues(path, []byte("log: {format: json}\n")); err != nil {
		t.Fatal(err)
	}
	info, err := os.Stat(path)
	if err != nil {
		t.Fatal(err)
	}
	if mode := info.Mode().Perm(); mode != 0o600 {
		t.Errorf("the file's mode is %v", mode)
	}
}
