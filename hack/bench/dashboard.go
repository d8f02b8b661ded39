package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/refit-operator/refit/test/lab/browser"
	"github.com/refit-operator/refit/test/lab/controlplane"
	"github.com/refit-operator/refit/test/lab/process"
)

var screenshot = flag.String("screenshot", "", "write a PNG of the dashboard's large fleet to this file")

// painted is a promise that is kept once the browser has drawn its next frame.
const painted = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"

// dashboard measures the page in Chromium. Refit's services do not run: the benchmark writes the statuses.
func dashboard(ctx context.Context, b *bench) error {
	page, err := browser.Start(ctx)
	if err != nil {
		return err
	}
	defer page.Close()
	plane, err := b.startPlane(ctx, controlplane.Options{})
	if err != nil {
		return err
	}
	defer plane.Stop()
	plane.Servers()["kube-controller-manager"].Kill()
	plane.Servers()["kube-scheduler"].Kill()
	b.say("storing %d nodes and their statuses", b.nodes)
	fleet := statusFleet{plane, b.nodes}
	if err := fleet.store(ctx); err != nil {
		return err
	}
	stopChanging := fleet.keepChanging(ctx)
	defer func() { _, _ = stopChanging() }()

	b.say("measuring")
	began := time.Now()
	command, err := b.programs.StartDashboard(ctx, plane.Kubeconfig(), "127.0.0.1:0", filepath.Join(plane.Dir, "dashboard.log"))
	if err != nil {
		return err
	}
	defer command.Kill()
	b.record(figure{measure: "The command reads the cluster", unit: "s", got: time.Since(began).Seconds()})
	loaded, err := process.UsageOf(command.PID())
	if err != nil {
		return err
	}
	began = time.Now()
	if err := errors.Join(b.timeLoads(page, command.URL), b.timeKeys(page), b.timeChanges(ctx, page, fleet)); err != nil {
		return err
	}
	used, usageErr := process.UsageOf(command.PID())
	rate, changeErr := stopChanging()
	b.record(
		figure{measure: "Status changes meanwhile", unit: "a second", got: rate},
		figure{measure: "The command's CPU", unit: "cores", got: (used.CPU - loaded.CPU).Seconds() / time.Since(began).Seconds()},
		figure{measure: "The command's memory, peak", unit: "MiB", got: mebibytes(used.Peak)})
	return errors.Join(usageErr, changeErr)
}

func (b *bench) recordSpread(measure, unit string, samples []float64, target float64) {
	slices.Sort(samples)
	b.record(
		figure{measure: measure + ", median", unit: unit, got: samples[len(samples)/2]},
		figure{measure: fmt.Sprintf("  the worst of %d", len(samples)), unit: unit, got: slices.Max(samples), target: target})
}

// timeLoads counts from entering the address to the first frame with the map, the filter and the list.
func (b *bench) timeLoads(page *browser.Page, url string) error {
	var seconds []float64
	for range 5 {
		if err := page.Open("about:blank"); err != nil {
			return err
		}
		began := time.Now()
		if err := errors.Join(page.Open(url), page.Wait("document.querySelector('#nodes td')"), page.Do(painted)); err != nil {
			return err
		}
		seconds = append(seconds, time.Since(began).Seconds())
	}
	b.recordSpread("Until the page is usable", "s", seconds, 3)
	if *screenshot == "" {
		return nil
	}
	return page.Screenshot(*screenshot)
}

// timeKeys counts from sending a key to the frame that has its result.
func (b *bench) timeKeys(page *browser.Page) error {
	if err := page.Press("/"); err != nil {
		return err
	}
	var milliseconds []float64
	for _, filter := range []string{"ip-10-0-1-2", "waiting zone-3", "1.21 draining"} {
		for _, key := range filter + strings.Repeat("\b", len(filter)) {
			began := time.Now()
			if err := errors.Join(page.Press(string(key)), page.Do(painted)); err != nil {
				return err
			}
			milliseconds = append(milliseconds, 1000*time.Since(began).Seconds())
		}
	}
	b.recordSpread("A key in the filter", "ms", milliseconds, 200)
	return nil
}

// timeChanges counts from sending a status to the API server to the frame that shows it.
func (b *bench) timeChanges(ctx context.Context, page *browser.Page, fleet statusFleet) error {
	var seconds []float64
	for i := range 30 {
		began, message := time.Now(), fmt.Sprintf("Change %d.", i)
		if err := errors.Join(fleet.failFirstNode(ctx, message), page.WaitForText("#nodes tbody tr", message), page.Do(painted)); err != nil {
			return err
		}
		seconds = append(seconds, time.Since(began).Seconds())
	}
	b.recordSpread("From a status to the page", "s", seconds, 2)
	sizes, err := browser.Eval[[]float64](page, "performance.getEntriesByType('resource').filter(r => r.name.includes('api/fleet')).map(r => r.encodedBodySize / 1024)")
	if err == nil {
		b.record(figure{measure: "The page's first answer", unit: "KiB", got: sizes[0]})
		b.recordSpread("Each later answer", "KiB", sizes[1:], 0)
	}
	return err
}
