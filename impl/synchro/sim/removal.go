package sim

import (
	"slices"
	"time"

	"github.com/tidemark-project/tidemark/impl/synchro/replica"
	"github.com/tidemark-project/tidemark/impl/synchro/scheduler"
)

// removal is an operator's request to a leader, made whatever the state of the cluster.
type removal struct {
	scheduler.Removal
	leader    *host
	scheduler *scheduler.Scheduler // of the process that was asked
	until     time.Duration
	down      []*replica.Replica // the processes that had ended before the request
}

func (r *run) requestRemoval(leader *host, id string) {
	request := &removal{
		Removal: scheduler.Removal{Peer: id}, leader: leader, scheduler: leader.scheduler,
		until: r.world.Now() + r.config.SynchroTimeout,
	}
	for _, h := range r.hosts {
		if !h.Up {
			request.down = append(request.down, h.Replica)
		}
	}
	r.removals = append(r.removals, request)
}

func (r *run) advanceRemovals() {
	r.removals = slices.DeleteFunc(r.removals, func(request *removal) bool {
		if request.leader.scheduler != request.scheduler {
			return true
		}
		if r.without == quorumCheck {
			request.Written = request.scheduler.Expel(request.Peer) == nil
		} else {
			request.scheduler.AdvanceRemoval(&request.Removal)
		}
		if request.Written {
			r.expelled = append(r.expelled, request.Peer)
			r.checkQuorumSurvives(request)
		}
		return request.Written || r.world.Now() >= request.until
	})
}

// checkQuorumSurvives checks rule J28. A voter may crash just after it has answered, so only
// those that have been down since before the request count as dead.
func (r *run) checkQuorumSurvives(request *removal) {
	voters := request.scheduler.Voters()
	if !slices.Contains(voters, request.Peer) || r.amnesia {
		return
	}
	remaining := slices.DeleteFunc(voters, func(id string) bool { return id == request.Peer })
	alive := slices.DeleteFunc(slices.Clone(remaining), func(id string) bool { return slices.Contains(request.down, r.host(id).Replica) })
	r.history.require(len(alive) > len(remaining)/2, "QuorumSurvives",
		"%s removes %s, and of the voters %v only %v are up", request.scheduler.ID(), request.Peer, remaining, alive)
}
