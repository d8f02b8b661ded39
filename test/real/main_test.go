//go:build real

// Package real tests Refit against third-party programs that are too heavy for
// make test. It unpacks Debian's packages and builds Flux and Karpenter into the user's cache, and installs nothing.
package real

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/refit-operator/refit/test/lab/labtest"
	"github.com/refit-operator/refit/test/lab/process"
)

func TestMain(m *testing.M) { labtest.Main(m) }

// debianPackage returns the directory that holds the package's files.
func debianPackage(l *labtest.Lab, name string) string {
	dir, err := process.InCache("debian-"+name, func(dir string) error {
		if _, err := os.Stat(dir); err == nil {
			return nil
		}
		const unpack = `set -e; rm -rf "$2.new"; mkdir -p "$2.new"; cd "$2.new"; apt-get download "$1"; dpkg-deb --extract ./*.deb .; rm ./*.deb; mv "$2.new" "$2"`
		_, err := process.Run(l.Context(), "", "", "sh", "-c", unpack, "sh", name, dir)
		return err
	})
	l.Must(err)
	return dir
}

// server is a program that serves HTTP on loopback.
type server struct {
	*process.Process
	l   *labtest.Lab
	url string
}

// serve starts a program with its address in the given flag, and waits until the path answers.
func serve(t *testing.T, l *labtest.Lab, program, addressFlag, readyPath string, args ...string) server {
	port, err := process.ReservePort()
	l.Must(err)
	t.Cleanup(port.Release)
	started, err := process.Start(process.Spec{
		Path: program, Args: append(args, addressFlag+"="+port.Address()), Log: filepath.Join(l.LogDir(), filepath.Base(program)+".log"),
	})
	l.Must(err)
	t.Cleanup(started.Kill)
	s := server{started, l, "http://" + port.Address()}
	l.Wait(program+" to answer", func() bool { _, ok := s.request(http.MethodGet, readyPath, ""); return ok })
	return s
}

func (s server) request(method, path, body string) (answer string, ok bool) {
	request, err := http.NewRequestWithContext(s.l.Context(), method, s.url+path, strings.NewReader(body))
	s.l.Must(err)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err.Error(), false
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	return string(text), err == nil && response.StatusCode/100 == 2
}

func (s server) post(t *testing.T, path, body string) {
	t.Helper()
	if answer, ok := s.request(http.MethodPost, path, body); !ok {
		t.Fatalf("POST %s: %s", path, answer)
	}
}

func (s server) waitFor(path, text string) {
	s.l.Wait(path+" to have "+text, func() bool {
		answer, _ := s.request(http.MethodGet, path, "")
		return strings.Contains(answer, text)
	})
}

func writeFile(l *labtest.Lab, dir, name, text string) string {
	path := filepath.Join(dir, name)
	l.Must(os.WriteFile(path, []byte(text), 0o600))
	return path
}
