package patchset

import (
	"fmt"

	"github.com/refit-operator/refit/bus"
)

// These are about what Go needs to hold a list, an entry of the pool, and a list's pointer to one.
const listBytes, entryBytes, pointerBytes = 512, 256, 8

// pool holds each update and each advisory once. Hosts of different ages have different lists, but those
// have most entries in common, so thousands of them take little room.
type pool struct {
	updates    shared[bus.Update, bus.Update]
	advisories shared[string, bus.Advisory]
	bytes      int
}

// shared counts the users of each value.
type shared[Key comparable, Value any] struct {
	byKey map[Key]*Value
	uses  map[*Value]use[Key]
}

type use[Key comparable] struct {
	key          Key
	lists, bytes int
}

// take returns the one copy of a value, and the bytes that it has added.
func (s *shared[Key, Value]) take(key Key, value Value, size int) (_ *Value, added int) {
	if s.byKey == nil {
		s.byKey, s.uses = map[Key]*Value{}, map[*Value]use[Key]{}
	}
	kept := s.byKey[key]
	if kept == nil {
		kept, added = new(value), entryBytes+size
		s.byKey[key], s.uses[kept] = kept, use[Key]{key: key, bytes: added}
	}
	u := s.uses[kept]
	u.lists++
	s.uses[kept] = u
	return kept, added + pointerBytes
}

// release returns the bytes that it has freed.
func (s *shared[Key, Value]) release(kept *Value) (freed int) {
	u := s.uses[kept]
	if u.lists--; u.lists > 0 {
		s.uses[kept] = u
		return pointerBytes
	}
	delete(s.uses, kept)
	delete(s.byKey, u.key)
	return u.bytes + pointerBytes
}

func (p *pool) share(from bus.UpdateList) *List {
	list := ListOf(from)
	p.bytes += listBytes
	var added int
	for i, update := range from.Updates {
		list.Updates[i], added = p.updates.take(update, update, len(update.Package.String())+len(update.Installed))
		p.bytes += added
	}
	for i, advisory := range from.Advisories {
		key := fmt.Sprintf("%q", advisory)
		list.Advisories[i], added = p.advisories.take(key, advisory, 3*len(key))
		p.bytes += added
	}
	return list
}

func (p *pool) release(list *List) {
	p.bytes -= listBytes
	for _, update := range list.Updates {
		p.bytes -= p.updates.release(update)
	}
	for _, advisory := range list.Advisories {
		p.bytes -= p.advisories.release(advisory)
	}
}
