package main

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// files holds the text of files by their paths.
type files map[string]string

func readFiles(dir string) (files, error) {
	all, root := files{}, os.DirFS(dir)
	err := fs.WalkDir(root, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := fs.ReadFile(root, path)
		all[path] = string(text)
		return err
	})
	return all, err
}

func (f files) write(dir string) error {
	for path, text := range f {
		path = filepath.Join(dir, path)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// ytt is the path of the program.
type ytt string

// run returns what ytt prints for the input.
func (y ytt) run(input files, args ...string) ([]byte, error) {
	dir, err := os.MkdirTemp("", "chartgen")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if err := input.write(dir); err != nil {
		return nil, err
	}
	cmd := exec.Command(string(y), append([]string{"-f", dir}, args...)...)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("cannot run ytt: %w\n%s", err, &stderr)
	}
	return output, nil
}

// render returns the output of each template under the template's own path.
func (y ytt) render(input files) (files, error) {
	dir, err := os.MkdirTemp("", "chartgen")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if _, err := y.run(input, "--output-files", dir); err != nil {
		return nil, err
	}
	return readFiles(dir)
}
