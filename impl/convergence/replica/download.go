package replica

import (
	"time"

	"github.com/zeebo/xxh3"

	"github.com/tidemark-project/tidemark/impl/convergence/wire"
)

// download is a peer's snapshot on its way into the spool. The cells do not
// change until all of it is there, so none of this is a step.
type download struct {
	from           string
	id             wire.SnapshotID
	received, size uint64
	hash           *xxh3.Hasher
	deadline       time.Duration
	patience       time.Duration // with each chunk
	stalls         int

	head    *snapshotHead // once it is complete
	spool   spoolReader
	staging *staging
}

// ReceiveChunk spools a piece of a snapshot that is owed, and asks for the next.
func (r *Replica) ReceiveChunk(from string, m wire.Chunk) {
	p, d := r.peer(from), r.download
	if p == nil {
		return
	}
	if !p.owed {
		r.send(p, wire.Continue{ID: m.ID, Offset: m.Size})
		return
	}
	if m.Offset == 0 && (d == nil || d.from == from && d.id != m.ID && d.head == nil) {
		r.removeSpool(InstallSpool)
		d = &download{from: from, id: m.ID, size: m.Size, hash: xxh3.New(), patience: r.config.RoundTimeout}
		r.download, r.retry.answerBy = d, 0
	}
	if d == nil || d.from != from || d.id != m.ID || d.received != m.Offset || d.head != nil || len(m.Data) == 0 {
		return
	}
	_, _ = d.hash.Write(m.Data) // a hash does not fail
	d.received, d.stalls = d.received+uint64(len(m.Data)), 0
	err := r.env.Spools.Append(InstallSpool, m.Data)
	if err == nil && d.received >= d.size {
		err = d.complete(r.env.Spools)
	}
	if err != nil {
		r.abandonDownload(err)
		return
	}
	r.askForChunk(p)
}

func (r *Replica) askForChunk(p *peer) {
	r.download.deadline = r.now() + r.download.patience
	r.send(p, wire.Continue{ID: r.download.id, Offset: r.download.received})
}

func (d *download) complete(spools Spools) error {
	if d.received != d.size || d.hash.Sum128().Bytes() != d.id {
		return errChecksum
	}
	d.spool = d.newSpoolReader(spools)
	head, err := d.spool.head()
	d.head = &head
	return err
}

// abandonDownload adopts nothing. If the install is still owed, it is tried again.
func (r *Replica) abandonDownload(cause error) {
	r.env.Logger.Warn("snapshot abandoned", "peer", r.download.from, "cause", cause)
	r.dropDownload()
}

func (r *Replica) dropDownload() {
	if staging := r.download.staging; staging != nil {
		r.overlay.Clear(staging.cells.Space)
		r.upkeep.unsaved = true
	}
	r.removeSpool(InstallSpool)
	r.download = nil
}
