package replica

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tidemark-project/tidemark/impl/convergence/cell"
	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/internal/guard"
	"github.com/tidemark-project/tidemark/impl/platform/machine"
)

// outcome is what a complete snapshot calls for.
type outcome uint8

const (
	wait outcome = iota
	replace
	merge
	refuseTables
	refuseBehind
)

// staging is the next generation of cells, being built beside the present one.
// The policy folds and truncates nothing meanwhile, so what it was built from
// still holds at the swap.
type staging struct {
	outcome outcome
	cells   *cell.Store
	local   cell.Cursor // a merge goes through the local cells first
}

// judge decides what to do with the snapshot from a member, as things are now.
func (r *Replica) judge(from string) outcome {
	p, d := r.peer(from), r.download
	if p == nil || !p.owed || d == nil || d.from != from || d.head == nil ||
		!r.Open() || r.on(guard.ServeExclusion) && r.serving != nil {
		return wait
	}
	switch behind := r.on(guard.SourceCheck) && len(r.goneBeyond(d.head.frontier)) > 0; {
	case r.unsharedTable(d.head) != "":
		return refuseTables
	case !behind:
		return replace
	case r.on(guard.MergeInstall):
		return merge
	}
	return refuseBehind
}

// unsharedTable names a table that holds data on one side and is missing on the other.
func (r *Replica) unsharedTable(head *snapshotHead) (name string) {
	for _, table := range head.filled {
		if !r.tables[table] && r.on(guard.FullClaim) {
			return table
		}
	}
	for table := range r.cells.Live {
		if !slices.Contains(head.tables, table) {
			name = max(name, table)
		}
	}
	return name
}

// Install replaces the cells and the frontier with those of a member's
// snapshot. What was applied beyond it is in the tree, and folds again.
func (r *Replica) Install(from string) error { return r.install("Install", from, replace) }

// MergeInstall joins a member's snapshot with the local state, when each side
// has truncated something that the other lacks.
func (r *Replica) MergeInstall(from string) error { return r.install("MergeInstall", from, merge) }

func (r *Replica) install(action, from string, want outcome) error {
	if r.judge(from) != want {
		return machine.ErrNotEnabled
	}
	for done := false; !done; {
		var err error
		if done, err = r.stageSome(want); err != nil {
			return err
		}
	}
	d := r.download
	adopted := d.head.frontier
	if want == merge {
		r.refuse(RefusalBehind, "merging instead")
	}
	if want == merge || !r.on(guard.Refold) {
		adopted = frontier.Highest(adopted, r.frontier.Bounds())
	}
	r.overlay.Clear(r.cells.Space)
	r.cells, r.frontier, d.staging = d.staging.cells, frontier.From(adopted), nil
	r.forgetWhatWasTold()
	r.clock.Observe(d.head.clock)
	for _, p := range r.peers {
		p.owed = false
	}
	if r.on(guard.RefoldMark) {
		r.mark = &adopted
	}
	r.upkeep.unsaved, r.upkeep.foldable = true, true
	r.installs++
	r.counters.Installs++
	r.env.Logger.Info("snapshot installed", "peer", from, "bytes", d.size)
	r.tracer.install(action, d)
	r.dropDownload()
	if r.env.Installed != nil {
		r.env.Installed(adopted)
	}
	return nil
}

// RefuseInstall throws a snapshot away. The install stays owed.
func (r *Replica) RefuseInstall(from string) error {
	switch r.judge(from) {
	case refuseTables:
		r.refuse(RefusalTables, "one side has not met table "+r.unsharedTable(r.download.head))
	case refuseBehind:
		r.refuse(RefusalBehind, "retrying")
	default:
		return machine.ErrNotEnabled
	}
	r.tracer.install("RefuseInstall", r.download)
	r.dropDownload()
	return nil
}

func (r *Replica) refuse(reason Refusal, detail string) {
	r.counters.Refusals[reason]++
	r.env.Logger.Warn("snapshot cannot replace the local state",
		"peer", r.download.from, "reason", reason.String(), "detail", detail)
}

// stageSome builds a frame of the next cells, and reports whether they are complete.
func (r *Replica) stageSome(want outcome) (done bool, err error) {
	d := r.download
	if d.staging == nil {
		spare := otherCellSpace(r.cells.Space)
		r.overlay.Clear(spare)
		d.staging = &staging{outcome: want, cells: cell.NewStore(r.overlay, spare)}
	}
	s, ours := d.staging, r.frontier.Bounds()
	r.upkeep.unsaved = true
	var elements []cell.Element
	switch {
	case s.outcome != want:
		return false, r.failInstall(errors.New("the local state changed during the install"))
	case want == merge && !s.local.Done():
		// Right for an element that the snapshot lacks; any other is written again below.
		elements, err = r.cells.Next(&s.local, r.frameBytes())
		for i, e := range elements {
			elements[i].Entries = cell.Join(e.Entries, ours, nil, d.head.frontier)
		}
	case !d.spool.done():
		if elements, err = d.spool.elements(); err != nil {
			return false, r.failInstall(err)
		}
		elements = slices.DeleteFunc(elements, func(e cell.Element) bool { return !r.tables[e.Cell.Table] })
		for i := 0; want == merge && i < len(elements) && err == nil; i++ {
			var local []cell.Entry
			local, err = r.cells.Entries(elements[i].Cell, elements[i].Name)
			elements[i].Entries = cell.Join(local, ours, elements[i].Entries, d.head.frontier)
		}
	default:
		return true, nil
	}
	for i := 0; i < len(elements) && err == nil; i++ {
		err = s.cells.Replace(elements[i])
	}
	return false, err
}

func (r *Replica) failInstall(cause error) error {
	r.abandonDownload(cause)
	return fmt.Errorf("%w: %w", machine.ErrNotEnabled, cause)
}
