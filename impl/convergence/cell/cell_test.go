package cell_test

import (
	"maps"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tidemark-project/tidemark/impl/convergence/cell"
	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/platform/kv"
	"github.com/tidemark-project/tidemark/internal/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m) }

var id = cell.ID{Table: "t", Key: "k"}

// site is a minimal replica: just enough state to use this package.
type site struct {
	*cell.Store
	overlay *kv.Overlay
	writer  cell.Writer
	last    frontier.Dot
	applied frontier.Vector
}

func newSite(name byte) *site {
	overlay := kv.NewOverlay(&kv.Memory{})
	return &site{Store: cell.NewStore(overlay, 0), overlay: overlay, last: frontier.Dot{Origin: frontier.Origin{name}}}
}

func (s *site) prepare(t require.TestingT, change cell.Change, at int64) *cell.Update {
	s.last.Seq++
	update, err := s.writer.Prepare(s.Reader, &change, s.last, time.UnixMilli(at))
	require.NoError(t, err)
	return &update
}

func (s *site) fold(t require.TestingT, updates ...*cell.Update) {
	for _, u := range updates {
		if !s.applied.Covers(u.Dot) {
			require.NoError(t, s.Fold(u))
			s.writer.Folded(u)
			s.applied = s.applied.Raise(u.Dot)
		}
	}
}

func (s *site) write(t require.TestingT, change cell.Change) *cell.Update {
	u := s.prepare(t, change, 1)
	s.fold(t, u)
	return u
}

func (s *site) read(t require.TestingT) []cell.Element {
	elements, err := s.Cell(id)
	require.NoError(t, err)
	return elements
}

type edit struct {
	*cell.Update
	saw         frontier.Vector
	add, remove []string
}

// addWins is the rule: an element is there if an add of it was seen by no remove.
func addWins(history []edit, applied frontier.Vector) []string {
	present := map[string]bool{}
	for _, adder := range history {
		for _, element := range adder.add {
			removed := slices.ContainsFunc(history, func(e edit) bool {
				return applied.Covers(e.Dot) && e.saw.Covers(adder.Dot) && slices.Contains(e.remove, element)
			})
			if applied.Covers(adder.Dot) && !removed {
				present[element] = true
			}
		}
	}
	return append([]string{}, slices.Sorted(maps.Keys(present))...)
}

func TestFoldAndJoinFollowTheAddWinsRule(t *testing.T) {
	names := []string{"", "y", "z"} // the empty one has no origin rows
	elements := rapid.SliceOfN(rapid.SampledFrom(names), 0, 2)
	rapid.Check(t, func(t *rapid.T) {
		sites := []*site{newSite(1), newSite(2), newSite(3)}
		pick := func(t *rapid.T) *site { return sites[rapid.IntRange(0, 2).Draw(t, "site")] }
		var history []edit
		t.Repeat(map[string]func(*rapid.T){
			"write": func(t *rapid.T) {
				s := pick(t)
				e := edit{saw: slices.Clone(s.applied), add: elements.Draw(t, "add"), remove: elements.Draw(t, "remove")}
				e.Update = s.write(t, cell.EditSet(id, e.add, e.remove))
				history = append(history, e)
			},
			"fold one": func(t *rapid.T) {
				s := pick(t)
				ready := slices.DeleteFunc(slices.Clone(history), func(e edit) bool { return s.applied.Covers(e.Dot) || !s.applied.CoversAll(e.saw) })
				if len(ready) > 0 {
					s.fold(t, ready[rapid.IntRange(0, len(ready)-1).Draw(t, "which")].Update)
				}
			},
			"join": func(t *rapid.T) {
				s, other := pick(t), pick(t)
				for _, name := range names {
					ours, err := s.Entries(id, name)
					require.NoError(t, err)
					theirs, err := other.Entries(id, name)
					require.NoError(t, err)
					require.NoError(t, s.Replace(cell.Element{Cell: id, Name: name, Entries: cell.Join(ours, s.applied, theirs, other.applied)}))
				}
				s.applied = frontier.Highest(s.applied, other.applied)
			},
			"": func(t *rapid.T) {
				for _, s := range sites {
					require.Equal(t, addWins(history, s.applied), cell.SetValue(s.read(t)))
				}
			},
		})
	})
}

func TestEmptiedCellTakesNoStorage(t *testing.T) {
	a, b := newSite(1), newSite(2)
	b.fold(t, a.write(t, cell.EditSet(id, []string{"", "y"}, nil)))
	b.write(t, cell.EditSet(id, []string{"y"}, nil))
	assert.Equal(t, map[string]uint64{"t": 2}, b.Live)
	b.write(t, cell.EditSet(id, nil, []string{"", "y"}))
	assert.Empty(t, b.Live)
	require.NoError(t, b.overlay.Scan(0, "", func(key string, _ []byte) bool {
		t.Errorf("row %q is left", key)
		return true
	}))
}

func TestRegisterKeepsConcurrentValuesWithTheLastWritersLast(t *testing.T) {
	a, b := newSite(1), newSite(2)
	a.fold(t, a.prepare(t, cell.PutRegister(id, []byte("late")), 300), b.prepare(t, cell.PutRegister(id, []byte("early")), 2))
	values, err := cell.RegisterValue(a.read(t))
	require.NoError(t, err)
	assert.Equal(t, [][]byte{[]byte("early"), []byte("late")}, values)

	a.write(t, cell.PutRegister(id, nil))
	values, err = cell.RegisterValue(a.read(t))
	require.NoError(t, err)
	assert.Equal(t, [][]byte{{}}, values)

	a.write(t, cell.ClearRegister(id))
	assert.Empty(t, a.read(t))
}

func TestCounterBuildsOnWritesThatAreNotFoldedYet(t *testing.T) {
	a, b := newSite(1), newSite(2)
	first, second := a.prepare(t, cell.Increment(id, 1), 1), a.prepare(t, cell.Increment(id, 10), 2)
	a.fold(t, first)
	a.fold(t, second, a.prepare(t, cell.Increment(id, 100), 3), b.write(t, cell.Increment(id, -1000)))
	last := a.write(t, cell.Increment(id, 10000))
	value, err := cell.CounterValue(a.read(t))
	require.NoError(t, err)
	assert.EqualValues(t, 9111, value)
	assert.Empty(t, last.Context)
}

func TestCounterNeverWraps(t *testing.T) {
	a, b := newSite(1), newSite(2)
	a.write(t, cell.Increment(id, math.MaxInt64))
	_, err := a.writer.Prepare(a.Reader, new(cell.Increment(id, 1)), frontier.Dot{Origin: a.last.Origin, Seq: 2}, time.Time{})
	require.ErrorIs(t, err, cell.ErrOverflow)
	a.fold(t, b.write(t, cell.Increment(id, 1)))
	_, err = cell.CounterValue(a.read(t))
	require.ErrorIs(t, err, cell.ErrOverflow)
}

func TestAnyBytesMakeAKey(t *testing.T) {
	text := rapid.StringOfN(rapid.RuneFrom([]rune{0, 1, 'o', 'x', 'ÿ'}), 0, 3, -1)
	rapid.Check(t, func(t *rapid.T) {
		s, keys := newSite(1), rapid.SliceOfDistinct(text, rapid.ID).Draw(t, "keys")
		for _, key := range keys {
			s.write(t, cell.EditSet(cell.ID{Table: "t", Key: key}, []string{key, "z"}, nil))
			s.write(t, cell.EditSet(cell.ID{Table: "t\x00", Key: key + "!"}, []string{""}, nil))
		}
		slices.Sort(keys)
		prefix, from := text.Draw(t, "prefix"), text.Draw(t, "from")
		got, err := s.Keys("t", prefix, from, math.MaxInt)
		require.NoError(t, err)
		want := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return key < from || !strings.HasPrefix(key, prefix) })
		require.True(t, slices.Equal(want, got), "want %q, got %q", want, got)

		walked := 0
		for cursor := new(cell.Cursor); !cursor.Done(); {
			elements, err := s.Next(cursor, 30)
			require.NoError(t, err)
			for _, e := range elements {
				require.Contains(t, keys, strings.TrimSuffix(e.Cell.Key, "!"))
				walked++
			}
		}
		require.Equal(t, 3*len(keys), walked)
	})
}

func TestLimitsNameTheirCause(t *testing.T) {
	long := func(n int) string { return strings.Repeat("x", n) }
	var batch []string
	for i := range cell.MaxBatchSize/cell.MaxElementSize + 1 {
		batch = append(batch, long(cell.MaxElementSize-i))
	}
	for cause, change := range map[string]cell.Change{
		"key":     cell.Increment(cell.ID{Key: long(cell.MaxKeySize + 1)}, 1),
		"element": cell.EditSet(id, nil, []string{long(cell.MaxElementSize + 1)}),
		"value":   cell.PutRegister(id, make([]byte, cell.MaxValueSize+1)),
		"batch":   cell.EditSet(id, batch, nil),
	} {
		require.ErrorIs(t, change.Validate(), cell.ErrTooLarge)
		require.ErrorContains(t, change.Validate(), cause)
	}
	require.NoError(t, new(cell.PutRegister(cell.ID{Key: long(cell.MaxKeySize)}, make([]byte, cell.MaxValueSize))).Validate())
}
