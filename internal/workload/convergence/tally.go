package convergence

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidemark-project/tidemark/linearizability"
)

// Tally adds outcomes up.
type Tally struct {
	Histories, BlackBoxes   int
	Violated, Incomplete    int
	Operations, Overlapping int
	Disruptions
}

// Add counts an outcome.
func (t *Tally) Add(o Outcome) {
	t.Histories++
	if slices.Contains(o.Checks, linearizability.CheckCluster) {
		t.BlackBoxes++
	}
	switch o.Verdict {
	case linearizability.Violated:
		t.Violated++
	case linearizability.Incomplete:
		t.Incomplete++
	case linearizability.OK:
	}
	t.Operations += o.Operations
	t.Overlapping += o.Overlapping
	t.Partitions += o.Partitions
	t.Restarts += o.Restarts
	t.Wipes += o.Wipes
	t.Installs += o.Installs
	t.InDoubt += o.InDoubt
	t.Hops += o.Hops
	t.Behind += o.Behind
}

// Explain says what went wrong. Running a seed again does not give the same history, so Explain also saves the
// history, and porcupine's picture of it, in a new directory under parent ("" for the temporary one).
func (o Outcome) Explain(ctx context.Context, parent string) (string, error) {
	lines := []string{fmt.Sprintf("seed %d: %s", o.Seed, o.Verdict)}
	if o.Failure != "" {
		lines = append(lines, o.Failure)
	}
	for _, fault := range o.Faults {
		lines = append(lines, fault.String())
	}
	dir, err := os.MkdirTemp(parent, fmt.Sprintf("tidemark-history-%d-", o.Seed))
	if err != nil {
		return strings.Join(lines, "\n  "), err
	}
	var text bytes.Buffer
	path := filepath.Join(dir, "history.ndjson")
	err = errors.Join(o.History.Save(&text), os.WriteFile(path, text.Bytes(), 0o600))
	lines = append(lines, "history: "+path)
	if len(o.Faults) > 0 {
		path = filepath.Join(dir, "history.html")
		err = errors.Join(err, o.Faults[0].Draw(ctx, path))
		lines = append(lines, "picture: "+path)
	}
	return strings.Join(lines, "\n  "), err
}
