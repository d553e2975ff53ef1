package replica

import (
	"slices"

	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/convergence/oplog"
	"github.com/tidemark-project/tidemark/impl/convergence/wire"
	"github.com/tidemark-project/tidemark/impl/mst"
	"github.com/tidemark-project/tidemark/impl/platform/machine"
)

// Answer is the source's side of a round (rule S2). It reports the durable frontier and
// the root, both of this moment, after pushing the guided operations. more says that
// the puller lacks further ones.
func (r *Replica) Answer(from string, m wire.Ask, guided []oplog.Record, more bool) error {
	p := r.peer(from)
	fromMember := p != nil
	open := r.Open()
	guidedInTree := r.allInTree(guided)
	guidedAreLacked := !slices.ContainsFunc(guided, func(op oplog.Record) bool { return m.Applied.Covers(op.Key.Dot) })
	enabled := fromMember && open && guidedInTree && guidedAreLacked
	if !enabled {
		return machine.ErrNotEnabled
	}
	r.witness(p, m.Frontier)
	report := wire.Report{Frontier: r.reported(), Servable: r.damage == nil, More: more, Contents: r.saved.digest.Contents}
	if report.Servable {
		report.Root = r.flushTree()
	}
	if p.served.root != report.Root {
		r.gc.garbage++ // the old root's pages are no longer leased, and may now be garbage
	}
	p.served = r.lease(report.Root)
	if len(guided) > 0 {
		r.send(p, wire.Push{Ops: guided, Guided: true})
	}
	r.send(p, report)
	r.tracer.answer(from, m, guided, report.Root)
	return nil
}

// lackedBy chooses the operations of a guided pull (rule S3): a message's worth of
// those that are applied here and not at the puller. It merges the origins in key
// order, so each operation can fold on arrival.
func (r *Replica) lackedBy(applied frontier.Bounds) (ops []oplog.Record, more bool, err error) {
	heads := slices.DeleteFunc(r.index.Heads(applied), func(key oplog.Key) bool {
		return key.Seq != applied.Bound(key.Origin)+1 // the one before it is not here, so it could not fold
	})
	for room := r.config.MessageBytes; len(heads) > 0; {
		key := heads[0]
		heads = slices.Delete(heads, 0, 1)
		if !r.Applied(key.Dot) {
			continue
		}
		if room <= 0 {
			return ops, true, nil
		}
		record, err := r.record(key)
		if err != nil {
			return nil, false, err
		}
		ops = append(ops, record)
		room -= oplog.KeySize + len(record.Body)
		if next, found := r.index.Find(frontier.Dot{Origin: key.Origin, Seq: key.Seq + 1}); found {
			at, _ := slices.BinarySearchFunc(heads, next, oplog.Key.Compare)
			heads = slices.Insert(heads, at, next)
		}
	}
	return ops, false, nil
}

// ServePages sends requested pages, as many of these as fit in a message (rule S5).
func (r *Replica) ServePages(from string, m wire.Request, pages []mst.Hash) error {
	p := r.peer(from)
	fromMember := p != nil
	if !fromMember || len(pages) == 0 {
		return machine.ErrNotEnabled
	}
	r.flushTree()
	var answer wire.Pages
	room := r.config.MessageBytes
	for _, h := range pages {
		if room <= 0 {
			break
		}
		data, err := pageStore{r.overlay}.Page(h)
		if err != nil {
			return err
		}
		requested := slices.Contains(m.Pages, h)
		stored := data != nil
		if !requested || !stored {
			return machine.ErrNotEnabled
		}
		if mst.HashOf(data) != h {
			_, err := r.page(h) // for its error, which says that the page is corrupt
			return err
		}
		answer.Pages = append(answer.Pages, data)
		room -= len(data)
	}
	p.served = r.lease(p.served.root)
	r.send(p, answer)
	r.tracer.servePages(from, m, pages[:len(answer.Pages)])
	return nil
}

// MissPages tells a puller that a page which it requested has been swept (rule S6). gone
// names dots that only a snapshot can supply now.
func (r *Replica) MissPages(from string, m wire.Request, gone frontier.Vector) error {
	p := r.peer(from)
	fromMember := p != nil
	notGone := func(dot frontier.Dot) bool { return !r.Applied(dot) || r.InTree(dot) }
	allGone := !slices.ContainsFunc(gone, notGone)
	if !fromMember || !allGone {
		return machine.ErrNotEnabled
	}
	// The action's second conjunct is tested last, because it reads the tree.
	allInTree, err := r.hasSubtrees(m.Pages)
	if err != nil {
		return err
	}
	if allInTree {
		return machine.ErrNotEnabled
	}
	if !p.served.root.IsZero() {
		// The lease should have kept the page, so the store may have lost it. This
		// forces a sweep, which would find that out.
		r.gc.garbage += r.gc.live + 1
	}
	r.send(p, wire.Miss{Gone: gone})
	r.tracer.missPages(from, m, gone)
	return nil
}

// hasSubtrees reports whether each of the pages is part of the tree as it is now.
func (r *Replica) hasSubtrees(pages []mst.Hash) (bool, error) {
	r.flushTree()
	for _, h := range pages {
		if has, err := r.tree.HasSubtree(h); err != nil || !has {
			return false, err
		}
	}
	return true, nil
}

// goneBeyond returns each origin's highest dot that is applied, is not in the
// tree, and is not covered by v.
func (r *Replica) goneBeyond(v frontier.Bounds) frontier.Vector {
	var gone frontier.Vector
	for bound := range r.frontier.Bounds().Beyond(v) {
		if dot := r.index.HighestAbsent(bound); !v.Covers(dot) {
			gone = append(gone, dot)
		}
	}
	return gone
}
