package tracecheck

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/check/internal/eval"
	"github.com/tidemark-project/tidemark/check/trace"
)

const (
	leaseDir    = "testdata/lease"
	leaseHeader = `"spec":"Lease","constants":{"Node":{"$set":["a","b"]},"Nil":"nil","MaxTime":1000000000},"logged":["holder"]`
	twoPhaseDir = "testdata/two-phase"
)

func grant(node string) string {
	return fmt.Sprintf(`{"action":"Grant","args":[%q],"change":[{"at":["holder"],"to":%[1]q}]}`, node)
}

const expire = `{"action":"Expire","change":[{"at":["holder"],"to":"nil"}]}`

func TestSilentStepsAreFilledIn(t *testing.T) {
	leases := New(os.DirFS(leaseDir))
	onEachEngine(t, func(t *testing.T, opts Options) {
		opts.Silent = []string{"Tick"}
		requireVerdicts(t, leases, opts, map[string]verdict{
			"notick":        {readFiles(t, leaseDir, "notick"), ""},
			"steal":         {readFiles(t, leaseDir, "steal"), "steal.ndjson:3: Grant"},
			"endless ticks": {traceOf(t, leaseHeader, slices.Repeat([]string{grant("a"), expire}, 100)...), ""},
		})

		// A silent step may change a logged variable, and each line still gives its value.
		opts.Silent = []string{"Tick", "Expire"}
		short := strings.Replace(leaseHeader, "1000000000", "5", 1)
		requireVerdicts(t, leases, opts, map[string]verdict{
			"an expiry":       {traceOf(t, short, grant("a"), grant("b")), ""},
			"too many":        {traceOf(t, short, slices.Repeat([]string{grant("a")}, 7)...), "run:8: Grant"},
			"an unlogged one": {traceOf(t, short, grant("a"), `{"action":"Grant","args":["b"]}`), `logged    "a"`},
		})
	})
}

func TestAModuleDeclaresItsSilentActions(t *testing.T) {
	lease, err := os.ReadFile(leaseDir + "/Lease.tla")
	require.NoError(t, err)
	check := func(declared string) (*Result, error) {
		files := inline("TraceLease.tla", "EXTENDS Lease\nSilentActions == "+declared, "TraceLease.cfg", "INIT Init")
		files["Lease.tla"] = &fstest.MapFile{Data: lease}
		return New(files).Check(t.Context(), Options{}, readFiles(t, leaseDir, "notick")...)
	}
	result, err := check(`{"Tick"}`)
	require.NoError(t, err)
	assert.Nil(t, result.Fault())
	assert.Equal(t, 2, result.Silent)
	assert.Equal(t, map[string]int{"Grant": 1, "Expire": 1}, result.Actions)
	assert.Equal(t, []string{"Tick"}, result.Unchecked.Silent)

	_, err = check(`{"Tock"}`)
	assert.ErrorContains(t, err, `SilentActions names "Tock"`)
}

func TestLengthAloneDoesNotExhaustTheSearch(t *testing.T) {
	long := traceOf(t, leaseHeader, slices.Repeat([]string{grant("a"), expire}, 1000)...)
	requireVerdicts(t, New(os.DirFS(leaseDir)), Options{Silent: []string{"Tick"}, MaxStates: 10}, map[string]verdict{"long": {long, ""}})
}

func TestASearchAtItsBoundIsIncomplete(t *testing.T) {
	many := New(inline("Many.tla", "EXTENDS Naturals\nVARIABLE x\nInit == x = 0\nNext == \\E d \\in 0..9 : x' = 10 * x + d", "Many.cfg", "INIT Init"))
	onEachEngine(t, func(t *testing.T, opts Options) {
		var incomplete *IncompleteError
		opts.MaxStates, opts.Silent = 500, []string{"Tick"}
		_, err := New(os.DirFS(leaseDir)).Check(t.Context(), opts, traceOf(t, leaseHeader, grant("a"), grant("b"))...)
		require.ErrorAs(t, err, &incomplete)
		assert.Equal(t, 3, incomplete.Line)
	})
	var incomplete *IncompleteError
	_, err := many.Check(t.Context(), Options{MaxStates: 500}, traceOf(t, `"spec":"Many"`, slices.Repeat([]string{`{"action":"Next"}`}, 4)...)...)
	require.ErrorAs(t, err, &incomplete)
	assert.Equal(t, 4, incomplete.Line)
}

func TestFilesWithoutMessagesAreOrderedByASearch(t *testing.T) {
	const header = `"spec":"TwoPhase","logged":["rmState","tmState"]` // RM comes from the configuration, as model values
	aborts := traceOf(t, header, `{"action":"RMChooseToAbort","args":[{"$model":"r2"}],"change":[{"at":["rmState","r2"],"to":"aborted"}]}`)
	lies := traceOf(t, header, `{"action":"RMPrepare","args":["r2"],"change":[{"at":["rmState","r2"],"to":"aborted"}]}`)
	verdicts := map[string]verdict{
		"one file":       {readFiles(t, twoPhaseDir, "one"), ""},
		"model values":   {aborts, ""},
		"a missing file": {readFiles(t, twoPhaseDir, "tm", "r1"), "tm.ndjson:3: TMRcvPrepared"},
		"no vote":        {append(readFiles(t, twoPhaseDir, "tm", "r1"), aborts...), "also refused here: testdata/two-phase/r1.ndjson:3"},
		"a wrong state":  {append(readFiles(t, twoPhaseDir, "tm", "r1"), lies...), "run:2: RMPrepare: the logged state differs"},
	}
	for _, order := range []string{"tm r1 r2", "tm r2 r1", "r1 tm r2", "r1 r2 tm", "r2 tm r1", "r2 r1 tm"} {
		verdicts[order] = verdict{readFiles(t, twoPhaseDir, strings.Fields(order)...), ""}
	}
	onEachEngine(t, func(t *testing.T, opts Options) { requireVerdicts(t, New(os.DirFS(twoPhaseDir)), opts, verdicts) })
}

var register = inline("Register.tla", `EXTENDS Naturals
VARIABLE x
Init == x = 0
Write(v) == x' = v
Read(v) == x = v /\ UNCHANGED x
Next == \E v \in Nat : Write(v) \/ Read(v)
NeverFallsFrom9 == [][x = 9 => x' = 9]_x`, "Register.cfg", "INIT Init NEXT Next PROPERTY NeverFallsFrom9")

func registerFiles(scripts [][]trace.Step) []trace.File {
	var files []trace.File
	for i, script := range scripts {
		files = append(files, trace.InMemory(fmt.Sprint("client", i), trace.Header{Spec: "Register"}, script))
	}
	return files
}

func access(action string, v int) trace.Step {
	return trace.Step{Action: action, Args: []trace.Value{trace.Int(v)}}
}

// sequentiallyConsistent tries every interleaving.
func sequentiallyConsistent(x int64, scripts [][]trace.Step) bool {
	done := true
	for i, script := range scripts {
		if len(script) == 0 {
			continue
		}
		done = false
		rest := slices.Clone(scripts)
		rest[i] = script[1:]
		v := script[0].Args[0].Int()
		if (script[0].Action == "Write" || v == x) && sequentiallyConsistent(v, rest) {
			return true
		}
	}
	return done
}

func TestTheSearchAgreesWithTryingEveryOrder(t *testing.T) {
	checker, random, outcomes := New(register), rand.New(rand.NewPCG(1, 2)), map[bool]int{}
	for range 300 {
		scripts := make([][]trace.Step, 3)
		for i := range scripts {
			for range 3 {
				scripts[i] = append(scripts[i], access([]string{"Read", "Write"}[random.IntN(2)], random.IntN(3)))
			}
		}
		result, err := checker.Check(t.Context(), Options{}, registerFiles(scripts)...)
		require.NoError(t, err)
		require.Equal(t, sequentiallyConsistent(0, scripts), result.Accepted(), scripts)
		outcomes[result.Accepted()]++
	}
	assert.Greater(t, min(outcomes[true], outcomes[false]), 50)
}

func TestAViolationCountsOnlyIfNoOrderAvoidsIt(t *testing.T) {
	onEachEngine(t, func(t *testing.T, opts Options) {
		requireVerdicts(t, New(register), opts, map[string]verdict{
			"avoidable":   {registerFiles([][]trace.Step{{access("Write", 9)}, {access("Write", 1), access("Write", 2)}}), ""},
			"unavoidable": {registerFiles([][]trace.Step{{access("Write", 9)}, {access("Read", 9), access("Write", 2)}}), "NeverFallsFrom9 is violated"},
		})
	})
}

var counters = inline("Counters.tla", `EXTENDS Naturals
CONSTANTS Node, On, Off, count
VARIABLES node, net
vars == <<node, net>>
Init == node = [n \in Node |-> [count |-> 0, power |-> Off, spare |-> 0]] /\ net = 0
Count(n) == node' = [node EXCEPT ![n].count = @ + 1, ![n].spare = @ + 2] /\ net' = net + 1
Start(n) == node' = [node EXCEPT ![n].power = On] /\ UNCHANGED net
Next == \E n \in Node : Count(n) \/ Start(n)
Spec == Init /\ [][Next]_vars /\ WF_vars(Next)
Bounded == net < 2
Starts == <>(\E n \in Node : node[n].power = On)
NetIsSmall == net < 4`,
	"Counters.cfg", `SPECIFICATION Spec CONSTANTS Node = {n1, n2} On = On Off = Off count = count
CONSTRAINT Bounded PROPERTY Starts INVARIANT NetIsSmall`)

func countTo(n int) string {
	return fmt.Sprintf(`{"action":"Count","change":[{"at":["node","n1","count"],"to":%d}]}`, n)
}

const countsHeader = `"spec":"Counters","logged":["node.*.count","node.*.power"]`

func TestSomeFieldsOfAVariableAreLogged(t *testing.T) {
	onEachEngine(t, func(t *testing.T, opts Options) {
		requireVerdicts(t, New(counters), opts, map[string]verdict{
			"right":            {traceOf(t, countsHeader, countTo(1), countTo(2)), ""},
			"a whole record":   {traceOf(t, countsHeader, `{"action":"Start","change":[{"at":["node","n2"],"to":{"count":0,"power":"On"}}]}`), ""},
			"a wrong field":    {traceOf(t, countsHeader, countTo(2)), "node[n1].count\n    expected  1\n    logged    2"},
			"a missing change": {traceOf(t, countsHeader, `{"action":"Start","args":["n2"]}`), "node[n2].power"},
			"a missing field":  {traceOf(t, countsHeader, `{"action":"Start","change":[{"at":["node","n2"],"to":{"power":"On"}}]}`), "logged    nothing"},
			"an ordinary net":  {traceOf(t, `"spec":"Counters","logged":["net"]`, `{"action":"Count","change":[{"at":["net"],"to":2}]}`), "expected  1"},
			"an invariant":     {traceOf(t, countsHeader, countTo(1), countTo(2), countTo(3), countTo(4)), "run:5: Count: NetIsSmall is violated"},
		})
	})
	for want, run := range map[string][]trace.File{
		"run:2: a change gives node[n1].spare": traceOf(t, countsHeader, `{"action":"Count","change":[{"at":["node","n1","spare"],"to":2}]}`),
		"run:2: a change gives node[n2].spare": traceOf(t, countsHeader, `{"action":"Count","change":[{"at":["node","n2"],"to":{"spare":2}}]}`),
		`run:1: node has no field "cuont"`:     traceOf(t, `"spec":"Counters","logged":["node.*.cuont"]`, `{"action":"Count"}`),
	} {
		_, err := New(counters).Check(t.Context(), Options{}, run...)
		assert.ErrorContains(t, err, want)
	}
}

func TestAModelsOwnConfigurationIsEnough(t *testing.T) {
	result, err := New(counters).Check(t.Context(), Options{}, traceOf(t, countsHeader, countTo(1), countTo(2), countTo(3))...)
	require.NoError(t, err)
	require.Nil(t, result.Fault())
	assert.Equal(t, Unchecked{
		Variables: []string{"net"}, Partial: []string{"node"}, Arguments: []string{"Count"}, Actions: []string{"Start"},
		Liveness: []string{"Starts"}, Constraints: []string{"Bounded"},
	}, result.Unchecked)
}

func TestAHeaderReplacesAnOverrideAndALibrarySuppliesModules(t *testing.T) {
	library := eval.Dir{FS: inline("Steps.tla", "CONSTANT Size\nVARIABLE x\nPut(n) == x' = n\nNext == \\E n \\in Size : Put(n)"), Path: "."}
	checker := New(inline("M.tla", "EXTENDS Steps\nInit == x = 0\nSmall == {1}", "M.cfg", "INIT Init NEXT Next CONSTANT Size <- Small"), library)
	onEachEngine(t, func(t *testing.T, opts Options) {
		requireVerdicts(t, checker, opts, map[string]verdict{
			"the configuration's": {traceOf(t, `"spec":"M"`, `{"action":"Put","args":[2]}`), `n \in Size`},
			"the header's":        {traceOf(t, `"spec":"M","constants":{"Size":{"$set":[2]}}`, `{"action":"Put","args":[2]}`), ""},
		})
	})
}

func TestASpecificationMayLieInTheFolderOfItsName(t *testing.T) {
	files := fstest.MapFS{}
	for name, file := range inline("Lamp.tla", "VARIABLE x\nInit == x = 0\nLight == x' = 1\nDim == x' = 0\nNext == Light \\/ Dim", "Lamp.cfg", "INIT Init") {
		files["lamp/"+name] = file
	}
	actions, err := New(files).Actions("Lamp")
	require.NoError(t, err)
	assert.Equal(t, []string{"Light", "Dim"}, actions)

	// A module at the top comes first, and does not borrow the folder's configuration.
	files["Lamp.tla"] = files["lamp/Lamp.tla"]
	_, err = New(files).Actions("Lamp")
	assert.ErrorContains(t, err, "it needs Lamp.cfg")
}
