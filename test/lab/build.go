package lab

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/refit-operator/refit/test/lab/process"
)

// Programs is a directory with refit, refit-agent and refit-service.
type Programs string

// Path is where one of the programs is.
func (p Programs) Path(name string) string { return filepath.Join(string(p), name) }

// Build builds the programs from the source tree around the working directory.
// They are kept in the user's cache, so that Go links only what has changed.
func Build(ctx context.Context) (Programs, error) {
	root, err := process.RepositoryRoot()
	if err != nil {
		return "", err
	}
	// go test reuses a result until a directory that the test read changes, and
	// it cannot see what the compiler reads.
	if err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, _ error) error {
		if name := entry.Name(); path != root && entry.IsDir() && (strings.HasPrefix(name, ".") || name == "bin" || name == "dist") {
			return filepath.SkipDir
		}
		return nil
	}); err != nil {
		return "", fmt.Errorf("cannot read the source tree: %w", err)
	}
	// Other GOFLAGS, such as an overlay, give other programs.
	flags, err := process.Run(ctx, root, "", "go", "env", "GOFLAGS", "CGO_ENABLED")
	if err != nil {
		return "", fmt.Errorf("cannot build Refit: %w", err)
	}
	key := sha256.Sum256([]byte(root + flags))
	dir, err := process.InCache(fmt.Sprintf("refit-%x", key[:6]), func(dir string) error {
		_, err := process.Run(ctx, root, "", "go", "build", "-buildvcs=false", "-o", dir+"/",
			"./cmd/refit", "./cmd/refit-agent", "./cmd/refit-service")
		return err
	})
	if err != nil {
		return "", fmt.Errorf("cannot build Refit: %w", err)
	}
	return Programs(dir), nil
}

// Manifests renders the installation. The values are YAML, and may be empty.
func (p Programs) Manifests(ctx context.Context, values string) (string, error) {
	args := []string{"manifests"}
	if values != "" {
		args = append(args, "-f", "-")
	}
	return process.Run(ctx, "", values, p.Path("refit"), args...)
}

// NATSProgram returns the path of the nats CLI, which it builds if need be.
func NATSProgram(ctx context.Context) (string, error) { return process.Tool(ctx, "nats") }
