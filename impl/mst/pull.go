package mst

import (
	"bytes"
	"slices"
)

// A Pull finds the pages of a peer's tree that differ from the local tree. It
// is Differing of tla/convergence/Pages.tla, computed as the pages arrive. Explore the
// peer's root, then store pages of Want and Receive them until none is left.
// The peer's tree can then be read, as by local.Merge(local.At(root)).
//
// The local tree may change between calls, and must be flushed before each.
// fetched is the set of pages that pulls have stored and no sweep has removed.
// The zero Pull wants nothing.
type Pull struct {
	// Want is the pages to fetch. Taking them from the end goes depth first,
	// which keeps it short.
	Want []Hash
	// Got is the differing pages that are here.
	Got []Pulled
}

// Pulled is a page and its first key.
type Pulled struct {
	Hash  Hash
	First []byte
}

// Explore adds the pages at and below root that differ from the local tree.
func (p *Pull) Explore(local *Tree, fetched map[Hash]bool, root Hash) error {
	if root.IsZero() {
		return nil
	}
	if own, err := local.HasSubtree(root); own || err != nil {
		return err
	}
	if fetched[root] {
		return p.descend(local, fetched, root)
	}
	p.Want = append(p.Want, root)
	return nil
}

// Receive moves the pages that have arrived from Want to Got, and explores their children.
// The caller must first check each with DecodePage, store it, and add it to fetched.
func (p *Pull) Receive(local *Tree, fetched map[Hash]bool, arrived []Hash) error {
	here := make(map[Hash]bool, len(arrived))
	for _, h := range arrived {
		here[h] = true
	}
	p.Want = slices.DeleteFunc(p.Want, func(h Hash) bool { return here[h] })
	for _, h := range arrived {
		if err := p.descend(local, fetched, h); err != nil {
			return err
		}
	}
	return nil
}

// descend notes a differing page that is stored, and explores its children.
func (p *Pull) descend(local *Tree, fetched map[Hash]bool, h Hash) error {
	r := rootRef(h)
	n, err := r.read(local.pages)
	if err != nil {
		return err
	}
	p.Got = append(p.Got, Pulled{h, bytes.Clone(n.key(0))})
	for _, child := range slices.Backward(n.children) {
		if err := p.Explore(local, fetched, child.hash); err != nil {
			return err
		}
	}
	return nil
}

// HasSubtree reports whether a stored page is part of the tree as it is now.
// Being in the store is not enough: a leftover page may have lost its children.
func (t *Tree) HasSubtree(h Hash) (bool, error) {
	t.Root()
	page, err := fetch(t.pages, h)
	if err != nil {
		if isMissing(err) {
			err = nil
		}
		return false, err
	}
	// The page's first key says where in the tree it would be. Hashes decide whether it
	// is there, so the page need not be verified.
	level, key, ok := firstKey(page)
	for r := &t.root; ok && !r.empty(); {
		if r.hash == h {
			return true, nil
		}
		n, err := r.load(t.pages)
		if err != nil || n.level <= level {
			return false, err
		}
		i, _ := n.search(key)
		r = n.child(i)
	}
	return false, nil
}
