// Package natscli lets the stock nats CLI read the bus from outside the cluster. It writes a nats
// context and a CA file on the user's machine, and removes both when it ends.
package natscli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/refit-operator/refit/cmd/refit/internal/busclient"
	"github.com/refit-operator/refit/cmd/refit/internal/term"
)

const stopWithin = 3 * time.Second

// Streams are the command's standard input, output and error.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// Serve keeps the context of that name working until ctx ends, and then removes it.
func Serve(ctx context.Context, busClient *busclient.Client, name string, streams Streams) error {
	file, err := namedContext(name)
	if err != nil {
		return err
	}
	return withContext(ctx, busClient, file, term.On(streams.Err), func(ctx context.Context) error {
		_, err := fmt.Fprintf(streams.Out, `The nats CLI can now read Refit's bus. In another terminal:

  nats --context %[1]s sub 'refit.v1.event.>'
  nats --context %[1]s stream view EVENTS
  nats --context %[1]s stream report

Press Ctrl-C to close the port-forward and remove the context.
`, name)
		if err == nil {
			<-ctx.Done()
		}
		return err
	})
}

// Exec runs the nats CLI with a context of its own, and returns its exit code.
func Exec(ctx context.Context, busClient *busclient.Client, args []string, streams Streams) (code int, _ error) {
	dir, err := os.MkdirTemp("", "refit-nats-")
	if err != nil {
		return 0, fmt.Errorf("cannot write the context: %w", err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	file := &contextFile{path: filepath.Join(dir, "refit.json")}
	err = withContext(ctx, busClient, file, term.On(streams.Err), func(ctx context.Context) error {
		cmd := exec.CommandContext(ctx, "nats", args...)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = streams.In, streams.Out, streams.Err
		cmd.Env = append(slices.DeleteFunc(os.Environ(), overridesContext), "NATS_CONTEXT="+file.path)
		cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, stopWithin
		if err := cmd.Run(); cmd.ProcessState == nil {
			return fmt.Errorf("cannot run the nats CLI, which is at https://github.com/nats-io/natscli: %w", err)
		}
		code = cmd.ProcessState.ExitCode()
		if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
			code = 128 + int(status.Signal())
		}
		return nil
	})
	return code, err
}

// overridesContext is true of a variable that is meant for another server, and would win over the context.
func overridesContext(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return strings.HasPrefix(name, "NATS_") && name != "NATS_TIMEOUT" && name != "NATS_COLOR"
}

// withContext keeps the context working while use runs.
func withContext(ctx context.Context, busClient *busclient.Client, file *contextFile, progress term.Screen, use func(context.Context) error) (err error) {
	conn, err := busClient.Connect(ctx)
	if err != nil {
		return err
	}
	if conn.Access.ServerName != "" {
		conn.Close()
		// The nats CLI would look for 127.0.0.1 in the cluster's certificate.
		return errors.New(`the bus is on your own NATS cluster: use "refit tail", or connect the nats CLI to that cluster with a token of refit-viewer`)
	}
	defer func() { err = errors.Join(err, file.remove()) }()
	if err := file.write(conn.Access); err != nil {
		conn.Close()
		return err
	}
	ctx, done := context.WithCancel(ctx)
	defer done()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return keepFresh(ctx, busClient, conn, file, progress) })
	group.Go(func() error {
		defer done()
		return use(ctx)
	})
	return group.Wait()
}

// keepFresh rewrites the context before its token expires, and after the bus has moved to another pod.
// It keeps a connection of its own open to notice the latter.
func keepFresh(ctx context.Context, busClient *busclient.Client, conn *busclient.Connection, file *contextFile, progress term.Screen) error {
	defer func() { conn.Close() }()
	for {
		lost := false
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(time.Until(conn.Renew)):
		case <-conn.Done():
			lost = true
			progress.Line("Reconnecting: the bus is not connected")
		}
		next, _ := busClient.Reconnect(ctx, func(err error) { progress.Line("Still trying: %v", err) })
		if next == nil {
			return nil
		}
		conn.Close()
		conn = next
		if err := file.write(conn.Access); err != nil {
			return err
		}
		if lost {
			progress.Line("Reconnected.")
		}
	}
}
