// Command chartgen writes the Helm chart and the reference of the values from the ytt
// templates in deploy/. Run it from the repository's root, through make generate.
//
// It renders the templates once, with a placeholder in place of each value
// (templates.go), after marking their conditions and loops so that those survive
// the rendering (blocks.go). It then turns the placeholders into Helm's syntax.
// deploy/templates/compute.star says what this asks of a template.
package main

import (
	"fmt"
	"os"
)

const (
	chart     = "charts/refit/"
	generated = chart + "templates/generated/"
	notice    = "Generated from deploy/ by make generate. Do not edit."
	// helmNotice is the notice as a comment in a Helm template.
	helmNotice = "{{- /* " + notice + " */}}\n"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: chartgen PATH_OF_YTT")
		os.Exit(2)
	}
	if err := generate(ytt(os.Args[1])); err != nil {
		fmt.Fprintln(os.Stderr, "chartgen:", err)
		os.Exit(1)
	}
}

func generate(ytt ytt) error {
	deploy, err := readFiles("deploy")
	if err != nil {
		return err
	}
	values, err := readSchema(ytt, deploy)
	if err != nil {
		return err
	}
	schema, err := values.helmSchema()
	if err != nil {
		return err
	}
	templates, err := helmTemplates(ytt, deploy, values)
	if err != nil {
		return err
	}
	pool := values.Properties.named("agent").Properties.named("pools").Items
	output := files{
		chart + "values.yaml":        "# " + notice + "\n" + values.defaults(""),
		chart + "values.schema.json": schema,
		// Helm gives the items of a list no defaults.
		generated + "_pool.tpl":    helmNotice + "{{- define \"refit.poolDefaults\" }}" + pool.defaults("") + "{{- end }}\n",
		"docs/reference/values.md": referenceHead + values.rows(""),
	}
	for name, text := range templates {
		output[generated+name] = helmNotice + text
	}
	return output.write(".")
}
