package sim

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/check"
	"github.com/tidemark-project/tidemark/impl/synchro/replica"
	"github.com/tidemark-project/tidemark/impl/trace"
	"github.com/tidemark-project/tidemark/tla"
)

var checker = check.NewTraceChecker(tla.Files)

func mustRun(t *testing.T, seed uint64, options Options) Outcome {
	t.Helper()
	outcome, err := Run(seed, options)
	require.NoError(t, err)
	return outcome
}

func checkTrace(t *testing.T, options check.TraceOptions, file trace.File) check.TraceResult {
	t.Helper()
	result, err := checker.Check(t.Context(), options, file)
	if check.AsFailure(err) == nil {
		require.NoError(t, err)
	}
	return result
}

func TestOurDesignSurvivesRandomFaults(t *testing.T) {
	for seed := range uint64(500) {
		outcome := mustRun(t, seed, Options{NoTrace: true})
		require.Empty(t, outcome.Property, "seed %d: %s", seed, outcome.Detail)
	}
}

func TestALongLogGetsTimeToCrossASlowLink(t *testing.T) {
	for _, seed := range []uint64{112341, 199551} {
		outcome := mustRun(t, seed, Options{Events: 160, NoTrace: true})
		assert.Empty(t, outcome.Property, "seed %d: %s", seed, outcome.Detail)
	}
}

func TestASeedReplaysExactly(t *testing.T) {
	var first, second strings.Builder
	require.NoError(t, trace.Write(&first, mustRun(t, 7, Options{}).Trace))
	require.NoError(t, trace.Write(&second, mustRun(t, 7, Options{}).Trace))
	assert.Equal(t, first.String(), second.String())
}

func TestEveryDesignTakesOnlyStepsOfTheSpecification(t *testing.T) {
	var designs []Design
	for _, variant := range Variants() {
		designs = append(designs, Design{Variant: variant})
	}
	for _, guard := range Guards() {
		designs = append(designs, Design{Off: []string{guard}})
	}
	designs = append(designs, Design{Legacy: []string{"b"}}, Design{Variant: "join", Off: []string{"subscribe-acks"}})

	missed, err := checker.Actions("Synchro")
	require.NoError(t, err)
	for i, design := range designs {
		for seed := range uint64(3) {
			result := checkTrace(t, check.TraceOptions{KeepGoing: true}, mustRun(t, uint64(i)*100+seed, Options{Design: design}).Trace)
			require.Nil(t, result.Refusal, "%+v: %v", design, result.Refusal)
			missed = slices.DeleteFunc(missed, func(action string) bool { return result.Actions[action] > 0 })
		}
	}
	// A trace never logs Lose. The other actions here are rare in random runs, and the replayed
	// counterexamples cover them.
	assert.Subset(t, []string{"Lose", "Wipe", "CheckpointTimeout", "CatchUpTimeout", "LimboTimeout", "Rollback", "OnFork"}, missed)
}

func TestTheSimulatorFindsAMissingGuard(t *testing.T) {
	for guard, property := range map[string]string{
		"resume": "StartsWithId", "ballot": "Finishes", "rejoin": "StartsWithId",
		"voter-acks": "NoCommitLost", "voter-votes": "NoCommitLost", "keep-unconfirmed": "RollbackIsFinal",
	} {
		seed := uint64(0)
		for mustRun(t, seed, Options{Design: Design{Off: []string{guard}}, NoTrace: true}).Property != property {
			seed++
			require.Less(t, seed, uint64(2000), "without %s, no seed violates %s", guard, property)
		}
		broken := mustRun(t, seed, Options{Design: Design{Off: []string{guard}}})
		assert.NotNil(t, checkTrace(t, check.TraceOptions{Off: []string{}, KeepGoing: true}, broken.Trace).Refusal,
			"the specification with %s on must refuse this trace", guard)
	}
}

func TestNoNodeFollowsAnotherHistoryWhenDisksForget(t *testing.T) {
	for seed := range uint64(200) {
		outcome := mustRun(t, seed, Options{Amnesia: true})
		require.Empty(t, outcome.Property, "seed %d: %s", seed, outcome.Detail)
	}
}

func TestTheSimulatorFindsAMissingDefence(t *testing.T) {
	for property, options := range map[string]Options{
		"Finishes":          {without: keepAlive},
		"MembersCanConnect": {without: addressReplication},
		"QuorumSurvives":    {without: quorumCheck},
		"NoSilentFork":      {without: digestCheck, Amnesia: true, Design: Design{Off: []string{"same-history"}}},
	} {
		options.NoTrace = true
		seed := uint64(0)
		for mustRun(t, seed, options).Property != property {
			seed++
			require.Less(t, seed, uint64(1000), "no seed violates %s", property)
		}
		t.Logf("seed %d violates %s", seed, property)
	}
}

func TestAReplayRefusesAMoveThatIsNotEnabled(t *testing.T) {
	r, err := NewReplay(Design{})
	require.NoError(t, err)
	for _, do := range []string{"Start", "Found", "Return", "Write"} {
		require.NoError(t, r.Take(Move{Do: do, N: "a"}))
	}
	require.ErrorContains(t, r.Take(Move{Do: "Confirm", N: "a", K: 9}), "a: Confirm 9")
	require.Error(t, r.Take(Move{Do: "Receive", N: "a", P: "b"}))
	for _, property := range []string{"NoDeadlock", "WritesAvailable", "StartsWithId", "NoCommitLost"} {
		assert.Empty(t, r.Judge(property).Property, "a healthy cluster violates nothing")
	}
}

func TestPauses(t *testing.T) {
	measure := func(variant string, apply time.Duration) Pause {
		pause, err := MeasurePause(Join{Design: Design{Variant: variant}, Degraded: true, Apply: apply})
		require.NoError(t, err)
		return pause
	}
	ours := measure(Ours, time.Millisecond)
	assert.Equal(t, replica.Voter, ours.Role)
	assert.Less(t, ours.Longest, 100*time.Millisecond)
	assert.Equal(t, replica.Learner, measure(Ours, 2*Round).Role, "a joiner slower than the load stays out of the quorum")
	assert.Greater(t, measure("fetch-register", time.Millisecond).Longest, time.Second)
	assert.True(t, measure("join", time.Millisecond).Endless)
}

func TestBadDesignsAreRefused(t *testing.T) {
	_, err := Run(0, Options{Design: Design{Variant: "raft"}})
	require.ErrorContains(t, err, `unknown variant "raft"`)
	_, err = Run(0, Options{Design: Design{Off: []string{"hold"}}})
	require.ErrorContains(t, err, `unknown guard "hold"`)
}
