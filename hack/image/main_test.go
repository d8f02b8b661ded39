package main

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"io"
	"log"
	"maps"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/validate"

	"github.com/refit-operator/refit/hack/image/oci"
)

// writeArchitecture stands in for minutes of compiling. test/vm runs the real image.
func writeArchitecture(mode os.FileMode, modified time.Time) compiler {
	return func(_ context.Context, programs oci.Programs, _ string) error {
		path := filepath.Join(programs.Dir, "refit")
		return errors.Join(os.Mkdir(programs.Dir, 0o700),
			os.WriteFile(path, []byte(programs.Platform.Architecture), mode), os.Chtimes(path, modified, modified))
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func expectPlatforms(t *testing.T, index v1.ImageIndex, want map[string]string) {
	t.Helper()
	if err := validate.Index(index); err != nil {
		t.Fatal(err)
	}
	got := map[string]string{}
	for _, manifest := range must(index.IndexManifest()).Manifests {
		files := tar.NewReader(mutate.Extract(must(index.Image(manifest.Digest))))
		if header := must(files.Next()); header.Name != "refit" || header.Mode != 0o755 || header.Uid != 0 {
			t.Errorf("the first file is %+v, want /refit, root's and executable by all", header)
		}
		got[manifest.Platform.String()] = string(must(io.ReadAll(files)))
	}
	if !maps.Equal(got, want) {
		t.Errorf("the programs by platform are %v, want %v", got, want)
	}
}

func TestTheArchiveIsNamedAndReproducible(t *testing.T) {
	dir := t.TempDir()
	first, second := filepath.Join(dir, "dist", "first.tar"), filepath.Join(dir, "second.tar")
	if err := errors.Join(
		run(t.Context(), options{output: first}, writeArchitecture(0o700, time.Unix(1e9, 0)), io.Discard),
		run(t.Context(), options{output: second, platforms: "Linux/ARM64, amd64,amd64"}, writeArchitecture(0o755, time.Unix(2e9, 0)), io.Discard),
	); err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(must(os.ReadFile(first)), must(os.ReadFile(second))) {
		t.Error("two builds of the same programs differ")
	}
	must(exec.Command("tar", "-xf", first, "-C", dir).Output())
	archive := must(layout.ImageIndexFromPath(dir))
	entry := must(archive.IndexManifest()).Manifests[0]
	if got := entry.Annotations["io.containerd.image.name"]; got != "localhost/refit:dev" {
		t.Errorf("containerd would name it %q", got)
	}
	expectPlatforms(t, must(archive.ImageIndex(entry.Digest)), map[string]string{"linux/amd64": "amd64", "linux/arm64": "arm64"})
}

func TestAPushReachesTheRegistryAndWritesNoArchive(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	o := options{output: filepath.Join(t.TempDir(), "image.tar"), push: server.Listener.Addr().String() + "/team/refit:v1", platforms: "linux/arm64"}
	var out strings.Builder
	if err := run(t.Context(), o, writeArchitecture(0o755, time.Now()), &out); err != nil {
		t.Fatal(err)
	}
	index := must(remote.Index(must(name.NewTag(o.push))))
	expectPlatforms(t, index, map[string]string{"linux/arm64": "arm64"})
	if want := o.push + "@" + must(index.Digest()).String(); !strings.Contains(out.String(), want) {
		t.Errorf("it printed %q, without %s", out.String(), want)
	}
	if _, err := os.Stat(o.output); err == nil {
		t.Error("it wrote an archive too")
	}
}

func TestBadInputIsRefusedBeforeCompiling(t *testing.T) {
	for cause, o := range map[string]options{
		`"darwin/arm64"`:      {platforms: "linux/amd64,darwin/arm64"},
		`"refit:v1"`:          {push: "refit:v1"},
		`"127.0.0.1:1/refit"`: {push: "127.0.0.1:1/refit"},
	} {
		err := run(t.Context(), o, func(context.Context, oci.Programs, string) error { return errors.New("compiled") }, io.Discard)
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%+v: got %v, want an error that names %s", o, err, cause)
		}
	}
}
