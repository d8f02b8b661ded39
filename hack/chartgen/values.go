package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v2"
)

const schemaFile = "values-schema.yml"

// value is one value in the OpenAPI that ytt exports.
type value struct {
	Name        string `yaml:"-"`
	Description string
	Type        string
	// Rule is its piece of JSON Schema from deploy/rules.star.
	Rule       string `yaml:"title"`
	Default    any
	Properties properties
	Items      *value
}

// properties keep the order of the schema's file.
type properties []value

func (p *properties) UnmarshalYAML(unmarshal func(any) error) error {
	var order yaml.MapSlice
	if err := unmarshal(&order); err != nil {
		return err
	}
	var byName map[string]value
	if err := unmarshal(&byName); err != nil {
		return err
	}
	for _, item := range order {
		name := fmt.Sprint(item.Key)
		property := byName[name]
		property.Name = name
		*p = append(*p, property)
	}
	return nil
}

func (p properties) named(name string) value {
	return p[slices.IndexFunc(p, func(v value) bool { return v.Name == name })]
}

// readSchema exports each rule as a title, because ytt leaves out validations that are functions.
func readSchema(ytt ytt, deploy files) (value, error) {
	titled := strings.NewReplacer(
		"#@schema/validation rule(", "#@schema/title rule(",
		`"rule")`, `rule="as_json")`,
		", not_null=True", "",
	)
	exported, err := ytt.run(files{
		"rules.star":     deploy["rules.star"],
		"values.lib.yml": titled.Replace(deploy["values.lib.yml"]),
		schemaFile:       titled.Replace(deploy[schemaFile]),
	}, "--data-values-schema-inspect", "-o", "openapi-v3")
	if err != nil {
		return value{}, err
	}
	var openAPI struct {
		Components struct{ Schemas map[string]value }
	}
	if err := yaml.Unmarshal(exported, &openAPI); err != nil {
		return value{}, fmt.Errorf("cannot read the values schema: %w", err)
	}
	return openAPI.Components.Schemas["dataValues"], nil
}

// defaultText relies on every default being a scalar or empty.
func (v value) defaultText() string {
	if v.Default == "" {
		return `""`
	}
	text, _ := yaml.Marshal(v.Default) // It came from YAML.
	return strings.TrimSpace(string(text))
}

// defaults returns a map's defaults as YAML with comments.
func (v value) defaults(indent string) string {
	var text strings.Builder
	for _, property := range v.Properties {
		if indent == "" {
			text.WriteString("\n")
		}
		fmt.Fprintf(&text, "%s# %s\n%[1]s%[3]s:", indent, property.Description, property.Name)
		if property.Properties != nil {
			text.WriteString("\n" + property.defaults(indent+"  "))
		} else {
			text.WriteString(" " + property.defaultText() + "\n")
		}
	}
	return text.String()
}

// placeholders returns a map's values as YAML, each as the placeholder of its Helm expression.
func (v value) placeholders(path, indent string) string {
	var text strings.Builder
	for _, property := range v.Properties {
		path := path + "." + property.Name
		if property.Properties != nil {
			fmt.Fprintf(&text, "%s%s:\n%s", indent, property.Name, property.placeholders(path, indent+"  "))
		} else {
			fmt.Fprintf(&text, "%s%s: ⟦%s⟧\n", indent, property.Name, path)
		}
	}
	return text.String()
}

// keywords are those of one JSON Schema.
type keywords map[string]any

func (v value) helmSchema() (string, error) {
	root, err := v.jsonSchema(true)
	if err != nil {
		return "", err
	}
	root["$schema"], root["$comment"] = "http://json-schema.org/draft-07/schema#", notice
	// Helm passes this value to every chart that is a dependency of another.
	root["properties"].(map[string]keywords)["global"] = keywords{"type": "object"}
	text, err := json.MarshalIndent(root, "", "  ")
	return string(text) + "\n", err
}

// jsonSchema marks the values that have defaults as required. Helm drops a value that the
// user leaves empty, and only this turns that into an error.
func (v value) jsonSchema(defaulted bool) (keywords, error) {
	schema := keywords{"type": v.Type}
	if v.Description != "" {
		schema["description"] = v.Description
	}
	if v.Rule != "" {
		if err := json.Unmarshal([]byte(v.Rule), &schema); err != nil {
			return nil, fmt.Errorf("cannot read the rule of %s: %w", v.Name, err)
		}
	}
	var err error
	if v.Items != nil {
		schema["items"], err = v.Items.jsonSchema(false)
	}
	if v.Properties == nil {
		return schema, err
	}
	fields, required := map[string]keywords{}, []string{}
	for _, property := range v.Properties {
		if fields[property.Name], err = property.jsonSchema(defaulted); err != nil {
			return nil, err
		}
		types, _ := fields[property.Name]["type"].([]any)
		if defaulted && !slices.Contains(types, "null") || strings.HasPrefix(property.Description, "Required.") {
			required = append(required, property.Name)
		}
	}
	schema["properties"], schema["required"], schema["additionalProperties"] = fields, required, false
	return schema, nil
}

const referenceHead = "<!-- " + notice + ` -->
# Values

` + "`refit manifests -f FILE`, `ytt -f deploy --data-values-file FILE` and `helm install -f FILE`" + ` take the same file.
An unknown or ill-typed value is an error that names it. [Installing](../guides/install.md) has examples, and says how agent
pools share the nodes. Commands are split into words, with shell quoting but no shell, and run on the host.

| Value | Default | Meaning |
|---|---|---|
`

// rows returns the reference's table for a map's values.
func (v value) rows(prefix string) string {
	var text strings.Builder
	for _, property := range v.Properties {
		name, initial := prefix+property.Name, ""
		if property.Properties == nil {
			initial = "`" + property.defaultText() + "`"
		}
		fmt.Fprintf(&text, "| `%s` | %s | %s |\n", name, initial, property.Description)
		text.WriteString(property.rows(name + "."))
		if property.Items != nil {
			text.WriteString(property.Items.rows(name + "[]."))
		}
	}
	return text.String()
}
