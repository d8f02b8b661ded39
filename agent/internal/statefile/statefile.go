// Package statefile reads and writes the small JSON files in the agent's state directory, in a way
// that survives a power cut.
package statefile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// format rises only for a change that older agents would misread.
const format = 1

type envelope[T any] struct {
	Format int `json:"format"`
	State  T   `json:"state"`
}

// Load returns the stored value, or the zero value if there is no file.
func Load[T any](path string) (T, error) {
	var stored envelope[T]
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return stored.State, nil
	}
	if err == nil {
		err = json.Unmarshal(content, &stored)
	}
	if stored.Format > format || err == nil && stored.Format != format {
		err = fmt.Errorf("it has format %d, and this agent reads format %d", stored.Format, format)
	}
	if err != nil {
		return stored.State, fmt.Errorf("cannot read state file %s: %w", path, err)
	}
	return stored.State, nil
}

// Save replaces the file atomically, and returns once it is on the disk.
func Save[T any](path string, value T) error {
	content, err := json.Marshal(envelope[T]{Format: format, State: value})
	if err == nil {
		err = replace(path, append(content, '\n'))
	}
	if err != nil {
		return fmt.Errorf("cannot write state file %s: %w", path, err)
	}
	return nil
}

func replace(path string, content []byte) error {
	file, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Rename(file.Name(), path); err != nil {
		return err
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
