package scheduler

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/refit-operator/refit/internal/compliance"
	"github.com/refit-operator/refit/internal/version"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// catalogWorld is an API server that has only catalogs, and a clock.
type catalogWorld struct {
	API
	realRuntime
	now      time.Time
	objects  map[string]v1.UpdateCatalog
	refusal  error
	requests int
}

func newCatalogWorld() *catalogWorld {
	return &catalogWorld{now: time.Date(2027, time.January, 1, 0, 0, 0, 0, time.UTC), objects: map[string]v1.UpdateCatalog{}}
}

func (w *catalogWorld) Now() time.Time { return w.now }

func (w *catalogWorld) Catalogs(context.Context) ([]v1.UpdateCatalog, error) {
	w.requests++
	return slices.Collect(maps.Values(w.objects)), w.refusal
}

func (w *catalogWorld) StoreCatalog(_ context.Context, catalog *v1.UpdateCatalog) (*v1.UpdateCatalog, error) {
	if w.requests++; w.objects[catalog.Name].ResourceVersion != catalog.ResourceVersion {
		return nil, errors.New("conflict")
	}
	catalog.ResourceVersion = strconv.Itoa(w.requests)
	w.objects[catalog.Name] = *catalog
	return catalog, nil
}

func (w *catalogWorld) newLeader() *leader {
	return &leader{Dependencies: Dependencies{Log: slog.New(slog.DiscardHandler), Runtime: w, API: w}}
}

// run makes a pass each second, in which hosts of these groups are offered a version. It returns since when the first group has lacked that.
func (w *catalogWorld) run(t *testing.T, l *leader, d time.Duration, offered string, groups ...string) time.Time {
	for end := w.now.Add(d); w.now.Before(end); w.now = w.now.Add(time.Second) {
		l.readCatalogs(t.Context())
		decided := map[string]*compliance.Catalog{}
		for _, group := range groups {
			catalog := l.catalogs.current[group]
			if catalog == nil {
				catalog = compliance.New(group)
			}
			decided[group] = catalog.WithVersions(compliance.Versions{Offered: map[string]time.Time{offered: w.now}}, version.Order{})
		}
		l.writeCatalogs(t.Context(), decided)
	}
	return l.catalogs.current[groups[0]].LackOfVersion("1.0.0", offered, version.Order{}).Since.Oldest()
}

func TestAnUnchangedCatalogCostsOneRequestAnHour(t *testing.T) {
	w := newCatalogWorld()
	if w.run(t, w.newLeader(), 3*time.Hour, "1.1.0", "os/a/amd64"); w.requests != 1+3 {
		t.Errorf("one write and three hours took %d requests", w.requests)
	}
}

func TestALeaderThatCouldNotReadTheCatalogDoesNotOverwriteIt(t *testing.T) {
	w := newCatalogWorld()
	first := w.run(t, w.newLeader(), time.Hour, "1.1.0", "os/a/amd64")
	next := w.newLeader()
	w.refusal, w.requests = errors.New("forbidden"), 0
	if since := w.run(t, next, 10*time.Minute, "1.2.0", "os/a/amd64"); !since.Equal(first.Add(time.Hour)) || w.requests != 10 {
		t.Errorf("without the catalog, the deadline counts from %v, after %d requests", since, w.requests)
	}
	w.refusal = nil
	if since := w.run(t, next, 2*time.Minute, "1.2.0", "os/a/amd64"); !since.Equal(first) || len(w.objects["os-a-amd64"].Spec.Updates) != 2 {
		t.Errorf("the deadline counts from %v, and the catalog is %+v", since, w.objects)
	}
}

func TestADeletedCatalogIsWrittenAgain(t *testing.T) {
	for offered, within := range map[string]time.Duration{"1.1.0": readCatalogsEvery, "1.2.0": 2 * readCatalogsAfterFailure} {
		w := newCatalogWorld()
		l := w.newLeader()
		first := w.run(t, l, time.Minute, "1.1.0", "os/a/amd64")
		clear(w.objects)
		w.run(t, l, within, offered, "os/a/amd64")
		if since := w.run(t, w.newLeader(), time.Second, offered, "os/a/amd64"); !since.Equal(first) {
			t.Errorf("with %s on offer, the next leader counts from %v", offered, since)
		}
	}
}

func TestAHostThatNamesEverNewGroupsFillsNothing(t *testing.T) {
	w := newCatalogWorld()
	l := w.newLeader()
	first := w.run(t, l, time.Second, "1.1.0", "os/scaled-to-zero/amd64")
	for i := range 3 * maxCatalogs {
		w.run(t, l, time.Second, "1.1.0", fmt.Sprintf("os/a-%d/amd64", i))
	}
	if len(w.objects) != maxCatalogs || len(l.catalogs.current) > 2*maxCatalogs {
		t.Errorf("%d catalogs are stored, and %d in memory", len(w.objects), len(l.catalogs.current))
	}
	if since := w.run(t, l, time.Second, "1.1.0", "os/scaled-to-zero/amd64"); !since.Equal(first) {
		t.Errorf("a pool that comes back counts from %v", since)
	}
	delete(w.objects, "os-a-1-amd64")
	w.run(t, l, readCatalogsEvery, "1.1.0", "os/real/amd64")
	if _, stored := w.objects["os-real-amd64"]; !stored || len(w.objects) != maxCatalogs {
		t.Errorf("after a deletion, %d catalogs are stored, and that of the real hosts: %v", len(w.objects), stored)
	}
}
