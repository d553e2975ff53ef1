package replica

import (
	"slices"
	"strings"
)

// Suffrage says whether a member counts in a quorum. Traces and JSON call it the member's role.
type Suffrage string

// The suffrages. A membership row with NotMember removes the member.
const (
	NotMember Suffrage = "none"
	Learner   Suffrage = "learner"
	Voter     Suffrage = "voter"
)

// Member is one node of a configuration.
type Member struct {
	ID       string
	Addr     string // where it listens; the specification leaves addresses out
	Suffrage Suffrage
}

// Configuration is the cluster's members, in order of ID, as in Raft. The specification
// has it as the two sets voters and learners. It is never changed in place.
type Configuration []Member

func (c Configuration) search(id string) (int, bool) {
	return slices.BinarySearchFunc(c, id, func(m Member, id string) int { return strings.Compare(m.ID, id) })
}

// Member returns the member with an id. If there is none, its suffrage is NotMember.
func (c Configuration) Member(id string) Member {
	if i, found := c.search(id); found {
		return c[i]
	}
	return Member{ID: id, Suffrage: NotMember}
}

// Has reports whether a node is registered, as a voter or as a learner.
func (c Configuration) Has(id string) bool { return c.Member(id).Suffrage != NotMember }

// IsVoter reports whether a node is registered as a voter.
func (c Configuration) IsVoter(id string) bool { return c.Member(id).Suffrage == Voter }

// IDs lists the members that have one of the suffrages.
func (c Configuration) IDs(suffrages ...Suffrage) []string {
	var ids []string
	for _, m := range c {
		if slices.Contains(suffrages, m.Suffrage) {
			ids = append(ids, m.ID)
		}
	}
	return ids
}

// with returns the configuration after a membership row for m.
func (c Configuration) with(m Member) Configuration {
	i, found := c.search(m.ID)
	rest := c[i:]
	if found {
		rest = rest[1:]
	}
	if m.Suffrage == NotMember {
		return slices.Concat(c[:i], rest)
	}
	return slices.Concat(c[:i], Configuration{m}, rest)
}
