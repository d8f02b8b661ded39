package natscli

import (
	"encoding/json"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/refit-operator/refit/bus"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// forwarded is the access of a run whose port-forward is open.
func forwarded(t *testing.T, token string) (bus.ViewerAccess, net.Listener) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return bus.ViewerAccess{Address: listener.Addr().String(), CA: "CA of " + token, Token: token}, listener
}

func filesBeside(t *testing.T, path string) map[string]string {
	t.Helper()
	entries, err := os.ReadDir(filepath.Dir(path))
	must(t, err)
	files := map[string]string{}
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(filepath.Dir(path), entry.Name()))
		must(t, err)
		files[entry.Name()] = string(data)
	}
	return files
}

func TestAContextsNameStaysInItsDirectory(t *testing.T) {
	root := t.TempDir()
	t.Setenv("XDG_CONFIG_HOME", root)
	for _, name := range []string{"", "..", "../x", "a/b", "-x", "a\n", strings.Repeat("a", 65)} {
		if _, err := namedContext(name); err == nil {
			t.Errorf("%q was accepted", name)
		}
	}
	if file, err := namedContext("prod_1"); err != nil || file.path != filepath.Join(root, "nats", "context", "prod_1.json") {
		t.Errorf("got %+v, %v", file, err)
	}
}

func TestAContextIsPrivateRenewedAndRemoved(t *testing.T) {
	file := &contextFile{path: filepath.Join(t.TempDir(), "context", "refit.json")}
	access, _ := forwarded(t, "first")
	must(t, file.write(access))
	access.Token = "second"
	must(t, file.write(access))
	var got settings
	must(t, json.Unmarshal([]byte(filesBeside(t, file.path)["refit.json"]), &got))
	if got.Token != "second" {
		t.Errorf("the context is %+v", got)
	}
	for _, path := range []string{filepath.Dir(file.path), file.path, got.CA} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("others may read %s (%v)", path, err)
		}
	}
	must(t, file.remove())
	if left := filesBeside(t, file.path); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
}

func TestAUsersOwnContextIsNeitherReplacedNorRemoved(t *testing.T) {
	for _, own := range []string{`{"url": "nats://127.0.0.1:0"}`, "no JSON"} {
		file := &contextFile{path: filepath.Join(t.TempDir(), "refit.json")}
		access, _ := forwarded(t, "token")
		must(t, file.write(access))
		must(t, os.WriteFile(file.path, []byte(own), 0o600))
		if err := file.write(access); err == nil || !strings.Contains(err.Error(), "refit did not write it") {
			t.Errorf("writing over %s: %v", own, err)
		}
		must(t, file.remove())
		if diff := cmp.Diff(map[string]string{"refit.json": own}, filesBeside(t, file.path)); diff != "" {
			t.Error(diff)
		}
	}
}

func TestAContextPassesOnlyFromARunWithoutAForward(t *testing.T) {
	path := filepath.Join(t.TempDir(), "refit.json")
	first, second := &contextFile{path: path}, &contextFile{path: path}
	firstAccess, forward := forwarded(t, "first")
	secondAccess, _ := forwarded(t, "second")
	must(t, first.write(firstAccess))
	if err := second.write(secondAccess); err == nil || !strings.Contains(err.Error(), "another refit nats") {
		t.Errorf("writing over a context in use: %v", err)
	}
	must(t, forward.Close())
	must(t, second.write(secondAccess))
	want := filesBeside(t, path)
	must(t, first.remove())
	if diff := cmp.Diff(want, filesBeside(t, path)); diff != "" {
		t.Errorf("the first run took files of the second:\n%s", diff)
	}
}
