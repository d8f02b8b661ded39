package stored

import (
	"flag"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

var record = flag.String("record", "", "write the present CRDs to this directory of testdata, such as 2, and check nothing")

const presentCRDs = "../../deploy/crds"

// tree is any part of a CRD. A struct would pass over the keywords that it does not know.
type tree = map[string]any

func parse(t *testing.T, text []byte) (parsed tree) {
	t.Helper()
	if err := yaml.Unmarshal(text, &parsed); err != nil {
		t.Fatal(err)
	}
	return parsed
}

func present(t *testing.T, name string) tree {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(presentCRDs, name))
	if err != nil {
		t.Fatal(err)
	}
	return parse(t, text)
}

func TestEveryChangeToACRDIsAdditive(t *testing.T) {
	if *record != "" {
		recordCRDs(t)
		return
	}
	for file, text := range Files(t, "crds/*.yaml") {
		released, now := parse(t, text)["spec"].(tree), present(t, path.Base(file))["spec"].(tree)
		for _, change := range breaks("spec", released, now) {
			t.Errorf("%s: %s", file, change)
		}
	}
}

// An older scheduler would drop a new field of the ledger, unless the schema version stops it.
func TestANewLedgerFieldRaisesTheSchemaVersion(t *testing.T) {
	const name = "refit.dev_updateledgers.yaml"
	for file, text := range Files(t, "crds/"+name) {
		var ledger v1.UpdateLedger
		if err := yaml.Unmarshal(Files(t, "updateledger.yaml")[path.Join(file, "../../updateledger.yaml")], &ledger); err != nil {
			t.Fatal(err)
		}
		added := breaks("spec", present(t, name)["spec"].(tree), parse(t, text)["spec"].(tree))
		if *record == "" && len(added) > 0 && ledger.Spec.SchemaVersion >= v1.LedgerSchemaVersion {
			t.Errorf("the ledger has changed since %s, and LedgerSchemaVersion has not. Going back, %s", file, added[0])
		}
	}
}

func TestWhatCountsAsABreak(t *testing.T) {
	const released = `{required: [a], properties: {a: {type: string, maxLength: 8, enum: [x, z]}, b: {type: integer, minimum: 1, default: 1}}}`
	for name, tc := range map[string]struct {
		old, replacement string
		broken           bool
	}{
		"NewOptionalField": {"properties: {", "properties: {c: {type: string, maxLength: 1}, ", false},
		"Description":      {"type: string", "type: string, description: text", false},
		"HigherMaximum":    {"maxLength: 8", "maxLength: 9", false},
		"NoMinimum":        {"minimum: 1, ", "", false},
		"FurtherChoice":    {"[x, z]", "[w, x, z]", false},
		"NoLongerRequired": {"required: [a], ", "", false},
		"RenamedField":     {"b: {", "c: {", true},
		"OtherType":        {"integer", "string", true},
		"NowRequired":      {"[a]", "[a, b]", true},
		"LowerMaximum":     {"maxLength: 8", "maxLength: 7", true},
		"NewMaximum":       {"minimum: 1", "minimum: 1, maximum: 5", true},
		"HigherMinimum":    {"minimum: 1", "minimum: 2", true},
		"LostChoice":       {"[x, z]", "[x]", true},
		"OtherDefault":     {"default: 1", "default: 2", true},
		"NewPattern":       {"type: string", "type: string, pattern: x", true},
		"NewRule":          {"type: string", "type: string, x-kubernetes-validations: [{rule: 'false'}]", true},
	} {
		t.Run(name, func(t *testing.T) {
			got := breaks("", parse(t, []byte(released)), parse(t, []byte(strings.Replace(released, tc.old, tc.replacement, 1))))
			if len(got) > 0 != tc.broken {
				t.Errorf("breaks: %q; want any: %t", got, tc.broken)
			}
		})
	}
}

// breaks lists the changes after which a stored object or a client could fail.
func breaks(at string, released, now tree) (found []string) {
	keys := map[string]bool{}
	for _, side := range []tree{released, now} {
		for key := range side {
			keys[key] = true
		}
	}
	for key := range keys {
		was, is := released[key], now[key]
		wasTree, wasNested := was.(tree)
		isTree, isNested := is.(tree)
		switch {
		case key == "properties":
			found = append(found, childBreaks(at, wasTree, isTree)...)
		case key == "versions":
			found = append(found, childBreaks(at, byName(was), byName(is))...)
		case key != "default" && wasNested && isNested:
			found = append(found, breaks(at+"."+key, wasTree, isTree)...)
		case !harmless(key, was, is):
			found = append(found, fmt.Sprintf("%s.%s changed from %v to %v", at, key, was, is))
		}
	}
	return found
}

func childBreaks(at string, released, now tree) (found []string) {
	for name, was := range released {
		if is, ok := now[name].(tree); ok {
			found = append(found, breaks(at+"."+name, was.(tree), is)...)
		} else {
			found = append(found, at+"."+name+" is gone")
		}
	}
	return found
}

func harmless(keyword string, was, is any) bool {
	wasNumber, _ := was.(float64)
	isNumber, _ := is.(float64)
	switch {
	case keyword == "description", keyword == "additionalPrinterColumns":
		return true
	case keyword == "required":
		return within(listOf(is), listOf(was))
	case keyword == "x-kubernetes-validations":
		return within(rulesOf(is), rulesOf(was))
	case keyword == "shortNames", keyword == "categories":
		return within(listOf(was), listOf(is))
	case keyword == "enum":
		return is == nil || was != nil && within(listOf(was), listOf(is))
	case strings.HasPrefix(keyword, "max"):
		return is == nil || was != nil && isNumber >= wasNumber
	case strings.HasPrefix(keyword, "min"):
		return is == nil || was != nil && isNumber <= wasNumber
	}
	return reflect.DeepEqual(was, is)
}

func listOf(value any) []any {
	list, _ := value.([]any)
	return list
}

func within(part, whole []any) bool {
	return !slices.ContainsFunc(part, func(item any) bool { return !slices.Contains(whole, item) })
}

func rulesOf(validations any) (rules []any) {
	for _, validation := range listOf(validations) {
		rules = append(rules, validation.(tree)["rule"])
	}
	return rules
}

func byName(versions any) tree {
	named := tree{}
	for _, version := range listOf(versions) {
		named[version.(tree)["name"].(string)] = version
	}
	return named
}

func recordCRDs(t *testing.T) {
	dir := filepath.Join("testdata", *record, "crds")
	entries, err := os.ReadDir(presentCRDs)
	if err == nil {
		err = os.MkdirAll(dir, 0o755)
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		crd := present(t, entry.Name())
		dropDescriptions(crd)
		text, err := yaml.Marshal(crd)
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, entry.Name()), text, 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

func dropDescriptions(value any) {
	object, _ := value.(tree)
	if _, isText := object["description"].(string); isText {
		delete(object, "description")
	}
	for _, child := range object {
		dropDescriptions(child)
	}
	for _, item := range listOf(value) {
		dropDescriptions(item)
	}
}
