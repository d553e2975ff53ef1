package fencing

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/check"
)

func load(tb testing.TB, fenced bool) *check.Model {
	model, err := check.Load(os.DirFS("."), "Fencing.tla", check.Config{Constants: map[string]any{"Fenced": fenced}})
	require.NoError(tb, err)
	return model
}

// caught requires a failure at an action, and draws it. "go test -artifacts" keeps the page.
func caught(t *testing.T, err error, action string) *check.Failure {
	var failure *check.Failure
	require.ErrorAs(t, err, &failure)
	require.Equal(t, action, failure.Action)
	page, err := os.Create(filepath.Join(t.ArtifactDir(), "failure.html"))
	require.NoError(t, err)
	require.NoError(t, failure.WriteHTML(page))
	require.NoError(t, page.Close())
	t.Log(failure)
	return failure
}

func TestTheSpecification(t *testing.T) {
	for _, opts := range []check.Options{{Coverage: true}, {Walks: 100}} {
		result, err := load(t, true).Check(t.Context(), opts)
		require.NoError(t, err)
		require.Empty(t, result.Actions.Never())
		_, err = load(t, false).Check(t.Context(), opts)
		require.Equal(t, "NoStaleWrite", caught(t, err, "Write").Property)
	}
}

// play makes a call for each byte, and tells a monitor what the system did.
func play(model *check.Model, bug Bug, calls []byte) error {
	s := New(bug, "a", "b")
	monitor, err := model.Monitor(s)
	for i := 0; i < len(calls) && err == nil; i++ {
		switch call, client := calls[i]/2%3, string('a'+calls[i]%2); {
		case call == 0 && s.Acquire(client):
			err = monitor.Step(s, "Acquire", client)
		case call == 1 && s.Expire():
			err = monitor.Step(s, "Expire")
		case call == 2 && s.Token[client] > 0:
			action := map[bool]string{true: "Write", false: "Reject"}[s.Write(client)]
			err = monitor.Step(s, action, client)
		}
	}
	return err
}

var lateWrite = []byte{0, 2, 1, 5, 4} // a acquires and expires, b acquires and writes, a writes

func FuzzStepsAreAllowed(f *testing.F) {
	model := load(f, true)
	f.Add(lateWrite)
	f.Fuzz(func(t *testing.T, calls []byte) { require.NoError(t, play(model, NoBug, calls)) })
}

func TestAStaleWriteIsRefused(t *testing.T) {
	require.Equal(t, check.Refused, caught(t, play(load(t, true), OffByOne, lateWrite), "Write").Cause)
}

// driven adapts the system so that the model can call it. Results are not checked here, since a
// wrong one shows in the state.
type driven struct{ *System }

func (d driven) State() any { return d.System }

func (d driven) Step(step check.Step) error {
	switch step.Action {
	case "Acquire":
		d.Acquire(step.Args[0].Text())
	case "Expire":
		d.Expire()
	case "Write", "Reject":
		d.Write(step.Args[0].Text())
	}
	return nil
}

func TestTheSystemFollowsTheModel(t *testing.T) {
	start := func(bug Bug) check.Start {
		return func(check.Value) (check.Program, error) { return driven{New(bug, "a", "b")}, nil }
	}
	for _, opts := range []check.Options{{}, {Walks: 100}} {
		_, err := load(t, true).Drive(t.Context(), start(NoBug), opts)
		require.NoError(t, err)
		_, err = load(t, true).Drive(t.Context(), start(ReusesTokens), opts)
		require.Len(t, caught(t, err, "Expire").Steps, 5, "the shortest run that shows it")
	}
}
