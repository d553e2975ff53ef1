package linearizability

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

const noSession = -1

// inSession reports whether a line is bound by its session. A write that never returned is not: it
// gave no token, and may have taken effect long after the session had moved on.
func (op *Op) inSession() bool { return op.Session != "" && op.Return != nil }

// sessionOf returns the number of a line's session among those of the shard.
func (s *shard) sessionOf(op *Op) int {
	if !op.inSession() {
		return noSession
	}
	return slices.Index(s.sessions, op.Session)
}

// indexSessions lists each shard's sessions, and refuses one whose calls have no certain order.
func (x *index) indexSessions() error {
	for _, s := range x.shards {
		calls := s.callsBySession()
		s.sessions = slices.Sorted(maps.Keys(calls))
		for i, name := range s.sessions {
			ops := calls[name]
			if x.observed {
				return fmt.Errorf(`line %d: "session" belongs in a history without apply lines`, ops[0].line)
			}
			if i == MaxSessions {
				return fmt.Errorf("line %d: a shard has at most %d sessions", ops[0].line, MaxSessions)
			}
			slices.SortFunc(ops, func(a, b *Op) int { return cmp.Compare(*a.Call, *b.Call) })
			for j, op := range ops[1:] {
				if *op.Call <= *ops[j].Return {
					return fmt.Errorf("line %d: a session's call must come after the return of its last, on line %d", op.line, ops[j].line)
				}
			}
		}
	}
	return nil
}

func (s *shard) callsBySession() map[string][]*Op {
	var ops []*Op
	for _, c := range s.cells {
		ops = append(ops, c.reads...)
	}
	for _, w := range s.writes {
		ops = append(ops, w.Op)
	}
	calls := map[string][]*Op{}
	for _, op := range ops {
		if op.inSession() {
			calls[op.Session] = append(calls[op.Session], op)
		}
	}
	return calls
}
