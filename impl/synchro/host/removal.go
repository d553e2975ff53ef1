package host

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidemark-project/tidemark/impl/synchro/replica"
)

// removal is a call of Remove whose row is still to be written.
type removal struct {
	replica.Expulsion
	ctx      context.Context
	deadline time.Duration
	refusal  error // set once it is given up
}

// memberNamed returns the id under which a table lists a name, or "".
func memberNamed(table replica.Table, name string) string {
	if i := slices.IndexFunc(table, func(m replica.Member) bool { return nameOf(m.ID) == name }); i >= 0 {
		return table[i].ID
	}
	return ""
}

// Remove takes a member out of the cluster, and returns once that has committed.
// It refuses with ErrLastQuorum unless a quorum of the voters that remain answers.
func (n *Node) Remove(ctx context.Context, name string) error {
	timeout := n.config.Settings.SynchroTimeout
	ctx, cancel := context.WithTimeoutCause(ctx, 2*timeout, ErrUnknown) // for the roll call, and for the commit
	defer cancel()
	var r *removal
	return n.awaitChange(ctx, func() (bool, error) {
		d := n.driver
		switch {
		case r != nil && r.refusal != nil:
			return false, r.refusal
		case r != nil && d.Office != replica.Leader:
			return false, ErrUnknown
		case r != nil:
			return !d.Log.Listed().Has(r.Peer), nil
		case d.Office != replica.Leader:
			return false, n.notLeader()
		case name == n.config.Name:
			return false, ErrIsLeader
		}
		id := memberNamed(d.Log.Listed(), name)
		if id == "" {
			return false, fmt.Errorf("%w: %q", ErrNoMember, name)
		}
		r = &removal{Expulsion: replica.Expulsion{Peer: id}, ctx: ctx, deadline: n.now() + timeout}
		n.removals = append(n.removals, r)
		return false, nil
	})
}

func (n *Node) pursueRemovals() {
	n.removals = slices.DeleteFunc(n.removals, func(r *removal) bool {
		if r.ctx.Err() != nil {
			return true
		}
		n.driver.Pursue(&r.Expulsion)
		if absent := n.driver.Absent(&r.Expulsion); !r.Written && len(absent) > 0 && n.now() >= r.deadline {
			for i, id := range absent {
				absent[i] = nameOf(id)
			}
			r.refusal = fmt.Errorf("%w: no answer from %s. Start or remove those first", ErrLastQuorum, strings.Join(absent, ", "))
		}
		return r.Written || r.refusal != nil
	})
}
