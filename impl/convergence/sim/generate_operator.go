package sim

import "strings"

// operate ends a script with an operator's commands, mixed with more of its ordinary
// moves. It also switches on ready=on, so that nodes wait for their catch-up as real ones do.
func (g *generator) operate(ordinary []func()) {
	first, rest, _ := strings.Cut(g.text.String(), "\n")
	if !strings.Contains(first, "memory=on") && g.chance(30) {
		first += " memory=on" // only there can a rolling restart lose anything
	}
	g.text.Reset()
	g.line("%s ready=on\n%s", first, rest)
	commands := []func(){g.rollNow, g.rollAtRest, g.replaceDisk, g.leaveWithStaleRoster, g.leaveAll, g.mistype, g.twin, g.slowLinks}
	for range 1 + g.IntN(3) {
		commands[g.IntN(len(commands))]()
		for range g.IntN(5) {
			ordinary[g.IntN(len(ordinary))]()
		}
	}
}

func (g *generator) healAndWait() {
	g.line("settle")
	clear(g.down)
}

func (g *generator) rollNow() { g.line("roll") }

// rollAtRest is a rolling restart of a converged cluster. It changes addresses only on a sound
// network: nodes that all move while they are cut off could never find each other again.
func (g *generator) rollAtRest() {
	g.healAndWait()
	if g.chance(50) {
		g.line("roll flags=off move=on")
		return
	}
	g.write()
	if g.chance(50) {
		g.partition()
	}
	g.slowLinks()
	g.line("roll %s", g.pick("", "flags=off"))
}

// replaceDisk may also kill the node midway through its catch-up.
func (g *generator) replaceDisk() {
	name := g.anyNode()
	g.healAndWait()
	g.line("%s wipe", name)
	for range g.IntN(3) {
		g.line("run %s\n%s crash", g.pick("3ms", "100ms", "600ms"), name)
	}
	g.line("%s remove x", name)
}

// leaveWithStaleRoster removes a dead node at one that missed its last starts.
func (g *generator) leaveWithStaleRoster() {
	remover, dead := g.upNode(), g.upNode()
	if remover == dead {
		return
	}
	g.line("isolate %s", remover)
	for range 1 + g.IntN(3) {
		if g.chance(30) {
			g.line("%s leave %s\nrun 100ms", dead, dead)
		}
		g.line("%s crash\nrun 250ms", dead)
	}
	g.line("%s stop\n%s leave %s\nheal\nrun 1s", dead, remover, dead)
	g.down[dead] = true
}

// leaveAll is a shutdown under automatic leave, and a start that lists nobody.
func (g *generator) leaveAll() {
	g.healAndWait()
	for _, name := range g.nodes {
		g.line("%s leave %s", name, name)
	}
	g.line("run 250ms")
	for _, name := range g.nodes {
		g.line("%s start flags=off", name)
	}
}

func (g *generator) mistype() { g.line("%s mistype\nrun 1s", g.upNode()) }

func (g *generator) twin() { g.line("%s twin", g.upNode()) }

func (g *generator) slowLinks() {
	g.line("weather latency=20ms bandwidth=%s", g.pick("1000", "4000", "50000"))
}
