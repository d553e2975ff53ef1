package scheduler_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/convergence/cell"
	"github.com/tidemark-project/tidemark/impl/convergence/scheduler"
)

func TestJoinOverASlowLinkSendsTheDataAboutOnce(t *testing.T) {
	const values, size, tick = 300, 60_000, 50 * time.Millisecond
	for _, bytesPerSecond := range []int{1_250_000, 150_000} {
		c := newCluster(t)
		source := c.start("a", cell.Register, "b")
		c.start("b", cell.Register, "a")
		c.intervals(5) // until both have found that the cluster is new
		for i := range values {
			_, err := source.Write(source.Table("t"), new(cell.PutRegister(source.Table("t").Cell(strconv.Itoa(i)), make([]byte, size))))
			require.NoError(t, err)
		}
		c.intervals(10)
		require.Zero(t, source.Status().Shards[0].Retained)

		joiner := c.start("b", cell.Register, "a") // wiped
		require.NoError(t, source.Connected("b"))
		var queue []scheduler.Packet
		var credit, sent int
		limit := c.now.Elapsed + 2*time.Duration(values*size/bytesPerSecond)*time.Second
		for ; joiner.Status().FrontierHash != source.Status().FrontierHash; c.now.Elapsed += tick {
			require.Less(t, c.now.Elapsed, limit, "at %d bytes a second", bytesPerSecond)
			require.NoError(t, source.Tick())
			require.NoError(t, joiner.Tick())
			for more := true; more; {
				var err error
				more, err = source.Work()
				require.NoError(t, err)
			}
			queue = append(queue, source.TakeEffects().Messages...)
			for credit += bytesPerSecond / int(time.Second/tick); len(queue) > 0 && credit >= len(queue[0].Data); queue = queue[1:] {
				credit, sent = credit-len(queue[0].Data), sent+len(queue[0].Data)
				require.NoError(t, joiner.Deliver("a", queue[0].Data))
			}
			if len(queue) == 0 {
				credit = 0
			}
			for c.serve("b") {
			}
		}
		assert.Less(t, sent, values*size*13/10, "at %d bytes a second", bytesPerSecond)
	}
}
