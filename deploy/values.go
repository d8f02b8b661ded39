package deploy

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"carvel.dev/ytt/pkg/cmd/template"
	"go.yaml.in/yaml/v2"
)

// checkValues finds unknown, repeated and ill-typed values before ytt does,
// because ytt lets the last of two keys win, and reports a line where people
// need the value's name.
func checkValues(values []byte) error {
	root, err := valuesSchema()
	if err != nil {
		return err
	}
	decoder := yaml.NewDecoder(bytes.NewReader(values))
	decoder.SetStrict(true)
	for {
		var document any
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return summarize(err)
		case document == nil:
			continue
		}
		if err := root.check("", document); err != nil {
			return err
		}
	}
}

// schema is the part of OpenAPI that gives a value's shape. Type is empty
// where anything is allowed.
type schema struct {
	Type       string            `yaml:"type"`
	Nullable   bool              `yaml:"nullable"`
	Properties map[string]schema `yaml:"properties"`
	Items      *schema           `yaml:"items"`
}

func valuesSchema() (schema, error) {
	options := template.NewOptions()
	options.DataValuesFlags.InspectSchema = true
	options.RegularFilesSourceOpts.OutputType.Types = []string{template.RegularFilesOutputTypeOpenAPI}
	exported, err := runYtt(options)
	if err != nil {
		return schema{}, fmt.Errorf("cannot export the values schema: %w", err)
	}
	var openAPI struct {
		Components struct{ Schemas map[string]schema }
	}
	if err := yaml.Unmarshal(exported, &openAPI); err != nil {
		return schema{}, fmt.Errorf("cannot read the values schema: %w", err)
	}
	return openAPI.Components.Schemas["dataValues"], nil
}

func (s schema) check(path string, value any) error {
	if s.Type == "" || s.Nullable && value == nil {
		return nil
	}
	if found := typeOf(value); found != s.Type {
		return mismatch(path, s.Type, found)
	}
	switch value := value.(type) {
	case map[any]any:
		return s.checkMap(path, value)
	case []any:
		for i, item := range value {
			if err := s.Items.check(fmt.Sprintf("%s[%d]", path, i), item); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s schema) checkMap(path string, value map[any]any) error {
	fields := make(map[string]any, len(value))
	for key, field := range value {
		fields[fmt.Sprint(key)] = field
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		name := key
		if path != "" {
			name = path + "." + key
		}
		property, known := s.Properties[key]
		if !known {
			choices := strings.Join(slices.Sorted(maps.Keys(s.Properties)), ", ")
			return fmt.Errorf("unknown value %.100q: expected one of %s", name, choices)
		}
		if err := property.check(name, fields[key]); err != nil {
			return err
		}
	}
	return nil
}

func typeOf(value any) string {
	switch value.(type) {
	case nil:
		return "null"
	case map[any]any:
		return "object"
	case []any:
		return "array"
	case bool:
		return "boolean"
	case int, int64, uint64:
		return "integer"
	case float64:
		return "number"
	default:
		return "string"
	}
}

var typeWords = map[string]string{
	"null": "empty", "object": "a map", "array": "a list", "boolean": "a boolean",
	"integer": "a whole number", "number": "a number", "string": "a string",
}

func mismatch(path, want, found string) error {
	subject, advice := "value "+path, ""
	switch {
	case path == "":
		subject = "the values"
	case found == "null":
		advice = ": remove it to get the default"
	case want == "string" && found != "object" && found != "array":
		advice = ": put it in quotes"
	}
	return fmt.Errorf("%s must be %s, not %s%s", subject, typeWords[want], typeWords[found], advice)
}
