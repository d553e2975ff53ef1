package simcheck_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/check"
	"github.com/tidemark-project/tidemark/internal/catalogue/cataloguetest"
)

func TestATraceWhoseDoorDropsAWriteDoesNotRefineAbstract(t *testing.T) {
	specs := cataloguetest.Edited(t, "convergence/RefinementSteps.tla", "Guarded == Off = {}", "Guarded == TRUE")
	result, err := check.NewTraceChecker(specs).Check(t.Context(), check.TraceOptions{}, traceOf(t, lateWrite, "door"))
	require.ErrorAs(t, err, new(*check.Failure))
	require.NotNil(t, result.Violation)
	assert.Equal(t, "TraceRefinesAbstract", result.Violation.Property)
	assert.Equal(t, "ReceivePush", result.Violation.Action)
}

func TestALongTraceIsHeldToTheRefinementNowAndThen(t *testing.T) {
	file := traceOf(t, "cluster a\n"+strings.Repeat("a add x\n", 150))
	for forbidden, noticedAt := range map[string]int{"op.seq = 100": 100, "op.seq > 130": 145} {
		specs := cataloguetest.Edited(t, "convergence/Abstract.tla", `/\ op.seq = me.seq + 1`, `/\ op.seq = me.seq + 1 /\ ~(`+forbidden+")")
		result, err := check.NewTraceChecker(specs).Check(t.Context(), check.TraceOptions{}, file)
		require.ErrorAs(t, err, new(*check.Failure))
		require.NotNil(t, result.Violation)
		assert.Equal(t, "TraceRefinesAbstract", result.Violation.Property)
		assert.Equal(t, noticedAt, result.Actions["Write"], forbidden)
	}
}
