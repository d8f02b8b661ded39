package hostfs

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"
)

func FuzzHostFilesReadTheSameWithEitherLineEnd(f *testing.F) {
	for _, seed := range []string{"ID=debian\nVERSION_ID=\"12\" # stable\nID_LIKE='a b'\n", "ID\n=\n", "4f1c-77\n", ""} {
		f.Add(seed)
	}
	root := f.TempDir()
	f.Fuzz(func(t *testing.T, content string) {
		read := func(content string) (Release, string) {
			for _, name := range []string{"etc/os-release", "proc/sys/kernel/random/boot_id"} {
				path := filepath.Join(root, name)
				if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(content), 0o600) != nil {
					t.Fatalf("cannot write %s", path)
				}
			}
			release, _ := Root(root).Release()
			bootID, err := Root(root).BootID()
			if (err == nil) != (bootID != "") || strings.ContainsFunc(bootID, unicode.IsSpace) {
				t.Errorf("%q gave the boot ID %q, %v", content, bootID, err)
			}
			return release, bootID
		}
		content = content[:min(len(content), maxFileSize/2)]
		release, bootID := read(content)
		if again, againID := read(strings.ReplaceAll(content, "\n", "\r\n")); again != release || againID != bootID {
			t.Errorf("%q gave %+v, but %+v with CRLF", content, release, again)
		}
	})
}
