package tracecheck

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tidemark-project/tidemark/tla"
)

// outsider writes a trace of Convergence that logs nothing but frontiers and cells.
// Each replica's origin is its number, and every write puts 7 at the element of that number.
type outsider []string

func operation(origin int, after string) string {
	return fmt.Sprintf(`{"hlc":%d,"origin":%[1]d,"seq":1,"level":0,"table":"t","key":0,"touches":{"$set":[%[1]d]},`+
		`"puts":{"$set":[[%[1]d,7]]},"context":{"$set":[]},"after":{"$set":[%s]}}`, origin, after)
}

func (o outsider) step(format string, args ...any) outsider {
	return append(slices.Clone(o), fmt.Sprintf(format, args...))
}

func (o outsider) fold(r, origin int, op string) outsider {
	return o.step(`{"action":"Fold","args":["r%d",%s],"change":[{"at":["replica","r%[1]d","frontier",%[3]d],"to":1},`+
		`{"at":["replica","r%[1]d","cells"],"add":[{"table":"t","key":0,"element":%[3]d,"value":7,"origin":%[3]d,"seq":1}]}]}`, r, op, origin)
}

func (o outsider) write(r int, op string) outsider {
	return o.step(`{"action":"Write","args":["r%d",%s]}`, r, op).step(`{"action":"Persist","args":["r%d",1]}`, r).fold(r, r, op)
}

func (o outsider) deliver(from, to int, op string) outsider {
	message := fmt.Sprintf(`{"type":"push","from":"r%d","to":"r%d","ops":{"$set":[%s]}}`, from, to, op)
	return o.step(`{"action":"Push","args":["r%d",null,{"$set":[%s]}],"send":[%s]}`, from, op, message).
		step(`{"action":"ReceivePush","recv":%s}`, message).step(`{"action":"Persist","args":["r%d",1]}`, to).fold(to, from, op)
}

func TestAnOutsidersTraceOfConvergence(t *testing.T) {
	var start outsider
	for r := 1; r <= 3; r++ {
		start = start.step(`{"action":"RegisterTable","args":["r%d","t"]}`, r)
		start = start.step(`{"action":"Join","args":["r%d","r%d"]}`, r, r%3+1).step(`{"action":"Join","args":["r%d","r%d"]}`, r, (r+1)%3+1)
	}
	// Replica 3 applies two writes. In chain the second had seen the first, and in fork it had not.
	first, dependent, concurrent := operation(1, ""), operation(2, "[1,1]"), operation(2, "")
	start = start.write(1, first).deliver(1, 3, first)
	chain := start.deliver(1, 2, first).write(2, dependent).deliver(2, 3, dependent)
	fork := start.write(2, concurrent).deliver(2, 3, concurrent)

	expect := func(steps outsider, says string) verdict {
		const header = `"spec":"Convergence","constants":{"Replica":{"$set":["r1","r2","r3"]}},"logged":["replica.*.frontier","replica.*.cells"]`
		return verdict{traceOf(t, header, steps...), says}
	}
	const read, readElement = `{"action":"Read","args":["r3","t",0,{"$set":[%s]}]}`, `{"action":"ReadElement","args":["r3","t",0,%d,{"$set":[%s]}]}`
	wrongCell := slices.Clone(start)
	wrongCell[len(start)-1] = strings.Replace(start[len(start)-1], `"value":7`, `"value":8`, 1)
	verdicts := map[string]verdict{
		"all that advanced":           expect(fork.write(3, operation(3, "[1,1],[2,1]")), ""),
		"more than the heads":         expect(chain.write(3, operation(3, "[1,1],[2,1]")), ""),
		"a transitive reduction":      expect(chain.write(3, operation(3, "[2,1]")), ""),
		"a concurrent write left out": expect(fork.write(3, operation(3, "[2,1]")), "AlreadyAwaited"),
		"the later write left out":    expect(chain.write(3, operation(3, "[1,1]")), "AlreadyAwaited"),
		"a write that it never saw":   expect(fork.write(3, operation(3, "[1,1],[2,2]")), "Covers"),
		"the write itself":            expect(fork.write(3, operation(3, "[1,1],[2,1],[3,1]")), "dot[2] < op.seq"),
		"a whole version vector": expect(fork.write(3, operation(3, "[1,1],[2,1]")).step(`{"action":"Write","args":["r3",%s]}`,
			strings.NewReplacer(`"seq":1`, `"seq":2`, `"hlc":3`, `"hlc":4`).Replace(operation(3, "[1,1],[2,1],[3,1]"))), ""),
		"an origin that is in use": expect(start.step(`{"action":"Write","args":["r2",%s]}`, concurrent).
			step(`{"action":"Write","args":["r3",%s]}`, strings.Replace(dependent, `"hlc":2`, `"hlc":3`, 1)), "OriginsAreNew"),
		"a wrong cell":        expect(wrongCell, "replica.r3.cells{member}.value"),
		"a read":              expect(fork.step(read, "[1,7],[2,7]").step(readElement, 2, "7").step(readElement, 3, ""), ""),
		"a stale read":        expect(fork.step(read, "[1,7]"), "seen = Contents"),
		"a wrong element":     expect(fork.step(readElement, 2, ""), "ReadElement"),
		"outside Next's sets": expect(start.step(`{"action":"Write","args":["r2",%s]}`, strings.Replace(concurrent, `"level":0`, `"level":-1`, 1)), `op \in Operation`),
	}
	onEachEngine(t, func(t *testing.T, opts Options) { requireVerdicts(t, New(tla.Files), opts, verdicts) })
}
