package hostfs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// packageLocks are the files that dpkg and rpm lock while they change the host. apt, dnf and zypper go through them.
var packageLocks = []string{"/var/lib/dpkg/lock-frontend", "/var/lib/dpkg/lock", "/var/lib/rpm/.rpm.lock", "/usr/lib/sysimage/rpm/.rpm.lock"}

// PackageLock names a lock that a package manager holds, or is empty. A lock that cannot be tested counts as held.
func (r Root) PackageLock() string {
	for _, name := range packageLocks {
		switch held, err := r.locked(name); {
		case held:
			return name
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			return fmt.Sprintf("%s, for all that the agent can tell (%v)", name, err)
		}
	}
	return ""
}

// locked only asks the kernel. Taking the lock, even for a moment, could make a package manager fail.
func (r Root) locked(name string) (bool, error) {
	path, err := r.resolve(name)
	if err != nil {
		return false, err
	}
	file, err := os.Open(path)
	if err != nil {
		return false, err
	}
	defer func() { _ = file.Close() }()
	// Only a writer would refuse a read lock, so a mere query of the packages does not count.
	lock := unix.Flock_t{Type: unix.F_RDLCK}
	if err := unix.FcntlFlock(file.Fd(), unix.F_OFD_GETLK, &lock); err != nil {
		return false, err
	}
	return lock.Type != unix.F_UNLCK, nil
}
