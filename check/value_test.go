package check_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tidemark-project/tidemark/check"
	"github.com/tidemark-project/tidemark/internal/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m) }

func parse(t *testing.T, text string) check.Value {
	v, err := check.ParseValue(text)
	require.NoError(t, err)
	return v
}

func TestGoValuesSurviveARoundTrip(t *testing.T) {
	type inner struct {
		On   bool
		Name string
	}
	type outer struct {
		Small   int8
		Count   uint16
		List    []inner
		Pair    [2]int32
		Members map[int16]struct{}
		ByKey   map[inner][]uint8
	}
	rapid.Check(t, func(t *rapid.T) {
		original := check.ValueOf(rapid.Make[outer]().Draw(t, "value"))
		var decoded outer
		require.NoError(t, original.Decode(&decoded))
		assert.True(t, original.Equal(check.ValueOf(&decoded)), "%v became %+v", original, decoded)
	})
}

func TestValueOfNamesWhatItCannotConvert(t *testing.T) {
	type cycle struct{ Next *cycle }
	loop := &cycle{}
	loop.Next = loop
	for message, x := range map[string]any{
		"ratio: a float64 has no TLA+ value": struct{ Ratio float64 }{},
		"nil has no TLA+ value":              []*int{nil},
		"does not fit a 32-bit integer":      int64(math.MaxInt32 + 1),
		"18446744073709551615 does not fit":  uint64(math.MaxUint64),
		"has no exported field":              struct{ hidden int }{1},
		"refer to itself":                    loop,
		"the same TLA+ value":                map[any]int{int8(1): 1, int16(1): 2},
		"the zero Value":                     []check.Value{{}},
		"the same name in TLA+": struct {
			X int
			Y int `tla:"x"`
		}{},
	} {
		func() {
			defer func() { assert.Contains(t, recover(), message) }()
			check.ValueOf(x)
		}()
	}
}

func TestDecodeNamesWhatDoesNotFit(t *testing.T) {
	for _, c := range []struct {
		text    string
		target  any
		message string
	}{
		{`[log |-> <<1, "x">>]`, new(struct{ Log []int }), `log: element 2: "x" does not fit a int`},
		{`[a |-> 1]`, new(struct{ B int }), "b: there is no value"},
		{`300`, new(uint8), "300 does not fit a uint8"},
		{`-1`, new(uint), "-1 does not fit a uint"},
		{`<<1>>`, new([2]int), "does not fit a [2]int"},
		{`{1}`, new(map[int]bool), "does not fit a map[int]bool"},
		{`{a, "a"}`, new(map[string]struct{}), "two keys are the same"},
		{`1`, 1, "needs a pointer"},
	} {
		assert.ErrorContains(t, parse(t, c.text).Decode(c.target), c.message)
	}
}

func TestAccessors(t *testing.T) {
	v := parse(t, `[node |-> (n2 :> <<5, 6>> @@ n1 :> <<>>), up |-> {n1, "n3"}]`)
	assert.Equal(t, 6, v.Get("node", "n2", 2).Int(), "a string finds a model value")
	assert.True(t, v.Get("up").Has("n1") && v.Get("up").Has("n3") && !v.Get("up").Has("n2"))
	assert.Equal(t, "<<n1, n2>>", check.ValueOf(v.Get("node").Keys()).String())
	assert.Equal(t, "<<<<>>, <<5, 6>>>>", check.ValueOf(v.Get("node").Elems()).String())
	assert.Equal(t, "<<5, 7>>", v.With(7, "node", "n2", 2).Get("node", "n2").String())
	assert.Equal(t, "<<5, 6>>", v.Get("node", "n2").String(), "With makes a copy")

	absent := v.Get("node", "n9", 1)
	assert.Equal(t, check.KindNone, absent.Kind())
	for _, wrongKind := range []check.Value{absent, parse(t, "TRUE"), parse(t, `"text"`)} {
		assert.Zero(t, wrongKind.Int())
		assert.Empty(t, wrongKind.Keys())
		assert.Empty(t, wrongKind.Elems())
		assert.False(t, wrongKind.Has(1))
	}
}
