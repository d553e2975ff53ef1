package manual

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/internal/tracecheck"
	"github.com/tidemark-project/tidemark/tla"
)

func TestTheTraceReferenceIsWhatTheSpecificationsSay(t *testing.T) {
	checker := tracecheck.New(tla.Files)
	regenerate(t, "reference", func(spec, _ string) string {
		text, err := checker.Reference(spec)
		require.NoError(t, err)
		return text
	})
}
