package cli

import "github.com/spf13/cobra"

func pastCommands() []*cobra.Command {
	return []*cobra.Command{historyCommand(), reportCommand(), tailCommand(), natsCommand()}
}
