package manifest

import (
	"fmt"
	"strings"
	"testing"
)

func TestYAMLThatWouldTakeLongIsRefusedAtAStatedLimit(t *testing.T) {
	nested := func(depth int) string { return strings.Repeat("{a: ", depth) + "b" + strings.Repeat("}", depth) }
	laughs := "a0: &a0 [x, x]\n"
	for i := 1; i < 40; i++ {
		laughs += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	for name, tc := range map[string]struct{ text, want string }{
		"AtTheLimit":    {nested(maxDepth), ""},
		"OrdinaryAlias": {"a: &a {b: c}\nd: {<<: *a}", ""},
		"Deep":          {nested(maxDepth + 1), "64 levels"},
		"VeryDeep":      {nested(100_000), "64 levels"},
		"AliasInItself": {"a: &a [*a]", "64 levels"},
		"Laughs":        {laughs, "200000 keys and values"},
		"LongText":      {"a: &a " + strings.Repeat("x", 500_000) + "\nb: [" + strings.Repeat("*a, ", 1000) + "]", "2 MiB"},
		"ManyDocuments": {strings.Repeat("---\n", 250_000), "200000 keys and values"},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := Read([]byte(tc.text)); (err == nil) != (tc.want == "") || err != nil && !strings.Contains(err.Error(), tc.want) {
				t.Errorf("got %v, want %q", err, tc.want)
			}
		})
	}
}
