package eval_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/check/internal/eval"
	"github.com/tidemark-project/tidemark/check/internal/search"
	"github.com/tidemark-project/tidemark/check/internal/syntax"
)

func moduleFile(name, body string) *fstest.MapFile {
	return &fstest.MapFile{Data: fmt.Appendf(nil, "---- MODULE %s ----\n%s\n====\n", name, body)}
}

func compile(body, cfg string, library ...eval.Dir) (*eval.Model, error) {
	files := fstest.MapFS{}
	for module := range strings.SplitSeq("M\n"+body, "\nmodule ") {
		name, text, _ := strings.Cut(module, "\n")
		files[name+".tla"] = moduleFile(name, text)
	}
	return eval.Load(files, "M.tla", must(syntax.ParseConfig("M.cfg", []byte(cfg))), library...)
}

// expectResult checks a model against "ok STATES", "violated" or "error WORDS".
func expectResult(t *testing.T, body, cfg, want string) {
	verdict, detail, _ := strings.Cut(want, " ")
	var result *search.Result
	model, err := compile(body, cfg)
	if err == nil {
		result, err = search.Check(t.Context(), model, search.Options{Workers: 1})
	}
	if verdict == "error" {
		require.ErrorContains(t, err, detail)
		return
	}
	require.NoError(t, err)
	assert.Equal(t, search.Verdict(verdict), result.Verdict)
	if result.Verdict == search.OK {
		assert.Equal(t, detail, fmt.Sprint(result.Distinct))
	}
}

func TestVerdictsAreThoseOfTLC(t *testing.T) {
	cases := strings.Split(string(must(os.ReadFile("testdata/verdicts.txt"))), "\ncase ")[1:]
	require.NotEmpty(t, cases)
	for _, text := range cases {
		lines := strings.SplitN(text, "\n", 3)
		name, want, _ := strings.Cut(lines[0], " ")
		t.Run(name, func(t *testing.T) { expectResult(t, lines[2], lines[1], want) })
	}
}

func TestComposition(t *testing.T) {
	const body = `EXTENDS Naturals VARIABLES x, y
		Init == x = 0 /\ y = 0
		Grow == x < 4 /\ x' \in {x + 1, x + 2} /\ y' = y
		Copy == y' = x /\ x' = x
		Next == (Grow \cdot Copy) \/ (x >= 4 /\ UNCHANGED <<x, y>>)
		Half == (x' = 1) \cdot Copy
		Same == x = y
		Composed == [][Grow \cdot Copy]_x
		Reversed == [][Copy \cdot Grow]_x`
	expectResult(t, body, "INIT Init NEXT Next INVARIANT Same PROPERTY Composed", "ok 6")
	expectResult(t, body, "INIT Init NEXT Next PROPERTY Reversed", "violated")
	expectResult(t, body, "INIT Init NEXT Half", "error can end without giving y a value")
}
