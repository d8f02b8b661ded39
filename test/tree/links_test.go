package tree

import (
	"os/exec"
	"strings"
	"testing"
)

func TestNoProgramLinksTheBrowserDriver(t *testing.T) {
	linked, err := exec.CommandContext(t.Context(), "go", "list", "-deps", module+"cmd/refit", module+"cmd/refit-agent", module+"cmd/refit-service").Output()
	if err != nil || strings.Contains(string(linked), "chromedp") {
		t.Errorf("a program links chromedp, which is only for tests, or go list failed: %v", err)
	}
}
