package sim

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidemark-project/tidemark/impl/platform/world"
)

// FromSeed returns the script that a seed stands for.
func FromSeed(seed uint64) Script {
	// The script's own seed is drawn from this stream, so the two are unrelated.
	return Generate(fmt.Sprintf("seed-%d", seed), world.Seeded(seed))
}

// Generate writes a script for 3 to 5 nodes. Each script first picks which
// kinds of fault it may have: a run with all of them at once seldom gets deep
// into any, and only a run without data loss can show a needless snapshot.
func Generate(name string, choices world.Chooser) Script {
	g := &generator{Chooser: choices, down: map[string]bool{}, backedUp: map[string]bool{}, opened: map[string]bool{}}
	g.disputed = map[string]string{}
	moves := []func(){g.write, g.write, g.write, g.write, g.pass, g.pass, g.pass, g.sync, g.sync, g.maintain}
	for _, fault := range []func(){g.partition, g.partition, g.crash, g.slowDown, g.skew, g.lateTable, g.wrongTable, g.badClock} {
		if g.chance(40) {
			moves = append(moves, fault)
		}
	}
	g.healthy = g.chance(35)
	for _, fault := range []func(){g.loseData, g.losePage, g.damageCells, g.leave} {
		if !g.healthy && g.chance(40) {
			moves = append(moves, fault)
		}
	}
	g.cluster()
	for range 8 + g.IntN(40) {
		moves[g.IntN(len(moves))]()
	}
	if !g.healthy && g.chance(40) {
		g.operate(moves)
	}
	script, err := Parse(name, g.text.String())
	if err != nil {
		panic(err)
	}
	return script
}

type generator struct {
	world.Chooser
	text                   strings.Builder
	nodes                  []string
	healthy                bool
	down, backedUp, opened map[string]bool
	disputed               map[string]string // the kind of write that each node makes to that table
}

func (g *generator) say(format string, args ...any) { fmt.Fprintf(&g.text, format+"\n", args...) }

func (g *generator) chance(percent int) bool { return g.IntN(100) >= 100-percent }

func (g *generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g *generator) anyNode() string { return g.pick(g.nodes...) }

// upNode picks a node, and starts it if it is down.
func (g *generator) upNode() string {
	name := g.anyNode()
	if g.down[name] {
		delete(g.down, name)
		g.say("%s start", name)
	}
	return name
}

func (g *generator) cluster() {
	g.nodes = strings.Fields(g.pick("a b c", "a b c", "a b c", "a b c", "a b c d", "a b c d e"))
	specs := slices.Clone(g.nodes)
	for i, name := range g.nodes {
		if !g.healthy && g.chance(15) {
			first := g.pick("late", "late", "standalone", "standalone", "unlisted")
			specs[i], g.down[name] = name+":"+first, first == "late"
		}
	}
	if !g.healthy && g.chance(25) {
		specs = append(specs, "memory=on", g.pick("", "retention=1", "retention=3", "max-age=500ms"))
	}
	g.say("cluster %s overlap=on seed=%d peers=1 %s", strings.Join(specs, " "), g.IntN(1<<16), strings.Join([]string{
		g.pick("", "push=off"),
		g.pick("", "guided=off"),
		g.pick("", "", "budget=1", "budget=3"),
		g.pick("", "", "fanout=4"),
		g.pick("", "", "message=100"),
		g.pick("", "", "slice=1"),
		g.pick("", "", "", "unsaved=600"),
		g.pick("", "disk=5ms", "disk=60ms"),
		g.pick("", "lag=2ms", "lag=30ms"),
		g.pick("", "pin=1s window=3s"),
		g.pick("", "", "", "", "", "", "", "shards=2 slots=1"),
	}, " "))
	g.say("weather %s %s %s", g.pick("latency=2ms", "latency=20ms straggle=5", "latency=100ms"),
		g.pick("", "", "loss=5", "loss=20"), g.pick("", "duplicate=10"))
}

func (g *generator) write() {
	name, element := g.upNode(), g.pick("x", "y", "z")
	key := g.pick("", "", "", "key=j")
	switch g.IntN(10) {
	case 0, 1, 2, 3:
		g.say("%s add %s %s", name, element, key)
	case 4, 5:
		g.say("%s remove %s %s", name, element, key)
	case 6:
		g.say("%s batch +%s %s %s", name, element, g.pick("-x", "+y", "-z"), key)
	case 7:
		g.say("%s %s %s", name, g.pick("put x", "put y", "clear"), key)
	default:
		g.say("%s increment %d %s", name, g.IntN(9)-2, key)
	}
}

func (g *generator) pass() { g.say("run %s", g.pick("3ms", "20ms", "100ms", "250ms", "250ms", "1s")) }

func (g *generator) sync() { g.say("%s sync %s", g.upNode(), g.anyNode()) }

func (g *generator) maintain() { g.say("%s %s", g.upNode(), g.pick("compact", "checkpoint")) }

func (g *generator) partition() {
	a, b := g.anyNode(), g.anyNode()
	g.say("%s", g.pick("isolate "+a, "cut "+a+" "+b, "mute "+a+" "+b, "heal"))
}

func (g *generator) crash() {
	name, how := g.upNode(), g.pick("crash", "crash", "fail-write", "stop")
	g.down[name] = how == "stop"
	g.say("%s %s", name, how)
}

func (g *generator) slowDown() {
	g.say("%s %s", g.upNode(), g.pick("pause work", "pause log", "pause store", "resume", "resume"))
}

func (g *generator) skew() { g.say("%s clock %s", g.anyNode(), g.pick("-1h", "-2s", "0s", "2s", "1h")) }

func (g *generator) lateTable() {
	name := g.upNode()
	if !g.opened[name] {
		g.opened[name] = true
		g.say("%s open late", name)
	}
	g.say("%s %s table=late", name, g.pick("add x", "add y", "remove x"))
}

func (g *generator) loseData() {
	name, how := g.upNode(), g.pick("wipe", "lose-log", "restore", "restore")
	if how == "restore" && !g.backedUp[name] {
		g.backedUp[name], how = true, "backup"
	}
	g.say("%s %s", name, how)
}

func (g *generator) losePage() {
	name := g.upNode()
	g.say("%s checkpoint\nrun 20ms\n%s lose-page", name, name)
}

func (g *generator) leave() { g.say("%s leave %s", g.upNode(), g.anyNode()) }
