package host

import (
	"fmt"

	"github.com/tidemark-project/tidemark/impl/synchro/datadir"
	"github.com/tidemark-project/tidemark/impl/synchro/replica"
)

// validate is the one check that a leader adds to the protocol's: no two members have one name (rule J17).
func (n *Node) validate(request *replica.Message) replica.Code {
	others := n.scheduler.ListedMembers().IDs(replica.Voter, replica.Learner)
	for _, session := range n.scheduler.Peers {
		others = append(others, session.Peer)
	}
	for _, id := range others {
		if id != request.From && datadir.NameOf(id) == datadir.NameOf(request.From) {
			return replica.ErrNameTaken
		}
	}
	return ""
}

// refusedError is the error that a joiner reports when the leader's validate has refused it.
func (n *Node) refusedError() error {
	return fmt.Errorf("%s: the leader will not register %q. If a member has that name, remove it and start again; the fetched data is kept",
		n.scheduler.Startup, n.config.Name)
}
