package service

import (
	"fmt"
	"strings"
	"testing"
)

func TestOneNodesRepeatedErrorHidesNoOthers(t *testing.T) {
	var out strings.Builder
	log, err := NewLog(&out, "info", "text")
	if err != nil {
		t.Fatal(err)
	}
	for range 100 {
		log.Warn("cannot finish a pass", "node", "a")
	}
	log.Warn("cannot finish a pass", "node", "b")
	if got := out.String(); strings.Count(got, "node=a") != 1 || strings.Count(got, "node=b") != 1 {
		t.Errorf("want one line for each node, got:\n%s", got)
	}
	for i := range 1000 {
		log.Warn("cannot finish a pass", "node", fmt.Sprint(i))
	}
	if lines := strings.Count(out.String(), "\n"); lines != maxNodesPerWarning {
		t.Errorf("an outage wrote %d lines", lines)
	}
}
