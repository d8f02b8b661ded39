//go:build real

package real

import (
	"flag"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/browser"
	"github.com/refit-operator/refit/test/lab/labtest"
)

var screenshots = flag.String("screenshots", "", "write the dashboard's screenshots to this directory")

// dashboardPage is the built command, and a browser that has its page open.
type dashboardPage struct {
	*browser.Page
	t          *testing.T
	kubeconfig string
	command    lab.Dashboard
}

// newDashboardPage starts only the browser. When the test ends, that must have logged nothing but failed requests.
func newDashboardPage(t *testing.T) *dashboardPage {
	t.Helper()
	p := &dashboardPage{t: t}
	var err error
	p.Page, err = browser.Start(t.Context())
	p.must(err)
	t.Cleanup(func() {
		p.Close()
		for _, message := range p.Console() {
			if !strings.HasPrefix(message, "Failed to load resource") {
				t.Errorf("the browser logged: %s", message)
			}
		}
	})
	return p
}

func (p *dashboardPage) open(kubeconfig string) *dashboardPage {
	p.t.Helper()
	p.kubeconfig = kubeconfig
	p.startCommand("127.0.0.1:0")
	p.must(p.Open(p.command.URL))
	p.shows("#nodes", "Nodes")
	p.must(p.Do("window.neverReloaded = true"))
	return p
}

func (p *dashboardPage) startCommand(address string) {
	p.t.Helper()
	var err error
	p.command, err = labtest.Programs(p.t).StartDashboard(p.t.Context(), p.kubeconfig, address, filepath.Join(p.t.TempDir(), "dashboard.log"))
	p.must(err)
	p.t.Cleanup(p.command.Kill)
}

func (p *dashboardPage) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

func (p *dashboardPage) shows(selector string, texts ...string) {
	p.t.Helper()
	for _, text := range texts {
		p.must(p.WaitForText(selector, text))
	}
}

// holds checks a JavaScript expression once.
func (p *dashboardPage) holds(expression string) bool {
	p.t.Helper()
	holds, err := browser.Eval[bool](p.Page, "Boolean("+expression+")")
	p.must(err)
	return holds
}

func (p *dashboardPage) expect(expression string) {
	p.t.Helper()
	if !p.holds(expression) {
		p.t.Errorf("this does not hold: %s", expression)
	}
}

func (p *dashboardPage) click(selector string) {
	p.t.Helper()
	p.must(p.Do(fmt.Sprintf("document.querySelector(%q).click()", selector)))
}

func (p *dashboardPage) screenshot(name string) {
	p.t.Helper()
	if *screenshots != "" {
		p.must(p.Screenshot(filepath.Join(*screenshots, name+".png")))
	}
}

// fitsEverywhere looks at the page in light and dark, on a desktop and on a phone.
func (p *dashboardPage) fitsEverywhere(name string) {
	p.t.Helper()
	for _, scheme := range []string{"dark", "light"} {
		p.must(p.Prefer("prefers-color-scheme", scheme))
		p.expect(fmt.Sprintf("(getComputedStyle(document.body).backgroundColor === 'rgb(255, 255, 255)') === %t", scheme == "light"))
		for _, width := range []int64{360, 1280} {
			p.must(p.Resize(width, 800))
			p.expect("[document.documentElement, document.querySelector('dialog')].every(e => e.scrollWidth <= e.clientWidth)")
			p.screenshot(fmt.Sprintf("%s-%s-%d", name, scheme, width))
		}
	}
}

func rowOf(node string) string { return fmt.Sprintf("tr[data-node=%q]", node) }
