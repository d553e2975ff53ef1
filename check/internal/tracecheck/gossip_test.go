package tracecheck

import (
	"math/rand/v2"
	"strconv"

	"github.com/tidemark-project/tidemark/check/trace"
)

// gossip implements testdata/Gossip.tla, to make traces of any length.
type gossip struct {
	trace.Segment
	random   *rand.Rand
	nodes    []string
	clock    map[string]uint64
	cells    map[[2]string]uint64 // from node and key to time
	inFlight []news
	now      uint64

	// With oldWins, the "newest" guard is off. firstLoss is the line of the first write lost to that.
	oldWins   bool
	firstLoss int
}

type news struct {
	to, key string
	time    uint64
}

func newGossip(seed uint64, nodes ...string) *gossip {
	g := &gossip{random: rand.New(rand.NewPCG(seed, 0)), nodes: nodes, clock: map[string]uint64{}, cells: map[[2]string]uint64{}}
	g.Header = trace.Header{
		Spec: "Gossip", Logged: []string{"node"},
		Constants: []trace.Field{trace.F("Node", trace.Set(trace.Map(nodes, trace.Str)...))},
	}
	return g
}

func (g *gossip) file() trace.File { return trace.InMemory("run", g.Header, g.Steps) }

func (g *gossip) run(steps int) *gossip {
	for end := len(g.Steps) + steps; len(g.Steps) < end; {
		n, key := g.nodes[g.random.IntN(len(g.nodes))], strconv.Itoa(g.random.IntN(3))
		switch choice, time := g.random.IntN(4), g.cells[[2]string{n, key}]; {
		case choice == 0:
			g.now += 1 << 33
			m := news{n, key, g.now}
			g.Emit(trace.Step{Node: n, Action: "Write", Args: []trace.Value{trace.Str(n), m.keyValue(), m.cell()}, Change: g.store(m)})
		case choice == 1 && time > 0:
			m := news{g.nodes[g.random.IntN(len(g.nodes))], key, time}
			g.inFlight = append(g.inFlight, m)
			g.Emit(trace.Step{Node: n, Action: "Tell", Args: []trace.Value{trace.Str(n), trace.Str(m.to), m.keyValue()}, Send: []trace.Value{m.message()}})
		case choice == 2 && len(g.inFlight) > 0:
			m := g.inFlight[0]
			if g.random.IntN(5) > 0 {
				g.inFlight = g.inFlight[1:]
			}
			g.Emit(trace.Step{Node: m.to, Action: "Hear", Args: []trace.Value{trace.Str(m.to)}, Recv: m.message(), Change: g.store(m)})
		case choice == 3 && key == "0":
			g.restart(n)
		}
	}
	return g
}

func (g *gossip) restart(n string) {
	g.Emit(trace.Step{Node: n, Action: "Restart", Args: []trace.Value{trace.Str(n)}, Change: []trace.Change{{At: at(n, "seen"), To: trace.Set()}}})
}

func (g *gossip) store(m news) []trace.Change {
	g.clock[m.to] = max(g.clock[m.to], m.time)
	changes := []trace.Change{
		{At: at(m.to, "clock"), To: trace.RankedUint("hlc", g.clock[m.to])},
		{At: at(m.to, "seen"), Add: []trace.Value{trace.RankedUint("hlc", m.time)}},
	}
	if g.cells[[2]string{m.to, m.key}] > m.time {
		if !g.oldWins {
			return changes
		}
		if g.firstLoss == 0 {
			g.firstLoss = len(g.Steps) + 2
		}
	}
	g.cells[[2]string{m.to, m.key}] = m.time
	return append(changes, trace.Change{At: append(at(m.to, "cells"), m.keyValue()), To: m.cell()})
}

func at(node, field string) []trace.Value {
	return trace.Map([]string{"node", node, field}, trace.Str)
}

func (m news) keyValue() trace.Value { return trace.Ranked("key", m.key) }

func (m news) cell() trace.Value {
	return trace.Record(trace.F("time", trace.RankedUint("hlc", m.time)), trace.F("text", trace.RankedUint("text", m.time%7)))
}

func (m news) message() trace.Value {
	return trace.Record(trace.F("to", trace.Str(m.to)), trace.F("key", m.keyValue()), trace.F("cell", m.cell()))
}

// perNode splits a simulated run into the files that its nodes would write.
func perNode(file trace.File) []trace.File {
	var names []string
	steps := map[string][]trace.Step{}
	for _, step := range file.Segments[0].Steps {
		if steps[step.Node] == nil {
			names = append(names, step.Node)
		}
		steps[step.Node] = append(steps[step.Node], step)
	}
	files := make([]trace.File, len(names))
	for i, name := range names {
		files[i] = trace.InMemory(name, file.Segments[0].Header, steps[name])
	}
	return files
}
