package replica

import (
	"slices"

	"github.com/tidemark-project/tidemark/impl/trace"
)

// TraceHeader opens a trace that tla/synchro/TraceSynchro.tla can check. A real node
// names itself, and a simulator passes "". The checker unites the headers' sets
// Node, and a simulator fills its own in with NameTraceNodes.
func TraceHeader(config Config) trace.Header {
	var nodes []string
	if config.ID != "" {
		nodes = append(nodes, config.ID)
	}
	return trace.Header{
		Spec: "Synchro",
		Node: config.ID,
		Constants: []trace.Field{
			trace.F("Variant", trace.Str(config.Policy.Variant().String())),
			trace.F("Node", names(nodes)),
			trace.F("Legacy", names(config.Policy.Legacy())),
		},
		Off:    config.Policy.Off(),
		Logged: []string{"node", "net"},
	}
}

// Tracer writes steps as lines of a trace. It finds what a step changed by
// comparing the machine's state with what it saw there last.
type Tracer struct {
	sink trace.Sink
	seen map[string]*State
}

// NewTracer returns a Tracer for any number of machines.
func NewTracer(sink trace.Sink) *Tracer { return &Tracer{sink: sink, seen: map[string]*State{}} }

// Observe is for Config.Observe.
func (t *Tracer) Observe(m *Machine, step Step) {
	line := trace.Step{Node: m.ID(), Action: step.Action, Args: []trace.Value{trace.Str(m.ID())}}
	if step.Peer != "" {
		line.Args = append(line.Args, trace.Str(step.Peer))
	}
	line.Args = append(line.Args, trace.Map(step.Numbers, trace.Int)...)
	if step.Code != "" {
		line.Args = append(line.Args, trace.Str(step.Code))
	}
	if step.Recv != nil {
		line.Recv = messageValue(*step.Recv)
	}
	line.Send = trace.Map(step.Send, messageValue)

	at := []trace.Value{trace.Str("node"), trace.Str(m.ID())}
	if old := t.seen[m.ID()]; old != nil {
		line.Change = changes(at, old, &m.State)
	} else {
		line.Change = []trace.Change{{At: at, To: m.value()}}
	}
	seen := m.State
	seen.Peers = slices.Clone(seen.Peers)
	t.seen[m.ID()] = &seen
	t.sink.Emit(line)
}

// field is one field of a node's record: how to compare it and how to spell it.
type field struct {
	name  string
	same  func(a, b *State) bool
	value func(*State) trace.Value
}

func scalar[T comparable](name string, get func(*State) T, spell func(T) trace.Value) field {
	return field{name, func(a, b *State) bool { return get(a) == get(b) }, func(s *State) trace.Value { return spell(get(s)) }}
}

func list[T comparable](name string, get func(*State) []T, spell func([]T) trace.Value) field {
	return field{name, func(a, b *State) bool { return slices.Equal(get(a), get(b)) }, func(s *State) trace.Value { return spell(get(s)) }}
}

// fields has all of a node's record but its log.
var fields = []field{
	scalar("up", func(s *State) bool { return s.Up }, trace.Bool),
	scalar("startup", func(s *State) Code { return s.Startup }, trace.Str),
	scalar("data", func(s *State) Data { return s.Data }, trace.Str),
	scalar("term", func(s *State) uint64 { return s.Term }, trace.Int),
	scalar("vote", func(s *State) string { return s.Vote }, trace.Str),
	scalar("base", func(s *State) uint64 { return s.Base }, trace.Int),
	scalar("baseTerm", func(s *State) uint64 { return s.BaseTerm }, trace.Int),
	scalar("commit", func(s *State) uint64 { return s.Commit }, trace.Int),
	list("voters", func(s *State) []Member { return s.Table }, func(t []Member) trace.Value { return holders(t, RoleVoter) }),
	list("learners", func(s *State) []Member { return s.Table }, func(t []Member) trace.Value { return holders(t, RoleLearner) }),
	scalar("role", func(s *State) Office { return s.Office }, trace.Str),
	list("votes", func(s *State) []string { return s.Votes }, names),
	scalar("link", func(s *State) Link { return s.Link }, trace.Str),
	scalar("upstream", func(s *State) string { return s.Upstream }, trace.Str),
	scalar("listed", func(s *State) bool { return s.Listed }, trace.Bool),
	scalar("stale", func(s *State) bool { return s.Stale }, trace.Bool),
	scalar("behind", func(s *State) int { return s.Behind }, trace.Int),
	scalar("caughtUp", func(s *State) bool { return s.CaughtUp }, trace.Bool),
	list("peers", func(s *State) []Session { return s.Peers }, sessionsValue),
}

// value spells the state as the specification's record of a node.
func (s *State) value() trace.Value {
	record := []trace.Field{trace.F("log", rowsValue(s.Rows))}
	for _, f := range fields {
		record = append(record, trace.F(f.name, f.value(s)))
	}
	return trace.Record(record...)
}

func changes(node []trace.Value, old, now *State) []trace.Change {
	var out []trace.Change
	set := func(to trace.Value, path ...trace.Value) {
		out = append(out, trace.Change{At: slices.Concat(node, path), To: to})
	}
	for _, f := range fields {
		if !f.same(old, now) {
			set(f.value(now), trace.Str(f.name))
		}
	}
	if old.Base != now.Base || !now.holds(old.End(), old.LastTerm()) {
		set(rowsValue(now.Rows), trace.Str("log"))
		return out
	}
	for i := len(old.Rows); i < len(now.Rows); i++ {
		set(rowValue(now.Rows[i]), trace.Str("log"), trace.Int(i+1))
	}
	return out
}

func names(ids []string) trace.Value               { return trace.Set(trace.Map(ids, trace.Str)...) }
func holders(t Table, role Role) trace.Value       { return names(t.IDs(role)) }
func rowsValue(rows []Row) trace.Value             { return trace.Seq(trace.Map(rows, rowValue)...) }
func number(name string, n uint64) trace.Field     { return trace.F(name, trace.Int(n)) }
func word[S ~string](name string, s S) trace.Field { return trace.F(name, trace.Str(s)) }

func sessionsValue(sessions []Session) trace.Value {
	pairs := make([]trace.Pair, len(sessions))
	for i, s := range sessions {
		pairs[i] = trace.Pair{Key: trace.Str(s.Peer), Value: trace.Record(
			word("phase", s.Phase), number("at", s.At), number("stop", s.Stop), number("quorum", uint64(s.Quorum)))}
	}
	return trace.Fn(pairs...)
}

func rowValue(row Row) trace.Value {
	record := []trace.Field{word("kind", row.Kind), number("term", row.Term)}
	switch row.Kind {
	case KindTxn:
		record = append(record, number("data", digest(row.Data)))
	case KindMember:
		record = append(record, word("who", row.Member.ID), word("role", row.Member.Role))
	case KindConfirm:
		record = append(record, number("upto", row.Index))
	case KindRollback:
		record = append(record, number("after", row.Index))
	}
	return trace.Record(record...)
}

func messageValue(m Message) trace.Value {
	record := []trace.Field{word("type", m.Type), word("from", m.From), word("to", m.To), number("term", m.Term)}
	add := func(more ...trace.Field) { record = append(record, more...) }
	switch m.Type {
	case MsgBallot:
		add(trace.F("listed", trace.Bool(m.Listed)))
	case MsgError:
		add(word("code", m.Code))
	case MsgAck:
		add(number("index", m.Index))
	case MsgJoin, MsgFetch, MsgRegister, MsgAnonymous, MsgNamed, MsgCanvass:
		add(number("index", m.Index), number("indexTerm", m.IndexTerm))
	case MsgSnapshot:
		add(number("index", m.Index), number("indexTerm", m.IndexTerm),
			trace.F("voters", holders(m.Table, RoleVoter)), trace.F("learners", holders(m.Table, RoleLearner)))
	case MsgRows:
		add(number("prev", m.Index), number("prevTerm", m.IndexTerm), trace.F("rows", rowsValue(m.Rows)), number("end", m.End))
	case MsgTail:
		add(number("prev", m.Index), number("prevTerm", m.IndexTerm), trace.F("rows", rowsValue(m.Rows)), number("commit", m.Commit))
	}
	return trace.Record(record...)
}
