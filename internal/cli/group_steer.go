package cli

import "github.com/spf13/cobra"

func steerCommands() []*cobra.Command {
	return []*cobra.Command{
		pauseCommand(), resumeCommand(), approveCommand(), rollbackCommand(),
		holdCommand(), releaseCommand(), retryCommand(), rebootCommand(),
	}
}
