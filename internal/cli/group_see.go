package cli

import "github.com/spf13/cobra"

func seeCommands() []*cobra.Command { return nil }
