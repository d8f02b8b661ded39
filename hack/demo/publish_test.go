package main

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"
)

func TestOnlyAValidReleaseIsPublished(t *testing.T) {
	socket, published := filepath.Join(t.TempDir(), "s"), make(chan string, 1)
	stop, err := serveReleases(socket, func(version string, bad bool) { published <- fmt.Sprint(version, " ", bad) })
	if err != nil {
		t.Fatal(err)
	}
	for args, want := range map[string]string{
		"1.22.0":       "1.22.0 false",
		"--bad 1.23.0": "1.23.0 true",
		"":             "give one version",
		"1.23.0 --bad": "give one version",
		"latest":       `"latest" is not a version`,
		"1.02.0":       "is not a version",
	} {
		got := fmt.Sprint(publishRelease(t.Context(), append([]string{socket}, strings.Fields(args)...), io.Discard))
		if len(published) > 0 {
			got = <-published
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q: got %q, want %q", args, got, want)
		}
	}
	stop()
	if err := publishRelease(t.Context(), []string{socket, "1.22.0"}, io.Discard); err == nil || !strings.Contains(err.Error(), "does not answer") {
		t.Errorf("with no demo: got %v", err)
	}
}
