package sim

import "strings"

// operate goes on from a script's faults with an operator's commands, among more
// of its ordinary moves, and has the nodes wait for their catch-up as real ones do.
func (g *generator) operate(ordinary []func()) {
	first, rest, _ := strings.Cut(g.text.String(), "\n")
	if !strings.Contains(first, "memory=on") && g.chance(30) {
		first += " memory=on" // only there can a rolling restart lose anything
	}
	g.text.Reset()
	g.say("%s ready=on\n%s", first, rest)
	commands := []func(){g.rollNow, g.rollAtRest, g.replaceDisk, g.leaveOnStaleNews, g.leaveAll, g.mistype, g.twin, g.slowLinks}
	for range 1 + g.IntN(3) {
		commands[g.IntN(len(commands))]()
		for range g.IntN(5) {
			ordinary[g.IntN(len(ordinary))]()
		}
	}
}

func (g *generator) saySettle() {
	g.say("settle")
	clear(g.down)
}

func (g *generator) rollNow() { g.say("roll") }

// rollAtRest moves nodes only over a sound network, since nodes that all move unheard cannot meet again.
func (g *generator) rollAtRest() {
	g.saySettle()
	if g.chance(50) {
		g.say("roll flags=off move=on")
		return
	}
	g.write()
	if g.chance(50) {
		g.partition()
	}
	g.slowLinks()
	g.say("roll %s", g.pick("", "flags=off"))
}

// replaceDisk may also kill the node midway through its catch-up.
func (g *generator) replaceDisk() {
	name := g.anyNode()
	g.saySettle()
	g.say("%s wipe", name)
	for range g.IntN(3) {
		g.say("run %s\n%s crash", g.pick("3ms", "100ms", "600ms"), name)
	}
	g.say("%s remove x", name)
}

// leaveOnStaleNews removes a dead node at one that missed its last starts.
func (g *generator) leaveOnStaleNews() {
	remover, dead := g.upNode(), g.upNode()
	if remover == dead {
		return
	}
	g.say("isolate %s", remover)
	for range 1 + g.IntN(3) {
		if g.chance(30) {
			g.say("%s leave %s\nrun 100ms", dead, dead)
		}
		g.say("%s crash\nrun 250ms", dead)
	}
	g.say("%s stop\n%s leave %s\nheal\nrun 1s", dead, remover, dead)
	g.down[dead] = true
}

// leaveAll is a shutdown under automatic leave, and a start that lists nobody.
func (g *generator) leaveAll() {
	g.saySettle()
	for _, name := range g.nodes {
		g.say("%s leave %s", name, name)
	}
	g.say("run 250ms")
	for _, name := range g.nodes {
		g.say("%s start flags=off", name)
	}
}

func (g *generator) mistype() { g.say("%s mistype\nrun 1s", g.upNode()) }

func (g *generator) twin() { g.say("%s twin", g.upNode()) }

func (g *generator) slowLinks() {
	g.say("weather latency=20ms bandwidth=%s", g.pick("1000", "4000", "50000"))
}
