package status

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

// suspend answers Ctrl-Z: it gives the screen back to the shell, and returns once the process is continued.
func (t *terminal) suspend(ctx context.Context) error {
	t.leave()
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, syscall.SIGCONT)
	defer signal.Stop(continued)
	// Go cannot give SIGTSTP its default action back.
	if err := syscall.Kill(os.Getpid(), syscall.SIGSTOP); err != nil {
		return fmt.Errorf("cannot suspend: %w", err)
	}
	// The stop can take effect after Kill has returned.
	select {
	case <-continued:
	case <-ctx.Done():
	}
	return nil
}
