package planner

import (
	"time"

	"github.com/refit-operator/refit/internal/compliance"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// complianceMemo saves going through each host's updates, and reading and writing each node's times, in every call of Plan.
type complianceMemo struct {
	lacks      remembered[lackKey, compliance.Lack]
	read       remembered[v1.OfferedSince, compliance.Since]
	written    remembered[compliance.Since, v1.OfferedSince]
	timestamps remembered[int64, v1.Timestamp]
}

// lackKey needs no catalog, since what a catalog gains changes none of its lists.
type lackKey struct {
	list      *compliance.List
	selection string
}

func (m *complianceMemo) forgetUnused() {
	m.lacks.forgetUnused()
	m.read.forgetUnused()
	m.written.forgetUnused()
	m.timestamps.forgetUnused()
}

func (m *complianceMemo) lack(catalog *compliance.Catalog, list *compliance.List, series *setSeries) compliance.Lack {
	return m.lacks.get(lackKey{list, series.key}, func() compliance.Lack { return catalog.LackOfPackages(list, series.selection) })
}

func (m *complianceMemo) since(stored v1.OfferedSince) compliance.Since {
	return m.read.get(stored, func() compliance.Since { return compliance.SinceOf(stored) })
}

func (m *complianceMemo) stored(since compliance.Since) v1.OfferedSince {
	return m.written.get(since, since.Stored)
}

func (m *complianceMemo) timestamp(t time.Time) v1.Timestamp {
	return m.timestamps.get(t.Unix(), func() v1.Timestamp { return v1.TimestampOf(t) })
}

// versionLack is the answer for the last host that was asked about, since most hosts are like the one before.
type versionLack struct {
	of *node
	compliance.Lack
}

func (x *index) lackOfVersion(catalogs map[string]*compliance.Catalog, n *node) compliance.Lack {
	if last := x.versionLack.of; last == nil || last.agent.Host != n.agent.Host || last.newest != n.newest {
		x.versionLack = versionLack{n, catalogs[groupOf(n.agent.Host)].LackOfVersion(n.agent.Host.Version, n.newest, x.versions)}
	}
	return x.versionLack.Lack
}
