// Command refit is the command line of Refit.
package main

import (
	"os"

	"github.com/refit-operator/refit/internal/cli"
)

func main() {
	os.Exit(cli.Run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
