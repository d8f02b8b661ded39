package cli

import (
	"fmt"
	"strings"
	"testing"
)

func TestAVulnerabilityIsReadAsPeopleTypeIt(t *testing.T) {
	for typed, want := range map[string]string{
		" cve-2024-6387\r":                        "{CVE-2024-6387 [] }",
		"RHSA-2024:4312":                          "{RHSA-2024:4312 [] }",
		"CVE-2024-6387|v1.20.3":                   "{CVE-2024-6387 [] 1.20.3}",
		"CVE-2024-6387|ssh=1:9.2p1-2+deb12u3|a=1": "{CVE-2024-6387 [{ssh 1:9.2p1-2+deb12u3} {a 1}] }",
		"|1.20.3":                     "give --cve",
		"CVE-2024":                    "use the ID of one CVE",
		"2024-6387":                   "use the ID of one CVE",
		"CVE-2024-6387,CVE-2024-3094": "use the ID of one CVE",
		"CVE-2024-6387|1.20":          "one whole version",
		"CVE-2024-6387|1.20.3|1.21.0": "one whole version",
		"CVE-2024-6387|ssh=":          "is not a version",
	} {
		words := strings.Split(typed, "|")
		v, err := readVulnerability(words[0], words[1:])
		if got := fmt.Sprint(v); err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v and %v, want %q", typed, v, err, want)
		}
	}
}
