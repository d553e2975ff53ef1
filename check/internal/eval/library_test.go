package eval_test

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/check/internal/eval"
	"github.com/tidemark-project/tidemark/check/internal/syntax"
)

// signatures has the CommunityModules' operators with dummy bodies, so that a test passes only if
// the Go override runs.
var signatures = map[string]string{
	"SequencesExt": `SetToSeq(S) SetToSeqs(S) LongestCommonPrefix(S) FoldLeft(op(_,_),b,s) FoldRight(op(_,_),s,b)
		SelectInSubSeq(s,i,j,T(_)) SelectLastInSubSeq(s,i,j,T(_)) ReplaceFirstSubSeq(r,s,t) ReplaceAllSubSeqs(r,s,t)`,
	"FiniteSetsExt":    `kSubset(k,S) FoldSet(op(_,_),b,S)`,
	"Functions":        `IsInjective(f) FoldFunctionOnSet(op(_,_),b,f,S)`,
	"BagsExt":          `FoldBag(op(_,_),b,B)`,
	"Bitwise":          `x&y x|y x^^y Not(x) shiftR(x,n)`,
	"Combinatorics":    `choose(n,k)`,
	"DyadicRationals":  `Reduce(p)`,
	"Graphs":           `SimplePath(G) AreConnectedIn(m,n,G)`,
	"UndirectedGraphs": `AreConnectedIn(m,n,G) ConnectedComponents(G)`,
	"VectorClocks":     `CausalOrder(l,c(_),n(_),d(_))`,
	"Json":             `ToJson(v) JsonDeserialize(f) ndJsonDeserialize(f) JsonSerialize(f,v)`,
	"IOUtils":          `IOEnv atoi(s) IOExec(c)`,
	"CSV":              `CSVRead(c,d,f) CSVRecords(f)`,
	"SVG":              `SVGElemToString(e) NodeOfRingNetwork(x,y,r,n,m)`,
}

func valueOfX(body string, library ...eval.Dir) string {
	model, err := compile(body, "", library...)
	if err != nil {
		return err.Error()
	}
	v, err := must(model.NewMachine(nil)).Eval(must(model.Operator("X")), nil)
	if err != nil {
		return err.Error()
	}
	return v.String()
}

func TestNativeLibraryOperators(t *testing.T) {
	library := fstest.MapFS{}
	for name, operators := range signatures {
		library[name+".tla"] = moduleFile(name, strings.Join(append(strings.Fields(operators), ""), ` == "placeholder"`+"\n"))
	}
	t.Chdir(t.TempDir())
	t.Setenv("NODES", "3")
	require.NoError(t, os.WriteFile("log.json", []byte("\ufeff{\"a\": [1, true]}\r\n\r\n\"b\"\r\n"), 0o600))
	require.NoError(t, os.WriteFile("rows.csv", []byte("1;x\r\n2;y\r\n"), 0o600))
	const path = `[node |-> 1..3, edge |-> {<<1, 2>>, <<2, 3>>, <<3, 2>>}]`
	for _, c := range []struct{ module, expression, want string }{
		{"SequencesExt", `<<SetToSeq({"b", "a"}), SetToSeqs({1, 2})>>`, `<<<<"a", "b">>, {<<1, 2>>, <<2, 1>>}>>`},
		{"SequencesExt", `<<LongestCommonPrefix({"abc", "abd"}), LongestCommonPrefix({<<1>>, <<1, 2>>})>>`, `<<"ab", <<1>>>>`},
		{"SequencesExt", `<<FoldLeft(-, 10, <<1, 2>>), FoldRight(-, <<1, 2>>, 10)>>`, `<<7, 9>>`},
		{"SequencesExt", `LET One(n) == n = 1 s == <<1, 0, 1, 1, 1>> IN <<SelectInSubSeq(s, 2, 4, One), SelectLastInSubSeq(s, 2, 4, One)>>`, `<<3, 4>>`},
		{"SequencesExt", `<<ReplaceFirstSubSeq("x", "ab", "cabab"), ReplaceAllSubSeqs(<<0>>, <<1, 1>>, <<1, 1, 1>>)>>`, `<<"cxab", <<0, 1>>>>`},
		{"FiniteSetsExt", `<<kSubset(2, 1..3), FoldSet(LAMBDA x, n : 10 * n + x, 0, 1..3)>>`, `<<{{1, 2}, {1, 3}, {2, 3}}, 123>>`},
		{"Functions", `<<IsInjective(<<1, 2>>), IsInjective(<<1, 1>>), FoldFunctionOnSet(+, 0, <<1, 2, 4>>, {1, 3})>>`, `<<TRUE, FALSE, 5>>`},
		{"BagsExt", `FoldBag(+, 0, <<2, 3>>)`, `8`},
		{"Bitwise", `<<12 & 10, 12 | 10, 12 ^^ 10, Not(10), shiftR(12, 2)>>`, `<<8, 14, 6, 5, 3>>`},
		{"Combinatorics", `choose(30, 15)`, `155117520`},
		{"DyadicRationals", `Reduce([num |-> 6, den |-> 8])`, `[den |-> 4, num |-> 3]`},
		{"Graphs", `SimplePath(` + path + `)`, `{<<1>>, <<2>>, <<3>>, <<1, 2>>, <<2, 3>>, <<3, 2>>, <<1, 2, 3>>}`},
		{"Graphs", `<<AreConnectedIn(1, 3, ` + path + `), AreConnectedIn(3, 1, ` + path + `)>>`, `<<TRUE, FALSE>>`},
		{"UndirectedGraphs", `ConnectedComponents([node |-> 1..4, edge |-> {{1, 3}, {3, 4}, {2}}])`, `{{2}, {1, 3, 4}}`},
		{"VectorClocks", `LET Id(c) == c IN CausalOrder(<<<<1, 2>>, <<1, 0>>, <<1, 1>>>>, Id, Id, Id)`, `<<<<1, 0>>, <<1, 1>>, <<1, 2>>>>`},
		{"Json", `ToJson([a |-> {<<1, TRUE>>}, b |-> "<"])`, `"{\"a\":[[1,true]],\"b\":\"<\"}"`},
		{"Json", `ndJsonDeserialize("log.json")`, `<<[a |-> <<1, TRUE>>], "b">>`},
		{"Json", `JsonDeserialize("log.json")`, `log.json holds 2 JSON values, not one`},
		{"Json", `JsonSerialize("out.json", 1)`, `does not support JsonSerialize; it writes no file`},
		{"IOUtils", `atoi(IOEnv.NODES)`, `3`},
		{"IOUtils", `IOExec(<<"true">>)`, `does not support IOExec`},
		{"CSV", `<<CSVRead(<<"n", "s">>, ";", "rows.csv")[2], CSVRecords("rows.csv"), CSVRecords("none")>>`, `<<[n |-> "2", s |-> "y"], 2, 0>>`},
		{"SVG", `SVGElemToString([name |-> "t", attrs |-> [a_b |-> 1], children |-> <<>>, innerText |-> "<"])`, `"<t a-b='1'>&lt;</t>"`},
		{"SVG", `NodeOfRingNetwork(10, 10, 6, 1, 4)`, `[x |-> 10, y |-> 16]`},
	} {
		got := valueOfX("EXTENDS Integers, "+c.module+" X == "+c.expression, eval.Dir{FS: library})
		if strings.HasPrefix(got, "M.tla:") && len(c.want) > 20 {
			assert.Contains(t, got, c.want)
		} else {
			assert.Equal(t, c.want, got, c.expression)
		}
	}
}

func TestWhereModulesAreFound(t *testing.T) {
	files := fstest.MapFS{
		"first/A.tla": moduleFile("A", "X == 1"), "second/A.tla": moduleFile("A", "X == 2"), "second/B.tla": moduleFile("B", "EXTENDS A"),
		"second/J.tla": moduleFile("J", "X == 3"), "second/J.class": {},
	}
	library := []eval.Dir{{FS: files, Path: "first"}, {FS: files, Path: "second"}}
	assert.Equal(t, "1", valueOfX("EXTENDS B", library...))
	assert.Equal(t, "4", valueOfX("EXTENDS B\nmodule A\nX == 4", library...), "beside the root comes first")
	assert.Equal(t, "5", valueOfX("EXTENDS B\n====\n---- MODULE A ----\nX == 5", library...), "and then the root's own file")
	assert.Equal(t, "0", valueOfX("EXTENDS Bitwise X == Not(4)\nmodule Bitwise\nNot(x) == 0"), "only a library is overridden")
	assert.Equal(t, "6", valueOfX("EXTENDS TLCExt\nmodule TLCExt\nX == 6"))
	assert.Contains(t, must(compile("EXTENDS J", "", library...)).Warnings[0], "not the Java overrides in second/J.class")
}

func TestToStringRefusesATextThatTLCCouldWriteOtherwise(t *testing.T) {
	text := func(expression string) string {
		return valueOfX("EXTENDS Naturals, TLC X == LET Text(v) == ToString(v) IN " + expression)
	}
	assert.Equal(t, `"<<1..2, [b |-> {1, 2}, a |-> \"x\"]>>"`, text(`ToString(<<1..2, [b |-> {2, 1}, a |-> "x"]>>)`))
	assert.Equal(t, `"{<<1>>, <<3>>}"`, text(`Text({<<3>>, <<1>>})`))
	assert.Equal(t, `TRUE`, text(`PrintT(Text({"b", "a"}))`))
	for _, ambiguous := range []string{`{"b", "a"}`, `[b |-> 1, a |-> 2]`, `<<1..2>>`, `(1..2) \cup {}`} {
		assert.Contains(t, text("Text("+ambiguous+")"), "does not support ToString of", ambiguous)
	}
}

func TestARefusalIsMarked(t *testing.T) {
	_, err := evaluate(`X == \E n \in Nat : TRUE`, "")
	var refusal *syntax.Error
	require.ErrorAs(t, err, &refusal)
	assert.True(t, refusal.Unsupported)
}
