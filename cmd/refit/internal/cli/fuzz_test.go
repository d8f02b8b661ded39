package cli

import (
	"encoding/json"
	"testing"

	"sigs.k8s.io/yaml"
)

func FuzzAPolicyFileThatIsReadCanBeWrittenAndReadAgain(f *testing.F) {
	const head = "apiVersion: refit.dev/v1\nkind: UpdatePolicy\n"
	for _, seed := range []string{
		head + "spec: {schedule: {windows: [{start: '22:00', duration: 6h}]}, budget: {maxUnavailable: 10%}}",
		"\ufeff---\r\nitems: [{apiVersion: refit.dev/v1, kind: UpdatePolicy, spec: {paused: yes}}]", head + "spec: {1: 2}", "kind: [a]",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		found, err := findPolicy(data, "")
		if err != nil {
			return
		}
		want, _ := json.Marshal(found.Spec) // Plain data, which always encodes.
		if _, err := yaml.YAMLToJSON(want); err != nil {
			return // JSON may hold characters that YAML may not.
		}
		found, err = findPolicy(append([]byte(head+"spec: "), want...), "")
		if got, _ := json.Marshal(found.Spec); err != nil || string(got) != string(want) {
			t.Errorf("%s became %s, %v", want, got, err)
		}
	})
}
