package scheduler

import (
	"slices"

	"github.com/tidemark-project/tidemark/impl/convergence/replica"
	"github.com/tidemark-project/tidemark/impl/convergence/wire"
)

// storedRoster returns the roster as it is logged and checkpointed: with what only this node's next start needs.
func (sc *Scheduler) storedRoster() wire.StoredRoster {
	m := wire.StoredRoster{Roster: sc.roster.message(), Unfinished: sc.readiness.unfinished, FormerAddress: sc.roster.formerAddress}
	for _, record := range m.Members {
		if address := sc.address(record.Name); record.Address == "" && address != "" {
			m.Given = append(m.Given, wire.Address{Name: record.Name, Address: address})
		}
	}
	return m
}

// restoreRoster is called with each stored roster, oldest first.
func (sc *Scheduler) restoreRoster(m wire.StoredRoster) {
	sc.roster.restore(m.Roster)
	sc.restored = m
}

// resume takes up what the last run left, once the shards have booted.
func (sc *Scheduler) resume(stored *Stored) {
	if stored != nil {
		// Every run begins by logging its roster. If the log has never had a record,
		// a first start or a restore was cut short before it could store Unfinished.
		sc.readiness.unfinished = sc.restored.Unfinished || stored.Start != replica.Recover || stored.Log.Next() == 1
	}
	for _, s := range sc.shards {
		if s.memory != nil || sc.readiness.unfinished {
			sc.awaitCatchUp(s)
		}
	}
	sc.roster.formerAddress, sc.roster.given = sc.restored.FormerAddress, map[string]string{}
	for _, given := range sc.restored.Given {
		sc.roster.given[given.Name] = given.Address
	}
	for _, record := range sc.restored.Members {
		if slices.Contains(sc.roster.peers(), record.Name) && record.Version > 0 {
			sc.readiness.storedMembers = append(sc.readiness.storedMembers, record.Name)
		}
		if record.Name == sc.config.Name && record.Address != sc.config.Address && sc.roster.formerAddress == "" {
			sc.roster.formerAddress = record.Address
		}
	}
	for _, name := range sc.roster.peers() {
		sc.link(name).listedAt = sc.env.Now.Elapsed
	}
}
