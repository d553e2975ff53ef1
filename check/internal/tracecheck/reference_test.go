package tracecheck

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/tla"
)

func TestTheReferenceListsActionsArgumentsAndFields(t *testing.T) {
	text, err := New(inline("Box.tla", `EXTENDS Naturals
CONSTANT Owner \* who may put
VARIABLE box
Size == 1..3
Item == [size : Size]
Init == box = [items |-> {}]
(* Adds an item. *)
Put(who, item, n) == box' = [box EXCEPT !.items = @ \cup {item}]
Next == \E o \in Owner, i \in Item : Put(o, i, 1 + 1)`, "Box.cfg", "INIT Init")).Reference("Box")
	require.NoError(t, err)
	for _, want := range []string{
		`CONSTANT Owner       \* who may put`,
		"VARIABLE box",
		"\\* Adds an item.\nPut(who \\in Owner, item \\in Item, n = 1 + 1)",
		"Size == 1..3\n\nItem == [size : Size]",
		"\\* In Init\n[items |-> {}]",
	} {
		assert.Contains(t, text, want)
	}
}

func TestTheReferenceLeavesOutAModuleThatOnlyAPropertyInstantiates(t *testing.T) {
	text, err := New(tla.Files).Reference("Convergence")
	require.NoError(t, err)
	assert.Equal(t, 1, strings.Count(text, "VARIABLE replica"))
	assert.NotContains(t, text, "In Started\n")
}
