package syntax

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/check/internal/value"
	"github.com/tidemark-project/tidemark/internal/bounded"
)

func module(body string) string { return "---- MODULE M ----\n" + body + "\n====\n" }

// shape writes an expression with every grouping made plain.
func shape(e *Expr) string {
	head := map[Kind]string{Apply: e.Name, And: "and", Or: "or", Product: "product", Index: "index", Forall: "all",
		Filter: "filter", Map: "map", SetOf: "set", Square: "square", Weak: "WF", Tuple: "tuple"}[e.Kind]
	if e.Kind == Literal {
		head = e.Value.String()
	}
	if e.Args == nil {
		return head
	}
	for _, arg := range e.Args {
		head += " " + shape(arg)
	}
	return "(" + head + ")"
}

func TestGrouping(t *testing.T) {
	for text, want := range map[string]string{
		`a + b * c - d`:           `(+ a (- (* b c) d))`,
		`<(a, b + Op!:)`:          `(< a (+ b Op))`,
		`a - b - c`:               `(- (- a b) c)`,
		`-a ^ 2`:                  `(-. (^ a 2))`,
		`~a = b /\ c => d`:        `(=> (and (~ (= a b)) c) d)`,
		`A \X B \X C`:             `(product A B C)`,
		`(A \times B) \X C`:       `(product (product A B) C)`,
		`DOMAIN f.g \union S`:     `(\cup (DOMAIN (index f "g")) S)`,
		`f[x]'[1, 2]`:             `(index (' (index f x)) (tuple 1 2))`,
		`\A x \in S : p \/ q`:     `(all (or p q))`,
		`{x \in S : p}`:           `(filter p)`,
		`{(x \in S) : y \in T}`:   `(map (\in x S))`,
		`{x \in S}`:               `(set (\in x S))`,
		`[][A]_v /\ WF_<<v>>(A)`:  `(and ([] (square A v)) (WF A (tuple v)))`,
		`<<x<1>>`:                 `(tuple (< x 1))`,
		`name:: \hFF + 007`:       `(+ 255 7)`,
		"a (* (* \\* *) *) + 1st": `(+ a 1st)`,

		"\n/\\ \\/ a\n   \\/ b\n/\\ c":               `(and (or a b) c)`,
		"\n/\\ \\A x \\in S : a\n/\\ b\n  /\\ c":     `(and (all a) (and b c))`,
		"\n  /\\ a\n  /\\ b\n  => c":                 `(=> (and a b) c)`,
		"\n\t\\/ a\n        \\/ b":                   `(or a b)`,
		"\n(* é *) \\/ a /\\ b\n        \\/ c /\\ d": `(or (and a b) (and c d))`,
	} {
		m, err := ParseModule("M.tla", []byte(module("X == "+text)))
		require.NoError(t, err, text)
		assert.Equal(t, want, shape(m.Decls[0].Body), text)
	}
}

const everything = `Anything may come first: (* " ?
------ MODULE M ------
EXTENDS Naturals, TLC
CONSTANTS N, Op(_, _), _ ++ _
VARIABLE x
ASSUME Positive == N > 0
RECURSIVE F(_)
F(n) == CASE n = 0 -> [a |-> "\"" ] [] OTHER -> [F(n - 1) EXCEPT !.a = @, ![1][2] = {}]
THEOREM Easy == N > 0
  <1>1. ASSUME NEW y PROVE y = y
    <2> DEFINE z == 1
    <2> QED OBVIOUS
  <1> QED BY <1>1 DEF F
LOCAL f[a, b \in Nat] == LET I(p) == INSTANCE Other WITH q <- p IN I(1)!G(+, LAMBDA u : u)
LEMMA ASSUME NEW y
      PROVE y = y
OMITTED
a (+) b == CHOOSE <<c, d>> \in [a -> [k : b]] : <<x' = 1>>_x
======
And last: ?`

func TestDeclarations(t *testing.T) {
	clean, err := ParseModule("M.tla", []byte(everything))
	require.NoError(t, err)
	saved, err := ParseModule("M.tla", []byte("\ufeff"+strings.ReplaceAll(everything, "\n", "\r\n")))
	require.NoError(t, err)
	assert.Equal(t, clean, saved)

	var names []string
	for _, d := range clean.Decls {
		names = append(names, d.Name.Text)
	}
	assert.Equal(t, []string{"N", "Op", "++", "x", "Positive", "", "F", "F", "Easy", "f", `\oplus`}, names)
}

func TestNothingAfterAProofIsLost(t *testing.T) {
	proofs := []string{
		"THEOREM TRUE OBVIOUS",
		"THEOREM TRUE PROOF OMITTED",
		"LEMMA TRUE BY ONLY A, I!B(1), MODULE N, SMTT(30) DEF F, \\prec, I!G",
		"THEOREM ASSUME NEW x, ASSUME NEW y PROVE y PROVE x",
		"THEOREM TRUE\n<1>1. ASSUME TRUE PROVE TRUE\nD == 1\n<2> QED BY <1>1!2\n<1> QED\n<2>1. TRUE\n<2>. QED BY <2>1, <1>1",
		"THEOREM TRUE PROOF <+> TRUE <*> QED",
		"USE A DEF B",
		"HIDE DEFS A, B",
	}
	for _, proof := range proofs {
		for _, gap := range []string{" ", "\n", "\n      "} {
			for unit, want := range map[string]DeclKind{"ASSUME FALSE": Assume, "X\n== 1": Operator, "VARIABLE x": Variable} {
				m, err := ParseModule("M.tla", []byte(module(proof+gap+unit)))
				require.NoError(t, err, proof)
				require.NotEmpty(t, m.Decls, proof+gap+unit)
				assert.Equal(t, want, m.Decls[len(m.Decls)-1].Kind, proof+gap+unit)
			}
		}
	}
	_, err := ParseModule("M.tla", []byte(module("LEMMA TRUE <1>1. TRUE\nASSUME FALSE\nTHEOREM TRUE <1> QED")))
	assert.ErrorContains(t, err, "M.tla:2:1: this LEMMA lacks its QED")
}

func TestACommentEndsWithAnyLineEnd(t *testing.T) {
	for _, end := range []string{"\n", "\r\n", "\r"} {
		cfg, err := ParseConfig("M.cfg", []byte(`\* comment`+end+"INVARIANT Safe"))
		require.NoError(t, err)
		assert.Equal(t, []Name{{"Safe", Pos{"M.cfg", 2, 11}}}, cfg.Invariants)
	}
}

func TestModuleErrors(t *testing.T) {
	for src, want := range map[string]string{
		"":                                            "M.tla:1:1: no module here",
		"---- MODULE M ----\nX == 1":                  "M.tla:2:7: expected the module's closing line",
		module("X == (1"):                             "M.tla:3:1: expected `)`",
		module("X == a /\\ b \\/ c"):                  `M.tla:2:13: /\ and \/ need parentheses`,
		module("X == a = b = c"):                      "M.tla:2:12: = and = need parentheses",
		module("X == /\\ a +\n     /\\ b"):            "M.tla:3:6: expected an expression, found `/\\`, which is not indented",
		module("(* open"):                             "M.tla:2:1: this comment is never closed",
		module(`X == "open`):                          "M.tla:2:6: this string is never closed",
		module("X == 2147483648"):                     "M.tla:2:6: 2147483648 does not fit",
		module("X == a ∧ b"):                          "M.tla:2:8: unexpected character '∧'",
		module("X == [a |-> 1, a |-> 2]"):             "M.tla:2:16: the field a appears twice",
		module(module("")):                            "M.tla:2:1: the embedded checker does not support a module inside a module; use TLC",
		module("X == " + strings.Repeat("(", 9999)):   "nested more than 500 deep",
		module("X == " + strings.Repeat("WF_", 9999)): "nested more than 500 deep",
	} {
		_, err := ParseModule("M.tla", []byte(src))
		assert.ErrorContains(t, err, want)
	}
}

const config = `\* comment
CONSTANTS N = 3  S = {a, "b", {TRUE}}
  Op <- Other  Nat <- [M] Small
SPECIFICATION Spec
INVARIANT A B (* c *) INVARIANTS C
PROPERTY P CONSTRAINT Q ACTION_CONSTRAINT R SYMMETRY Y VIEW V
CHECK_DEADLOCK FALSE`

func TestConfigPrints(t *testing.T) {
	cfg, err := ParseConfig("M.cfg", []byte(config))
	require.NoError(t, err)
	changed := *cfg
	changed.Set("N", value.Int(4))
	assert.Equal(t, `CONSTANT S = {"b", a, {TRUE}}
CONSTANT Op <- Other
CONSTANT Nat <- [M] Small
CONSTANT N = 4
SPECIFICATION Spec
SYMMETRY Y
VIEW V
CONSTRAINT Q
ACTION_CONSTRAINT R
INVARIANT A
INVARIANT B
INVARIANT C
PROPERTY P
CHECK_DEADLOCK FALSE
`, changed.String())
	assert.Contains(t, cfg.String(), "N = 3")
}

func TestConfigErrors(t *testing.T) {
	for src, want := range map[string]string{
		"INIT":                      "M.cfg:1:5: expected the name of a definition",
		"INIT A\nINIT B":            "M.cfg:2:1: INIT is given twice",
		"INVARIENT A":               "M.cfg:1:1: expected a keyword",
		"CONSTANT N 3":              "M.cfg:1:12: expected `=` or `<-`",
		"CONSTANT N = {1,":          "M.cfg:1:17: expected a value",
		"CONSTANT N = 1..999999999": "M.cfg:1:14: ranges here may hold at most",
		"CHECK_DEADLOCK no":         "M.cfg:1:1: CHECK_DEADLOCK takes TRUE or FALSE",
		"INVARIANT A\nTYPE B":       "M.cfg:2:1: the embedded checker does not support TYPE",
		"CHECK_DEADLOCK TRUE\nCHECK_DEADLOCK FALSE": "M.cfg:2:1: CHECK_DEADLOCK is given twice",
		"INIT A ====": "M.cfg:1:8: expected a keyword",
	} {
		_, err := ParseConfig("M.cfg", []byte(src))
		assert.ErrorContains(t, err, want)
	}
}

func requireLocated(t *testing.T, err error) {
	var located *Error
	require.ErrorAs(t, err, &located)
	require.Positive(t, located.Pos.Line)
}

func FuzzParseModule(f *testing.F) {
	f.Add([]byte(everything))
	f.Add([]byte(everything[:len(everything)/2]))
	f.Fuzz(func(t *testing.T, src []byte) {
		var err error
		bounded.Memory(t, len(src), func() { _, err = ParseModule("M.tla", src) })
		if err != nil {
			requireLocated(t, err)
		}
	})
}

func FuzzParseConfig(f *testing.F) {
	f.Add([]byte(config))
	f.Fuzz(func(t *testing.T, src []byte) {
		var cfg *Config
		var err error
		bounded.Memory(t, len(src), func() { cfg, err = ParseConfig("M.cfg", src) })
		if err != nil {
			requireLocated(t, err)
			return
		}
		again, err := ParseConfig("M.cfg", []byte(cfg.String()))
		require.NoError(t, err)
		require.Equal(t, cfg.String(), again.String())
	})
}

func FuzzParseValue(f *testing.F) {
	f.Add(`<<[a |-> {-1, "x"}], (m :> 1..3 @@ n :> FALSE)>>`)
	f.Fuzz(func(t *testing.T, text string) {
		var v value.Value
		var err error
		size := len(text)
		if strings.Contains(text, "..") {
			size += maxRanged / 8 // a range stands for its members
		}
		bounded.Memory(t, size, func() { v, err = ParseValue(text) })
		if err != nil {
			requireLocated(t, err)
			return
		}
		again, err := ParseValue(v.String())
		require.NoError(t, err)
		require.True(t, value.Equal(v, again))
	})
}
