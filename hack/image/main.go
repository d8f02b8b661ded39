// Command image builds Refit's container image, with no container engine and no base
// image. It writes an archive, or pushes to a registry. Run it from the repository's root.
//
// The image holds no file of CA roots: refit-service has the public ones built
// in, and whatever downloads updates runs on the host.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/refit-operator/refit/hack/image/oci"
)

// archiveName is the manifests' default image.
const archiveName = "localhost/refit:dev"

var architectures = []string{"amd64", "arm64"}

type options struct {
	output, push, platforms, version string
}

// compiler puts one platform's programs into their directory.
type compiler func(ctx context.Context, programs oci.Programs, version string) error

func main() {
	var o options
	flag.StringVar(&o.output, "output", "dist/refit-image.tar", "the archive to write")
	flag.StringVar(&o.push, "push", "", "push to this registry/name:tag, and write no archive")
	flag.StringVar(&o.platforms, "platforms", "", "linux/amd64 or linux/arm64; both if empty")
	flag.StringVar(&o.version, "version", "", "the release to stamp, such as v1.2.3")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, o, compile, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "image:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, o options, compile compiler, out io.Writer) error {
	platforms, err := parsePlatforms(o.platforms)
	if err != nil {
		return err
	}
	target := archiveName
	if o.push != "" {
		target = o.push
	}
	tag, err := parseTag(target)
	if err != nil {
		return err
	}
	work, err := os.MkdirTemp("", "refit-image-")
	if err != nil {
		return fmt.Errorf("cannot make a directory to build in: %w", err)
	}
	defer os.RemoveAll(work)
	var all []oci.Programs
	for _, platform := range platforms {
		fmt.Fprintln(out, "Compiling for", platform)
		programs := oci.Programs{Platform: platform, Dir: filepath.Join(work, platform.Architecture)}
		if err := compile(ctx, programs, o.version); err != nil {
			return fmt.Errorf("cannot compile for %s: %w", platform, err)
		}
		all = append(all, programs)
	}
	index, err := oci.Index(config(o.version), all...)
	if err != nil {
		return err
	}
	digest, err := index.Digest()
	if err != nil {
		return fmt.Errorf("cannot compute the image's digest: %w", err)
	}
	if o.push == "" {
		if err := oci.WriteArchive(o.output, tag, index); err != nil {
			return err
		}
		fmt.Fprintf(out, "Wrote %s@%s to %s\n", tag, digest, o.output)
		return nil
	}
	if err := remote.WriteIndex(tag, index, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain)); err != nil {
		return fmt.Errorf("cannot push %s: %w", tag, err)
	}
	fmt.Fprintf(out, "Pushed %s@%s\n", tag, digest)
	return nil
}

// parseTag requires the registry's name, so that nothing goes to Docker Hub by default.
func parseTag(text string) (name.Tag, error) {
	tag, err := name.NewTag(text, name.StrictValidation)
	if err != nil {
		return tag, fmt.Errorf("cannot use %q, which must have the form registry.example.com/refit:v1.0.0: %w", text, err)
	}
	return tag, nil
}

func parsePlatforms(text string) ([]v1.Platform, error) {
	wanted := strings.Fields(strings.ReplaceAll(strings.ToLower(text), ",", " "))
	for i, platform := range wanted {
		if wanted[i] = strings.TrimPrefix(platform, "linux/"); !slices.Contains(architectures, wanted[i]) {
			return nil, fmt.Errorf("cannot build for %q: the platforms are linux/amd64 and linux/arm64", platform)
		}
	}
	var platforms []v1.Platform
	for _, architecture := range architectures {
		if len(wanted) == 0 || slices.Contains(wanted, architecture) {
			platforms = append(platforms, v1.Platform{OS: "linux", Architecture: architecture})
		}
	}
	return platforms, nil
}

func config(version string) v1.Config {
	labels := map[string]string{
		"org.opencontainers.image.title":    "Refit",
		"org.opencontainers.image.licenses": "Apache-2.0",
	}
	if version != "" {
		labels["org.opencontainers.image.version"] = version
	}
	return v1.Config{Entrypoint: []string{"/refit"}, User: "65532:65532", Labels: labels}
}

func compile(ctx context.Context, programs oci.Programs, version string) error {
	args, link := []string{"build", "-buildvcs=false", "-o", programs.Dir + "/"}, "-s -w"
	if version != "" {
		// Only a release is built with -trimpath, because such a build shares no cache with other builds.
		args = append(args, "-trimpath")
		link += " -X github.com/refit-operator/refit/internal/version.release=" + version
	}
	cmd := exec.CommandContext(ctx, "go", append(args, "-ldflags", link, "./cmd/refit", "./cmd/refit-agent", "./cmd/refit-service")...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+programs.Platform.OS, "GOARCH="+programs.Platform.Architecture)
	cmd.Stderr = os.Stderr
	return cmd.Run()
}
