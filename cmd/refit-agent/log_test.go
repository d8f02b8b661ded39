package main

import (
	"errors"
	"io"
	"strings"
	"testing"
)

func TestTheLogHidesTheLoginOfAURL(t *testing.T) {
	var log strings.Builder
	config, err := parse([]string{"--bus-dir=a", "--token-file=b", "--state-dir=c"}, io.Discard, &log)
	if err != nil {
		t.Fatal(err)
	}
	config.Log.Warn("cannot reach https://me:secret@repo.example", "error", errors.New("401 from https://me:secret@repo.example"))
	if strings.Contains(log.String(), "secret") || strings.Count(log.String(), "[hidden]@repo.example") != 2 {
		t.Errorf("the log has %s", &log)
	}
}
