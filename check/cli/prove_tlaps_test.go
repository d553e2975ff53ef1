//go:build unix && tlaps

package cli_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tidemark-project/tidemark/check/cli"
)

func TestRealTLAPSProvesWhatIsTrueAndNothingElse(t *testing.T) {
	c := newCounter(t)
	c.prove("--stretch 1 --record", cli.ExitHeld, "Safety: proved", "Steps: proved", "Steps.tla:5: no proof found, in Stays")
	assert.Equal(t, "established established fresh", c.records())

	c.edit("Counter.tla", "n = 0", "n = 4")
	c.prove("Steps --stretch 1", cli.ExitFault, "Steps.tla:3: no proof found, in Starts")
	c.edit("proofs/Steps.tla", "DEF Init", "DEF Undefined")
	c.prove("Steps", cli.ExitFault, "UNPROVED", "Undefined")
}
