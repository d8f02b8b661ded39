package process

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
)

// Run runs a command to its end and returns its standard output. The error
// holds its standard error.
func Run(ctx context.Context, dir, stdin, name string, args ...string) (string, error) {
	runtime.LockOSThread() // See Start.
	defer runtime.UnlockOSThread()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = dir, strings.NewReader(stdin), &stdout, &stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := cmd.Run(); err != nil {
		return stdout.String(), fmt.Errorf("%s %s: %w\n%s", filepath.Base(name), strings.Join(args, " "), err, stderr.String())
	}
	return stdout.String(), nil
}

// RepositoryRoot finds the source tree that the working directory is in.
func RepositoryRoot() (string, error) {
	start, err := os.Getwd()
	if err != nil {
		return "", fmt.Errorf("cannot find Refit's source: %w", err)
	}
	for dir := start; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "hack", "controlplane")); err == nil {
			return dir, nil
		}
	}
	return "", fmt.Errorf("cannot find Refit's source: %s is not inside it", start)
}

// InCache calls fill with the path of an entry of the user's cache, while no
// other process works on that entry. The path may not exist yet.
func InCache(name string, fill func(dir string) error) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("cannot find a cache directory: %w", err)
	}
	dir := filepath.Join(cache, "refit-lab", name)
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return "", fmt.Errorf("cannot make the cache directory: %w", err)
	}
	lock, err := os.Create(dir + ".lock")
	if err != nil {
		return "", fmt.Errorf("cannot lock the cache: %w", err)
	}
	defer func() { _ = lock.Close() }()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", fmt.Errorf("cannot lock the cache: %w", err)
	}
	return dir, fill(dir)
}

// Tool returns the path of a program in bin/tools, which it builds if need be.
func Tool(ctx context.Context, name string) (string, error) {
	target := "bin/tools/" + name
	root, err := RepositoryRoot()
	if err != nil {
		return "", err
	}
	_, err = InCache(name, func(string) error {
		_, err := Run(ctx, root, "", "make", target)
		return err
	})
	return filepath.Join(root, target), err
}
