// Command refit-service runs one of Refit's services. Package services lists them, and each says what
// it reads and writes.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	// The image has no CA roots, and gates and notifications dial https.
	_ "golang.org/x/crypto/x509roots/fallback"

	"github.com/refit-operator/refit/services"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := services.Main(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "refit-service:", err)
		os.Exit(1)
	}
}
