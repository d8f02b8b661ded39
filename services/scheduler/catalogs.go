package scheduler

import (
	"context"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/internal/compliance"
	"github.com/refit-operator/refit/internal/patchset"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const (
	// maxCatalogs limits what a host that names ever new groups can make the scheduler store.
	maxCatalogs = 64
	// After a write, the next waits catalogPause, and a further second for each catalogEntriesPerSecond that it had.
	catalogPause, catalogEntriesPerSecond = 200 * time.Millisecond, 200
	// The leader alone writes catalogs, so it needs no watch. It reads them again only to find one that was deleted or restored.
	readCatalogsEvery, readCatalogsAfterFailure = time.Hour, time.Minute
)

// catalogStore is a leader's copy of the UpdateCatalogs. No decision waits for it: while the API server
// refuses them, deadlines go by the nodes' statuses and by what this leader has seen.
type catalogStore struct {
	// current has the catalog of each group that is stored, or has hosts.
	current map[string]*compliance.Catalog
	// withHosts has those of the last decision.
	withHosts map[string]*compliance.Catalog
	// stored is nil unless what the API server has is known.
	stored              map[string]storedCatalog
	nextRead, nextWrite time.Time
}

type storedCatalog struct {
	meta    metav1.ObjectMeta
	content *compliance.Catalog
}

// readCatalogs takes over the catalogs that someone else has written, if it is time to look.
func (l *leader) readCatalogs(ctx context.Context) {
	s := &l.catalogs
	if l.now().Before(s.nextRead) {
		return
	}
	ctx, cancel := l.Runtime.WithTimeout(ctx, batchTimeout)
	defer cancel()
	objects, err := l.API.Catalogs(ctx)
	if err != nil {
		l.Log.Warn("cannot read the UpdateCatalogs; apply the CRDs and the manifests of this release of Refit", "error", err)
		s.stored, s.nextRead = nil, l.now().Add(readCatalogsAfterFailure)
		return
	}
	before := s.stored
	s.stored, s.current, s.nextRead = map[string]storedCatalog{}, maps.Clone(s.current), l.now().Add(readCatalogsEvery)
	if s.current == nil {
		s.current = map[string]*compliance.Catalog{}
	}
	for _, object := range objects {
		switch group := object.Spec.Group; {
		case object.Name != patchset.GroupName(group):
		case before[group].meta.ResourceVersion == object.ResourceVersion:
			s.stored[group] = before[group]
		default:
			s.current[group] = compliance.Read(object.Spec)
			s.stored[group] = storedCatalog{object.ObjectMeta, s.current[group]}
		}
	}
	for group := range before {
		if _, stays := s.stored[group]; !stays && s.withHosts[group] == nil {
			delete(s.current, group)
		}
	}
}

// writeCatalogs takes a decision's catalogs, stores one that has changed, and says when to go on.
func (l *leader) writeCatalogs(ctx context.Context, decided map[string]*compliance.Catalog) (again time.Time) {
	s := &l.catalogs
	next := maps.Clone(decided)
	if next == nil {
		return time.Time{}
	}
	// A group's hosts may all be out of touch for a moment, or scaled to zero.
	for _, group := range slices.Sorted(maps.Keys(s.current)) {
		if _, stored := s.stored[group]; next[group] == nil && (stored || len(next) < maxCatalogs) {
			next[group] = s.current[group]
		}
	}
	if s.current, s.withHosts = next, decided; s.stored == nil {
		return s.nextRead
	}
	for _, group := range slices.Sorted(maps.Keys(s.current)) {
		stored, exists := s.stored[group]
		switch catalog := s.current[group]; {
		case catalog == stored.content, !exists && (catalog.Empty() || decided[group] == nil):
		case !exists && len(s.stored) >= maxCatalogs:
			l.Log.Warn("cannot store another UpdateCatalog; delete those of hosts that the cluster no longer has", "limit", maxCatalogs)
		case l.now().Before(s.nextWrite):
			return s.nextWrite
		default:
			return l.writeCatalog(ctx, catalog, stored.meta)
		}
	}
	return time.Time{}
}

func (l *leader) writeCatalog(ctx context.Context, catalog *compliance.Catalog, meta metav1.ObjectMeta) (again time.Time) {
	ctx, cancel := l.Runtime.WithTimeout(ctx, batchTimeout)
	defer cancel()
	s, object := &l.catalogs, &v1.UpdateCatalog{ObjectMeta: meta, Spec: catalog.Stored()}
	object.Name = patchset.GroupName(object.Spec.Group)
	written, err := l.API.StoreCatalog(ctx, object)
	if err != nil {
		l.Log.Warn("cannot write an UpdateCatalog", "error", err)
		s.nextRead, s.nextWrite = l.now().Add(readCatalogsAfterFailure), l.now().Add(readCatalogsAfterFailure)
		return s.nextRead
	}
	s.stored[object.Spec.Group] = storedCatalog{written.ObjectMeta, catalog}
	entries := len(object.Spec.Updates) + len(object.Spec.Advisories) + len(object.Spec.Lists)
	s.nextWrite = l.now().Add(catalogPause + time.Duration(entries/catalogEntriesPerSecond)*time.Second)
	return s.nextWrite
}
