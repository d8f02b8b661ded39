package maintain

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
)

// ending is how the user's command has ended.
type ending struct {
	code        int
	interrupted bool
}

func (e ending) String() string {
	if e.interrupted {
		return "was interrupted"
	}
	return fmt.Sprintf("failed with exit code %d", e.code)
}

// runCommand never kills the command, since that could leave firmware half written. It passes signals on, and waits.
func runCommand(ctx context.Context, cmd *exec.Cmd, onTerminal bool) (e ending, _ error) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer signal.Stop(signals)
	if err := ctx.Err(); err != nil {
		return e, err
	}
	if err := cmd.Start(); err != nil {
		return e, err
	}
	ended := make(chan struct{})
	go func() {
		// The process's state says all that the error does.
		_ = cmd.Wait()
		close(ended)
	}()
	for {
		select {
		case s := <-signals:
			// A terminal sends Ctrl-C to the command too, and many programs take a second one as an order to stop at once.
			if e.interrupted = true; s != os.Interrupt || !onTerminal {
				_ = cmd.Process.Signal(s)
			}
		case <-ended:
			e.code, e.interrupted = cmd.ProcessState.ExitCode(), e.interrupted || len(signals) > 0 || ctx.Err() != nil
			if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
				// This is how a shell reports a signal.
				e.code, e.interrupted = 128+int(status.Signal()), true
			}
			return e, nil
		}
	}
}
