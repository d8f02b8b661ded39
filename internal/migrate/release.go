package migrate

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/refit-operator/refit/internal/manifest"
)

const importInstead = `import the running installation, or the output of "helm get values --all"`

// release is a Helm release, as a deployment tool's file describes it.
type release struct {
	wrapper
	object, fields manifest.Object
}

// ForChart finds the values of a chart, which has one of the names in its own, in a deployment tool's file or in an umbrella chart's values.
func (in Input) ForChart(names ...string) (Input, error) {
	ours := func(text string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return strings.Contains(strings.ToLower(path.Base(text)), name) })
	}
	var found []release
	for _, object := range in.objects {
		for _, w := range wrappers {
			for _, item := range itemsAt(object, w.releases) {
				if fields, _ := item.(manifest.Object); w.wraps(object) && ours(textAt(fields, w.chart)) {
					found = append(found, release{w, object, fields})
				}
			}
		}
	}
	if len(found) > 1 {
		return in, fmt.Errorf("it has %d releases of the chart: import each from a file of its own", len(found))
	}
	if len(found) == 1 {
		values, err := found[0].mergedValues(in.objects)
		if err != nil {
			return in, err
		}
		in.Values = &HelmValues{root: values, OfChart: true, ChartVersion: textAt(found[0].fields, found[0].version)}
	} else if in.Values == nil && len(in.objects) == 1 && in.objects[0]["kind"] == "ConfigMap" {
		values := manifest.Object{}
		in.Values = &HelmValues{root: values}
		if err := mergeInto(values, entryOf(in.objects[0], "values.yaml")); err != nil {
			return in, err
		}
	}
	if in.Values != nil {
		for _, name := range names {
			if own, nested := in.Values.root[name].(manifest.Object); nested {
				// Any version that the file names is the umbrella's.
				in.Values = &HelmValues{root: own, OfChart: true}
				break
			}
		}
	}
	return in, nil
}

func (r release) mergedValues(all []manifest.Object) (manifest.Object, error) {
	if field := cmp.Or(firstPresent(r.fields, r.elsewhere), firstPresent(r.object, r.overrides)); field != "" {
		return nil, fmt.Errorf("the release has %s, so this file does not show all its settings: %s", field, importInstead)
	}
	values := manifest.Object{}
	for _, item := range itemsAt(r.fields, r.valuesFrom) {
		reference, _ := item.(manifest.Object)
		if err := mergeReference(values, reference, all); err != nil {
			return nil, err
		}
	}
	layers := itemsAt(r.fields, r.values)
	if r.kind == "HelmChart" {
		layers = append(layers, itemsAt(named(all, "HelmChartConfig", textAt(r.object, "metadata.name")), "spec.valuesContent spec.values")...)
	}
	for _, layer := range layers {
		if err := mergeInto(values, layer); err != nil {
			return nil, err
		}
	}
	for _, item := range itemsAt(r.fields, r.set) {
		if err := mergeSettings(values, item); err != nil {
			return nil, err
		}
	}
	if r.templated && strings.Contains(fmt.Sprint(layers, values), "{{") {
		return nil, errors.New("the release's values are a template: " + importInstead)
	}
	return values, nil
}

// mergeInto lays values over others, as Helm does.
func mergeInto(values manifest.Object, layer any) error {
	switch layer := layer.(type) {
	case nil:
	case manifest.Object:
		for key, value := range layer {
			if inner, isMap := value.(manifest.Object); isMap {
				if _, was := values[key].(manifest.Object); !was {
					values[key] = manifest.Object{}
				}
				_ = mergeInto(values[key].(manifest.Object), inner) // A map always merges.
			} else {
				values[key] = value
			}
		}
	case string:
		documents, err := manifest.Read([]byte(layer))
		if err != nil {
			return fmt.Errorf("the release's values are no YAML: %w", err)
		}
		if len(documents) == 0 && !strings.ContainsAny(layer, "#\n") {
			return fmt.Errorf("the release takes values from the file %.100q: %s", layer, importInstead)
		}
		for _, document := range documents {
			_ = mergeInto(values, document)
		}
	default:
		return errors.New("the release's values must be a map")
	}
	return nil
}

// mergeSettings takes a name with its value, or a map of those.
func mergeSettings(values manifest.Object, item any) error {
	settings, _ := item.(manifest.Object)
	if name, single := settings["name"]; single {
		settings = manifest.Object{name: settings["value"]}
	}
	for name, value := range settings {
		if err := setValue(values, fmt.Sprint(name), value); err != nil {
			return err
		}
	}
	return nil
}

// setValue takes what helm --set does, but for indexes and escapes.
func setValue(values manifest.Object, name string, value any) error {
	if value == nil || strings.ContainsAny(name, `[\`) {
		return fmt.Errorf("the release sets %.100s in a way that the import cannot follow: %s", name, importInstead)
	}
	switch text, _ := value.(string); {
	case strings.HasPrefix(text, "{") && strings.HasSuffix(text, "}") && !strings.HasPrefix(text, "{{"):
		var items []any
		for item := range strings.SplitSeq(text[1:len(text)-1], ",") {
			items = append(items, item)
		}
		value = items
	case text == "true" || text == "false":
		value = text == "true"
	default:
		if number, err := strconv.Atoi(text); err == nil {
			value = number
		}
	}
	for _, key := range slices.Backward(strings.Split(name, ".")) {
		value = manifest.Object{key: value}
	}
	return mergeInto(values, value)
}

// mergeReference follows an entry of Flux's valuesFrom to an object in the same file.
func mergeReference(values, reference manifest.Object, all []manifest.Object) error {
	kind, name, target := textAt(reference, "kind"), textAt(reference, "name"), textAt(reference, "targetPath")
	entry := entryOf(named(all, kind, name), cmp.Or(textAt(reference, "valuesKey"), "values.yaml"))
	switch {
	case strings.HasSuffix(target, ".notifyUrl") || strings.HasSuffix(target, ".slackHookUrl"):
		// The import never copies such a URL, and only needs to know that there is one.
		return setValue(values, target, "from "+kind)
	case entry == nil:
		return fmt.Errorf("the release takes values from %.20s %.253s: add that to the file, unencrypted, or %s", kind, name, importInstead)
	case target != "":
		return setValue(values, target, entry)
	default:
		return mergeInto(values, entry)
	}
}

func named(all []manifest.Object, kind, name string) manifest.Object {
	for _, object := range all {
		if object["kind"] == kind && textAt(object, "metadata.name") == name {
			return object
		}
	}
	return nil
}

// entryOf is the text under a key of a ConfigMap or a Secret, or nil if it has none that can be read.
func entryOf(object manifest.Object, key string) any {
	plain, _ := object["stringData"].(manifest.Object)
	data, _ := object["data"].(manifest.Object)
	text, _ := data[key].(string)
	switch decoded, err := base64.StdEncoding.DecodeString(text); {
	case object["sops"] != nil:
		return nil
	case plain[key] != nil:
		return plain[key]
	case object["kind"] != "Secret":
		return data[key]
	case err != nil || text == "":
		return nil
	default:
		return string(decoded)
	}
}
