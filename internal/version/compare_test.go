package version

import "testing"

func TestNormalize(t *testing.T) {
	for typed, want := range map[string]string{
		"1.31.0": "1.31.0", "v1.31.0": "1.31.0", "V1.31.0-rc1": "1.31.0-rc1",
		"1.31": "", "latest": "", "": "", "1.31.0 --force": "",
	} {
		if got, ok := Normalize(typed); got != want || ok != (want != "") {
			t.Errorf("Normalize(%q) = %q, %v, want %q", typed, got, ok, want)
		}
	}
}

func TestNewer(t *testing.T) {
	for _, c := range []struct {
		a, b string
		want bool
	}{
		{"1.10.0", "1.9.0", true},
		{"1.9.0", "1.10.0", false},
		{"1.9.0", "1.9.0", false},
		{"1.9.0", "1.9.0-rc1", true},
		{"1.9.0", "", false},
		{"13", "12", false},
	} {
		if got := Newer(c.a, c.b); got != c.want {
			t.Errorf("Newer(%q, %q) = %v", c.a, c.b, got)
		}
	}
}
