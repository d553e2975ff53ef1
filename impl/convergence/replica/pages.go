package replica

import (
	"errors"
	"fmt"

	"github.com/tidemark-project/tidemark/impl/convergence/internal/guard"
	"github.com/tidemark-project/tidemark/impl/convergence/oplog"
	"github.com/tidemark-project/tidemark/impl/mst"
	"github.com/tidemark-project/tidemark/impl/platform/kv"
	"github.com/tidemark-project/tidemark/impl/platform/machine"
)

// pageStore holds the pages of the tree, of its earlier versions until the
// next sweep, and of the trees being pulled.
type pageStore struct{ rows kv.Reader }

func (s pageStore) Page(h mst.Hash) ([]byte, error) { return s.rows.Get(PageSpace, string(h[:])) }

// sweepStats tell the policy when a sweep, which is a mark-and-sweep collection of the
// page store, is worth its cost.
type sweepStats struct {
	garbage int // roughly how many pages have become unreachable since the last sweep
	live    int // pages that the last sweep kept
	sweeps  int // how many there have been since the boot
}

func (r *Replica) putPage(h mst.Hash, page []byte) {
	r.overlay.Put(PageSpace, string(h[:]), page)
	r.gc.garbage++
}

// flushTree makes every page of the tree readable from the page store, and returns its root.
func (r *Replica) flushTree() mst.Hash { return r.tree.Flush(r.putPage) }

// page reads a page that must be in the store.
func (r *Replica) page(h mst.Hash) (mst.Page, error) {
	data, err := pageStore{r.overlay}.Page(h)
	if err != nil {
		return mst.Page{}, err
	}
	if data == nil {
		return mst.Page{}, &mst.MissingPageError{Hash: h}
	}
	return mst.DecodePage(h, data, r.config.Tree)
}

// storedIn returns the operations of a page, without those of its children.
func storedIn(page mst.Page) ([]oplog.Record, error) {
	records := make([]oplog.Record, len(page.Entries))
	for i, entry := range page.Entries {
		record, err := oplog.FromEntry(entry.Key, entry.Value)
		if err != nil {
			return nil, err
		}
		records[i] = record
	}
	return records, nil
}

func childrenOf(page mst.Page) []mst.Hash {
	var hashes []mst.Hash
	for _, child := range page.Children {
		if !child.Hash.IsZero() {
			hashes = append(hashes, child.Hash)
		}
	}
	return hashes
}

// eachRecord visits a tree's operations in key order, until visit returns false.
func (r *Replica) eachRecord(tree *mst.Tree, visit func(oplog.Record) bool) error {
	var malformed error
	err := tree.Ascend(nil, func(key, body []byte) bool {
		var record oplog.Record
		record, malformed = oplog.FromEntry(key, body)
		return malformed == nil && visit(record)
	})
	return errors.Join(err, malformed)
}

// ExpirePin releases the pin of a round that has died or stopped making progress
// (rule S10).
func (r *Replica) ExpirePin(name string) error {
	p := r.peer(name)
	hasPin := p != nil && !p.pin.root.IsZero()
	if !hasPin {
		return machine.ErrNotEnabled
	}
	p.pin = lease{}
	r.gc.garbage++
	r.tracer.withName("ExpirePin", name)
	return nil
}

// Sweep frees the pages that neither the tree nor a lease reaches (rule S11). It frees
// nothing if the tree has lost a page, because the intact pages below that one would
// look like garbage.
func (r *Replica) Sweep() error {
	treeIsWhole := !r.on(guard.SweepAbort) || r.damage == nil
	if !treeIsWhole {
		r.counters.SweepAborts[LayerTree]++
		return machine.ErrNotEnabled
	}
	keep, pinned, err := r.reachablePages()
	if err != nil {
		return err
	}
	var garbage []string
	err = r.overlay.Scan(PageSpace, "", func(key string, _ []byte) bool {
		if len(key) != len(mst.Hash{}) || !keep[mst.Hash([]byte(key))] {
			garbage = append(garbage, key)
		}
		return true
	})
	if err != nil {
		return err
	}
	for _, key := range garbage {
		r.overlay.Put(PageSpace, key, nil)
	}
	r.pulled = pinned
	r.gc.garbage, r.gc.live = 0, len(keep)
	r.dirty.unsaved = r.dirty.unsaved || len(garbage) > 0
	r.gc.sweeps++
	r.tracer.step("Sweep")
	return nil
}

// reachablePages returns all the pages to keep, and those of them that a pin keeps.
func (r *Replica) reachablePages() (keep, pinned map[mst.Hash]bool, err error) {
	keep, pinned = map[mst.Hash]bool{}, map[mst.Hash]bool{}
	store := pageStore{r.overlay}
	firstVisit := func(h mst.Hash) bool {
		first := !keep[h]
		keep[h] = true
		return first
	}
	err = mst.Mark(store, r.flushTree(), firstVisit, func(h mst.Hash) error {
		_, lost := r.page(h)
		r.counters.SweepAborts[layerOf(lost)]++
		return fmt.Errorf("sweep aborted: %w", lost)
	})
	// A leased tree may be incomplete: a pull stores only the pages that differ.
	ignoreMissing := func(mst.Hash) error { return nil }
	for _, p := range r.peers {
		if err == nil {
			err = mst.Mark(store, p.served.root, firstVisit, ignoreMissing)
		}
		if err == nil && r.on(guard.Pin) {
			err = mst.Mark(store, p.pin.root, func(h mst.Hash) bool {
				if !r.pulled[h] || pinned[h] {
					return false
				}
				pinned[h] = true
				return true
			}, ignoreMissing)
		}
	}
	for h := range pinned {
		keep[h] = true
	}
	return keep, pinned, err
}

func layerOf(lost error) Layer {
	if _, corrupt := errors.AsType[*mst.CorruptPageError](lost); corrupt {
		return LayerContent
	}
	return LayerStore
}
