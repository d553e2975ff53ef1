package cell_test

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/convergence/cell"
	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/platform/kv"
)

func TestViewReadsOneMomentWhateverFoldsMeanwhile(t *testing.T) {
	id := cell.ID{Table: "t", Key: "k"}
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		store := cell.NewStore(kv.NewOverlay(&kv.Memory{}), 0)
		var applied [3]uint64
		fold := func(count int) {
			for range count {
				writer := random.IntN(len(applied))
				applied[writer]++
				update := cell.Update{Cell: id, Dot: frontier.Dot{Origin: frontier.Origin{byte(writer + 1)}, Seq: applied[writer]}}
				for other, bound := range applied {
					update.Context = update.Context.Raise(frontier.Dot{Origin: frontier.Origin{byte(other + 1)}, Seq: bound * random.Uint64N(2)})
				}
				update.Effects = []cell.Effect{{Element: strconv.Itoa(random.IntN(30)), Put: random.IntN(2) == 0}}
				require.NoError(t, store.Fold(&update))
			}
		}
		fold(60)
		want, err := store.Cell(id)
		require.NoError(t, err)
		view := store.OpenView(id)
		for _, lastWalk := range []bool{false, true} {
			var got []cell.Element
			for page := (cell.Page{}); !page.Last; {
				fold(random.IntN(8))
				page, err = view.Page(page.Next, 1+random.IntN(600))
				require.NoError(t, err)
				got = append(got, page.Elements...)
				if lastWalk {
					view.Release(page.Next)
				}
			}
			require.Equal(t, want, got, "seed %d", seed)
		}
		view.Close()
		fold(20)
		require.Zero(t, view.Size())
	}
}
