package replica

import (
	"cmp"
	"log/slog"
	"maps"
	"slices"

	"github.com/tidemark-project/tidemark/impl/convergence/cell"
	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/convergence/oplog"
	"github.com/tidemark-project/tidemark/impl/internal/guard"
	"github.com/tidemark-project/tidemark/impl/mst"
	"github.com/tidemark-project/tidemark/impl/platform/kv"
)

// Start says what became of a replica's storage since it last ran. A replica
// behaves the same after each; they differ in what a trace may then show.
type Start string

// The starts, named as their actions are. The other two, LosePages and LoseCells,
// are a Recover that finds damage.
const (
	Wipe    Start = "Wipe"    // the storage is new
	Recover Start = "Recover" // it is as the replica left it
	Restore Start = "Restore" // it is an earlier copy
)

// RecoveredState is what a replica starts from.
type RecoveredState struct {
	Start   Start
	Members []string
	Tables  []string
	Store   kv.Reader
	Log     []oplog.Record // all that has not been released, and perhaps more
	// Adoption is the last one that the log has, if any.
	Adoption Adoption
	// Counters carry on from those of a replica that this one replaces in the same process.
	Counters Counters
	// Origin is the one that the replica had. Only with the fresh-origin guard
	// off is it used again.
	Origin frontier.Origin
}

// Boot starts a replica, closed. Work folds the log's operations and opens it.
func Boot(config Config, env Env, recovered RecoveredState) (*Replica, error) {
	saved, err := loadImage(recovered.Store)
	if err != nil {
		return nil, err
	}
	env.Logger = cmp.Or(env.Logger, slog.New(slog.DiscardHandler))
	intact, err := saved.checkCells(recovered.Store)
	if err != nil {
		return nil, err
	}
	if !intact && env.Guards.On(guard.CellCheck) {
		env.Logger.Error("the cells do not match their digest, and are discarded")
		saved.discardCells()
		recovered.Counters.CellLosses++
	}
	rolledBack := saved.installs < recovered.Adoption.Install
	if rolledBack {
		env.Logger.Error("the checkpoint is older than a snapshot that was installed")
		saved.lost, saved.installs = new(frontier.Highest(saved.reached(), recovered.Adoption.Frontier)), recovered.Adoption.Install
		recovered.Start = Restore
		recovered.Counters.CellLosses++
	}
	r := &Replica{
		config: config, env: env,
		tables:    setOf(recovered.Tables),
		frontier:  frontier.From(saved.frontier, saved.pending...),
		saved:     saved,
		watermark: saved.watermark,
		pulled:    map[mst.Hash]bool{},
		mark:      new(frontier.Vector),
		damage:    saved.damage,
		lost:      saved.lost,
		installs:  saved.installs,
		stored:    recovered.Store,
		overlay:   kv.NewOverlay(recovered.Store),
		counters:  recovered.Counters,
		upkeep:    upkeep{foldable: true, unsaved: saved.discarded || saved.format1 || rolledBack},
	}
	r.cells = cell.NewStore(r.overlay, saved.cellSpace)
	r.cells.Digest = saved.digest
	maps.Copy(r.cells.Live, saved.live)
	if saved.discarded {
		r.overlay.Clear(saved.cellSpace)
	}
	r.overlay.Clear(otherCellSpace(saved.cellSpace)) // an install may have been cut short
	r.clock.Observe(saved.clock)
	for _, name := range slices.Sorted(slices.Values(recovered.Members)) {
		p := &peer{name: name, witness: saved.witnesses[name]}
		if r.peers = append(r.peers, p); slices.Contains(saved.owed, name) {
			r.owe(p, TriggerOwed)
		}
	}
	pagesLost, err := r.loadTree()
	if err != nil {
		return nil, err
	}
	action := string(recovered.Start)
	if recovered.Start == Recover && !intact {
		action = "LoseCells"
	} else if recovered.Start == Recover && pagesLost {
		action = "LosePages"
	}
	savedTree := r.tree.Clone()
	replayed, err := r.replay(recovered.Log)
	if err != nil {
		return nil, err
	}
	if err := r.loadTables(); err != nil {
		return nil, err
	}
	if !r.on(guard.FreshOrigin) {
		r.reuse(recovered.Origin)
	}
	r.forgetWhatWasTold()
	if env.Trace != nil {
		r.tracer = newTracer(r)
		r.tracer.boot(action, savedTree, replayed)
	}
	return r, nil
}

// loadTree reads the whole stored tree once, to index it. If pages are lost it
// goes on with a tree of what it could reach, and notes the damage.
func (r *Replica) loadTree() (lost bool, err error) {
	stored, err := mst.Open(pageStore{r.overlay}, r.saved.root, r.config.Tree)
	if err != nil {
		return false, err
	}
	var failure error
	salvage := func(use func(oplog.Record) error, noteLoss func(mst.Loss)) error {
		return cmp.Or(stored.Salvage(func(key, body []byte) {
			record, err := oplog.FromEntry(key, body)
			if failure = cmp.Or(failure, err); failure == nil {
				failure = use(record)
			}
		}, noteLoss), failure)
	}
	r.tree = stored
	if r.saved.root != (mst.Hash{}) || r.saved.frontier != nil {
		r.upkeep.garbage = 1 // pulls that were cut short
	}
	err = salvage(func(record oplog.Record) error {
		r.index.Add(record.Key)
		return nil
	}, func(loss mst.Loss) {
		lost = true
		r.overlay.Put(PageSpace, string(loss.Hash[:]), nil) // it may be there, and corrupt
		r.env.Logger.Error("the tree has lost a page", "page", loss.Hash.String(), "operations", loss.Len)
	})
	if err != nil || !lost {
		return false, err
	}
	r.tree, r.damage, r.upkeep.unsaved = stored.At(mst.Hash{}), new(r.saved.reached()), true
	return true, salvage(func(record oplog.Record) error {
		_, err := r.insert(record)
		return err
	}, func(mst.Loss) {})
}

// replay puts the log's operations in the tree, and returns those that the
// checkpoint did not hold. They still have to pass the hold.
func (r *Replica) replay(log []oplog.Record) ([]oplog.Record, error) {
	var replayed []oplog.Record
	for _, record := range log {
		if r.known(record.Key.Dot) {
			continue
		}
		if _, err := r.insert(record); err != nil {
			return nil, err
		}
		replayed = append(replayed, record)
	}
	return replayed, nil
}

// reuse carries on with an old origin, after the last of its dots that survived.
func (r *Replica) reuse(origin frontier.Origin) {
	r.origin, r.seq = origin, r.frontier.Bounds().Bound(origin)
	for key := range r.index.After(frontier.Dot{Origin: origin, Seq: r.seq}) {
		r.seq = key.Seq
	}
}
