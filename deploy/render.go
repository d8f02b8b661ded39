// Package deploy holds the ytt templates of an installation, and renders them
// as "ytt -f deploy --data-values-file VALUES" does. It reads only its embedded
// files, and never contacts a cluster. hack/chartgen makes the Helm chart from
// the same templates.
package deploy

import (
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"strings"

	"carvel.dev/ytt/pkg/cmd/template"
	"carvel.dev/ytt/pkg/cmd/ui"
	"carvel.dev/ytt/pkg/files"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

//go:embed *.yml *.star crds monitoring templates
var sources embed.FS

// Render returns the whole installation as YAML documents: the Namespace, the
// CRDs, then the rest. values is plain YAML for values-schema.yml, and may be
// empty.
func Render(values []byte) ([]byte, error) {
	values, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), values)
	if err != nil {
		return nil, fmt.Errorf("cannot decode the values: %w", err)
	}
	// YAML reads both as a line feed, but ytt panics at a lone CR.
	values = []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(values)))
	if err := checkValues(values); err != nil {
		return nil, err
	}
	options := template.NewOptions()
	options.DataValuesFlags.FromFiles = []string{"values.yml"}
	options.DataValuesFlags.ReadFilesFunc = func(path string) ([]*files.File, error) {
		file, err := files.NewFileFromSource(files.NewBytesSource(path, values))
		return []*files.File{file}, err
	}
	return runYtt(options)
}

func runYtt(options *template.Options) ([]byte, error) {
	var input []*files.File
	err := fs.WalkDir(sources, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := sources.ReadFile(path)
		if err != nil {
			return err
		}
		file, err := files.NewFileFromSource(files.NewBytesSource(path, data))
		input = append(input, file)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("cannot read the templates: %w", err)
	}
	quiet := ui.NewCustomWriterTTY(false, io.Discard, io.Discard)
	output := options.RunWithFiles(template.Input{Files: files.NewSortedFiles(input)}, quiet)
	if output.Err != nil {
		return nil, summarize(output.Err)
	}
	return output.DocSet.AsBytes()
}

var (
	// brokenRule matches one value in ytt's report of failed @schema/validation rules.
	brokenRule = regexp.MustCompile(`(?m)^  (\S+)\n    from: .*\n    - must be: (.*) \(by: .*\)$(?:\n      found: (see .*))?`)
	// refusal matches the message with which a template refuses the values.
	refusal = regexp.MustCompile(`(?m)^- fail: (value .*)$`)
)

// summarize shortens ytt's report of many lines to one line.
func summarize(err error) error {
	if match := refusal.FindStringSubmatch(err.Error()); match != nil {
		return errors.New(match[1])
	}
	var problems []string
	for _, match := range brokenRule.FindAllStringSubmatch(err.Error(), -1) {
		name, want, part := match[1], match[2], match[3]
		if want == "not null" {
			want = "filled in: remove it to get the default"
		}
		if part != "" {
			want += " (" + part + ")"
		}
		problems = append(problems, fmt.Sprintf("value %s must be %s", name, want))
	}
	if problems == nil {
		return errors.New(strings.Join(strings.Fields(err.Error()), " "))
	}
	return errors.New(strings.Join(problems, "; "))
}
