package replica

import "fmt"

// Durable is the part of a node that survives a crash (rule J3).
type Durable struct {
	// Term is the latest term that the node has seen. It only grows.
	Term uint64
	// Vote is whom the node has voted for in Term, or "". Once set, it stays for the term.
	Vote string
	Log
	// Standing says whether the node has ever been a member, and whether it has left.
	Standing Standing
}

// Update is a new Durable, without the rows that stay as they are: those up to
// After. Its Rows replace all past After.
type Update struct {
	Durable
	After uint64
}

// Since is the Update that repeats every row past an index.
func (d *Durable) Since(after uint64) Update {
	u := Update{Durable: *d, After: after}
	u.Rows = d.Slice(after, d.End())
	return u
}

// Apply replays an update.
func (d *Durable) Apply(u Update) error {
	var kept []Row
	if u.After != u.Base {
		if u.Base < d.Base || u.After < u.Base || u.After > d.End() {
			return fmt.Errorf("an update keeps rows %d to %d of a log that holds %d to %d", u.Base+1, u.After, d.Base+1, d.End())
		}
		kept = d.Rows[u.Base-d.Base : u.After-d.Base]
	}
	if end := u.After + uint64(len(u.Rows)); u.Commit < u.Base || u.Commit > end {
		return fmt.Errorf("an update commits row %d of a log that holds %d to %d", u.Commit, u.Base+1, end)
	}
	*d = u.Durable
	d.Rows = append(kept, u.Rows...) //nolint:gocritic // kept is d.Rows, trimmed
	return nil
}

// durableVersion changes whenever Durable does. It need not hold the rows, because
// two logs whose last rows have the same index and term are the same.
type durableVersion struct {
	term, base, end, lastTerm, commit uint64
	vote                              string
	standing                          Standing
}

func (d *Durable) version() durableVersion {
	return durableVersion{term: d.Term, base: d.Base, end: d.End(), lastTerm: d.LastTerm(), commit: d.Commit, vote: d.Vote, standing: d.Standing}
}

// takeUpdate returns what has changed since the last call, or nil if nothing has.
// Before the initial checkpoint, nothing is stored.
func (r *Replica) takeUpdate() *Update {
	if r.Data != DataDisk || r.version() == r.saved {
		return nil
	}
	update := r.Since(max(r.savedUpTo, r.Base))
	r.markSaved()
	return &update
}

func (r *Replica) markSaved() { r.saved, r.savedUpTo = r.version(), r.End() }
