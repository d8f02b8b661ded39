package controlplane

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/refit-operator/refit/test/lab/process"
)

// SourceVariable names the environment variable that forces where the programs
// come from: "conda" or "source".
const SourceVariable = "REFIT_LAB_CONTROL_PLANE"

const (
	condaVersion = "1.34"
	// sourceVersion is the version that hack/controlplane/go.mod requires.
	sourceVersion = "1.37.2"
)

// Programs returns a directory with etcd, the three Kubernetes servers and
// kubectl. The first call on a machine fetches or builds them.
func Programs(ctx context.Context) (string, error) {
	source := strings.ToLower(os.Getenv(SourceVariable))
	if source == "" {
		source = "source"
		if _, err := exec.LookPath("micromamba"); err == nil {
			source = "conda"
		}
	}
	switch source {
	case "conda":
		return cached(ctx, "kubernetes-conda-"+condaVersion, install)
	case "source":
		return cached(ctx, "kubernetes-source-"+sourceVersion, build)
	}
	return "", fmt.Errorf("%s is %q, and must be conda or source", SourceVariable, source)
}

// currentEtcd returns the path of an etcd that is as new as hack/controlplane's Kubernetes.
func currentEtcd(ctx context.Context) (string, error) {
	bin, err := cached(ctx, "etcd-source-"+sourceVersion, func(ctx context.Context, dir string) error {
		slog.Info("building etcd, once", "into", dir)
		return goBuild(ctx, "-s -w", filepath.Join(dir, "bin", "etcd"), "go.etcd.io/etcd/server/v3")
	})
	return filepath.Join(bin, "etcd"), err
}

func cached(ctx context.Context, name string, get func(context.Context, string) error) (string, error) {
	dir, err := process.InCache(name, func(dir string) error {
		complete := filepath.Join(dir, "complete")
		if _, err := os.Stat(complete); err == nil {
			return nil
		}
		if err := os.RemoveAll(dir); err != nil {
			return err
		}
		if err := get(ctx, dir); err != nil {
			return err
		}
		return os.WriteFile(complete, nil, 0o644)
	})
	if err != nil {
		return "", fmt.Errorf("cannot get the control plane's programs: %w", err)
	}
	return filepath.Join(dir, "bin"), nil
}

func install(ctx context.Context, dir string) error {
	slog.Info("installing Kubernetes from conda-forge, once", "version", condaVersion, "into", dir)
	_, err := process.Run(ctx, "", "", "micromamba", "create", "--yes", "--quiet", "--prefix", dir,
		"--override-channels", "--channel", "conda-forge",
		"kubernetes-server="+condaVersion, "kubernetes-client="+condaVersion, "etcd")
	return err
}

func build(ctx context.Context, dir string) error {
	slog.Info("building Kubernetes, once; this takes about 16 CPU minutes", "version", sourceVersion, "into", dir)
	// Without these the servers report v0.0.0.
	const set = " -X k8s.io/component-base/version."
	parts := strings.Split(sourceVersion, ".")
	flags := "-s -w" + set + "gitVersion=v" + sourceVersion + set + "gitMajor=" + parts[0] + set + "gitMinor=" + parts[1]
	bin := filepath.Join(dir, "bin")
	if err := goBuild(ctx, flags, bin+"/", "tool"); err != nil {
		return err
	}
	// Go names etcd after its package, go.etcd.io/etcd/server/v3.
	return os.Rename(filepath.Join(bin, "server"), filepath.Join(bin, "etcd"))
}

func goBuild(ctx context.Context, linkerFlags, output, packages string) error {
	root, err := process.RepositoryRoot()
	if err != nil {
		return err
	}
	// The caller's flags, such as the race detector, are for Refit.
	_, err = process.Run(ctx, filepath.Join(root, "hack", "controlplane"), "",
		"env", "CGO_ENABLED=0", "GOFLAGS=-buildvcs=false", "go", "build", "-ldflags", linkerFlags, "-o", output, packages)
	return err
}
