package catalogue

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/check"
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
		if record := m.Record; record != nil {
			assert.Equal(t, m.Expect, record.Outcome(), "TLC contradicts the expected verdict")
		}
		if m.Tier == Quick {
			assert.Equal(t, Fresh, m.Freshness(m.Hash()), "run: tidemark check %s --record", m.Name)
		} else if m.Freshness(m.Hash()) != Fresh {
			t.Logf("TLC's record is %s", m.Freshness(m.Hash()))
		}
	})
}

func TestEveryModelCompiles(t *testing.T) {
	forEachModel(t, "", func(t *testing.T, m *Model) {
		if m.Module == "MCLearners" { // the short specification of Synchro has no guards
			assert.Empty(t, m.Off)
			return
		}
		off, err := m.Eval("Off")
		require.NoError(t, err)
		guards, err := m.Eval("Guards")
		require.NoError(t, err)
		for guard := range off.Members() {
			assert.True(t, guards.Has(guard), "there is no guard %s", guard)
		}
	})
}

func TestEmbeddedCheckerAgreesWithTLCsRecords(t *testing.T) {
	forEachModel(t, Quick, func(t *testing.T, m *Model) {
		result, err := m.Run(t.Context(), check.Options{})
		require.NoError(t, err)
		assert.NoError(t, m.Judge(result))
	})
}
