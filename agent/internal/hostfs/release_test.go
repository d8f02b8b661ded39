package hostfs

import (
	"os"
	"path/filepath"
	"testing"
)

func TestOSReleaseIsFoundAndReadAsItsSpecificationSays(t *testing.T) {
	const etc, usr = "etc/os-release", "usr/lib/os-release"
	for name, tc := range map[string]struct {
		files map[string]string
		want  Release
	}{
		"OnlyInUsr":     {map[string]string{usr: "ID=clear"}, Release{ID: "clear"}},
		"EtcComesFirst": {map[string]string{etc: "ID=mine", usr: "ID=vendor\nVERSION_ID=1"}, Release{ID: "mine"}},
		"Quotes":        {map[string]string{etc: "ID='a'\nID_LIKE=\"b c\"\nBUILD_ID=\"1 \\\"2\\\"\""}, Release{ID: "a", Like: "b c", BuildID: `1 "2"`}},
		"Comments":      {map[string]string{etc: "#ID=old\r\nID=a\t# it's new\r\nID_LIKE=b c # kin\r\n"}, Release{ID: "a", Like: "b c"}},
		"LastWins":      {map[string]string{etc: "ID=a\nNAME=\"open\nID=b"}, Release{ID: "b"}},
	} {
		t.Run(name, func(t *testing.T) {
			root := t.TempDir()
			for file, content := range tc.files {
				path := filepath.Join(root, file)
				if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
					t.Fatal(err)
				}
				if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			if got, err := Root(root).Release(); err != nil || got != tc.want {
				t.Errorf("got %+v, %v; want %+v", got, err, tc.want)
			}
		})
	}
}
