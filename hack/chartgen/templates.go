package main

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v2"
)

// helmTemplates returns a Helm template for each file of deploy/templates that has objects, and one for the CRDs.
// The Namespace is left out, because Helm needs more of it than ytt does.
func helmTemplates(ytt ytt, deploy files, values value) (files, error) {
	input := maps.Clone(deploy)
	for name, text := range deploy {
		if path.Dir(name) == "templates" && path.Ext(name) == ".yml" {
			input[name] = markBlocks(text)
		}
	}
	input["templates/blocks.star"] = blockFunctions
	// The schema would refuse the placeholders.
	input[schemaFile] = "#@data/values\n---\n" + values.placeholders("$.Values", "")
	rendered, err := ytt.render(input)
	if err != nil {
		return nil, err
	}
	templates := files{}
	for _, name := range slices.Sorted(maps.Keys(rendered)) {
		dir, file := path.Split(name)
		if dir != "crds/" && dir != "templates/" || rendered[name] == "" {
			continue
		}
		text, err := toHelm(rendered[name])
		if err != nil {
			return nil, fmt.Errorf("cannot turn deploy/%s into a Helm template: %w", name, err)
		}
		if dir == "crds/" {
			// Deleting a CRD would delete the user's policies.
			const annotations = "\n  annotations:\n"
			templates["crds.yaml"] += strings.Replace(text, annotations, annotations+"    helm.sh/resource-policy: keep\n", 1)
		} else {
			templates[strings.TrimSuffix(file, ".yml")+".yaml"] = text
		}
	}
	return templates, nil
}

var (
	// markedLine splits a line of ytt's output that has a placeholder or an action into
	// its indentation, the dashes of lists, its key and its scalar.
	markedLine = regexp.MustCompile(`^( *)((?:- )*)([\w./-]+: )?(.*[⟦⟪].*)$`)
	// blockStart matches the line before a scalar of several lines.
	blockStart = regexp.MustCompile(`[:-] \|[-+]?$`)
)

// toHelm turns the placeholders and actions in ytt's output into Helm's syntax.
func toHelm(rendered string) (string, error) {
	var text strings.Builder
	for document := range strings.SplitSeq(strings.TrimSuffix(rendered, "\n"), "\n---\n") {
		lines := strings.Split(document, "\n")
		if err := checkBlocks(lines); err != nil {
			return "", err
		}
		// An action between two objects is a document of its own to ytt, but not to Helm.
		if !strings.HasPrefix(strings.TrimLeft(document, `'"`), "⟪") {
			text.WriteString("---\n")
		}
		for _, line := range lines {
			converted, err := convertLine(line)
			if err != nil {
				return "", err
			}
			text.WriteString(converted + "\n")
		}
	}
	return text.String(), nil
}

// checkBlocks refuses a placeholder in a scalar of several lines, where it cannot be quoted.
func checkBlocks(lines []string) error {
	for i, start := range lines {
		if !blockStart.MatchString(start) {
			continue
		}
		for _, line := range lines[i+1:] {
			if line != "" && indent(line) < indent(lines[i+1]) {
				break
			}
			if markedLine.MatchString(line) {
				return misplaced(line)
			}
		}
	}
	return nil
}

func misplaced(line string) error {
	return fmt.Errorf("a value may be used only in a scalar of one line, and not in a key: %s", strings.TrimSpace(line))
}

func convertLine(line string) (string, error) {
	match := markedLine.FindStringSubmatch(line)
	if match == nil {
		// The alerts and the dashboard have braces of their own.
		return strings.ReplaceAll(line, "{{", `{{ "{{" }}`), nil
	}
	margin, dashes, key := match[1], match[2], match[3]
	var scalar string
	if yaml.Unmarshal([]byte(match[4]), &scalar) != nil {
		return "", misplaced(line)
	}
	action, isAction := strings.CutPrefix(scalar, "⟪")
	if !isAction {
		return margin + dashes + key + "{{ " + pipeline(scalar) + " }}", nil
	}
	converted := margin + "{{- " + strings.TrimSuffix(action, "⟫") + " }}"
	if dashes != "" && key != "" {
		// The action is the first key of an item, whose dash must stay.
		converted = margin + strings.TrimSpace(dashes) + "\n" + converted
	}
	return converted, nil
}

// pipeline prints a scalar that has placeholders in it. A placeholder that is the
// whole scalar may stand for a value of any type, so it is printed as JSON.
func pipeline(scalar string) string {
	var operands []string
	// Text and expressions take turns.
	for i, part := range strings.Split(strings.ReplaceAll(scalar, "⟧", "⟦"), "⟦") {
		if i%2 == 1 {
			operands = append(operands, part)
		} else if part != "" {
			operands = append(operands, strconv.Quote(part))
		}
	}
	if len(operands) == 1 {
		return operands[0] + " | toJson"
	}
	return "print " + strings.Join(operands, " ") + " | quote"
}
