package sim

import (
	"slices"
	"time"

	"github.com/tidemark-project/tidemark/impl/synchro/replica"
)

// removal is an operator's request to a leader, made whatever the state of the cluster.
type removal struct {
	replica.Expulsion
	leader *host
	driver *replica.Driver // of the process that was asked
	until  time.Duration
	down   []*replica.Machine // the processes that had ended before the request
}

func (r *run) requestRemoval(leader *host, id string) {
	request := &removal{Expulsion: replica.Expulsion{Peer: id}, leader: leader, driver: leader.driver, until: r.world.Now() + r.settings.SynchroTimeout}
	for _, h := range r.hosts {
		if !h.Up {
			request.down = append(request.down, h.Machine)
		}
	}
	r.removals = append(r.removals, request)
}

func (r *run) pursueRemovals() {
	r.removals = slices.DeleteFunc(r.removals, func(request *removal) bool {
		if request.leader.driver != request.driver {
			return true
		}
		if r.without == rollCall {
			request.Written = request.driver.Expel(request.Peer)
		} else {
			request.driver.Pursue(&request.Expulsion)
		}
		if request.Written {
			r.expelled = append(r.expelled, request.Peer)
			r.checkQuorumSurvives(request)
		}
		return request.Written || r.world.Now() >= request.until
	})
}

// checkQuorumSurvives counts as dead only the voters that have been down all along.
func (r *run) checkQuorumSurvives(request *removal) {
	voters := request.driver.Voters()
	if !slices.Contains(voters, request.Peer) || r.amnesia {
		return
	}
	remaining := slices.DeleteFunc(voters, func(id string) bool { return id == request.Peer })
	alive := slices.DeleteFunc(slices.Clone(remaining), func(id string) bool { return slices.Contains(request.down, r.host(id).Machine) })
	r.history.require(len(alive) > len(remaining)/2, "QuorumSurvives",
		"%s removes %s, and of the voters %v only %v are up", request.driver.ID(), request.Peer, remaining, alive)
}
