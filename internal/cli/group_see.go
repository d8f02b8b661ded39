package cli

import "github.com/spf13/cobra"

func seeCommands() []*cobra.Command {
	return []*cobra.Command{statusCommand(), watchCommand(), whyCommand()}
}

// onlyPolicy is the policy that status or watch is limited to, if any.
func onlyPolicy(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}
