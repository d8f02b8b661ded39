package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"
)

// The formats that every command with -o has.
const (
	formatText = "text"
	formatJSON = "json"
	formatYAML = "yaml"
)

// output is the value of -o.
type output struct {
	format  string
	formats []string
}

// outputFlag adds -o, with text, json, yaml and any further formats.
func outputFlag(cmd *cobra.Command, further ...string) *output {
	o := &output{format: formatText, formats: append([]string{formatText, formatJSON, formatYAML}, further...)}
	cmd.Flags().VarP(o, "output", "o", "one of "+strings.Join(o.formats, ", "))
	_ = cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(o.formats, cobra.ShellCompDirectiveNoFileComp))
	return o
}

func (o *output) String() string { return o.format }

func (o *output) Type() string { return "format" }

func (o *output) Set(format string) error {
	if o.format = strings.ToLower(format); !slices.Contains(o.formats, o.format) {
		return fmt.Errorf("use one of %s", strings.Join(o.formats, ", "))
	}
	return nil
}

// structured is true if the format is for programs.
func (o *output) structured() bool { return o.format == formatJSON || o.format == formatYAML }

// printEvent is printAs for one of a stream of events: a line of JSON, a YAML document, or text.
func printEvent[T any](o *output, w io.Writer, event T, text func() string) error {
	switch o.format {
	case formatJSON:
		return json.NewEncoder(w).Encode(event)
	case formatYAML:
		if _, err := io.WriteString(w, "---\n"); err != nil {
			return fmt.Errorf("cannot print: %w", err)
		}
	}
	return printAs(o, w, event, text)
}

// printAs writes data as JSON or YAML if that is the format, and otherwise the text for people.
func printAs[T any](o *output, w io.Writer, data T, text func() string) error {
	var encoded []byte
	var err error
	switch o.format {
	case formatJSON:
		encoded, err = json.MarshalIndent(data, "", "  ")
		encoded = append(encoded, '\n')
	case formatYAML:
		encoded, err = yaml.Marshal(data)
	default:
		encoded = []byte(text())
	}
	if err == nil {
		_, err = w.Write(encoded)
	}
	if err != nil {
		return fmt.Errorf("cannot print: %w", err)
	}
	return nil
}
