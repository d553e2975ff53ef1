package sim

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/tidemark-project/tidemark/impl/synchro/replica"
)

// history checks the safety properties of tla/synchro/Synchro.tla on the Go replicas,
// without the help of the specification.
type history struct {
	committed  []commit              // row i is at i-1
	leaders    map[uint64]string     // by term
	aborted    map[rowID]bool        // voided by a ROLLBACK
	members    replica.Configuration // as of the last committed row
	wasMember  map[string]bool       // by node: it knew itself a member, or removed, after its last step
	violations []violation           // the first of each property
}

type commit struct {
	row  replica.Row
	term uint64 // in which it was confirmed
}

type rowID struct{ index, term uint64 }

type violation struct{ property, detail string }

func newHistory() history {
	return history{leaders: map[uint64]string{}, aborted: map[rowID]bool{}, wasMember: map[string]bool{}}
}

func (h *history) find(property string) int {
	return slices.IndexFunc(h.violations, func(v violation) bool { return v.property == property })
}

// require notes a violation of a property, unless it holds.
func (h *history) require(holds bool, property, format string, args ...any) {
	if !holds && h.find(property) < 0 {
		h.violations = append(h.violations, violation{property, fmt.Sprintf(format, args...)})
	}
}

// known is how many rows have ever been committed.
func (h *history) known() uint64 { return uint64(len(h.committed)) }

// matches reports whether a log holds committed row i.
func (h *history) matches(log *replica.Log, i uint64) bool {
	if i > log.End() || i > h.known() {
		return false
	}
	a, b := log.Row(i), h.committed[i-1].row
	return a.Kind == b.Kind && a.Term == b.Term && a.Index == b.Index && a.Member == b.Member && bytes.Equal(a.Data, b.Data)
}

// record checks a step that m has just taken.
func (h *history) record(c *cluster, m *replica.Replica, step replica.Step) {
	switch step.Action {
	case "Found":
		h.leaders[m.Term], h.committed = m.ID(), []commit{{*m.Row(1), m.Term}}
		h.members = m.Configuration
	case "Promote":
		h.require(h.leaders[m.Term] == "", "OneLeaderPerTerm", "%s and %s lead term %d", h.leaders[m.Term], m.ID(), m.Term)
		h.leaders[m.Term] = m.ID()
		h.checkLeaders(c)
	case "Confirm":
		h.confirm(c, m, step)
		h.checkLeaders(c)
	case "Leave", "OnUnlisted":
		h.require(!h.members.Has(m.ID()), "OnlyTheRemovedLeave", "%s stops for good, and is a member", m.ID())
	case "Rollback":
		before := m.Log
		before.Rows = before.Rows[:len(before.Rows)-1]
		for _, i := range before.Limbo() {
			h.aborted[rowID{i, m.Term}] = true
			h.require(!h.matches(&before, i), "RollbackIsFinal", "%s rolls back row %d, which is committed", m.ID(), i)
		}
	}
	if m.Startup != replica.Pending && !m.Startup.Late() && !m.Up {
		h.require(false, "StartsWithId", "%s stops with %s", m.ID(), m.Startup)
	}
	if step.Action == "CatchUpTimeout" && m.Startup == replica.Returned {
		h.require(m.Configuration.Has(m.ID()), "StartsWithId", "the start-up of %s returns without an id", m.ID())
	}
	h.wasMember[m.ID()] = m.Standing != replica.StandingJoiner
}

func (h *history) confirm(c *cluster, m *replica.Replica, step replica.Step) {
	stored := slices.DeleteFunc(slices.Clone(step.Ackers), func(id string) bool { return c.host(id).Data != replica.DataDisk })
	h.require(len(stored) >= step.Quorum, "CommitsAreDurable",
		"%s commits row %d, which is on the disks of %v only, with a quorum of %d", m.ID(), m.Commit, stored, step.Quorum)
	newlyCommitted := m.Log
	newlyCommitted.Commit = min(h.known(), m.Commit)
	for _, i := range newlyCommitted.Limbo() {
		h.require(i > m.Commit || !h.aborted[rowID{i, m.TermAt(i)}], "RollbackIsFinal", "%s commits row %d, which was rolled back", m.ID(), i)
	}
	if m.Commit > h.known() {
		h.changeMembers(m.Configuration)
	}
	for i := h.known() + 1; i <= m.Commit; i++ {
		h.committed = append(h.committed, commit{*m.Row(i), m.Term})
	}
}

func (h *history) changeMembers(next replica.Configuration) {
	h.require(len(next.IDs(replica.Voter)) > 0, "SomeVoterRemains", "the configuration %v commits", next)
	for _, member := range next {
		// Its standing before this step counts, since a joiner may lead and confirm its own registration.
		returns := !h.members.Has(member.ID) && h.wasMember[member.ID]
		h.require(!returns, "RemovalHolds", "%s was removed, and is registered again", member.ID)
	}
	h.members = next
}

func (h *history) checkLeaders(c *cluster) {
	for _, n := range c.hosts {
		for i := n.Commit + 1; n.Role == replica.Leader && i <= h.known(); i++ {
			h.require(h.committed[i-1].term > n.Term || h.matches(&n.Log, i), "NoCommitLost",
				"%s leads term %d without committed row %d", n.ID(), n.Term, i)
		}
	}
}

func (h *history) checkLogs(c *cluster) {
	for _, n := range c.hosts {
		for i := n.Base + 1; i <= n.Commit; i++ {
			if !h.matches(&n.Log, i) {
				h.require(false, "CommitsAgree", "%s takes its row %d for committed, and it is not", n.ID(), i)
			}
		}
	}
}
