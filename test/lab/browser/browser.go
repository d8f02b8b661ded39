// Package browser drives a headless Chromium from the PATH, for the tests and the benchmark of refit
// dashboard. The browser talks to it through a pipe, and can look up no name but localhost.
package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"sync"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"k8s.io/apimachinery/pkg/util/wait"
)

const waitFor = 90 * time.Second

// Page is a browser with one tab.
type Page struct {
	ctx context.Context
	// Close ends the browser.
	Close func()

	mu     sync.Mutex
	faults []string
}

// Start opens an empty page of 1280 by 800.
func Start(ctx context.Context) (*Page, error) {
	program, err := exec.LookPath("chromium")
	if err != nil {
		return nil, errors.New(`there is no chromium on the PATH: install it, on Debian with "apt-get install chromium"`)
	}
	ctx, stop := chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"),
		// Chromium refuses to start as root with its sandbox.
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
	)...)
	ctx, closeTab := chromedp.NewContext(ctx)
	p := &Page{ctx: ctx, Close: func() { closeTab(); stop() }}
	if err := p.Resize(1280, 800); err != nil {
		p.Close()
		return nil, fmt.Errorf("cannot start %s: %w", program, err)
	}
	messages := chromedp.Console(ctx)
	go func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			p.mu.Lock()
			p.faults = append(p.faults, message.Text)
			p.mu.Unlock()
		}
	}()
	return p, nil
}

// Console lists what the browser has logged: exceptions, failed requests, and what a security policy refused.
func (p *Page) Console() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.faults)
}

// Open returns when the page has loaded.
func (p *Page) Open(url string) error { return chromedp.Do(p.ctx, chromedp.Navigate(url)) }

// Reload loads the page again.
func (p *Page) Reload() error { return chromedp.Do(p.ctx, chromedp.Reload()) }

// Resize sets the size of the window.
func (p *Page) Resize(width, height int64) error {
	return chromedp.Do(p.ctx, chromedp.EmulateViewport(width, height))
}

// Prefer sets a media feature, such as prefers-color-scheme.
func (p *Page) Prefer(feature, value string) error {
	_, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: feature, Value: value}}})
	return err
}

// Press types keys, which chromedp's package kb names. Unlike chromedp.KeyEvent, it types no character if the page handles the key.
func (p *Page) Press(keys string) error {
	for _, r := range keys {
		key := kb.Keys[r]
		for _, kind := range []input.DispatchKeyEventType{input.DispatchKeyEventTypeKeyDown, input.DispatchKeyEventTypeKeyUp} {
			event := input.DispatchKeyEventParams{Type: kind, Key: key.Key, Code: key.Code, WindowsVirtualKeyCode: key.Windows}
			if key.Print {
				event.Text = key.Text
			}
			if _, err := chromedp.Call(p.ctx, input.DispatchKeyEvent, event); err != nil {
				return fmt.Errorf("cannot press %s: %w", key.Key, err)
			}
		}
	}
	return nil
}

// Screenshot writes what the window shows as a PNG.
func (p *Page) Screenshot(path string) error {
	image, err := chromedp.Run(p.ctx, chromedp.CaptureScreenshot())
	if err != nil {
		return fmt.Errorf("cannot take a screenshot: %w", err)
	}
	return os.WriteFile(path, image, 0o644)
}

// Eval returns the value of a JavaScript expression, or of the promise that it gives.
func Eval[T any](p *Page, expression string) (T, error) {
	return chromedp.Run(p.ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
}

// Do runs JavaScript statements.
func (p *Page) Do(script string) error {
	_, err := Eval[chromedp.Void](p, script)
	return err
}

// Wait waits until a JavaScript expression is true. If the time runs out, the error shows the page's text.
func (p *Page) Wait(expression string) error {
	var last error
	err := wait.PollUntilContextTimeout(p.ctx, 50*time.Millisecond, waitFor, true, func(context.Context) (holds bool, _ error) {
		holds, last = Eval[bool](p, "Boolean("+expression+")")
		return holds, nil
	})
	if err != nil {
		text, _ := Eval[string](p, "document.body.innerText.slice(0, 4000)")
		return fmt.Errorf("gave up waiting for %s: %w\nThe console has %q, and the page:\n%s", expression, cmp.Or(last, err), p.Console(), text)
	}
	return nil
}

// WaitForText waits until the first element that a CSS selector finds shows the text.
func (p *Page) WaitForText(selector, text string) error {
	return p.Wait(fmt.Sprintf("document.querySelector(%q)?.innerText.includes(%q)", selector, text))
}
