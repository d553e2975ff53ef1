package scheduler

import (
	"slices"

	"github.com/tidemark-project/tidemark/impl/convergence/replica"
	"github.com/tidemark-project/tidemark/impl/convergence/wire"
)

// The log has a record for each change to the roster, which holds only that change. A checkpoint holds
// a journal: the whole roster as of some moment, and then those records. The host need only store
// what has been appended, so neither grows with the number of tables, or of nodes that have left.

// rosterJournal is the stored roster, as the next checkpoint will hold it.
type rosterJournal struct {
	data  []byte // nil if it is to begin again, as it does after a boot
	limit int    // the size at which it does
}

// restoredRoster is what the storage says of the last run.
type restoredRoster struct {
	unfinished             bool
	address, formerAddress string
}

// encodeStored appends records as they are stored: with what only this node's next start needs.
func (sc *Scheduler) encodeStored(dst []byte, records wire.Records) []byte {
	m := wire.StoredRoster{Records: records, Unfinished: sc.readiness.unfinished, FormerAddress: sc.roster.formerAddress}
	for _, record := range m.Members {
		if address := sc.address(record.Name); record.Address == "" && address != "" {
			m.Given = append(m.Given, wire.Address{Name: record.Name, Address: address})
		}
	}
	return m.AppendTo(dst)
}

func (sc *Scheduler) logRoster(changed wire.Records) {
	if !sc.storage.durable {
		return
	}
	record := sc.encodeStored([]byte{recordRoster}, changed)
	sc.log(nil, record)
	if j := &sc.storage.roster; len(j.data)+len(record) < j.limit {
		j.data = append(j.data, record[1:]...)
	} else {
		*j = rosterJournal{}
	}
}

// rosterToCheckpoint returns the journal. One that begins again may double before it next does, so
// the cost of that is constant for each change.
func (sc *Scheduler) rosterToCheckpoint() []byte {
	j := &sc.storage.roster
	if j.data == nil {
		j.data = sc.encodeStored(nil, sc.roster.records(wire.AllParts))
		j.limit = 2 * len(j.data)
	}
	return slices.Clip(j.data)
}

// restoreRoster is called with each stored change, oldest first.
func (sc *Scheduler) restoreRoster(m wire.StoredRoster) {
	sc.roster.restore(m.Records)
	sc.restored.unfinished, sc.restored.formerAddress = m.Unfinished, m.FormerAddress
	for _, record := range m.Members {
		if record.Name == sc.config.Name {
			sc.restored.address = record.Address
		}
	}
	for _, given := range m.Given {
		sc.roster.given[given.Name] = given.Address
	}
}

// resume takes up what the last run left, once the shards have booted.
func (sc *Scheduler) resume(stored *Stored) {
	if stored != nil {
		// Every run begins by logging its own record. If the log has never had a record,
		// a first start or a restore was cut short before it could store Unfinished.
		sc.readiness.unfinished = sc.restored.unfinished || stored.Start != replica.Recover || stored.Log.Next() == 1
	}
	for _, s := range sc.shards {
		if s.memory != nil || sc.readiness.unfinished {
			sc.awaitCatchUp(s)
		}
	}
	sc.roster.formerAddress = sc.restored.formerAddress
	if sc.roster.formerAddress == "" && sc.restored.address != sc.config.Address {
		sc.roster.formerAddress = sc.restored.address
	}
	for _, name := range sc.roster.peers() {
		if _, wasStored := sc.roster.members[name]; wasStored {
			sc.readiness.storedMembers = append(sc.readiness.storedMembers, name)
		}
		sc.link(name).listedAt = sc.env.Now.Elapsed
	}
}
