package sim

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidemark-project/tidemark/impl/convergence/cell"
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
	moves := []func(){g.write, g.write, g.write, g.write, g.passTime, g.passTime, g.passTime, g.sync, g.sync, g.maintain}
	for _, fault := range []func(){
		g.partition, g.partition, g.crash, g.shortRuns, g.slowDown, g.skew, g.lateTable, g.wrongTable, g.badClock, g.wait, g.race, g.race,
	} {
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
	g.rebootstraps = !g.healthy && g.chance(35)
	g.cluster()
	for range 8 + g.IntN(40) {
		moves[g.IntN(len(moves))]()
	}
	if g.rebootstraps {
		g.rebootstrap()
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

// generator writes a script. Its moves are methods, each of which adds a few lines.
type generator struct {
	world.Chooser
	text    strings.Builder
	nodes   []string
	healthy bool // the script loses no data, and changes no membership
	// rebootstraps is set if the script goes on to force a snapshot.
	rebootstraps bool

	// What the script so far has done to each node.
	down     map[string]bool
	backedUp map[string]bool
	opened   map[string]bool   // the table "late"
	disputed map[string]string // the command that it writes to the table "disputed" with
}

func (g *generator) line(format string, args ...any) { fmt.Fprintf(&g.text, format+"\n", args...) }

func (g *generator) chance(percent int) bool { return g.IntN(100) >= 100-percent }

func (g *generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g *generator) anyNode() string { return g.pick(g.nodes...) }

// upNode picks a node, and starts it if it is down.
func (g *generator) upNode() string {
	name := g.anyNode()
	if g.down[name] {
		delete(g.down, name)
		g.line("%s start", name)
	}
	return name
}

func (g *generator) cluster() {
	g.nodes = strings.Fields(g.pick("a b c", "a b c", "a b c", "a b c", "a b c d", "a b c d e"))
	specs := slices.Clone(g.nodes)
	for i, name := range g.nodes {
		if !g.healthy && g.chance(15) {
			first := g.pick("late", "late", "standalone", "standalone", "unlisted")
			specs[i] = name + ":" + first
			g.down[name] = first == "late"
		}
	}
	if !g.healthy && g.chance(25) {
		specs = append(specs, "memory=on", g.pick("", "retention=1", "retention=3", "max-age=500ms"))
	}
	message := g.pick("", "", "message=100")
	if g.rebootstraps {
		message = "message=40" // so that copying a snapshot takes many steps
	}
	g.line("cluster %s overlap=on seed=%d peers=1 %s", strings.Join(specs, " "), g.IntN(1<<16), strings.Join([]string{
		g.pick("", "push=off"),
		g.pick("", "guided=off"),
		g.pick("", "", "budget=1", "budget=3"),
		g.pick("", "", "fanout=4"),
		message,
		g.pick("", "", "slice=1"),
		g.pick("", "archive=small", "archive=small"),
		g.pick("", "", "", "unsaved=600"),
		g.pick("", "disk=5ms", "disk=60ms"),
		g.pick("", "lag=2ms", "lag=30ms"),
		g.pick("", "pin=1s window=3s"),
		g.pick("", "", "", "", "", "", "", "shards=2 slots=1"),
	}, " "))
	g.line("weather %s %s %s", g.pick("latency=2ms", "latency=20ms straggle=5", "latency=100ms"),
		g.pick("", "", "loss=5", "loss=20"), g.pick("", "duplicate=10"))
}

func (g *generator) write() {
	name, element := g.upNode(), g.pick("x", "y", "z")
	key := g.pick("", "", "", "key=j")
	like := cell.Set
	var command string
	switch g.IntN(12) {
	case 0, 1, 2, 3:
		command = "add " + element
	case 4, 5:
		command = "remove " + element
	case 6:
		command = "batch +" + element + " " + g.pick("-x", "+y", "-z")
	case 7:
		like, command = cell.Register, g.pick("put x", "put y", "clear")
	case 8, 9:
		like, command = cell.Counter, fmt.Sprint("increment ", g.IntN(9)-2)
	default:
		like, command = cell.Map, "fields "+g.pick("f:"+element, "f:"+element, "-f", "g:"+element+" -f", "f:x g:y")
	}
	g.line("%s %s %s %s", name, command, key, g.tableLike(like))
}

// tableLike picks the table of any type with the same shape, and returns the option that names it.
func (g *generator) tableLike(usual cell.Type) string {
	kinds := slices.DeleteFunc(cell.Types(), func(t cell.Type) bool { return shapeOf(t) != shapeOf(usual) })
	if len(kinds) == 1 {
		return ""
	}
	return "table=" + kinds[g.IntN(len(kinds))].String()
}

func (g *generator) passTime() {
	g.line("run %s", g.pick("3ms", "20ms", "100ms", "250ms", "250ms", "1s"))
}

func (g *generator) sync() { g.line("%s sync %s", g.upNode(), g.anyNode()) }

func (g *generator) wait() {
	g.write()
	g.line("%s wait %s", g.upNode(), g.pick("all", "all", "applied", "1", "2", "3"))
}

func (g *generator) maintain() { g.line("%s %s", g.upNode(), g.pick("compact", "checkpoint")) }

func (g *generator) partition() {
	a, b := g.anyNode(), g.anyNode()
	g.line("%s", g.pick("isolate "+a, "cut "+a+" "+b, "mute "+a+" "+b, "heal"))
}

func (g *generator) crash() {
	name, how := g.upNode(), g.pick("crash", "crash", "fail-write", "stop")
	g.down[name] = how == "stop"
	g.line("%s %s", name, how)
}

// shortRuns leaves a few finished origins behind, for the archives.
func (g *generator) shortRuns() {
	name := g.upNode()
	for range 1 + g.IntN(3) {
		g.line("%s add %s\nrun %s\n%s crash", name, g.pick("x", "y", "z"), g.pick("20ms", "600ms"), name)
	}
}

func (g *generator) slowDown() {
	g.line("%s %s", g.upNode(), g.pick("pause work", "pause log", "pause store", "resume", "resume"))
}

func (g *generator) skew() {
	g.line("%s clock %s", g.anyNode(), g.pick("-1h", "-2s", "0s", "2s", "1h"))
}

func (g *generator) lateTable() {
	name := g.upNode()
	if !g.opened[name] {
		g.opened[name] = true
		g.line("%s open late", name)
	}
	g.line("%s %s table=late", name, g.pick("add x", "add y", "remove x"))
}

func (g *generator) loseData() {
	name, how := g.upNode(), g.pick("wipe", "lose-log", "restore", "restore")
	if how == "restore" && !g.backedUp[name] {
		g.backedUp[name] = true
		how = "backup"
	}
	g.line("%s %s", name, how)
}

func (g *generator) losePage() {
	name := g.upNode()
	g.line("%s checkpoint\nrun 20ms\n%s lose-page", name, name)
}

func (g *generator) leave() { g.line("%s leave %s", g.upNode(), g.anyNode()) }

// wrongTable has a node open the table "disputed" with a type of its own
// choosing, and write to it ahead of a write to a table that all share.
func (g *generator) wrongTable() {
	name := g.upNode()
	if g.disputed[name] == "" {
		kinds := cell.Types()
		kind := kinds[g.IntN(len(kinds))]
		g.disputed[name] = rules[shapeOf(kind)].example
		g.line("%s open disputed type=%s", name, kind)
	}
	g.line("%s %s table=disputed", name, g.disputed[name])
	g.line("%s add %s", name, g.pick("x", "y", "z"))
	if !g.healthy && g.chance(30) {
		g.passTime()
		g.line("%s roll-back", name)
		delete(g.disputed, name)
		delete(g.opened, name)
		delete(g.backedUp, name)
	}
}

// badClock makes one write under an absurd clock, and then two puts that may be concurrent.
func (g *generator) badClock() {
	name := g.upNode()
	g.line("%s clock %s", name, g.pick("87600h", "87600h", "-87600h", "-600000h", "2000000h"))
	g.line("%s %s", name, g.pick("add x", "put x"))
	g.line("%s clock 0s", name)
	for _, value := range []string{"x", "y"} {
		g.passTime()
		g.line("%s put %s", g.upNode(), value)
	}
}

func (g *generator) damageCells() {
	name := g.upNode()
	g.line("run %s\n%s %s", g.pick("20ms", "1s", "2s"), name, g.pick("damage flip", "damage drop", "lose-origin"))
}
