package wal

import (
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tidemark-project/tidemark/impl/platform/vfs"
)

// Each run of the process meets a fault at some call, which may be during recovery. It ends in a
// kill or a power cut, with or without a Close before it.
func TestCrashesAndFaultsLoseNothingSynced(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		choose := func(n int) int { return rapid.IntRange(0, n-1).Draw(t, "choice") }
		m := vfs.NewMem()
		var written []string
		whole := []uint64{0} // the ends of appends
		var synced, released uint64

		live := func() error {
			l, err := Open(m, "log", small)
			if err != nil {
				return err
			}
			require.GreaterOrEqual(t, l.Synced(), synced)
			require.LessOrEqual(t, l.First(), max(released, 1))
			require.Contains(t, whole, l.Synced())
			synced = l.Synced()
			written = written[:synced]
			whole = slices.DeleteFunc(whole, func(end uint64) bool { return end > synced })
			require.True(t, slices.Equal(written[l.First()-1:], replay(t, l, l.First())))
			for range choose(20) {
				records := rapid.SliceOfN(rapid.SliceOfN(rapid.Byte(), 0, 40), 0, 3).Draw(t, "records")
				last, err := l.Append(records...)
				require.NoError(t, err)
				for _, r := range records {
					written = append(written, string(r))
				}
				whole = append(whole, last)
				switch choose(5) {
				case 0, 1, 2:
					if err := l.Sync(); err != nil {
						require.ErrorIs(t, l.Sync(), ErrPoisoned)
						return err
					}
					synced = last
				case 3:
					released = max(released, uint64(choose(int(synced)+2)))
					if err := l.Release(released); err != nil {
						return err
					}
				}
			}
			if choose(2) == 0 {
				return nil
			}
			return l.Close()
		}

		for range 30 {
			calls := choose(30)
			m.Fault = func(vfs.Op, string) error {
				calls--
				if calls == -1 {
					return syscall.EIO
				}
				return nil
			}
			if err := live(); err != nil {
				require.ErrorIs(t, err, syscall.EIO)
			}
			if choose(2) == 0 {
				m.Kill()
			} else {
				m.Crash(choose)
			}
		}
	})
}
