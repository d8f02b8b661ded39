package importer

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/refit-operator/refit/cmd/refit/internal/manifest"
)

const (
	importInstead = `import the running installation, or the output of "helm get values --all"`
	// hiddenURL stands for a notification URL. The import never copies one, and only needs to know that it is there.
	hiddenURL = "hidden"

	maxLayers      = 16
	maxLayerItems  = 5000
	maxSettingName = 128
)

var fluxVariable = regexp.MustCompile(`\$\{\w[^}]*\}`)

// release is a Helm release, as a deployment tool's file describes it.
type release struct {
	wrapper
	object, fields manifest.Object
}

// ForChart finds a chart's values in a deployment tool's file, or in an umbrella chart's values. The
// chart is the one whose name contains any of names.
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
				in.Values = &HelmValues{root: own}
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
	// A reference stays within the release's namespace.
	all = slices.DeleteFunc(slices.Clone(all), func(object manifest.Object) bool {
		own, other := textAt(r.object, "metadata.namespace"), textAt(object, "metadata.namespace")
		return own != "" && other != "" && own != other
	})
	layers, settings, err := followReferences(itemsAt(r.fields, r.valuesFrom), all)
	if err != nil {
		return nil, err
	}
	values, layers, settings := manifest.Object{}, append(layers, itemsAt(r.fields, r.values)...), append(settings, itemsAt(r.fields, r.set)...)
	if r.kind == "HelmChart" {
		layers = append(layers, itemsAt(named(all, "HelmChartConfig", textAt(r.object, "metadata.name")), "spec.valuesContent spec.values")...)
	}
	if len(layers) > maxLayers {
		return nil, fmt.Errorf("the release has more than the limit of %d sets of values", maxLayers)
	}
	for _, layer := range layers {
		if err := mergeInto(values, layer); err != nil {
			return nil, err
		}
	}
	for _, item := range settings {
		if err := mergeSettings(values, item); err != nil {
			return nil, err
		}
	}
	for _, key := range []string{"notifyUrl", "slackHookUrl"} {
		if configuration, _ := values["configuration"].(manifest.Object); at(configuration, key) != nil {
			configuration[key] = hiddenURL
		}
	}
	if r.templated && strings.Contains(fmt.Sprint(layers, values), "{{") {
		return nil, errors.New("the release's values are a template: " + importInstead)
	}
	if variable := fluxVariable.FindString(fmt.Sprint(values)); r.kind == "HelmRelease" && variable != "" {
		return nil, fmt.Errorf("the release's values have %.100s, which Flux may replace: write its value there, or %s", variable, importInstead)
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
		if err := manifest.CheckSize([]byte(layer), maxLayerItems); err != nil {
			return fmt.Errorf("cannot read the release's values: %w", err)
		}
		documents, err := manifest.Read([]byte(layer))
		if err != nil {
			return fmt.Errorf("cannot read the release's values: %w", err)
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

// setValue sets one value as helm --set does. It does not support list indexes or escapes.
func setValue(values manifest.Object, name string, value any) error {
	if value == nil || strings.ContainsAny(name, `[\`) || len(name) > maxSettingName {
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

// followReferences finds the entries of Flux's valuesFrom in the same file. Those with a targetPath are single settings, which win over all else.
func followReferences(references []any, all []manifest.Object) (layers, settings []any, _ error) {
	if len(references) > maxLayers {
		return nil, nil, fmt.Errorf("the release has more than the limit of %d entries in valuesFrom", maxLayers)
	}
	for _, item := range references {
		reference, _ := item.(manifest.Object)
		kind, name, target := textAt(reference, "kind"), textAt(reference, "name"), textAt(reference, "targetPath")
		entry := entryOf(named(all, kind, name), cmp.Or(textAt(reference, "valuesKey"), "values.yaml"))
		if strings.HasSuffix(target, ".notifyUrl") || strings.HasSuffix(target, ".slackHookUrl") {
			entry = hiddenURL
		}
		switch {
		case entry == nil:
			return nil, nil, fmt.Errorf("the release takes values from %.20s %.253s: add that to the file, unencrypted, or %s", kind, name, importInstead)
		case target != "":
			settings = append(settings, manifest.Object{"name": target, "value": entry})
		default:
			layers = append(layers, entry)
		}
	}
	return layers, settings, nil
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
