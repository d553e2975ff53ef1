package cell

import (
	"slices"

	"github.com/tidwall/btree"

	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
)

// View is one cell as it was at one moment, read a page at a time while its store goes on changing.
// It copies nothing at that moment. A page is the live rows, without the entries that have been put
// since, which their dots give away, and with those that have been dropped since, which the view keeps.
// So only removing and overwriting cost it memory.
type View struct {
	store *Store
	cell  ID
	// floor is the lowest element that may still be read.
	floor string
	// firstLater has, by origin, the lowest sequence number that has put an entry since the moment.
	// An origin's operations fold in order, so all its entries from there on are later too.
	firstLater map[frontier.Origin]uint64
	// kept has, for each element that has lost an entry since, its entries of the moment.
	kept     btree.Map[string, []Entry]
	keptSize int
}

// Page is a run of a cell's elements.
type Page struct {
	Elements []Element // may be none, even if more follow
	Last     bool      // no more follow
	Next     string    // or else, the name to go on from
}

// OpenView returns a view of a cell as it is now. It must be closed.
func (s *Store) OpenView(id ID) *View {
	v := &View{store: s, cell: id, firstLater: map[frontier.Origin]uint64{}}
	if s.views == nil {
		s.views = map[ID][]*View{}
	}
	s.views[id] = append(s.views[id], v)
	return v
}

// Close ends the view, and frees what it keeps.
func (v *View) Close() {
	views := v.store.views
	views[v.cell] = slices.DeleteFunc(views[v.cell], func(other *View) bool { return other == v })
	if len(views[v.cell]) == 0 {
		delete(views, v.cell)
	}
	v.kept, v.keptSize = btree.Map[string, []Entry]{}, 0
}

// Of reports whether the view is of this store. It cannot be read once a shard has moved on to another.
func (v *View) Of(s *Store) bool { return v.store == s }

// Size estimates the memory of what the view keeps.
func (v *View) Size() int { return v.keptSize }

// elementSize estimates the memory of a decoded element.
func elementSize(name string, entries []Entry) int {
	const perElement, perEntry = 96, 80
	size := perElement + len(name)
	for _, entry := range entries {
		size += perEntry + len(entry.Value)
	}
	return size
}

// noteChange is told of each change to an element of the view's cell.
func (v *View) noteChange(name string, before, after []Entry) {
	if name < v.floor {
		return
	}
	for _, entry := range after {
		if !hasEntry(before, entry.Dot) && !v.isLater(entry) {
			v.firstLater[entry.Dot.Origin] = entry.Dot.Seq
		}
	}
	dropped := func(entry Entry) bool { return !v.isLater(entry) && !hasEntry(after, entry.Dot) }
	if _, isKept := v.kept.Get(name); !isKept && slices.ContainsFunc(before, dropped) {
		entries := slices.DeleteFunc(slices.Clone(before), v.isLater)
		v.kept.Set(name, entries)
		v.keptSize += elementSize(name, entries)
	}
}

func (v *View) isLater(entry Entry) bool {
	first, found := v.firstLater[entry.Dot.Origin]
	return found && entry.Dot.Seq >= first
}

// Release promises that no element below a name will be read again.
func (v *View) Release(below string) {
	v.floor = max(v.floor, below)
	for name, entries, found := v.kept.Min(); found && name < below; name, entries, found = v.kept.Min() {
		v.kept.Delete(name)
		v.keptSize -= elementSize(name, entries)
	}
}

// Page returns the elements of the view's moment from a name on. It reads about maxSize bytes of live
// elements, and as many of kept ones.
func (v *View) Page(from string, maxSize int) (Page, error) {
	page, err := v.store.Page(v.cell, from, maxSize)
	if err != nil {
		return Page{}, err
	}
	live := page.Elements
	page.Elements = make([]Element, 0, len(live))
	// takeLive moves the first live element to the page, with those of its entries that are of the moment.
	takeLive := func() {
		e := live[0]
		live = live[1:]
		e.Entries = slices.DeleteFunc(e.Entries, v.isLater)
		if len(e.Entries) > 0 {
			page.Elements = append(page.Elements, e)
		}
	}
	v.kept.Ascend(from, func(name string, entries []Entry) bool {
		if !page.Last && name >= page.Next {
			return false
		}
		for len(live) > 0 && live[0].Name < name {
			takeLive()
		}
		if maxSize <= 0 {
			live, page.Last, page.Next = nil, false, name
			return false
		}
		if len(live) > 0 && live[0].Name == name {
			live = live[1:]
		}
		page.Elements = append(page.Elements, Element{v.cell, name, entries})
		maxSize -= elementSize(name, entries)
		return true
	})
	for len(live) > 0 {
		takeLive()
	}
	return page, nil
}

// Page returns a cell's live elements from a name on, until they take about maxSize bytes of memory.
func (r Reader) Page(id ID, from string, maxSize int) (Page, error) {
	page, prefix := Page{Last: true}, rowKey(id, elementRow, "")
	err := r.elements(prefix, prefix+from, func(e Element) bool {
		if maxSize <= 0 {
			page.Last, page.Next = false, e.Name
			return false
		}
		page.Elements = append(page.Elements, e)
		maxSize -= elementSize(e.Name, e.Entries)
		return true
	})
	return page, err
}
