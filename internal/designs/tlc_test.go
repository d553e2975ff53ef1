//go:build tlc

package designs

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/check"
	"github.com/tidemark-project/tidemark/impl/synchro/sim"
	"github.com/tidemark-project/tidemark/internal/catalogue"
	"github.com/tidemark-project/tidemark/tla"
)

func TestTLCAgreesOnEveryCell(t *testing.T) {
	embedded, tlc := New(tla.Files, check.Embedded), New(tla.Files, check.TLC)
	for _, variant := range sim.Variants() {
		t.Run(variant, func(t *testing.T) {
			for _, property := range Properties {
				ours, err := embedded.Cell(t.Context(), variant, property)
				require.NoError(t, err)
				theirs, err := tlc.Cell(t.Context(), variant, property)
				require.NoError(t, err)
				assert.True(t, ours.Held() && theirs.Held(), property.Name)
				for i, c := range theirs.Cases {
					assert.Equal(t, c.Violated, ours.Cases[i].Violated, c.Model)
					if c.Verdict == catalogue.OK {
						assert.Equal(t, c.Distinct, ours.Cases[i].Distinct, c.Model)
					}
				}
			}
		})
	}
}
