package scheduler

import (
	"slices"

	"github.com/tidemark-project/tidemark/impl/convergence/replica"
	"github.com/tidemark-project/tidemark/impl/convergence/wire"
)

func (n *Node) storedRoster() wire.StoredRoster {
	m := wire.StoredRoster{Roster: n.roster.message(), Unfinished: n.readiness.unfinished, FormerAddress: n.roster.formerAddress}
	for _, record := range m.Members {
		if address := n.address(record.Name); record.Address == "" && address != "" {
			m.Given = append(m.Given, wire.Address{Name: record.Name, Address: address})
		}
	}
	return m
}

// restoreRoster is called with each stored roster, oldest first.
func (n *Node) restoreRoster(m wire.StoredRoster) {
	n.roster.restore(m.Roster)
	n.restored = m
}

// resume takes up what the last run left, once the shards have booted.
func (n *Node) resume(stored *Stored) {
	if stored != nil {
		// Every run begins by logging its roster. If the log has never had a record,
		// a first start or a restore was cut short before it could store its flag.
		n.readiness.unfinished = n.restored.Unfinished || stored.Start != replica.Recover || stored.Log.Next() == 1
	}
	for _, s := range n.shards {
		if s.memory != nil || n.readiness.unfinished {
			n.awaitCatchUp(s)
		}
	}
	n.roster.formerAddress, n.roster.given = n.restored.FormerAddress, map[string]string{}
	for _, given := range n.restored.Given {
		n.roster.given[given.Name] = given.Address
	}
	for _, record := range n.restored.Members {
		if slices.Contains(n.roster.peers(), record.Name) && record.Version > 0 {
			n.readiness.storedMembers = append(n.readiness.storedMembers, record.Name)
		}
		if record.Name == n.config.Name && record.Address != n.config.Address && n.roster.formerAddress == "" {
			n.roster.formerAddress = record.Address
		}
	}
	for _, name := range n.roster.peers() {
		n.link(name).listedAt = n.env.Now.Elapsed
	}
}
