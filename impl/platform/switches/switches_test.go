package switches

import (
	"testing"

	"github.com/stretchr/testify/require"
)

type guard uint8

var registry = Registry[guard]{"first", "second", "third"}

func (g guard) String() string { return registry[g] }

func TestOnlyTheNamedGuardsAreOff(t *testing.T) {
	require.Empty(t, Set[guard]{}.Off())

	set, err := registry.Without("third", "first", "third")
	require.NoError(t, err)
	require.Equal(t, []string{"first", "third"}, set.Off())
	require.False(t, set.On(0))
	require.True(t, set.On(1))

	_, err = registry.Without("first", "fourth")
	require.EqualError(t, err, `unknown guard "fourth"; the guards are first, second, third`)
}
