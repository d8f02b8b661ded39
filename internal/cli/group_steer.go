package cli

import "github.com/spf13/cobra"

func steerCommands() []*cobra.Command { return nil }
