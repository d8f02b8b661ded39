package cli

import "github.com/spf13/cobra"

func previewCommands() []*cobra.Command { return []*cobra.Command{planCommand()} }
