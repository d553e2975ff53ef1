package tracecheck

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/check/trace"
)

// inline holds files for a test, from pairs of a name and a text. A module gets its first and last lines.
func inline(pairs ...string) fstest.MapFS {
	files := fstest.MapFS{}
	for i := 0; i < len(pairs); i += 2 {
		name, text := pairs[i], pairs[i+1]
		if module, isModule := strings.CutSuffix(name, ".tla"); isModule {
			text = "---- MODULE " + module + " ----\n" + text + "\n====\n"
		}
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return files
}

// traceOf makes a closed trace. header holds the keys that follow "trace".
func traceOf(t *testing.T, header string, steps ...string) []trace.File {
	return []trace.File{lines{`{"trace":1,` + header + `}`, strings.Join(steps, "\n"), `{"end":true}`}.file(t)}
}

func readFiles(t *testing.T, dir string, names ...string) []trace.File {
	var files []trace.File
	for _, name := range names {
		file, err := trace.ReadFile(dir + "/" + name + ".ndjson")
		require.NoError(t, err)
		files = append(files, file)
	}
	return files
}

// verdict is a run, and what its fault must say. If that is empty, the run must be accepted.
type verdict struct {
	run  []trace.File
	says string
}

func requireVerdicts(t *testing.T, checker *Checker, opts Options, verdicts map[string]verdict) {
	var names []string
	var runs [][]trace.File
	for name, v := range verdicts {
		names, runs = append(names, name), append(runs, v.run)
	}
	results, err := checker.CheckAll(t.Context(), opts, runs)
	require.NoError(t, err)
	for i, name := range names {
		switch fault, says := results[i].Fault(), verdicts[name].says; {
		case says == "":
			assert.Nil(t, fault, name)
		case assert.NotNil(t, fault, name):
			assert.Contains(t, fault.String(), says, name)
		}
	}
}

func TestALeaseCannotBeStolenOrOverlong(t *testing.T) {
	onEachEngine(t, func(t *testing.T, opts Options) {
		requireVerdicts(t, New(os.DirFS(leaseDir)), opts, map[string]verdict{
			"steal":  {readFiles(t, leaseDir, "steal"), "steal.ndjson:3: Grant: this conjunct is false:\n  Lease.tla:10:42: holder = Nil"},
			"ttl":    {readFiles(t, leaseDir, "ttl"), `ttl \in 1..2`},
			"noarg":  {readFiles(t, leaseDir, "noarg"), ""},
			"notick": {readFiles(t, leaseDir, "notick"), "now >= expiry"}, // nothing declares Tick silent
		})
	})
}

// Each disjunct of this Next puts one kind of condition around an action that has none.
var conditions = inline(
	"Parts.tla", `EXTENDS Naturals
CONSTANT Limit
VARIABLE v
Inner(n) == v' = n
LOCAL Small == 0..Limit
Any1 == \E n \in Small : Inner(n)`,
	"Shapes.tla", `EXTENDS Naturals
VARIABLES x, y
vars == <<x, y>>
P == INSTANCE Parts WITH v <- x, Limit <- 2
Init == x = 0 /\ y = 0
Put(n) == x' = n /\ UNCHANGED y
Before(n) == Put(n)
After(n) == Put(n)
Infinite(n) == Put(n)
Twice(n) == Put(n)
Literal(n) == Put(n)
Computed(n) == Put(n)
Same(a, b) == Put(a)
Dependent(a, b) == Put(b)
Paired(a, b) == Put(a + b)
Wrapped(r) == Put(r.k + r.p[2])
Then(n) == Put(n)
Else(n) == Put(n)
Arm(n) == Put(n)
Local(n) == Put(n)
Deep(n) == Put(n)
Unread(n) == Put(n)
Never(n) == Put(n)
Beside(n) == x' = n
Late(n) == x' \in 0..3 /\ UNCHANGED y
Choose(m) == LET k == m + 1
             IN \/ /\ k < 3
                   /\ Deep(k)
                \/ FALSE /\ Never(m)
Steps ==
    \/ \E n \in Nat : \/ x > 0 /\ Before(n)
                      \/ After(n) /\ x' < 5
                      \/ IF n > 3 THEN Then(n) ELSE Else(n)
                      \/ CASE n = 1 -> Arm(n) [] OTHER -> FALSE
                      \/ Same(n, n)
                      \/ \E b \in 0..n : Dependent(n, b)
                      \/ \E other \in {} : Never(n)
                      \/ \E other \in Nat : Unread(n)
                      \/ Beside(n) /\ y' = n
    \/ \E n \in {k \in Nat : k % 2 = 0} : Infinite(n)
    \/ (\E n \in {1} : Twice(n)) \/ (\E n \in {3} : Twice(n))
    \/ Literal(7)
    \/ \E n \in 1..3 : Computed(2 * n) \/ Choose(n)
    \/ \E <<a, b>> \in {<<1, 2>>, <<3, 4>>} : Paired(a, b)
    \/ \E k \in Nat \ {0}, j \in Nat : Wrapped([k |-> k, p |-> <<0, j>>])
    \/ LET Pick(n) == (n = 1 /\ Local(n)) \/ (n = 2 /\ Local(n)) IN (\E n \in Nat : Pick(n))
    \/ P!Any1 /\ UNCHANGED y
    \/ Late(x')
Next == \E n \in Nat : Put(n)
Spec == Init /\ [][Steps]_vars /\ WF_vars(Literal(7))`,
	"Shapes.cfg", "SPECIFICATION Spec")

func TestEveryConditionOfNextHolds(t *testing.T) {
	step := func(action, args string, x int, says string) verdict {
		line := fmt.Sprintf(`{"action":%q,"args":[%s],"change":[{"at":["x"],"to":%d}]}`, action, args, x)
		return verdict{traceOf(t, `"spec":"Shapes","logged":["x"]`, line), says}
	}
	both := func(y int, says string) verdict {
		line := fmt.Sprintf(`{"action":"Beside","args":[1],"change":[{"at":["x"],"to":1},{"at":["y"],"to":%d}]}`, y)
		return verdict{traceOf(t, `"spec":"Shapes","logged":["x","y"]`, line), says}
	}
	verdicts := map[string]verdict{
		"a guard before":                   step("Before", "1", 1, "x > 0"),
		"a guard after, met":               step("After", "4", 4, ""),
		"a guard after":                    step("After", "5", 5, "x' < 5"),
		"outside Nat":                      step("After", "-1", -1, `n \in Nat`),
		"in an infinite subset":            step("Infinite", "1000000", 1000000, ""),
		"outside an infinite subset":       step("Infinite", "7", 7, "k % 2 = 0"),
		"the first of two calls":           step("Twice", "1", 1, ""),
		"the second of two calls":          step("Twice", "3", 3, ""),
		"neither of two calls":             step("Twice", "2", 2, `n \in {1}`),
		"the literal argument":             step("Literal", "7", 7, ""),
		"another than the literal":         step("Literal", "8", 8, "argument 1 is 7"),
		"a computed argument":              step("Computed", "6", 6, ""),
		"an argument never computed":       step("Computed", "5", 5, "argument 1 is 2 * n"),
		"a variable used twice":            step("Same", "1,1", 1, ""),
		"a variable with two values":       step("Same", "1,2", 1, "argument 2 is n"),
		"in a dependent set":               step("Dependent", "3,2", 2, ""),
		"outside a dependent set":          step("Dependent", "2,3", 3, `b \in 0..n`),
		"a pair":                           step("Paired", "3,4", 7, ""),
		"half a pair":                      step("Paired", "null,4", 7, ""),
		"half of another pair":             step("Paired", "1", 7, "logged    7"),
		"halves of two pairs":              step("Paired", "1,4", 5, `<<a, b>> \in`),
		"variables inside an argument":     step("Wrapped", `{"k":1,"p":[0,2]}`, 3, ""),
		"a bad variable inside":            step("Wrapped", `{"k":0,"p":[0,2]}`, 2, `k \in Nat \ {0}`),
		"a bad constant inside":            step("Wrapped", `{"k":1,"p":[1,2]}`, 3, "argument 1 is"),
		"THEN":                             step("Then", "4", 4, ""),
		"not THEN":                         step("Then", "3", 3, "the condition under which"),
		"ELSE":                             step("Else", "3", 3, ""),
		"not ELSE":                         step("Else", "4", 4, "the condition under which"),
		"an arm":                           step("Arm", "1", 1, ""),
		"not that arm":                     step("Arm", "2", 2, "the condition under which"),
		"through a LET":                    step("Local", "2", 2, ""),
		"not through a LET":                step("Local", "3", 3, "n = 1"),
		"through a definition":             step("Deep", "2", 2, ""),
		"not through a definition":         step("Deep", "3", 3, "Deep"),
		"by the name of that definition":   step("Choose", "1", 2, ""),
		"through an instance":              step("Inner", "2", 2, ""),
		"not through an instance":          step("Inner", "3", 3, `n \in Small`),
		"beside an unread variable":        step("Unread", "1", 1, ""),
		"under an empty set":               step("Never", "1", 1, "Never"),
		"a primed argument":                step("Late", "2", 2, ""),
		"a wrong primed argument":          step("Late", "2", 3, "logged    3"),
		"a conjoined update":               both(1, ""),
		"a wrong conjoined update":         both(2, "logged    2"),
		"a Next that the model never uses": step("Put", "1", 1, "not an action"),
	}
	onEachEngine(t, func(t *testing.T, opts Options) { requireVerdicts(t, New(conditions), opts, verdicts) })
}

func TestTheConfigurationSaysWhatNextIs(t *testing.T) {
	checker := New(inline(
		"Base.tla", `EXTENDS Naturals
VARIABLE x
Init == x = 0
Up(n) == x' = x + n
Next == \E n \in Nat : Up(n)
Spec == Init /\ [][Next]_x`,
		"Named.tla", "EXTENDS Base\nSlow == \\E n \\in {1} : Up(n)",
		"Named.cfg", "INIT Init NEXT Slow",
		"Replaced.tla", "EXTENDS Named",
		"Replaced.cfg", "SPECIFICATION Spec CONSTANT Next <- Slow"))
	verdicts := map[string]verdict{}
	for _, spec := range []string{"Named", "Replaced"} {
		verdicts[spec+" by 1"] = verdict{traceOf(t, `"spec":"`+spec+`"`, `{"action":"Up","args":[1]}`), ""}
		verdicts[spec+" by 2"] = verdict{traceOf(t, `"spec":"`+spec+`"`, `{"action":"Up","args":[2]}`), `n \in {1}`}
	}
	onEachEngine(t, func(t *testing.T, opts Options) { requireVerdicts(t, checker, opts, verdicts) })
}

func TestAnArgumentFromAnInfiniteSetCannotBeLeftOut(t *testing.T) {
	onEachEngine(t, func(t *testing.T, opts Options) {
		_, err := New(conditions).Check(t.Context(), opts, traceOf(t, `"spec":"Shapes"`, `{"action":"After"}`)...)
		var incomplete *IncompleteError
		require.ErrorAs(t, err, &incomplete)
		assert.Equal(t, 2, incomplete.Line)
		assert.Contains(t, incomplete.Reason, `n \in Nat cannot be enumerated`)
	})
}
