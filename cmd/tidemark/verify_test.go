package main

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/check/cli"
	"github.com/tidemark-project/tidemark/internal/verify"
)

func TestVerifyReportsAFaultWhateverStopsALaterCheck(t *testing.T) {
	finds := func(err error, faults ...string) verify.Check {
		return verify.Check{Name: "check", Run: func(context.Context, func(string)) (verify.Finding, error) {
			return verify.Finding{Faults: faults}, err
		}}
	}
	const fault = "a write is lost"
	broken := errors.New("the module does not parse")
	for name, c := range map[string]struct {
		checks []verify.Check
		status int
	}{
		"all hold":               {[]verify.Check{finds(nil)}, cli.ExitHeld},
		"a fault":                {[]verify.Check{finds(nil, fault), finds(nil)}, cli.ExitFault},
		"Ctrl-C":                 {[]verify.Check{finds(nil), finds(context.Canceled)}, cli.ExitIncomplete},
		"an error":               {[]verify.Check{finds(broken), finds(nil, fault)}, cli.ExitBadInput},
		"a fault, then Ctrl-C":   {[]verify.Check{finds(nil, fault), finds(context.Canceled)}, cli.ExitFault},
		"a fault, then an error": {[]verify.Check{finds(nil, fault), finds(broken)}, cli.ExitFault},
		"both in one check":      {[]verify.Check{finds(context.Canceled, fault)}, cli.ExitFault},
	} {
		var stdout strings.Builder
		err := newApp(&stdout, io.Discard).verify(t.Context(), c.checks, true)
		assert.Equal(t, c.status, cli.ExitStatus("tidemark", err, io.Discard), name)
		assert.Equal(t, c.status == cli.ExitFault, strings.Contains(stdout.String(), fault), name)
	}
}

func TestVerifyStopsAtTheFirstFaultUnlessToldToKeepGoing(t *testing.T) {
	for keepGoing, want := range map[bool]int{false: 1, true: 2} {
		made := 0
		failing := verify.Check{Run: func(context.Context, func(string)) (verify.Finding, error) {
			made++
			return verify.Finding{Faults: []string{"a write is lost"}}, nil
		}}
		err := newApp(io.Discard, io.Discard).verify(t.Context(), []verify.Check{failing, failing}, keepGoing)
		require.ErrorIs(t, err, cli.ErrFault)
		assert.Equal(t, want, made)
	}
}
