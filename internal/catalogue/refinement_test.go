package catalogue

import (
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/check"
	"github.com/tidemark-project/tidemark/internal/catalogue/cataloguetest"
)

// mistake is an edit to one file of Convergence, and the property that must notice it in walks of a model.
type mistake struct{ file, old, replacement, model, property string }

// walkAlone walks the model with no property but the mistake's, since another might notice first.
func (c mistake) walkAlone(t *testing.T, specs fstest.MapFS, off ...string) Outcome {
	entry, err := ReadEntry(specs, c.model)
	require.NoError(t, err)
	_, file := entry.Files(specs)
	text, err := fs.ReadFile(specs, file)
	require.NoError(t, err)
	bounds, listed, _ := strings.Cut(strings.Replace(string(text), "INVARIANT TypeOK\nPROPERTY StepsOfNext\n", "", 1), "INVARIANTS")
	invariants, _, _ := strings.Cut(listed, "PROPERT")
	require.Contains(t, strings.Fields(listed), c.property)
	keyword := "PROPERTY "
	if strings.Contains(invariants, c.property) {
		keyword = "INVARIANT "
	}
	specs[file] = &fstest.MapFile{Data: []byte(bounds + keyword + c.property)}
	entry.Off = off
	m, err := entry.Load(specs)
	require.NoError(t, err)
	result, err := m.Run(t.Context(), check.Options{Steps: 100_000, Depth: max(m.Depth, 50), Seed: 1, Workers: 1})
	require.NoError(t, err)
	return result.Outcome
}

func (c mistake) edited(t *testing.T) fstest.MapFS {
	return cataloguetest.Edited(t, "convergence/"+c.file, c.old, c.replacement)
}

func TestWithoutACoreGuardConvergenceDoesNotRefineTheGuardedAbstract(t *testing.T) {
	c := mistake{"Refinement.tla", "healthy <- Healthy", "healthy <- Healthy, Off <- {}", "free-healthy", "RefinesAbstract"}
	for _, guard := range []string{"hold", "all-witnesses", "door"} {
		t.Run(guard, func(t *testing.T) {
			specs := c.edited(t)
			cataloguetest.Edit(t, specs, "convergence/RefinementSteps.tla", "Guarded == Off = {}", "Guarded == TRUE")
			assert.Equal(t, Outcome{Violated, c.property}, c.walkAlone(t, specs, guard))
		})
	}
}

func TestTheRefinementItsAssumptionsAndItsInvariantsCanFail(t *testing.T) {
	for name, c := range map[string]mistake{
		"a replica begins with a watermark": {
			"Shard.tla", "watermark  |-> LowestKey,", "watermark  |-> <<0, 1>>,", "free-healthy", "RefinesAbstract"},
		"a push is consumed and dropped, which changes nothing mapped": {
			"WatermarkDoor.tla", "AdmitPushed(replica[r], m.ops)", "replica[r]", "free-healthy", "RefinesAbstract"},
		"a merge completes and admits nothing": {
			"SyncRound.tla", "merged == AdmitPulled(me, ops)", "merged == me", "free-healthy", "RefinesAbstract"},
		"a start is not counted as one": {
			"Recovery.tla", "!.boots = @ + 1", "!.boots = @", "free-healthy", "RefinesAbstract"},
		"a fold is counted as a start": {
			"PrefixClosure.tla", "!.folded[r] = @ \\cup {op},", "!.folded[r] = @ \\cup {op}, !.boots = @ + 1,", "free-healthy", "RefinesAbstract"},
		"a merge of snapshots keeps what one side removed": {
			"Rebootstrap.tla", "JoinCells(me.cells, me.frontier, Shipped(me, m), m.frontier)", "me.cells \\cup Shipped(me, m)",
			"free-snapshots", "RefinesAbstract"},
		"two replicas mint one origin": {
			"models/MCMoves.tla", `1 + Largest({0} \cup {op.origin : op \in Written})`, "1", "free-pair", "OriginsAreNew"},
		"a replica restores another's backup": {
			"models/MCFree.tla", `old \in {backup[r], Copy(r)}`, `old \in {Copy(p) : p \in Replica}`, "free-pair", "DisksAreOwn"},
		"a report gives the frontier in memory": {
			"WitnessCompaction.tla", `IF On("durable-witness") THEN me.durable ELSE me.frontier`, "me.frontier", "free-inductive", "HiddenStateOK"},
		"a round without a gap calls for a snapshot": {
			"Rebootstrap.tla", `!.owed = @ \ {p}]`, `!.owed = @ \cup {p}]`, "free-inductive", "NothingOwed"},
		"a write need not wait for its writer's past": {
			"PrefixClosure.tla", `Implies(op.after, dot) \/ AlreadyAwaited(me, dot)`, "TRUE", "free-inductive", "MappedInvariants"},
		"an abstract write need not wait for its writer's past": {
			"Abstract.tla", `/\ AwaitsAll(op, past, saw)`, "", "abstract-wide", "Consistent"},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, Outcome{Violated, c.property}, c.walkAlone(t, c.edited(t)))
		})
	}
}
