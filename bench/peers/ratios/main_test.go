package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAnAbsentPeerIsNeverAPass(t *testing.T) {
	t.Setenv("PATH", "")
	t.Setenv(jarVariable, "")
	for name, cause := range map[string]string{"checker": jarVariable, "walks": jarVariable, "traces-tlc": jarVariable, "cluster": "etcd is not on PATH"} {
		var out strings.Builder
		i := slices.IndexFunc(groups, func(g group) bool { return g.name == name })
		assert.Equal(t, 3, new(settings).printTable(&out, groups[i:i+1]))
		assert.Regexp(t, cause+`.*NOT MEASURED`, out.String())
	}
}

func TestOneCellBehindMissesTheTarget(t *testing.T) {
	var out strings.Builder
	cells := func(*settings) ([]row, error) { return withMean("all", []row{{ratio: 16}, {ratio: 0.999}}), nil }
	assert.Equal(t, 1, new(settings).printTable(&out, []group{{measure: cells}}))
	assert.Contains(t, out.String(), "| 0.99x | 1x | **no** |\n| all, geometric mean |  |  | 3.99x | 2x | yes |")
}
