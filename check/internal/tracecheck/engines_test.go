package tracecheck

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/check/internal/model"
	"github.com/tidemark-project/tidemark/check/trace"
	"github.com/tidemark-project/tidemark/internal/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m) }

var checker = New(os.DirFS("testdata"))

// engines gains TLC under the build tag tlc. The tests in this file run on each.
var engines = []model.Engine{model.Embedded}

func onEachEngine(t *testing.T, test func(*testing.T, Options)) {
	for _, engine := range engines {
		t.Run(string(engine), func(t *testing.T) { test(t, Options{Engine: engine}) })
	}
}

// lines is testdata/gossip.ndjson, to be damaged. Its methods count lines from 1.
type lines []string

func sample(tb testing.TB) lines {
	text, err := os.ReadFile("testdata/gossip.ndjson")
	require.NoError(tb, err)
	return strings.Split(strings.TrimSpace(string(text)), "\n")
}

func (l lines) replace(line int, old, replacement string) lines {
	if !strings.Contains(l[line-1], old) {
		panic("the sample has no " + old)
	}
	l = slices.Clone(l)
	l[line-1] = strings.Replace(l[line-1], old, replacement, 1)
	return l
}

func (l lines) without(line int) lines { return slices.Delete(slices.Clone(l), line-1, line) }

func (l lines) insert(line int, text ...string) lines {
	return slices.Insert(slices.Clone(l), line-1, text...)
}

func (l lines) off(guard string) lines {
	return l.replace(1, `"logged"`, `"off":["`+guard+`"],"logged"`)
}

func (l lines) read() (trace.File, error) {
	return trace.Read("run", strings.NewReader(strings.Join(l, "\n")))
}

func (l lines) file(t *testing.T) trace.File {
	file, err := l.read()
	require.NoError(t, err)
	return file
}

// oldWins makes line 5 overwrite a newer cell, as code without the "newest" guard would.
func (l lines) oldWins() lines {
	return l.replace(5, `"change":[`, `"change":[{"at":["node","é","cells",{"$key":"k"}],"to":{"$ref":"old"}},`)
}

func TestVerdicts(t *testing.T) {
	good := sample(t)
	cases := []struct {
		name     string
		trace    lines
		line     int // 0 if accepted
		property string
		says     []string
	}{
		{name: "the sample", trace: good},
		{
			name: "a changed field", line: 4,
			trace: good.replace(4, `"clock"],"to":{"$hlc":"10000000000"}`, `"clock"],"to":{"$hlc":"9000000000"}`),
			says:  []string{`run:4: Write at é`, `node["é"].clock`, `expected  $hlc:"10000000000"`, `logged    $hlc:"9000000000"`},
		},
		{
			name: "a change left out", line: 7,
			trace: good.replace(7, `"remove":[{"$hlc":"9000000000"}]`, `"remove":[]`),
			says:  []string{"node.a.seen{member}", "expected  nothing", `logged    $hlc:"9000000000"`},
		},
		{
			name: "a change to another node", line: 3,
			trace: good.replace(3, `"send"`, `"change":[{"at":["node","é","clock"],"to":7}],"send"`),
			says:  []string{"expected  0", "logged    7"},
		},
		{
			name: "a wrong field in a message", line: 3,
			trace: good.replace(3, `"cell":{"$ref":"old"}`, `"cell":{"$ref":"new"}`),
			says:  []string{"net{member}.cell.text", `expected  $text:"say \"hi\""`, `logged    $text:"née"`},
		},
		{
			name: "a missing write", line: 2, trace: good.without(2).replace(2, `"send"`, `"define":{"old":0},"send"`),
			says: []string{"Gossip.tla:38", `key \in DOMAIN node[n].cells`},
		},
		{name: "a missing send", line: 4, trace: good.without(3), says: []string{`m \in net`, "no earlier step sends"}},
		{name: "a helper as action", line: 2, trace: good.replace(2, `"Write"`, `"Store"`), says: []string{"not an action of Gossip's Next"}},
		{name: "Next as action", line: 7, trace: good.replace(7, `"Restart","args":["a"]`, `"Next"`), says: []string{"not an action"}},
		{name: "too many arguments", line: 7, trace: good.replace(7, `"args":["a"]`, `"args":["a",1]`), says: []string{"takes (n)"}},
		{name: "an argument left out", trace: good.replace(7, `"args":["a"]`, `"args":[]`)},
		{name: "an argument left out before the message", trace: good.replace(5, `"args":["é"],`, ``)},
		{name: "an argument without a field", line: 2, trace: good.replace(2, `"time":`, `"date":`), says: []string{`cell \in [time : Nat, text : Nat]`}},
		{name: "a path that leads nowhere", line: 7, trace: good.replace(7, `"seen"`, `"scene"`), says: []string{"change 1 does not fit"}},
		{name: "dropping what is not there", line: 9, trace: good.insert(9, good[7]), says: []string{"change 1 does not fit"}},
		{name: "a step that needs a guard off", line: 5, trace: good.oldWins(), says: []string{`node["é"].cells[$key:"k"].time`}},
		{name: "a periodic invariant", line: 5, property: "NewestWins", trace: good.oldWins().off("newest")},
		{
			name: "an action property", line: 5, property: "ClocksRise",
			trace: good.off("clock").replace(5, `"change":[`, `"change":[{"at":["node","é","clock"],"to":{"$hlc":"9000000000"}},`),
		},
		{name: "the initial state", line: 1, property: "NobodyIsCalledZ", trace: good.replace(1, `"a",`, `"a","z",`)},
		{name: "nothing logged", trace: lines{strings.Replace(good[0], `["node"]`, `[]`, 1), `{"action":"Restart","args":["a"]}`, good[8]}},
		{name: "a crash and a recovery", trace: good.insert(7, good[5][:40], good[0])},
	}
	onEachEngine(t, func(t *testing.T, opts Options) {
		var runs [][]trace.File
		for _, c := range cases {
			runs = append(runs, []trace.File{c.trace.file(t)})
		}
		results, err := checker.CheckAll(t.Context(), opts, runs)
		require.NoError(t, err)
		for i, c := range cases {
			t.Run(c.name, func(t *testing.T) {
				fault := results[i].Fault()
				if c.line == 0 {
					require.Nil(t, fault)
					return
				}
				require.NotNil(t, fault)
				assert.Equal(t, c.line, fault.Line, fault)
				assert.Equal(t, c.property, fault.Property)
				for _, text := range c.says {
					assert.Contains(t, fault.String(), text)
				}
			})
		}
	})
}

func TestKeepGoingReportsTheViolationAndAnyLaterRefusal(t *testing.T) {
	onEachEngine(t, func(t *testing.T, opts Options) {
		opts.KeepGoing, opts.Period = true, 1
		unguarded := sample(t).oldWins().off("newest")
		results, err := checker.CheckAll(t.Context(), opts, [][]trace.File{
			{unguarded.file(t)},
			{unguarded.replace(7, `"remove"`, `"add"`).file(t)},
		})
		require.NoError(t, err)
		for _, result := range results {
			require.NotNil(t, result.Violation)
			assert.Equal(t, 5, result.Violation.Line)
			assert.False(t, result.Accepted())
		}
		assert.Nil(t, results[0].Refusal)
		assert.Equal(t, 1, results[0].Actions["Forget"])
		require.NotNil(t, results[1].Refusal)
		assert.Equal(t, 7, results[1].Refusal.Line)
	})
}

func TestGuardsCanBeOverridden(t *testing.T) {
	onEachEngine(t, func(t *testing.T, opts Options) {
		opts.Off = []string{}
		result, err := checker.Check(t.Context(), opts, sample(t).oldWins().off("newest").file(t))
		require.NoError(t, err)
		require.NotNil(t, result.Refusal)
		assert.Equal(t, 5, result.Refusal.Line)
		assert.Nil(t, result.Violation)
	})
}

func TestPeriodicViolationIsTracedToItsLine(t *testing.T) {
	g := newGossip(1, "a", "b", "c")
	idle := func(steps int) {
		for range steps {
			g.restart("a")
		}
	}
	idle(730)
	for g.oldWins = true; g.firstLoss == 0; {
		g.run(1)
	}
	idle(150) // nothing mends the lost write, so a later check finds it
	onEachEngine(t, func(t *testing.T, opts Options) {
		opts.Off, opts.Period = []string{"newest"}, 500
		result, err := checker.Check(t.Context(), opts, g.file())
		require.NoError(t, err)
		require.NotNil(t, result.Violation)
		assert.Equal(t, g.firstLoss, result.Violation.Line)
	})
}

func TestRunsWithDifferentConstantsAndFiles(t *testing.T) {
	runs := [][]trace.File{
		{newGossip(1, "a", "b").run(300).file()},
		{newGossip(2, "a", "b", "c").run(300).file()},
		perNode(newGossip(3, "a", "b", "c").run(300).file()),
	}
	onEachEngine(t, func(t *testing.T, opts Options) {
		results, err := checker.CheckAll(t.Context(), opts, runs)
		require.NoError(t, err)
		for _, result := range results {
			assert.Nil(t, result.Fault())
			assert.Equal(t, 300, result.Events)
		}
	})
}

func TestEachRunHasThePromisesThatItsLastStateWaives(t *testing.T) {
	onEachEngine(t, func(t *testing.T, opts Options) {
		forgetful := sample(t)
		results, err := checker.CheckAll(t.Context(), opts, [][]trace.File{{forgetful.without(8).file(t)}, {forgetful.file(t)}})
		require.NoError(t, err)
		assert.Empty(t, results[0].Unchecked.Waived)
		assert.Equal(t, []string{`a "forgotten" cell`}, results[1].Unchecked.Waived)
	})
}
