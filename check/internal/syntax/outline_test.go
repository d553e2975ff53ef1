package syntax

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnOutlineFindsEveryGap(t *testing.T) {
	// The theorem is on line 2, and its proof starts on line 3.
	for proof, want := range map[string][]int{
		"OBVIOUS":       nil,
		"":              {2},
		"PROOF OMITTED": {2},
		"<1>1. A BY B\n<1> QED BY <1>1, <1>1 DEF A":                                    nil,
		"<1>1. A\n<1>2. B BY <1>1\n<1> QED":                                            {3, 5},
		"<1>1. A\n<2>1. B\n<2> QED OBVIOUS\n<1> QED OBVIOUS":                           {4},
		"<1>1. A\n<2> QED\n<1> QED OBVIOUS":                                            {4},
		"<1> QED\n<2> QED OMITTED":                                                     {4},
		"<1> SUFFICES A\n<1> PICK x : A\n<1> CASE A\n<1> QED OBVIOUS":                  {3, 4, 5},
		"<1> LET a == 1 IN a\n<1> \"HAVE\" = A\n<1> QED OBVIOUS":                       {3, 4},
		"<1> DEFINE a == 1\n<1> b(x) == 2\n<1> TAKE x\n<1> HAVE A\n<1> QED OBVIOUS":    nil,
		"<1>1. A OBVIOUS\n<1> USE <1>1\n<1> HIDE DEF A\n<1> WITNESS 1\n<1> QED BY PTL": nil,
		"<*> A\n<*> B\n<+> QED OBVIOUS\n<*> C PROOF <*> QED OBVIOUS\n<*> QED OBVIOUS":  {3},
	} {
		outline, err := ParseOutline("M.tla", []byte("---- MODULE M ----\nTHEOREM T == ASSUME A PROVE B\n"+proof+"\nC == 1\n===="))
		require.NoError(t, err, proof)
		var lines []int
		for _, gap := range outline.Gaps {
			lines = append(lines, gap.Line)
		}
		assert.Equal(t, want, lines, proof)
		assert.Equal(t, "ASSUME A PROVE B", outline.Theorems[0].Statement)
		assert.Empty(t, outline.Assumptions)
	}
}

func TestAnOutlineRefusesAProofWithNoEnd(t *testing.T) {
	for _, proof := range []string{"<1>1. A OBVIOUS", "<1>1. A", "<1>1. A\n<2>1. B OBVIOUS\n<1> QED OBVIOUS", "<1> HAVE A\nAXIOM FALSE\n<1> QED OBVIOUS"} {
		_, err := ParseOutline("M.tla", []byte("---- MODULE M ----\nTHEOREM A\n"+proof+"\n===="))
		assert.ErrorContains(t, err, "expected a step of level", proof)
	}
}
