package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/refit-operator/refit/test/lab"
)

func releaseSocket(l *lab.Lab) string { return filepath.Join(l.Dir, "releases.sock") }

// printAccess puts the commands for a kept cluster into one directory, and says how to use them.
func printAccess(l *lab.Lab) error {
	nats, err := l.NATSCommand()
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return fmt.Errorf("cannot find the demo's own program: %w", err)
	}
	bin := filepath.Join(l.Dir, "bin")
	if err := errors.Join(
		os.MkdirAll(bin, 0o700),
		// A token is too long to paste, so a script holds it.
		writeScript(filepath.Join(bin, "nats"), nats...),
		writeScript(filepath.Join(bin, publishCommand), self, publishCommand, releaseSocket(l)),
	); err != nil {
		return fmt.Errorf("cannot write the scripts in %s: %w", bin, err)
	}
	for _, program := range []string{l.Program("kubectl"), l.Programs.Path("refit")} {
		if err := os.Symlink(program, filepath.Join(bin, filepath.Base(program))); err != nil && !os.IsExist(err) {
			return fmt.Errorf("cannot link %s: %w", program, err)
		}
	}
	fmt.Printf(`To look at it from another terminal:

    export KUBECONFIG=%s
    export PATH=%s:"$PATH"
    refit watch
    refit dashboard
    kubectl get nodeupdates
    nats sub 'refit.v1.event.>'

The nats CLI runs as the read-only account. Logs are in %s.
`, quote(l.Kubeconfig()), quote(bin), l.LogDir())
	return nil
}

// writeScript writes a script that runs the command, with its own arguments added.
func writeScript(path string, command ...string) error {
	script := "#!/bin/sh\nexec"
	for _, word := range command {
		script += " " + quote(word)
	}
	return os.WriteFile(path, []byte(script+` "$@"`+"\n"), 0o700)
}

func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }
