package deploy

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// tool returns a command that runs a program of bin/tools. Go's test cache notices
// a change only to the files that the test itself looks at, so tool first looks at
// the program and at every file that it may read.
func tool(t *testing.T, name string, args ...string) *exec.Cmd {
	t.Helper()
	program := "../bin/tools/" + name
	if _, err := os.Stat(program); err != nil {
		t.Fatalf("%v. Run make bin/tools/%s", err, name)
	}
	for _, dir := range []string{".", "../charts"} {
		// The cache records the size and time of each entry of a directory that is opened.
		if err := filepath.WalkDir(dir, func(_ string, _ fs.DirEntry, err error) error { return err }); err != nil {
			t.Fatal(err)
		}
	}
	return exec.CommandContext(t.Context(), program, args...)
}
