// Package oci packs static programs into container images. The same programs
// always give the same bytes: no time, owner or path of the build gets in.
package oci

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// Programs are the files of one platform's image.
type Programs struct {
	Platform v1.Platform
	// Dir becomes the image's root.
	Dir string
}

// Index makes a multi-platform image.
func Index(config v1.Config, platforms ...Programs) (v1.ImageIndex, error) {
	var index v1.ImageIndex = empty.Index
	for _, programs := range platforms {
		image, err := programs.image(config)
		if err != nil {
			return nil, fmt.Errorf("cannot make the image for %s: %w", programs.Platform, err)
		}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: &programs.Platform}})
	}
	return index, nil
}

func (p Programs) image(config v1.Config) (v1.Image, error) {
	var files bytes.Buffer
	if err := writeTar(&files, os.DirFS(p.Dir), 0o755); err != nil {
		return nil, err
	}
	layer, err := tarball.LayerFromOpener(func() (io.ReadCloser, error) {
		return io.NopCloser(bytes.NewReader(files.Bytes())), nil
	}, tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching)
	if err != nil {
		return nil, err
	}
	image, err := mutate.ConfigFile(
		mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON),
		&v1.ConfigFile{OS: p.Platform.OS, Architecture: p.Platform.Architecture, Config: config, RootFS: v1.RootFS{Type: "layers"}})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(image, layer)
}

// WriteArchive writes an OCI archive, which containerd imports under the tag.
// If it fails, any earlier file at the path is left as it was.
func WriteArchive(path string, tag name.Tag, index v1.ImageIndex) error {
	if err := writeArchive(path, tag, index); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}

func writeArchive(path string, tag name.Tag, index v1.ImageIndex) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	work, err := os.MkdirTemp(filepath.Dir(path), ".image-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	tree, err := layout.Write(filepath.Join(work, "layout"), empty.Index)
	if err != nil {
		return err
	}
	if err := tree.AppendIndex(index, layout.WithAnnotations(map[string]string{
		"io.containerd.image.name":          tag.String(),
		"org.opencontainers.image.ref.name": tag.TagStr(),
	})); err != nil {
		return err
	}
	file, err := os.Create(filepath.Join(work, "archive"))
	if err != nil {
		return err
	}
	if err := errors.Join(writeTar(file, os.DirFS(string(tree)), 0o644), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// writeTar is tar.Writer.AddFS without the files' times, owners and modes.
func writeTar(w io.Writer, files fs.FS, mode int64) error {
	archive := tar.NewWriter(w)
	err := fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == "." {
			return err
		}
		if entry.IsDir() {
			return archive.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: path + "/", Mode: 0o755})
		}
		content, err := fs.ReadFile(files, path)
		if err != nil {
			return err
		}
		if err := archive.WriteHeader(&tar.Header{Typeflag: tar.TypeReg, Name: path, Mode: mode, Size: int64(len(content))}); err != nil {
			return err
		}
		_, err = archive.Write(content)
		return err
	})
	return errors.Join(err, archive.Close())
}
