package replica

import (
	"slices"
	"strings"
)

// Role is a member's part in the quorum.
type Role string

// The roles. A membership row with RoleNone removes the member.
const (
	RoleNone    Role = "none"
	RoleLearner Role = "learner"
	RoleVoter   Role = "voter"
)

// Member is a line of the membership table.
type Member struct {
	ID   string
	Addr string // where it listens; no step reads this
	Role Role
}

// Table is the membership table, in order of ID. It is never changed in place.
type Table []Member

func (t Table) search(id string) (int, bool) {
	return slices.BinarySearchFunc(t, id, func(m Member, id string) int { return strings.Compare(m.ID, id) })
}

// Member returns a node's line, whose role is RoleNone if it has none.
func (t Table) Member(id string) Member {
	if i, found := t.search(id); found {
		return t[i]
	}
	return Member{ID: id, Role: RoleNone}
}

// Has reports whether a node is registered.
func (t Table) Has(id string) bool { return t.Member(id).Role != RoleNone }

// IDs lists the members that have one of the roles.
func (t Table) IDs(roles ...Role) []string {
	var ids []string
	for _, m := range t {
		if slices.Contains(roles, m.Role) {
			ids = append(ids, m.ID)
		}
	}
	return ids
}

func (t Table) with(m Member) Table {
	i, found := t.search(m.ID)
	rest := t[i:]
	if found {
		rest = rest[1:]
	}
	if m.Role == RoleNone {
		return slices.Concat(t[:i], rest)
	}
	return slices.Concat(t[:i], Table{m}, rest)
}
