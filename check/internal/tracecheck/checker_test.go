package tracecheck

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tidemark-project/tidemark/check/trace"
	"github.com/tidemark-project/tidemark/tla"
)

func TestMalformedTracesNameTheirLine(t *testing.T) {
	good := sample(t)
	doubling := `"d0":0`
	for i := range 40 {
		doubling += fmt.Sprintf(`,"d%d":[{"$ref":"d%d"},{"$ref":"d%[2]d"}]`, i+1, i)
	}
	nesting := `"n0":0`
	for i := range 201 {
		nesting += fmt.Sprintf(`,"n%d":%s{"$ref":"n%d"}%s`, i+1, strings.Repeat("[", 50), i, strings.Repeat("]", 50))
	}
	for want, damaged := range map[string]lines{
		`run:3: a value nests more than`:        good.replace(3, `"send"`, `"define":{`+nesting+`},"send"`),
		"run:1: the trace is empty":             {good[0], good[8]},
		"run:8: the trace is unclosed":          good[:8],
		"run:6: the trace is unclosed":          {good[0], good[1], good[2], good[3], good[4], good[5], good[0], good[8]},
		"run:10: the trace is unclosed":         good.insert(10, good[0]),
		"run:7: an earlier segment is unclosed": good.insert(6, good[0]),
		`run:7: "spec", "off" and "logged"`:     good.insert(7, good.off("clock")[0]),
		`run:1: there is no specification "X"`:  good.replace(1, "Gossip", "X"),
		`run:1: there is no guard "newst"`:      good.off("newst"),
		`run:1: Gossip has no variable "nod"`:   good.replace(1, `["node"]`, `["nod"]`),
		"there is no constant Nodes":            good.replace(1, `"Node"`, `"Nodes"`),
		`run:2: a change names "node"`:          good.replace(1, `["node"]`, `[]`),
		`run:7: a change names "net"`:           good.replace(7, `"at":["node"`, `"at":["net"`),
		`run:7: "at" must start`:                good.replace(7, `"at":["node"`, `"at":[1`),
		`run:8: a change takes one of`:          good.replace(8, `"drop"`, `"to":1,"drop"`),
		`run:3: no step of this shard defines`:  good.replace(3, `"old"`, `"odd"`),
		`run:3: "old" is defined twice`:         good.replace(3, `"send"`, `"define":{"old":1},"send"`),
		`run:3: "x" is defined in terms`:        good.replace(3, `"send"`, `"define":{"x":[{"$ref":"x"}]},"send"`),
		`run:3: a value has more than`:          good.replace(3, `"send"`, `"define":{`+doubling+`},"send"`),
		`run:4: "$union" takes sets`:            good.replace(4, `{"$set":[]}`, `3`),
		`run:4: a function has the same key`:    good.replace(4, `"$fn":[`, `"$fn":[[{"$key":"k"},1],`),
		`run:7: 9000000000 does not fit`:        good.replace(7, `{"$hlc":"9000000000"}`, `9000000000`),
	} {
		_, err := checker.Check(t.Context(), Options{}, damaged.file(t))
		var malformed *trace.Error
		require.ErrorAs(t, err, &malformed, want)
		assert.ErrorContains(t, err, want)
	}
}

func TestActionsOfNextAndOfATrace(t *testing.T) {
	actions, err := checker.Actions("Gossip")
	require.NoError(t, err)
	assert.Equal(t, []string{"Restart", "Forget", "Write", "Tell", "Hear"}, actions)

	result, err := checker.Check(t.Context(), Options{}, sample(t).without(8).file(t))
	require.NoError(t, err)
	assert.Equal(t, map[string]int{"Write": 2, "Tell": 1, "Hear": 2, "Restart": 1}, result.Actions)
}

func TestTheProjectsTraceModulesLoad(t *testing.T) {
	for spec, action := range map[string]string{"Convergence": "Fold", "Synchro": "Promote"} {
		actions, err := New(tla.Files).Actions(spec)
		require.NoError(t, err)
		assert.Contains(t, actions, action)
	}
}

func TestFilesMergeInAnyOrder(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		files := perNode(newGossip(rapid.Uint64().Draw(r, "seed"), "a", "b", "c", "d").run(120).file())
		result, err := checker.Check(t.Context(), Options{}, rapid.Permutation(files).Draw(r, "files")...)
		require.NoError(r, err)
		require.Nil(r, result.Fault())
	})
}

func TestAMessageThatNobodySentIsBlamedBeforeThoseThatWaitOnIt(t *testing.T) {
	first, second := news{"b", "k", 1}, news{"a", "k", 1}
	g := newGossip(0, "a", "b")
	g.Emit(trace.Step{Node: "a", Action: "Hear", Args: []trace.Value{trace.Str("a")}, Recv: second.message(), Change: g.store(second)})
	g.Emit(trace.Step{Node: "b", Action: "Hear", Args: []trace.Value{trace.Str("b")}, Recv: first.message(), Change: g.store(first)})
	g.Emit(trace.Step{Node: "b", Action: "Tell", Args: []trace.Value{trace.Str("b"), trace.Str("a"), first.keyValue()}, Send: []trace.Value{second.message()}})
	result, err := checker.Check(t.Context(), Options{}, perNode(g.file())...)
	require.NoError(t, err)
	require.NotNil(t, result.Refusal)
	assert.Equal(t, "b", result.Refusal.File)
}

func TestHeadersUniteTheirSets(t *testing.T) {
	result, err := checker.Check(t.Context(), Options{}, newGossip(1, "a").run(20).file(), newGossip(2, "b").run(20).file())
	require.NoError(t, err)
	assert.Nil(t, result.Fault())
}

func TestShardsAreCheckedApart(t *testing.T) {
	good := sample(t)
	var both lines
	for _, line := range good[1:8] {
		both = append(both, line, strings.Replace(line, "{", `{"shard":"1",`, 1))
	}
	both = slices.Concat(good[:1], both, good[8:])
	result, err := checker.Check(t.Context(), Options{}, both.file(t))
	require.NoError(t, err)
	assert.Nil(t, result.Fault())

	// The other shard's equal message does not stand in for the missing one.
	result, err = checker.Check(t.Context(), Options{}, both.without(5).file(t))
	require.NoError(t, err)
	require.NotNil(t, result.Refusal)
	assert.Equal(t, "1", result.Refusal.Shard)
}

func TestAChoiceThatIsNotLoggedIsKeptOpen(t *testing.T) {
	coins := New(fstest.MapFS{
		"TraceCoin.cfg": {Data: []byte("INIT Init")},
		"TraceCoin.tla": {Data: []byte(`---- MODULE TraceCoin ----
VARIABLES coin, shown
Init == coin = 0 /\ shown = 0
Toss == coin' \in {1, 2} /\ UNCHANGED shown
Show == shown' = coin /\ UNCHANGED coin
Next == Toss \/ Show
====`)},
	})
	for sides, accepted := range map[[2]int]bool{{1, 1}: true, {2, 2}: true, {2, 1}: false, {3, 3}: false} {
		steps := []trace.Step{{Action: "Toss"}}
		for _, side := range sides {
			steps = append(steps, trace.Step{Action: "Show", Change: []trace.Change{{At: []trace.Value{trace.Str("shown")}, To: trace.Int(side)}}})
		}
		result, err := coins.Check(t.Context(), Options{}, trace.InMemory("run", trace.Header{Spec: "Coin", Logged: []string{"shown"}}, steps))
		require.NoError(t, err)
		assert.Equal(t, accepted, result.Accepted(), sides)
	}
}

func TestAPropertyThatNoTraceCanSettleIsRefused(t *testing.T) {
	stuck := New(fstest.MapFS{
		"TraceStuck.cfg": {Data: []byte("INIT Init PROPERTY Moves")},
		"TraceStuck.tla": {Data: []byte(`---- MODULE TraceStuck ----
VARIABLE x
Init == x = 0
Next == x' = x
Moves == <>(x = 1)
====`)},
	})
	_, err := stuck.Check(t.Context(), Options{}, trace.InMemory("run", trace.Header{Spec: "Stuck"}, []trace.Step{{Action: "Next"}}))
	assert.ErrorContains(t, err, "TraceStuck.cfg: no finite trace can settle the PROPERTY Moves")
}

func TestOneCheckerServesManyGoroutines(t *testing.T) {
	fresh := New(os.DirFS("testdata"))
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			result, err := fresh.Check(t.Context(), Options{}, newGossip(uint64(i), "a", fmt.Sprint("n", i)).run(200).file())
			if assert.NoError(t, err) {
				assert.Nil(t, result.Fault())
			}
		})
	}
	group.Wait()
}

func TestACancelledCheckHasNoVerdict(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := checker.Check(ctx, Options{}, sample(t).file(t))
	assert.ErrorIs(t, err, context.Canceled)
}

func FuzzCheck(f *testing.F) {
	f.Add(strings.Join(sample(f), "\n"))
	f.Fuzz(func(t *testing.T, text string) {
		file, err := lines{text}.read()
		if err == nil {
			_, err = checker.Check(t.Context(), Options{KeepGoing: true}, file)
		}
		if err != nil {
			var malformed *trace.Error
			require.ErrorAs(t, err, &malformed)
		}
	})
}

func BenchmarkCheck(b *testing.B) {
	for _, steps := range []int{100, 10_000} {
		b.Run(fmt.Sprint(steps, "-steps"), func(b *testing.B) {
			file := newGossip(1, "a", "b", "c").run(steps).file()
			for b.Loop() {
				result, err := checker.Check(b.Context(), Options{}, file)
				require.NoError(b, err)
				require.True(b, result.Accepted())
			}
			b.ReportMetric(float64(steps*b.N)/b.Elapsed().Seconds(), "events/s")
		})
	}
}
