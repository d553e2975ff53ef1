package study

import (
	"fmt"
	"slices"
	"sync"

	"github.com/tidemark-project/tidemark/bench/internal/workload"
	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/mst"
)

// source has all n operations, as a tree in memory and as a replica over its pages.
type source struct {
	tree   *mst.Tree
	opts   mst.Options
	pages  mst.MemPages
	member func() (*member, error)
}

func newSource(n, fanout int) (_ *source, err error) {
	s := &source{opts: mst.Options{Fanout: fanout}, pages: mst.MemPages{}}
	s.tree, err = mst.New(nil, s.opts)
	if err != nil {
		return nil, err
	}
	var key []byte
	for i := range n {
		record := workload.Record(i)
		key = record.Key.AppendTo(key[:0])
		if _, err := s.tree.Insert(key, record.Body); err != nil {
			return nil, err
		}
	}
	root := s.tree.Flush(s.pages.Put)
	s.member = sync.OnceValues(func() (*member, error) {
		return boot(setup{
			name: sourceName, peer: laggardName, tree: s.opts, guided: true,
			pages: s.pages, root: root, applied: prefixes(n, nil),
		})
	})
	return s, nil
}

// laggardPages is the lagging replica's page store. It shares the source's pages, so that a case
// needs memory only for the difference, and not for a second tree.
type laggardPages struct {
	own, source mst.MemPages
	absent      map[mst.Hash]bool // the source's pages that the laggard lacks
}

func (s laggardPages) Page(h mst.Hash) ([]byte, error) {
	if page, own := s.own[h]; own || s.absent[h] {
		return page, nil
	}
	return s.source[h], nil
}

// Pair is a source and a replica that lags it.
type Pair struct {
	Case
	// Missing lists, in order, the operations that the laggard lacks.
	Missing []int

	source  *source
	laggard *mst.Tree
	pages   laggardPages
	payload int // the encoded size of the missing operations
}

func (s *source) lagging(c Case) (*Pair, error) {
	p := &Pair{Case: c, Missing: c.Shape.Missing(c.N, c.D), source: s, laggard: s.tree.Clone()}
	for _, i := range p.Missing {
		record := workload.Record(i)
		if _, err := p.laggard.Delete(record.Key.Bytes()); err != nil {
			return nil, err
		}
		p.payload += len(record.AppendTo(nil))
	}
	p.pages = laggardPages{mst.MemPages{}, s.pages, map[mst.Hash]bool{}}
	p.laggard.Flush(p.pages.own.Put)

	// The laggard has its own pages and the subtrees that hang from them.
	held := map[mst.Hash]bool{}
	lost := func(h mst.Hash) error { return &mst.MissingPageError{Hash: h} }
	err := mst.Mark(p.pages, p.laggard.Root(), func(h mst.Hash) bool {
		held[h] = true
		return p.pages.own[h] != nil
	}, lost)
	if err != nil {
		return nil, err
	}
	return p, mst.Mark(s.pages, s.tree.Root(), func(h mst.Hash) bool {
		if !held[h] {
			p.pages.absent[h] = true
		}
		return !held[h]
	}, lost)
}

// applied returns the frontier in the laggard's checkpoint. Under scatter it is empty,
// and the boot applies each origin's operations up to the first that is missing.
func (p *Pair) applied() frontier.Vector {
	if p.Shape == workload.Scatter {
		return nil
	}
	return prefixes(p.N, p.Missing)
}

// prefixes returns the frontier of the first n operations without the missing ones, which must be
// the latest of their origins.
func prefixes(n int, missing []int) (bounds frontier.Vector) {
	for last := max(n-workload.Origins, 0); last < n; last++ {
		for i := last; i >= 0; i -= workload.Origins {
			if _, lacks := slices.BinarySearch(missing, i); !lacks {
				bounds = bounds.Raise(workload.Key(i).Dot)
				break
			}
		}
	}
	return bounds
}

// Found fails unless a method found as many operations as are missing.
func (p *Pair) Found(count int) error {
	if count != p.D {
		return fmt.Errorf("found %d of %d missing operations", count, p.D)
	}
	return nil
}
