// Command refit installs Refit, and previews, shows and controls its rollouts.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/refit-operator/refit/cmd/refit/internal/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends a command that is reading its standard input.
	context.AfterFunc(ctx, stop)
	os.Exit(cli.Run(ctx, os.Args[0], os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
