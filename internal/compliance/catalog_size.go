package compliance

import (
	"encoding/base64"
	"math/big"
	"slices"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// These keep an UpdateCatalog below 1 MiB.
const (
	maxUpdateBytes   = 450 << 10
	maxAdvisoryBytes = 300 << 10
	maxListBytes     = 200 << 10
	// maxVersions is years of releases.
	maxVersions = 256
)

// These are at least what JSON adds to the text of each entry.
const updateOverhead, advisoryOverhead, listOverhead, fixOverhead, wordOverhead = 168, 96, 64, 26, 3

func updateBytes(u v1.OfferedUpdate) int {
	return updateOverhead + len(u.Package) + len(u.From) + len(u.To)
}

func advisoryBytes(a v1.OfferedAdvisory) int {
	size := advisoryOverhead + len(a.ID) + len(a.Severity)
	for _, cve := range a.CVEs {
		size += wordOverhead + len(cve)
	}
	for _, fix := range a.FixedBy {
		size += fixOverhead + len(fix.Name) + len(fix.Version)
	}
	return size
}

// withoutOldEntries makes room by forgetting the oldest entries that no host lacks.
func (c *Catalog) withoutOldEntries() *Catalog { return c.fitted(true) }

// Stored returns as much as fits one object. The lists that fewest hosts have are the first to be left out.
func (c *Catalog) Stored() v1.UpdateCatalogSpec {
	c = c.fitted(false)
	spec, room := v1.UpdateCatalogSpec{Group: c.group, Updates: c.updates, Advisories: c.advisories}, maxListBytes
	for _, id := range c.commonestLists() {
		list := c.lists[id]
		stored := v1.OfferedList{ID: id, Updates: list.updates.Bytes(), Advisories: list.advisories.Bytes(), Abridged: list.abridged}
		if room -= listOverhead + len(id) + base64.StdEncoding.EncodedLen(len(stored.Updates)) + base64.StdEncoding.EncodedLen(len(stored.Advisories)); room < 0 {
			break
		}
		spec.Lists = append(spec.Lists, stored)
	}
	return spec
}

// fitted leaves out the entries that are past the limits, and the lists that have one of those.
func (c *Catalog) fitted(keepAllLists bool) *Catalog {
	var lackedUpdates, lackedAdvisories []*big.Int
	for _, id := range c.commonestLists() {
		lackedUpdates, lackedAdvisories = append(lackedUpdates, &c.lists[id].updates), append(lackedAdvisories, &c.lists[id].advisories)
	}
	updates, updatePlaces := fit(c.updates, updateBytes, maxUpdateBytes, lackedUpdates, keepAllLists)
	advisories, advisoryPlaces := fit(c.advisories, advisoryBytes, maxAdvisoryBytes, lackedAdvisories, keepAllLists)
	if len(updates) == len(c.updates) && len(advisories) == len(c.advisories) {
		return c
	}
	next := &Catalog{group: c.group, updates: updates, advisories: advisories, lists: map[string]*List{}, hosts: c.hosts}
	for id, list := range c.lists {
		moved := &List{abridged: list.abridged}
		if move(&list.updates, &moved.updates, updatePlaces) && move(&list.advisories, &moved.advisories, advisoryPlaces) {
			next.lists[id] = moved
		}
	}
	return next
}

// fit chooses first the entries that are lacked, list by list, and then the newest. It also returns each entry's new place, or -1.
func fit[Entry any](entries []Entry, bytes func(Entry) int, room int, lacked []*big.Int, keepAllLacked bool) (kept []Entry, newPlaces []int) {
	var chosen, fresh big.Int
	for _, list := range lacked {
		size := 0
		for i := range places(fresh.AndNot(list, &chosen)) {
			size += bytes(entries[i])
		}
		if size <= room || keepAllLacked {
			chosen.Or(&chosen, list)
			room -= size
		}
	}
	for i, entry := range slices.Backward(entries) {
		if chosen.Bit(i) == 0 {
			if room -= bytes(entry); room < 0 {
				break
			}
			chosen.SetBit(&chosen, i, 1)
		}
	}
	newPlaces = slices.Repeat([]int{-1}, len(entries))
	for i := range places(&chosen) {
		newPlaces[i], kept = len(kept), append(kept, entries[i])
	}
	return kept, newPlaces
}

// move sets the new place of each bit. It returns false if one has none.
func move(from, to *big.Int, newPlaces []int) bool {
	for i := range places(from) {
		if newPlaces[i] < 0 {
			return false
		}
		to.SetBit(to, newPlaces[i], 1)
	}
	return true
}
