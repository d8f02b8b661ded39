//go:build vm

package vm

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/refit-operator/refit/hack/image/oci"
	"github.com/refit-operator/refit/test/lab/controlplane"
	"github.com/refit-operator/refit/test/lab/process"
)

const (
	guestPackages = "systemd,systemd-sysv,udev,dbus,containerd,runc,iptables,iproute2,conntrack,kmod," +
		"containernetworking-plugins,linux-image-cloud-amd64"
	sleeperImage = "localhost/sleeper:dev"
)

// prepare puts the guests' disk and kernel, the images, the CLI, Helm and the
// chart where built finds them.
func prepare(ctx context.Context) error {
	root, err := process.RepositoryRoot()
	if err != nil {
		return err
	}
	disk, kernel, err := baseDisk(ctx)
	if err != nil {
		return fmt.Errorf("cannot build the guests' disk: %w", err)
	}
	helm, err := helmProgram(ctx)
	if err != nil {
		return err
	}
	slog.Info("building the images and the CLI")
	for _, args := range [][]string{
		{"run", "./hack/image", "--platforms", "linux/amd64", "--output", built("refit-image.tar")},
		{"build", "-buildvcs=false", "-o", built("refit"), "./cmd/refit"},
		{"build", "-buildvcs=false", "-tags", "vm", "-o", built("sleeper/sleeper"), "./test/vm/sleeper"},
	} {
		if _, err := process.Run(ctx, root, "", "go", args...); err != nil {
			return err
		}
	}
	sleeper, err := oci.Index(v1.Config{Entrypoint: []string{"/sleeper"}, User: "65532"},
		oci.Programs{Platform: v1.Platform{OS: "linux", Architecture: "amd64"}, Dir: built("sleeper")})
	if err != nil {
		return err
	}
	return errors.Join(
		oci.WriteArchive(built("sleeper.tar"), name.MustParseReference(sleeperImage).(name.Tag), sleeper),
		os.Symlink(disk, built("disk")), os.Symlink(kernel, built("kernel")), os.Symlink(helm, built("helm")),
		os.CopyFS(built("chart"), os.DirFS(filepath.Join(root, "charts", "refit"))))
}

func helmProgram(ctx context.Context) (string, error) {
	dir, err := cached("vm-helm", "4", func(dir string) error {
		_, err := process.Run(ctx, "", "", "micromamba", "create", "--yes", "--quiet", "--prefix", dir,
			"--override-channels", "--channel", "conda-forge", "kubernetes-helm=4")
		return err
	})
	return filepath.Join(dir, "bin", "helm"), err
}

// cached fills an entry of the user's cache, unless it was made by this recipe.
func cached(entry, recipe string, fill func(dir string) error) (string, error) {
	return process.InCache(entry, func(dir string) error {
		stamp := dir + ".recipe"
		if last, _ := os.ReadFile(stamp); string(last) == recipe {
			if _, err := os.Stat(dir); err == nil {
				return nil
			}
		}
		slog.Info("building, once", "into", dir)
		if err := errors.Join(os.RemoveAll(stamp), os.RemoveAll(dir)); err != nil {
			return err
		}
		if err := fill(dir); err != nil {
			return err
		}
		return os.WriteFile(stamp, []byte(recipe), 0o644)
	})
}

// makeDisk copies by hard link, so it must replace files and never write to them.
const makeDisk = `debian=$1 kubernetes=$2 out=$3
mkdir "$out"
cp -al "$debian" "$out/root"
cp -r --remove-destination testdata/guest/. "$out/root"
cp "$kubernetes/kubelet" "$kubernetes/kube-proxy" "$out/root/usr/local/bin"
cp "$debian"/boot/vmlinuz-* "$out/kernel"
cd "$out/root"
rm -rf boot/* etc/hostname etc/apt/sources.list var/lib/apt/lists/*_* var/cache/apt/archives/*.deb
for unit in systemd-udevd.service systemd-udev-trigger.service systemd-random-seed.service timers.target; do
  ln -s /dev/null "etc/systemd/system/$unit"
done
mkfs.ext4 -q -d . "$out/disk" 4G
rm -rf "$out/root"
`

func baseDisk(ctx context.Context) (disk, kernel string, err error) {
	debian, err := cached("vm-debian", guestPackages, func(dir string) error {
		// Its mounts end with its namespace, even if it is interrupted.
		output, err := process.Run(ctx, "", "", "unshare", "--mount", "debootstrap", "--variant=minbase", "--include="+guestPackages,
			"bookworm", dir, cmp.Or(os.Getenv("DEBIAN_MIRROR"), "http://deb.debian.org/debian"))
		if err != nil {
			return fmt.Errorf("%s%w", output[max(0, len(output)-500):], err)
		}
		return nil
	})
	if err != nil {
		return "", "", err
	}
	kubernetes, err := controlplane.Programs(ctx)
	if err != nil {
		return "", "", err
	}
	files, err := process.Run(ctx, "", "", "sh", "-ec", "find testdata/guest -type f | sort | xargs sha256sum")
	if err != nil {
		return "", "", err
	}
	recipe := fmt.Sprintf("%x", sha256.Sum256([]byte(guestPackages+kubernetes+makeDisk+files)))
	dir, err := cached("vm-disk", recipe, func(dir string) error {
		_, err := process.Run(ctx, "", makeDisk, "sh", "-eus", debian, kubernetes, dir)
		return err
	})
	return filepath.Join(dir, "disk"), filepath.Join(dir, "kernel"), err
}
