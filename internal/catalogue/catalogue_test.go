package catalogue

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/internal/model"
	"github.com/tidemark-project/tidemark/tla"
)

func forEachModel(t *testing.T, tier Tier, test func(*testing.T, *Model)) {
	models, err := Models(tla.Files, tier)
	require.NoError(t, err)
	require.NotEmpty(t, models)
	for _, m := range models {
		t.Run(m.Name, func(t *testing.T) { test(t, m) })
	}
}

func TestRecordsAreFreshAndAsExpected(t *testing.T) {
	forEachModel(t, "", func(t *testing.T, m *Model) {
		if record := m.Entry.Record; record != nil {
			assert.Equal(t, m.Entry.Expect, record.Outcome(), "TLC contradicts the expected verdict")
		}
		if m.Entry.Tier == Quick {
			assert.Equal(t, Fresh, m.Freshness(), "run: tidemark check %s --record", m.Name)
		} else if m.Freshness() != Fresh {
			t.Logf("TLC's record is %s", m.Freshness())
		}
	})
}

func TestEveryModelCompiles(t *testing.T) {
	forEachModel(t, "", func(t *testing.T, m *Model) {
		require.NoError(t, m.CheckGuards())
	})
}

func TestEmbeddedCheckerAgreesWithTLCsRecords(t *testing.T) {
	forEachModel(t, Quick, func(t *testing.T, m *Model) {
		result, err := m.Run(t.Context(), model.Options{})
		require.NoError(t, err)
		assert.NoError(t, m.Judge(result))
	})
}
