package manual

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/check"
	"github.com/tidemark-project/tidemark/tla"
)

func TestTheTraceReferenceIsWhatTheSpecificationsSay(t *testing.T) {
	checker := check.NewTraceChecker(tla.Files)
	regenerate(t, "reference", func(spec, _ string) string {
		text, err := checker.Reference(spec)
		require.NoError(t, err)
		return text
	})
}
