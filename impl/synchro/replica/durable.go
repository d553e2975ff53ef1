package replica

import "fmt"

// Durable is the part of a node that survives a crash.
type Durable struct {
	Term uint64
	Vote string
	Log
}

// Update is a change to Durable: all of it but the rows up to After, which stay
// as they are. Its Rows are those past After.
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

// mark changes whenever Durable does, as equal last rows mean equal logs.
type mark struct {
	term, base, end, lastTerm, commit uint64
	vote                              string
}

func (d *Durable) mark() mark { return mark{d.Term, d.Base, d.End(), d.LastTerm(), d.Commit, d.Vote} }

// Unsaved takes what has changed since the last call, if anything has. The
// host must have it on disk before it sends a message or answers a client.
func (m *Machine) Unsaved() (Update, bool) {
	if m.Data != DataDisk || m.mark() == m.saved {
		return Update{}, false
	}
	u := m.Since(max(m.intact, m.Base))
	m.saved, m.intact = m.mark(), m.End()
	return u, true
}
