package sim

import "fmt"

// openings are the steps that begin a short window, in which another step may race.
var openings = []string{
	"Write", "Checkpoint", "ReceivePush", "Answer", "ReceiveReport", "ReceivePages", "Integrate", "CapRound", "Compact",
	"Retain", "Recover", "LoseCells", "LosePages", "ReceiveRefusal", "Rebuild",
}

// snapshotOpenings are the same for the steps of a re-bootstrap.
var snapshotOpenings = []string{
	"RequestSnapshot", "BeginSnapshot", "BeginSnapshot", "BeginSnapshot", "SendSnapshot", "Install", "Install", "MergeInstall",
}

// race lets a few commands wait for the next such step of any node.
func (g *generator) race() { g.raceWith(g.pick(openings...)) }

func (g *generator) raceWith(opening string) {
	command := g.racingCommand()
	g.line("when %s %s", opening, command)
	for range g.IntN(3) {
		g.line("then %s %s", g.pick("Fold", "Fold", "Persist", "Checkpoint", "CheckpointDone", "Resume"), g.racingCommand())
	}
}

func (g *generator) racingCommand() string {
	commands := []string{
		"add z", "add z", "remove x", "remove z", "checkpoint", "checkpoint", "compact", "crash", "fail-write",
		"pause log", "pause store", "pause work", "pause work", "resume", "sync " + g.anyNode(),
	}
	if !g.healthy && g.chance(25) {
		commands = []string{"wipe", "lose-log", "lose-page", "damage drop", "leave " + g.anyNode()}
	}
	return g.pick(commands...)
}

// rebootstrap makes one or two nodes need a snapshot, and races with the steps that follow.
func (g *generator) rebootstrap() {
	g.line("%s add p q r s t u v w x y z", g.upNode())
	g.healAndWait()
	for range 1 + g.IntN(2) {
		name := g.anyNode()
		g.line("%s", g.pick(name+" wipe", name+" damage drop", fmt.Sprintf("%s wipe\n%[1]s add y", name)))
	}
	switch g.IntN(3) {
	case 0: // the source writes and checkpoints while it copies its cells
		g.line("when BeginSnapshot %s\nthen Fold checkpoint", g.pick("add zz", "remove z"))
	case 1: // its checkpoint is under way when the request comes
		for _, name := range g.nodes {
			g.line("%[1]s pause store\n%[1]s batch -p +zz\nwhen %[1]s:BeginSnapshot resume", name)
		}
		g.line("run 3s")
		for _, name := range g.nodes {
			g.line("%s resume", name)
		}
	}
	for range 1 + g.IntN(3) {
		g.raceWith(g.pick(snapshotOpenings...))
	}
	for range 4 {
		g.line("run %s", g.pick("500ms", "1s"))
		moves := []func(){g.write, g.write, g.write, g.losePage, g.slowDown, g.maintain}
		moves[g.IntN(len(moves))]()
	}
}
