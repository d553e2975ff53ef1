package convergence

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/tidemark-project/tidemark/impl/db"
	"github.com/tidemark-project/tidemark/internal/testcluster"
	"github.com/tidemark-project/tidemark/linearizability"
)

type cell struct {
	table db.TableInfo
	key   string
}

type request struct {
	replica string
	cell    cell
	op      linearizability.Op
	pause   time.Duration // before it
}

// plan is the size of a history.
type plan struct {
	cells         []cell
	rounds        int
	writes, reads int           // of one client in one round
	pause         time.Duration // at most, between a client's calls
	truncation    time.Duration // the longest wait for the replicas to truncate, before a wipe
	watched       bool          // a further client reads each round's hot cell all the time
	roaming       bool          // each client is a session, and picks a replica for each call
	room          map[cell]int  // the writes that each cell may still take; nil for any number
}

// longPlan is for a history that records deliveries.
func longPlan() plan {
	p := plan{rounds: 5, writes: 4, reads: 6, pause: 3 * time.Millisecond, truncation: 300 * time.Millisecond, watched: true}
	for _, key := range []string{"j", "k", "l"} {
		for _, table := range durableTables() {
			p.cells = append(p.cells, cell{table, key})
		}
	}
	// This cell is listed several times so that it is picked often. Both sides of a partition then write
	// enough to truncate, and have to merge snapshots.
	p.cells = append(p.cells, slices.Repeat([]cell{{registrySets, "j"}}, 5)...)
	return p
}

// smallPlan is for a history that records only calls, as of a black box.
// Its cells share a key, and so a shard.
func smallPlan(key string) plan {
	const conflicts = 8 // the search grows exponentially with the writes to one cell
	p := plan{rounds: 2, writes: 1, reads: 2, pause: 3 * time.Millisecond, truncation: 300 * time.Millisecond, room: map[cell]int{}}
	for _, table := range durableTables() {
		p.cells = append(p.cells, cell{table, key})
		p.room[cell{table, key}] = conflicts
	}
	return p
}

// roamingPlan is smallPlan for sessions. They read more, since only a read shows what a replica lacked.
func roamingPlan(key string) plan {
	p := smallPlan(key)
	p.roaming, p.reads = true, 4
	return p
}

// clients is how many call at once, two for each replica.
var clients = 2 * len(testcluster.Names)

func pick[T any](random *rand.Rand, choices []T) T { return choices[random.IntN(len(choices))] }

// scripts returns what each client does in a round. All begin at once on the hot
// cell, so that calls overlap, and they return to it often, so that writes conflict.
func (p plan) scripts(random *rand.Rand, round int, hot cell) [][]request {
	scripts := make([][]request, clients)
	for client := range scripts {
		for i, turn := range random.Perm(p.writes + p.reads) {
			r := request{cell: hot, op: linearizability.Op{Kind: linearizability.Read}}
			if i > 0 {
				r.pause = time.Duration(random.Int64N(int64(p.pause)))
				if random.IntN(2) == 0 {
					r.cell = pick(random, p.cells)
				}
			}
			if turn < p.writes {
				r.cell = p.reserveWrite(random, r.cell)
				r.op = randomWrite(r.cell.table.Type, random, fmt.Sprintf("v%d.%d.%d", round, client, i))
			}
			r.replica = testcluster.Names[client%len(testcluster.Names)]
			if p.roaming {
				r.replica, r.op.Session = pick(random, testcluster.Names), fmt.Sprint("s", client)
			}
			scripts[client] = append(scripts[client], r)
		}
	}
	return scripts
}

// reserveWrite returns c, or another cell if c may take no more writes.
func (p plan) reserveWrite(random *rand.Rand, c cell) cell {
	if p.room != nil {
		for p.room[c] == 0 {
			c = pick(random, p.cells)
		}
		p.room[c]--
	}
	return c
}
