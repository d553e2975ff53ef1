package host

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidemark-project/tidemark/impl/synchro/datadir"
	"github.com/tidemark-project/tidemark/impl/synchro/replica"
	"github.com/tidemark-project/tidemark/impl/synchro/scheduler"
)

// removal is a call of Remove whose row is still to be written.
type removal struct {
	scheduler.Removal
	ctx      context.Context
	deadline time.Duration
	refusal  error // set once it is given up
}

// Remove takes a member out of the cluster, and returns once that has committed.
// It refuses with ErrLastQuorum unless a quorum of the voters that remain answers.
func (n *Node) Remove(ctx context.Context, name string) error {
	timeout := n.config.Settings.SynchroTimeout
	ctx, cancel := context.WithTimeoutCause(ctx, 2*timeout, ErrUnknown) // for the quorum check, and for the commit
	defer cancel()
	var r *removal
	return n.awaitChange(ctx, func() (bool, error) {
		s := n.scheduler
		switch {
		case r != nil && r.refusal != nil:
			return false, r.refusal
		case r != nil && s.Role != replica.Leader:
			return false, ErrUnknown
		case r != nil:
			return !s.Lists(r.Peer), nil
		case s.Role != replica.Leader:
			return false, n.notLeader()
		case name == n.config.Name:
			return false, ErrIsLeader
		}
		id := datadir.IDNamed(s.ListedMembers(), name)
		if id == "" {
			return false, fmt.Errorf("%w: %q", ErrNoMember, name)
		}
		r = &removal{Removal: scheduler.Removal{Peer: id}, ctx: ctx, deadline: n.now() + timeout}
		n.removals = append(n.removals, r)
		return false, nil
	})
}

func (n *Node) advanceRemovals() {
	n.removals = slices.DeleteFunc(n.removals, func(r *removal) bool {
		if r.ctx.Err() != nil {
			return true
		}
		n.scheduler.AdvanceRemoval(&r.Removal)
		if awaited := n.scheduler.AwaitedVoters(&r.Removal); !r.Written && len(awaited) > 0 && n.now() >= r.deadline {
			for i, id := range awaited {
				awaited[i] = datadir.NameOf(id)
			}
			r.refusal = fmt.Errorf("%w: no answer from %s. Start or remove those first", ErrLastQuorum, strings.Join(awaited, ", "))
		}
		return r.Written || r.refusal != nil
	})
}

func removedError(config Config) error {
	return fmt.Errorf("%s: %w. To bring it back as a new node, empty %s and join again", config.Name, ErrRemoved, config.Dir)
}
