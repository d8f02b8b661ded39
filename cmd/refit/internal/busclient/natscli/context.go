package natscli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/refit-operator/refit/bus"
)

// description marks the contexts that Refit wrote.
const description = "Refit's bus, read-only, for as long as refit nats runs"

// settings is the nats CLI's format of a context.
type settings struct {
	Description string `json:"description"`
	URL         string `json:"url"`
	Token       string `json:"token"`
	CA          string `json:"ca"`
}

// contextFile is the file of a nats context. The CA that it names is stored beside it.
type contextFile struct {
	path string
	// url is the server's address in the file. It is empty until the file is written.
	url string
}

var namePattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$`)

// namedContext returns the file in which the nats CLI looks for the context of that name.
func namedContext(name string) (*contextFile, error) {
	if !namePattern.MatchString(name) {
		return nil, fmt.Errorf("%q cannot name a context: use up to 64 letters, digits, - and _", name)
	}
	root := os.Getenv("XDG_CONFIG_HOME")
	if root == "" {
		me, err := user.Current()
		if err != nil {
			return nil, fmt.Errorf("cannot find the nats CLI's directory, which XDG_CONFIG_HOME can name: %w", err)
		}
		root = filepath.Join(me.HomeDir, ".config")
	}
	path, err := filepath.Abs(filepath.Join(root, "nats", "context", name+".json"))
	return &contextFile{path: path}, err
}

func (f *contextFile) caPath() string { return strings.TrimSuffix(f.path, ".json") + ".refit-ca.crt" }

var errInUse = errors.New("another refit nats is using")

// claim fails unless the file is missing, is this run's, or was left by a run that was killed.
func (f *contextFile) claim(url string) error {
	data, err := os.ReadFile(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	var found settings
	if json.Unmarshal(data, &found) != nil || found.Description != description {
		return fmt.Errorf("%s exists, and refit did not write it: choose another --name", f.path)
	}
	if found.URL != url && portTaken(found.URL) {
		return fmt.Errorf("%w %s: use that, or choose another --name", errInUse, f.path)
	}
	return nil
}

func portTaken(url string) bool {
	listener, err := net.Listen("tcp", "127.0.0.1:"+url[strings.LastIndex(url, ":")+1:])
	if err == nil {
		_ = listener.Close()
	}
	return err != nil
}

func (f *contextFile) write(access bus.ViewerAccess) error {
	url := "tls://" + access.Address
	if err := f.claim(url); err != nil {
		return err
	}
	f.url = url
	data, err := json.MarshalIndent(settings{Description: description, URL: url, Token: access.Token, CA: f.caPath()}, "", "  ")
	if err == nil {
		err = os.MkdirAll(filepath.Dir(f.path), 0o700)
	}
	if err == nil {
		err = errors.Join(replace(f.caPath(), []byte(access.CA)), replace(f.path, data))
	}
	if err != nil {
		return fmt.Errorf("cannot write the context: %w", err)
	}
	return nil
}

// replace writes a file of mode 0600 in one step, so that no command reads half of it.
func replace(path string, data []byte) error {
	file, err := os.CreateTemp(filepath.Dir(path), ".refit-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	_, err = file.Write(data)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// remove deletes the context and its CA, but not a context that someone else has written to the same path since.
func (f *contextFile) remove() error {
	if f.url == "" {
		return nil
	}
	paths := []string{f.caPath()}
	if err := f.claim(f.url); err == nil {
		paths = append(paths, f.path)
	} else if errors.Is(err, errInUse) {
		// That run has written its own CA to the same path.
		return nil
	}
	for _, path := range paths {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("cannot remove the context: %w", err)
		}
	}
	return nil
}
