package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/internal/tla/search"
)

const counterSpecs = "../../internal/catalogue/testdata"

func TestCheckStatuses(t *testing.T) {
	for line, want := range map[string]struct {
		status int
		says   string
	}{
		"":                               {exitHeld, "bounds  Max = 3, Off = {}"},
		"--tier full":                    {exitHeld, "Capped violated at state 4, as expected"},
		"without-cap":                    {exitHeld, "count: 2 -> 3"},
		"without-cap --const Max=1":      {exitFault, "Capped violated at state 3"},
		"counter --off cap":              {exitFault, "5. Add(1)"},
		"--list":                         {exitHeld, "Without the cap"},
		"counter --off cup":              {exitBadInput, `no guard "cup"`},
		"counter --const Mux=1":          {exitBadInput, `no constant "Mux"`},
		"counter --const Max":            {exitBadInput, "NAME=VALUE"},
		"countr":                         {exitBadInput, `no model "countr"`},
		"--engine tcl":                   {exitBadInput, "embedded or tlc"},
		"--record --engine embedded":     {exitBadInput, "only what TLC finds"},
		"counter --record --off cap":     {exitBadInput, "record"},
		counterSpecs + "/Counter.tla":    {exitBadInput, "Counter.cfg"},
		"--const Max=9999 --timeout 1ns": {exitIncomplete, "incomplete"},
		counterSpecs + "/Counter.tla --config " + counterSpecs + "/models/counter.cfg": {exitHeld, "result  ok"},
	} {
		got := invoke(t, append([]string{"check", "--spec", counterSpecs}, strings.Fields(line)...)...)
		assert.Equal(t, want.status, got.status, line)
		assert.Contains(t, got.stdout+got.stderr, want.says, line)
	}
}

func TestCheckJSON(t *testing.T) {
	reports := jsonLines[modelReport](t, invoke(t, "check", "--spec", counterSpecs, "--json", "counter", "without-cap"))
	require.Len(t, reports, 2)
	assert.Equal(t, search.OK, reports[0].Verdict)
	assert.EqualValues(t, 4, reports[0].Distinct)
	assert.Equal(t, "Capped", reports[1].Property)
	assert.Equal(t, 4, reports[1].Steps)
	assert.True(t, reports[1].Held)
}
