package tlc

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/check/internal/eval"
	"github.com/tidemark-project/tidemark/check/internal/search"
)

// These tests need no Java. Those of check/internal/model run the real TLC under the build tag tlc.

func says(code, severity int, text string) string {
	return fmt.Sprintf("@!@!@STARTMSG %d:%d @!@!@\n%s\n@!@!@ENDMSG %[1]d @!@!@\n", code, severity, text)
}

var (
	success  = says(codeSuccess, 0, "Model checking completed.")
	finished = says(codeFinished, 0, "Finished in 01s")
	job      = Job{
		Modules: []Source{{Path: "dir/A.tla", Text: "---- MODULE A ----\nEXTENDS Nope\n===="}},
		Config:  Source{Path: "a.cfg", Text: "\\* Foo\nINIT Init\nNEXT Foo"},
	}
)

func parse(text string, exit error) (*Result, error) {
	out := &output{job: job}
	if err := out.read(strings.NewReader(text)); err != nil {
		return nil, err
	}
	return out.conclude(ending{exit: exit})
}

func TestCounts(t *testing.T) {
	result, err := parse(success+
		says(codeProgress, 0, "Progress(7) at 12:00:00: 12,345 states generated (9 s/min), 1,234 distinct states found (8 ds/min), 5 states left on queue.")+
		finished, nil)
	require.NoError(t, err)
	assert.Equal(t, search.Incomplete, result.Verdict, "states are left on the queue")
	assert.Equal(t, []int64{12345, 1234, 5, 7}, []int64{result.Generated, result.Distinct, result.Queued, int64(result.Depth)})
}

func TestALasso(t *testing.T) {
	result, err := parse(says(codeLiveness, 1, "Temporal properties were violated.")+
		says(codeCounterexample, 1, "The following behavior constitutes a counter-example:")+
		says(codeState, 4, "1: <Initial predicate>\n/\\ y = [ a |-> 1..2,\n  b |-> (m :> \"x = 1\") ]\n/\\ x = 0\n")+
		says(codeState, 4, "2: <Inc line 6, col 1 to line 6, col 9 of module A>\n/\\ x = -1\n/\\ y = {}\n")+
		says(codeBackToState, 4, "1: Back to state: <Reset line 7, col 1 to line 7, col 9 of module A>")+
		finished, errors.New("exit status 13"))
	require.NoError(t, err)
	assert.Equal(t, search.Violated, result.Verdict)
	assert.Equal(t, []string{"x", "y"}, result.Variables)
	assert.Equal(t, `[{ [0 [a |-> {1, 2}, b |-> (m :> "x = 1")]]} {Inc [-1 {}]}]`, fmt.Sprint(result.Trace))
	assert.Equal(t, &search.Loop{To: 0, Action: eval.Call{Name: "Reset"}}, result.Loop)
}

func TestSilenceIsNotSuccess(t *testing.T) {
	for text, exit := range map[string]error{
		"":                   nil,
		finished:             nil,
		success:              nil,
		success + finished:   errors.New("exit status 1"),
		"Could not find TLC": errors.New("exit status 1"),
	} {
		_, err := parse(text, exit)
		assert.ErrorContains(t, err, "without a verdict")
	}
}

func TestAFaultSurvivesAnInterruption(t *testing.T) {
	first := says(codeState, 4, "1: <Initial predicate>\nx = 0")
	for text, want := range map[string]search.Verdict{
		"":      search.Incomplete,
		success: search.Incomplete,
		says(codeInvariant, 1, "Invariant Small is violated.") + first: search.Violated,
		says(codeDeadlock, 1, "Deadlock reached."):                     search.Deadlock,
	} {
		out := &output{job: job}
		require.NoError(t, out.read(strings.NewReader(text)))
		result, err := out.conclude(ending{exit: errors.New("killed"), interrupted: true})
		require.NoError(t, err)
		assert.Equal(t, want, result.Verdict)
		assert.Empty(t, result.Trace, "half a counterexample would mislead")
	}
}

func TestWarningsAreKeptOnceAndLocated(t *testing.T) {
	warning := says(2143, severityWarning, "x was changed at\nline 3, col 1 to line 3, col 5 of module A")
	result, err := parse(warning+warning+success+finished, nil)
	require.NoError(t, err)
	assert.Equal(t, []string{"x was changed at dir/A.tla:3:1"}, result.Warnings)
}

func TestOldVersionsAreRefused(t *testing.T) {
	for banner, accepted := range map[string]bool{
		"TLC2 Version 2.08 of 21 December 2015": false,
		"TLC2 Version 2.18 of 20 March 2023":    false,
		"TLC2":                                  false,
		"TLC2 Version 2.19 of 08 August 2024":   true,
		"TLC2 Version 2026.04.29.135030":        true,
	} {
		_, err := parse(says(codeVersion, 0, banner)+success+finished, nil)
		assert.Equal(t, accepted, err == nil, banner)
	}
}

func TestDefinitionsGoAtTheEndOfTheOutermostModule(t *testing.T) {
	const before = "Title (*\n=====\n---- MODULE A ----\n---- MODULE Inner ----\n====\n(* ==== *) S == \"====\"\n"
	extended := Job{Modules: []Source{{Text: before + "====\nnotes ===="}}}.Extended("X == 1", "")
	assert.Equal(t, before+"\nX == 1\n====\nnotes ====", extended.Modules[0].Text)
}

func TestAnAddressMustNameOneInterface(t *testing.T) {
	for address, accepted := range map[string]bool{
		"127.0.0.1:1234": true, "[::1]:1234": true,
		":1234": false, "0.0.0.0:1234": false, "[::]:1234": false, "[::ffff:0.0.0.0]:1234": false, "127.0.0.1": false, "127.0.0.1:0": false,
	} {
		_, err := ResolveAddress(address)
		assert.Equal(t, accepted, err == nil, address)
	}
}

func TestErrorsAreLocated(t *testing.T) {
	unparsed := says(codeParsingFailed, 1, "")
	for text, want := range map[string]string{
		"Encountered \"]\" at line 3, column 9\nCould not parse module A from file A.tla\n" + unparsed: "dir/A.tla:3:9: TLC: Encountered",
		"line 4, col 2 to line 4, col 3 of module A\nUnknown operator: `z'.\n" + unparsed:              "dir/A.tla:4:2:",
		"Cannot find source file for module Nope imported in module A.\n" + unparsed:                   "dir/A.tla:2:9:",
		says(2229, 1, "The next state action Foo specified in the configuration file"):                 "a.cfg:3:6:",
		says(1000, 1, ": "+says(5003, 0, "an error in the configuration file at line 2")):              "a.cfg:2:1:",
		says(1000, 1, "No.") + says(2103, 1, "0. Line 5, column 9 to line 5, column 13 in A"):          "dir/A.tla:5:9: TLC: No.",
	} {
		_, err := parse(text+finished, nil)
		assert.ErrorContains(t, err, want)
	}
}

func TestModulesFollowsExtendsAndInstance(t *testing.T) {
	files := fstest.MapFS{}
	for name, body := range map[string]string{
		"A": "EXTENDS Naturals,\n  B (* EXTENDS Unused *)", "B": "I == INSTANCE C WITH x <- y", "C": "EXTENDS A", "Unused": "",
	} {
		files["dir/"+name+".tla"] = &fstest.MapFile{Data: []byte("---- MODULE " + name + " ----\n" + body + "\n====")}
	}
	modules, err := Modules(files, "dir/A.tla")
	require.NoError(t, err)
	var names []string
	for _, module := range modules {
		names = append(names, module.Name())
	}
	assert.Equal(t, []string{"A", "B", "C"}, names)
}

func FuzzOutput(f *testing.F) {
	f.Add(says(codeDeadlock, 1, "") + says(codeState, 4, "1: <Initial predicate>\nx = 0") + finished)
	f.Fuzz(func(t *testing.T, text string) {
		if result, err := parse(text, nil); err == nil {
			require.NotEmpty(t, result.Verdict)
		}
		require.Len(t, blankComments(text), len(text))
	})
}
