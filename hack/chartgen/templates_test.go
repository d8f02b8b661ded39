package main

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// convert turns one ytt template into a Helm template. TestHelmRendersWhatYttDoes,
// in deploy, checks that the real templates mean the same to both programs.
func convert(t *testing.T, template string) (string, error) {
	t.Helper()
	const program = "../../bin/tools/ytt"
	// This also lets Go's test cache notice a new ytt.
	if _, err := os.Stat(program); err != nil {
		t.Fatalf("%v. Run make bin/tools/ytt", err)
	}
	compute, err := os.ReadFile("../../deploy/templates/compute.star")
	if err != nil {
		t.Fatal(err)
	}
	const head = `#@ load("@ytt:data", "data")
#@ load("compute.star", "choose", "lower", "refuse")
#@ v = data.values
`
	templates, err := helmTemplates(program,
		files{"templates/compute.star": string(compute), "templates/a.yml": head + template},
		value{Properties: properties{{Name: "namespace"}, {Name: "a"}, {Name: "b"}}})
	return templates["a.yaml"], err
}

func TestTemplatesKeepWhatDependsOnValues(t *testing.T) {
	for name, test := range map[string]struct{ ytt, helm string }{
		"Scalars": {`
whole: #@ v.a
part: #@ "--a: " + lower(v.a)
chosen: #@ choose(v.a, 1, {"b": [v.b]})
braces: "{{ x }}"`, `---
whole: {{ $.Values.a | toJson }}
part: {{ print "--a: " (lower $.Values.a) | quote }}
chosen: {{ (ternary (dict "b" (list $.Values.b)) 1 (not $.Values.a)) | toJson }}
braces: '{{ "{{" }} x }}'`},
		"ALoopAtTheEndOfACondition": {`
#@ if/end v.a:
list:
#@ for/end item in v.b:
- name: #@ item
next: 1`, `---
{{- if $.Values.a }}
list:
{{- range $item := $.Values.b }}
- name: {{ $item | toJson }}
{{- end }}
{{- end }}
next: 1`},
		"TheFirstKeyOfAnItem": {`
-
  #@ if/end v.a:
  a: 1
  b: 2`, `---
-
{{- if $.Values.a }}
  a: 1
  {{- end }}
  b: 2`},
		"Documents": {`
#@ if/end v.a:
--- #@ refuse("value a is " + v.a)
#@ if/end v.b:
---
kind: B
---
kind: C`, `{{- if $.Values.a }}
{{- fail (print "value a is " $.Values.a) }}
{{- end }}
{{- if $.Values.b }}
---
kind: B
{{- end }}
---
kind: C`},
		"WhatIsKnownIsDecidedAtOnce": {`
#@ for/end n in [1, 2]:
- item: #@ n
  #@ if/end n == 2:
  last: true`, `---
- item: 1
- item: 2
  last: true`},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := convert(t, test.ytt)
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(test.helm+"\n", got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestWhatHelmCouldNotRepeatIsRefused(t *testing.T) {
	for template, want := range map[string]string{
		"#@ if v.a:\na: 1\n#@ end":  `use "if/end"`,
		`a: #@ "two\nlines " + v.a`: "one line",
		`a: #@ {v.a: 1}`:            "one line",
	} {
		if got, err := convert(t, template); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %q and the error %v, want an error with %q", template, got, err, want)
		}
	}
}
