package cli

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
)

const maxInputMiB = 1

// readInput reads the file that a user named, or standard input for "-".
func readInput(cmd *cobra.Command, path string) ([]byte, error) {
	input := cmd.InOrStdin()
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer func() { _ = file.Close() }()
		input = file
	}
	data, err := io.ReadAll(io.LimitReader(input, maxInputMiB<<20+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxInputMiB<<20 {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", inputName(path), maxInputMiB)
	}
	return data, nil
}

func inputName(path string) string {
	if path == "-" {
		return "standard input"
	}
	return path
}
