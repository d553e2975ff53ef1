package checkedbolt

import (
	"io"
	"os"

	"github.com/zeebo/xxh3"
)

// OpenLazily is Open, but leaves most leaves of some buckets unread. Each is checked for its
// structure when a read, a commit, a copy or the scrub first comes to it, and from then on
// as any other. Whether its rows are those that were stored is again for the caller to judge.
//
// Such a leaf is taken to be one page, so the rows of those buckets should be small. If that
// is wrong, or anything else is, the whole file is read after all.
func OpenLazily(path string, spare *Spare, lazy func(bucket string) bool) (*File, error) {
	f, err := open(path, spare, lazy)
	if err == nil && f.faults == nil {
		return f, nil
	}
	if err == nil {
		_ = f.Close() // it was only read
	}
	return Open(path, spare)
}

// lowestBranch is what its unread leaves are checked against.
type lowestBranch struct {
	data  pageData
	below []byte // a bound on all the keys under it
}

// keysOf returns the first key of a child, and a bound on the rest.
func (b *lowestBranch) keysOf(id uint64) (first, below []byte) {
	i := 0
	for b.data.child(i) != id {
		i++
	}
	if i+1 < b.data.count() {
		return b.data.key(i), b.data.key(i + 1)
	}
	return b.data.key(i), b.below
}

// deferLeaves registers a branch's children after the first, without reading them.
// checkAllocation notices one that is reached twice.
func (l *loader) deferLeaves(p *page, below []byte) {
	parent, leaves := &lowestBranch{p.data, below}, make([]page, len(p.children)-1)
	for i := range leaves {
		leaf := &leaves[i]
		leaf.id, leaf.size = p.data.child(i+1), int(l.pageSize)
		if leaf.id >= l.pages {
			l.fault(damagedPage(leaf.id, "is out of range"))
			return
		}
		leaf.unread.Store(parent)
		p.children[i+1] = leaf
	}
	l.deferred = append(l.deferred, leaves)
}

// eachLoaded visits the pages that were not known, read or deferred.
func (l *loader) eachLoaded(visit func(*page)) {
	for _, p := range l.loaded {
		visit(p)
	}
	for _, leaves := range l.deferred {
		for i := range leaves {
			visit(&leaves[i])
		}
	}
}

// checkFirstRead checks a deferred leaf as loadTree would have, and notes its checksum.
func (p *page) checkFirstRead(data pageData, parent *lowestBranch) error {
	if data.id() != p.id || data.overflow() != 0 || data.kind() != kindLeaf {
		return damagedPage(p.id, "has a wrong number, size or kind")
	}
	if err := data.checkElements(0); err != nil {
		return damagedPage(p.id, "%v", err)
	}
	if !data.ordered(parent.keysOf(p.id)) {
		return damagedPage(p.id, "has keys out of order")
	}
	p.sum.CompareAndSwap(0, xxh3.Hash(data)) // of two first reads at once, one counts
	p.unread.Store(nil)
	return nil
}

// prefetcher reads a file for the walk of its tree, which jumps about and so is slow on a
// cold disk. Once the walk has shown that it wants a good part of the file, the prefetcher
// reads all of it from start to end, to fill the page cache.
type prefetcher struct {
	file      *os.File
	remaining int64 // bytes to be read before that
}

func newPrefetcher(file *os.File) *prefetcher {
	const share = 8
	p := &prefetcher{file: file}
	if info, err := file.Stat(); err == nil {
		p.remaining = info.Size() / share
	}
	return p
}

func (p *prefetcher) ReadAt(buffer []byte, offset int64) (int, error) {
	due := p.remaining >= 0 && p.remaining < int64(len(buffer))
	p.remaining -= int64(len(buffer))
	if due { // the walk meets any read error again
		_, _ = io.CopyBuffer(struct{ io.Writer }{io.Discard}, struct{ io.Reader }{p.file}, make([]byte, 256<<10))
	}
	return p.file.ReadAt(buffer, offset)
}
