package replica

import (
	"slices"

	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/convergence/oplog"
	"github.com/tidemark-project/tidemark/impl/convergence/wire"
	"github.com/tidemark-project/tidemark/impl/mst"
	"github.com/tidemark-project/tidemark/impl/platform/machine"
)

// Answer reports the frontier and the root, both of this moment, after pushing
// the guided operations. more says that the puller lacks further ones.
func (r *Replica) Answer(from string, m wire.Ask, guided []oplog.Record, more bool) error {
	p := r.peer(from)
	if p == nil || !r.Open() || !r.inTree(guided) ||
		slices.ContainsFunc(guided, func(record oplog.Record) bool { return m.Applied.Covers(record.Key.Dot) }) {
		return machine.ErrNotEnabled
	}
	r.witness(p, m.Frontier)
	report := wire.Report{Frontier: r.reported(), Servable: r.damage == nil, More: more, Contents: r.saved.digest.Contents}
	if report.Servable {
		report.Root = r.flush()
	}
	if p.served.root != report.Root {
		r.upkeep.garbage++
	}
	p.served = r.lease(report.Root)
	if len(guided) > 0 {
		r.send(p, wire.Push{Ops: guided, Guided: true})
	}
	r.send(p, report)
	r.tracer.answer(from, m, guided, report.Root)
	return nil
}

// lackedBy returns a message's worth of the applied operations that a
// frontier does not cover. They come in key order, so each can fold on arrival.
func (r *Replica) lackedBy(applied frontier.Vector) (ops []oplog.Record, more bool, err error) {
	heads := slices.DeleteFunc(r.index.Heads(applied), func(key oplog.Key) bool {
		return key.Seq != applied.Bound(key.Origin)+1 // the puller could only hold it
	})
	for room := r.config.MessageBytes; len(heads) > 0; {
		key := heads[0]
		if heads = slices.Delete(heads, 0, 1); !r.Applied(key.Dot) {
			continue
		}
		if room <= 0 {
			return ops, true, nil
		}
		record, err := r.record(key)
		if err != nil {
			return nil, false, err
		}
		ops, room = append(ops, record), room-oplog.KeySize-len(record.Body)
		if next, found := r.index.Find(frontier.Dot{Origin: key.Origin, Seq: key.Seq + 1}); found {
			at, _ := slices.BinarySearchFunc(heads, next, oplog.Key.Compare)
			heads = slices.Insert(heads, at, next)
		}
	}
	return ops, false, nil
}

// ServePages sends requested pages, as many of these as fit in a message.
func (r *Replica) ServePages(from string, m wire.Request, pages []mst.Hash) error {
	p := r.peer(from)
	if p == nil || len(pages) == 0 {
		return machine.ErrNotEnabled
	}
	r.flush()
	var answer wire.Pages
	for i, room := 0, r.config.MessageBytes; i < len(pages) && room > 0; i++ {
		data, err := pageStore{r.overlay}.Page(pages[i])
		if err != nil {
			return err
		}
		if data == nil || !slices.Contains(m.Pages, pages[i]) {
			return machine.ErrNotEnabled
		}
		if mst.HashOf(data) != pages[i] {
			_, err := r.page(pages[i])
			return err
		}
		answer.Pages, room = append(answer.Pages, data), room-len(data)
	}
	p.served = r.lease(p.served.root)
	r.send(p, answer)
	r.tracer.servePages(from, m, pages[:len(answer.Pages)])
	return nil
}

// MissPages says that a requested page has been swept, and names dots that
// only a snapshot can supply now.
func (r *Replica) MissPages(from string, m wire.Request, gone frontier.Vector) error {
	p := r.peer(from)
	if p == nil || slices.ContainsFunc(gone, func(dot frontier.Dot) bool {
		_, inTree := r.index.Find(dot)
		return inTree || !r.Applied(dot)
	}) {
		return machine.ErrNotEnabled
	}
	r.flush()
	for _, h := range m.Pages {
		own, err := r.tree.HasSubtree(h)
		if err != nil {
			return err
		}
		if !own {
			if !p.served.root.IsZero() {
				r.upkeep.garbage += r.upkeep.live + 1 // the lease should have kept it: have a sweep look
			}
			r.send(p, wire.Miss{Gone: gone})
			r.tracer.missPages(from, m, gone)
			return nil
		}
	}
	return machine.ErrNotEnabled
}

// goneBeyond returns each origin's highest dot that is applied, is not in the
// tree, and is not covered by v.
func (r *Replica) goneBeyond(v frontier.Vector) frontier.Vector {
	var gone frontier.Vector
	for _, bound := range r.frontier.Bounds() {
		if dot := r.index.HighestAbsent(bound); !v.Covers(dot) {
			gone = append(gone, dot)
		}
	}
	return gone
}
