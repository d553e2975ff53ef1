package cell

import (
	"slices"

	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/platform/kv"
)

// Store reads and writes the cells in one space of an overlay. After an error
// the overlay may hold half a change, and must be thrown away.
type Store struct {
	Reader
	// Live counts the live entries of each table that has any.
	Live map[string]uint64
	// Digest follows every change to the rows.
	Digest Digest
	// Changed, if set, is told of every element that changes.
	Changed func(before, after Element)

	overlay *kv.Overlay
	views   map[ID][]*View // those that are open
}

// NewStore returns the Store of a space. Its caller restores Live and Digest if
// the space is not empty.
func NewStore(overlay *kv.Overlay, space kv.Space) *Store {
	return &Store{Reader: Reader{overlay, space}, Live: map[string]uint64{}, overlay: overlay}
}

// Fold applies an update, with all its effects.
func (s *Store) Fold(u *Update) error {
	for _, effect := range u.Effects {
		err := s.rewrite(u.Cell, effect.Element, func(entries []Entry) []Entry { return u.Fold(entries, effect) })
		if err != nil {
			return err
		}
	}
	return nil
}

// Replace gives an element exactly these entries.
func (s *Store) Replace(e Element) error {
	return s.rewrite(e.Cell, e.Name, func([]Entry) []Entry { return e.Entries })
}

// rewrite changes an element's entries, and with them the digest, the counts and the
// origin rows.
func (s *Store) rewrite(id ID, element string, change func([]Entry) []Entry) error {
	key := rowKey(id, elementRow, element)
	row, err := s.overlay.Get(s.Space, key)
	if err != nil {
		return err
	}
	before, err := decodeEntries(row)
	if err != nil {
		return err
	}
	after := change(before)
	if len(before)+len(after) == 0 {
		return nil
	}
	s.put(&s.Digest.Contents, key, row, encodeEntries(after))
	if grown := len(after) - len(before); grown != 0 {
		s.Live[id.Table] += uint64(grown)
		if s.Live[id.Table] == 0 {
			delete(s.Live, id.Table)
		}
	}
	for _, view := range s.views[id] {
		view.noteChange(element, before, after)
	}
	if s.Changed != nil {
		s.Changed(Element{id, element, before}, Element{id, element, after})
	}
	if element == soleElement {
		return nil
	}
	return s.updateTallies(id, before, after)
}

// updateTallies goes through an element's old and new entries origin by origin, and
// updates the row of each origin whose entries have changed.
func (s *Store) updateTallies(id ID, before, after []Entry) error {
	for len(before)+len(after) > 0 {
		origin := leastOrigin(before, after)
		was, is := leadingRun(before, origin), leadingRun(after, origin)
		if !slices.EqualFunc(was, is, func(a, b Entry) bool { return a.Dot == b.Dot }) {
			if err := s.updateTally(id, origin, was, is); err != nil {
				return err
			}
		}
		before, after = before[len(was):], after[len(is):]
	}
	return nil
}

// put replaces a row, and its hash in one of the digest's sums.
func (s *Store) put(sum *uint64, key string, old, row []byte) {
	*sum += rowHash(key, row) - rowHash(key, old)
	s.overlay.Put(s.Space, key, row)
}

func leastOrigin(a, b []Entry) frontier.Origin {
	if len(a) == 0 || (len(b) > 0 && b[0].Dot.Compare(a[0].Dot) < 0) {
		a = b
	}
	return a[0].Dot.Origin
}

func leadingRun(entries []Entry, origin frontier.Origin) []Entry {
	n := 0
	for n < len(entries) && entries[n].Dot.Origin == origin {
		n++
	}
	return entries[:n]
}

// updateTally keeps an origin's row in step with a change to its entries in one element.
func (s *Store) updateTally(id ID, origin frontier.Origin, was, is []Entry) error {
	key := rowKey(id, originRow, string(origin[:]))
	row, err := s.overlay.Get(s.Space, key)
	if err != nil {
		return err
	}
	t, err := decodeTally(row)
	t.live += uint64(len(is) - len(was))
	if len(is) > 0 {
		t.highest = max(t.highest, is[len(is)-1].Dot.Seq)
	}
	s.put(&s.Digest.Tallies, key, row, t.encode())
	return err
}
