package viewer

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/sim"
	"github.com/tidemark-project/tidemark/impl/trace"
	"github.com/tidemark-project/tidemark/internal/catalogue"
	"github.com/tidemark-project/tidemark/internal/model"
	"github.com/tidemark-project/tidemark/internal/seeded"
	"github.com/tidemark-project/tidemark/internal/simcheck"
	"github.com/tidemark-project/tidemark/internal/tracecheck"
	"github.com/tidemark-project/tidemark/tla"
)

func TestMain(m *testing.M) { seeded.Main(m) }

var checker = tracecheck.New(tla.Files)

// b gets a's second add without the first.
const holeScript = `cluster a b
cut a b
a add x
heal
a add y
settle
`

const markup = `</script><img src=x onerror=document.title=1><!--;#%%{}`

// play returns the text of a script's trace.
func play(tb testing.TB, text string, off ...string) string {
	script, err := sim.Parse("test.sim", text)
	require.NoError(tb, err)
	outcome, err := (&simcheck.Runner{Checker: checker, Off: off}).Script(tb.Context(), script)
	require.NoError(tb, err)
	var out strings.Builder
	require.NoError(tb, trace.Write(&out, outcome.Trace))
	return out.String()
}

func longTrace(tb testing.TB) string {
	script := "cluster a b c\n"
	for i := range 100 {
		script += fmt.Sprintf("%c add e%d\nrun 2s\n", 'a'+i%3, i)
	}
	return play(tb, script)
}

// markupTrace has markup for a replica's name, a shard's name and an element.
func markupTrace(tb testing.TB) string {
	quoted, err := json.Marshal(markup)
	require.NoError(tb, err)
	return strings.NewReplacer(`"b"`, string(quoted), `"main/0"`, string(quoted), `"y"`, string(quoted)).Replace(play(tb, holeScript, "hold"))
}

func draw(tb testing.TB, texts ...string) *Run {
	files := make([]trace.File, len(texts))
	for i, text := range texts {
		var err error
		files[i], err = trace.Read(fmt.Sprintf("%d.ndjson", i+1), strings.NewReader(text))
		require.NoError(tb, err)
	}
	run, err := FromTrace(tb.Context(), checker, files...)
	require.NoError(tb, err)
	return run
}

func counterexample(tb testing.TB, name string) *Run {
	m, err := catalogue.Open(tla.Files, name)
	require.NoError(tb, err)
	result, err := m.Run(tb.Context(), model.Options{})
	require.NoError(tb, err)
	run, err := FromCounterexample(m.Behaviour(result))
	require.NoError(tb, err)
	return run
}

// shown returns a lane's items in a row after a step.
func shown(s *Shard, step, lane int, row string) []string {
	var texts []string
	for _, st := range s.Steps[:step+1] {
		for _, c := range st.Changes {
			if c.Lane != lane || s.Rows[c.Row].Name != row {
				continue
			}
			for _, item := range c.Remove {
				at := slices.Index(texts, s.Items[item].Text)
				texts = slices.Delete(texts, at, at+1)
			}
			for _, item := range c.Add {
				texts = append(texts, s.Items[item].Text)
			}
		}
	}
	slices.Sort(texts)
	return texts
}

func stepOf(tb testing.TB, s *Shard, lane int, label string) int {
	n := slices.IndexFunc(s.Steps, func(step Step) bool { return step.Lane == lane && step.Label == label })
	require.Positive(tb, n, "no step %q", label)
	return n
}
