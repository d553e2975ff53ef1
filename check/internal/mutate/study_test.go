package mutate_test

import (
	"context"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/check/internal/model"
	"github.com/tidemark-project/tidemark/check/internal/mutate"
)

const (
	rules = `"module": "Tank", "ghosts": ["peak"], "true": ["On"], "siblings": [["level", "capacity"]],
		"ignored": ["EmptiesAsWritten"], "types": ["TypeOK"], `
	walking   = `{` + rules + `"steps": 1000, "usual": {"walks": ["tank"], "seeds": 1}}`
	searching = `{` + rules + `"usual": {"searches": ["tank"]}}`
)

// files is testdata with a folder "mutation". Each edit is a file of it, the old text and the new.
func files(t *testing.T, plan string, edits ...[3]string) fstest.MapFS {
	specs := fstest.MapFS{"mutation/plan.json": {Data: []byte(plan)}, "mutation/survivors.txt": {}, "mutation/kills.tsv": {}}
	for _, name := range []string{"Tank.tla", "Tank.cfg"} {
		text, err := os.ReadFile("testdata/" + name)
		require.NoError(t, err)
		specs[name] = &fstest.MapFile{Data: text}
	}
	for _, edit := range edits {
		file := specs[edit[0]]
		require.Contains(t, string(file.Data), edit[1])
		file.Data = []byte(strings.Replace(string(file.Data), edit[1], edit[2], 1))
	}
	return specs
}

func loader(specs fstest.MapFS, depth int) mutate.Loader {
	return func(name string) (mutate.Model, error) {
		m, err := model.Open(name, specs, "Tank.tla", "Tank.cfg")
		if err != nil {
			return mutate.Model{}, err
		}
		compiled, err := m.Compile()
		return mutate.Model{Model: compiled, Depth: depth, Sometimes: []string{"Empty"}}, err
	}
}

func open(specs fstest.MapFS) (*mutate.Study, error) {
	return mutate.Open(specs, "mutation", loader(specs, 20))
}

func run(ctx context.Context, study *mutate.Study, opts mutate.Options) (results []mutate.Result, err error) {
	err = study.Run(ctx, study.Mutants, opts, func(r mutate.Result) error {
		results = append(results, r)
		return nil
	})
	return results, err
}

func mustRun(t *testing.T, specs fstest.MapFS) (*mutate.Study, []mutate.Result) {
	study, err := open(specs)
	require.NoError(t, err)
	results, err := run(t.Context(), study, mutate.Options{})
	require.NoError(t, err)
	return study, results
}

func outcomes(results []mutate.Result) map[string]string {
	all := map[string]string{}
	for _, r := range results {
		all[r.Key()] = "survives"
		if r.Kill != nil {
			all[r.Key()] = string(r.Kill.Cause) + " " + r.Kill.Property
		}
	}
	return all
}

// The list also shows what is not mutated: the ghost, the arm that On rules out, and the properties.
func TestWhatBecomesOfEachMutant(t *testing.T) {
	want := map[string]string{
		"Full: .capacity in `tank.level`":                                       "unreached Empty",
		"Full: .level in `tank.capacity`":                                       "unreached Empty",
		"Full: > in `tank.level >= tank.capacity`":                              "violation NeverSpills",
		"Fill: drop `On(\"brim\") => ~Full`":                                    "violation NeverSpills",
		"Fill: drop `~tank.sealed`":                                             "survives",
		"Fill: leave out `!.level`":                                             "unreached Empty",
		"Fill: leave out `tank'`":                                               "unreached Empty",
		"Seal: drop `\\A spare \\in 1..2 : tank.level + spare > tank.capacity`": "violation SealedIsFull",
		"Seal: \\E in `\\A spare \\in 1..2`":                                    "violation SealedIsFull",
		"Seal: >= in `tank.level + spare > tank.capacity`":                      "violation SealedIsFull",
		"Seal: .capacity in `tank.level`":                                       "violation SealedIsFull",
		"Seal: .level in `tank.capacity`":                                       "violation SealedIsFull",
		"Seal: leave out `!.sealed`":                                            "unreached Empty",
		"Seal: leave out `tank'`":                                               "unreached Empty",
		"Empty: drop `tank.sealed`":                                             "survives",
		"Empty: drop `tank.level > 0`":                                          "survives",
		"Empty: >= in `tank.level > 0`":                                         "survives",
		"Empty: .capacity in `tank.level`":                                      "survives",
		"Empty: leave out `!.level`":                                            "violation SealStays",
		"Empty: leave out `!.sealed`":                                           "violation SealedIsFull",
		"Empty: leave out `tank'`":                                              "unreached Empty",
	}
	_, walked := mustRun(t, files(t, walking))
	assert.Equal(t, want, outcomes(walked))

	want["Empty: leave out `tank'`"] = "survives" // a search counts a step that changes nothing
	_, searched := mustRun(t, files(t, searching))
	assert.Equal(t, want, outcomes(searched))
}

func TestAPropertyThatComparesTextsKillsUnlessItIsIgnored(t *testing.T) {
	_, results := mustRun(t, files(t, walking, [3]string{"mutation/plan.json", `"EmptiesAsWritten"`, ""}))
	assert.Equal(t, "violation EmptiesAsWritten", outcomes(results)["Empty: drop `tank.sealed`"])
}

func TestPropertiesKeepTheOriginalOperators(t *testing.T) {
	// With the mutated Full in SealedIsFull, this mutant would violate it.
	_, results := mustRun(t, files(t, searching, [3]string{"Tank.cfg", "NeverSpills PeakIsBounded", ""}))
	assert.Equal(t, "survives", outcomes(results)["Full: > in `tank.level >= tank.capacity`"])
	// This one has no last state, so only the bound on states ends its search.
	assert.Equal(t, "survives", outcomes(results)["Fill: drop `On(\"brim\") => ~Full`"])
}

func TestWrongTypesAndFailedEvaluationsAreCountedApart(t *testing.T) {
	_, results := mustRun(t, files(t, walking,
		[3]string{"Tank.cfg", "NeverSpills PeakIsBounded", ""},
		[3]string{"Tank.tla", `tank.level \in Nat`, `tank.level \in 0..3`},
		[3]string{"Tank.tla", "tank.level > 0", "3 \\div tank.level > 0"}))
	assert.Equal(t, "malformed TypeOK", outcomes(results)["Full: > in `tank.level >= tank.capacity`"])
	assert.Equal(t, "malformed ", outcomes(results)["Empty: drop `tank.sealed`"])
}

func TestAWalkIsFollowedOnlyAsFarAsTheMutantCouldTakeIt(t *testing.T) {
	// The mutant cannot leave level 0. From level 3, which only the original reaches, it would spill.
	_, results := mustRun(t, files(t, walking,
		[3]string{"Tank.tla", `On("brim") => ~Full`, "tank.level # 3"}))
	assert.Equal(t, "unreached Empty", outcomes(results)["Fill: = in `tank.level # 3`"])
}

func TestAModelThatFailsByItselfKillsNothing(t *testing.T) {
	for _, plan := range []string{walking, searching} {
		study, err := open(files(t, plan, [3]string{"Tank.tla", "tank.level <= 3", "tank.level <= 2"}))
		require.NoError(t, err)
		results, err := run(t.Context(), study, mutate.Options{})
		var control *mutate.ControlError
		require.ErrorAs(t, err, &control)
		assert.Equal(t, "NeverSpills violated", control.Outcome)
		assert.Empty(t, results)
	}
}

func TestAnInterruptionKillsNothing(t *testing.T) {
	study, err := open(files(t, walking))
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	results, err := run(ctx, study, mutate.Options{})
	require.ErrorIs(t, err, context.Canceled)
	assert.Empty(t, results)
}

func TestTheResultDoesNotDependOnTheWorkers(t *testing.T) {
	var texts []string
	for _, workers := range []int{1, 4} {
		study, err := open(files(t, walking))
		require.NoError(t, err)
		results, err := run(t.Context(), study, mutate.Options{Workers: workers})
		require.NoError(t, err)
		for _, result := range results {
			study.Note(result)
		}
		texts = append(texts, study.HintsText())
	}
	assert.Contains(t, texts[0], "Empty: leave out `!.level`\ttank\t1\tviolation\tSealStays\n")
	assert.Equal(t, texts[0], texts[1])
}

func TestHintsAreNeverTrusted(t *testing.T) {
	_, plain := mustRun(t, files(t, walking))
	lies := "Empty: drop `tank.sealed`\ttank\t1\tviolation\tNeverSpills\r\n" +
		"Empty: leave out `!.level`\tgone\t7\tmalformed\t-\r\n"
	_, hinted := mustRun(t, files(t, walking, [3]string{"mutation/kills.tsv", "", lies}))
	assert.Equal(t, outcomes(plain), outcomes(hinted))
}

func TestOnlyAMutantWithNoReasonGetsTheThoroughBudget(t *testing.T) {
	const key = "Empty: leave out `!.level`"
	plan := `{` + rules + `"steps": 1, "usual": {"walks": ["tank"], "seeds": 1}, "thorough": {"searches": ["tank"]}}`
	fate := func(reasons string, effort mutate.Effort) string {
		specs := files(t, plan, [3]string{"mutation/survivors.txt", "", reasons})
		study, err := mutate.Open(specs, "mutation", loader(specs, 1))
		require.NoError(t, err)
		results, err := run(t.Context(), study, mutate.Options{Effort: effort})
		require.NoError(t, err)
		return outcomes(results)[key]
	}
	assert.Equal(t, "violation SealStays", fate("", ""))
	assert.Equal(t, "survives", fate("", mutate.Usual))
	assert.Equal(t, "survives", fate("harmless: Wrong.\n\t"+key, ""))
	assert.Equal(t, "violation SealStays", fate("harmless: Wrong.\n\t"+key, mutate.Thorough))
}

func TestReasonsMustFitTheResults(t *testing.T) {
	reasons := "\uFEFF# Notes\r\n\r\nequivalent: A sealed tank\r\nis full.\r\n" +
		"    Fill: drop `~tank.sealed`\r\n    Empty: drop `tank.sealed`\r\n" +
		"    Empty: leave out `!.level`\r\n    Empty: drop `long gone`\r\n"
	study, results := mustRun(t, files(t, walking, [3]string{"mutation/survivors.txt", "", reasons}))
	faults := map[string]error{}
	for _, r := range results {
		faults[r.Key()] = r.Fault()
	}
	assert.Equal(t, &mutate.Reason{Class: mutate.Equivalent, Text: "A sealed tank is full."}, study.Reasons["Fill: drop `~tank.sealed`"])
	assert.Equal(t, []string{"Empty: drop `long gone`"}, study.StaleReasons())
	require.NoError(t, faults["Fill: drop `~tank.sealed`"])
	require.NoError(t, faults["Empty: leave out `!.sealed`"])
	require.ErrorContains(t, faults["Empty: drop `tank.sealed`"], "its steps differ")
	require.ErrorContains(t, faults["Empty: leave out `!.level`"], "is killed, but has a reason")
	require.ErrorContains(t, faults["Empty: drop `tank.level > 0`"], "has no reason")
}

func TestAPropertyNeedsAMutantThatViolatesIt(t *testing.T) {
	study, results := mustRun(t, files(t, walking))
	properties, err := study.Properties()
	require.NoError(t, err)
	found := map[string]bool{}
	for _, property := range properties {
		witness, err := study.Witness(t.Context(), property, results)
		require.NoError(t, err)
		found[property] = witness.Mutant != nil
	}
	// NeverSpills always fails before PeakIsBounded does.
	want := map[string]bool{"NeverSpills": true, "PeakIsBounded": true, "SealedIsFull": true, "SealStays": true, "Trivial": false}
	assert.Equal(t, want, found)
}

func TestBadFilesAreRefusedWithTheirPlace(t *testing.T) {
	for want, edit := range map[string][3]string{
		`plan.json: "walks" need positive`:              {"mutation/plan.json", "1000", "0"},
		`"seeds" must not be more than`:                 {"mutation/plan.json", `"seeds": 1`, `"seeds": 5000`},
		`unknown object member name "ghost"`:            {"mutation/plan.json", "ghosts", "ghost"},
		"does not define Off":                           {"mutation/plan.json", `"On"`, `"Off"`},
		"does not extend Jug":                           {"mutation/plan.json", `"Tank"`, `"Jug"`},
		"survivors.txt:1: a reason starts with":         {"mutation/survivors.txt", "", "fine: Trust me.\n  A: b"},
		"survivors.txt:1: a mutant needs a reason":      {"mutation/survivors.txt", "", "  A: b"},
		"survivors.txt:2: the reason above names no":    {"mutation/survivors.txt", "", "slower: Alone.\n"},
		"survivors.txt:3: this mutant already has":      {"mutation/survivors.txt", "", "slower: Twice.\n  A: b\n  A: b"},
		"kills.tsv:1: want a mutant, a model, a seed, ": {"mutation/kills.tsv", "", "A: b\ttank"},
	} {
		_, err := open(files(t, walking, edit))
		assert.ErrorContains(t, err, want)
	}
}
