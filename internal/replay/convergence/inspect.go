package convergence

import (
	"cmp"
	"fmt"

	"github.com/tidemark-project/tidemark/check"
	"github.com/tidemark-project/tidemark/impl/convergence/cell"
	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/convergence/oplog"
	"github.com/tidemark-project/tidemark/impl/convergence/replica"
	"github.com/tidemark-project/tidemark/impl/mst"
	"github.com/tidemark-project/tidemark/impl/platform/machine"
)

// Write is what a client asked for, and what became of it.
type Write struct {
	By           string
	Cell         cell.ID
	Add, Remove  []string
	Key          oplog.Key
	Saw          []*Write // its causal past
	Acknowledged bool

	op   check.Value // in the model
	body []byte
}

func (w *Write) String() string {
	if len(w.Add) == 0 {
		return fmt.Sprintf("%s's remove of %v", w.By, w.Remove)
	}
	return fmt.Sprintf("%s's add of %v", w.By, w.Add)
}

// Inspection is the end of a run as clients and operators could see it, through
// the replicas' reads and their storage. Neither the model nor the trace has a part in it.
type Inspection struct {
	Writes   []*Write
	Replicas []Reading
}

// Reading is one replica's part of an Inspection.
type Reading struct {
	Name string
	replica.Status
	Spooling bool
	HasTable bool
	Elements []string // of the one set that the models write to

	Applied, InTree map[frontier.Dot]bool
	Logged          map[frontier.Dot]bool // it went to the log at some time
	OnDisk          map[frontier.Dot]bool // a crash would not lose it
	PagesFreed      int                   // intact pages below a lost one that are gone from the store
}

// Inspect reads the replicas as they are now. No step may follow it, because it takes
// checkpoints to read the trees from.
func (c *Cluster) Inspect() (*Inspection, error) {
	inspection := &Inspection{Writes: c.writes}
	for _, h := range c.hosts {
		reading, err := h.read()
		if err != nil {
			return nil, fmt.Errorf("inspecting %s: %w", h.name, err)
		}
		inspection.Replicas = append(inspection.Replicas, reading)
	}
	return inspection, nil
}

func (h *host) read() (r Reading, err error) {
	r = Reading{Name: h.name, Status: h.Status(), Spooling: h.Spooling(), Logged: h.logged, Applied: map[frontier.Dot]bool{}}
	restarted := newHost(h.cluster, h.name)
	restarted.setup, restarted.disk = h.setup, h.disk.clone()
	restarted.Replica, err = restarted.boot(replica.Recover, restarted.disk, h.cluster.env)
	if err != nil {
		return r, err
	}
	r.OnDisk, err = restarted.storedTree()
	if err != nil {
		return r, err
	}
	r.InTree, err = h.storedTree()
	if err != nil {
		return r, err
	}
	for _, w := range h.cluster.writes {
		dot := w.Key.Dot
		r.Applied[dot] = h.Applied(dot)
		r.OnDisk[dot] = r.OnDisk[dot] || restarted.Applied(dot)
	}
	for _, hash := range h.stranded {
		if data, _ := h.disk.Page(hash); data == nil { // memory does not fail
			r.PagesFreed++
		}
	}
	if len(h.cluster.writes) == 0 {
		return r, nil
	}
	id := h.cluster.writes[0].Cell
	elements, err := h.Cells().Cell(id)
	r.Elements = cell.SetValue(elements)
	r.HasTable = h.HasTable(id.Table)
	return r, err
}

// storedTree takes a checkpoint, and walks the tree in the store.
func (h *host) storedTree() (map[frontier.Dot]bool, error) {
	// A snapshot or a checkpoint in flight would make the new checkpoint wait.
	if err := cmp.Or(machine.IfEnabled(h.SendSnapshot()), machine.IfEnabled(h.checkpointDone())); err != nil {
		return nil, err
	}
	if err := h.Checkpoint(); err != nil {
		return nil, err
	}
	h.collect()
	if err := h.checkpointDone(); err != nil {
		return nil, err
	}
	tree, err := mst.Open(h.disk, h.Root(), h.cluster.tree)
	if err != nil {
		return nil, err
	}
	dots := map[frontier.Dot]bool{}
	return dots, tree.Ascend(nil, func(key, _ []byte) bool {
		record, _ := oplog.FromEntry(key, nil) // only operations' keys enter these trees
		dots[record.Key.Dot] = true
		return true
	})
}
