package verify

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"runtime"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/tidemark-project/tidemark/internal/catalogue"
)

// seed picks the walks. It is fixed, so that the verdict depends on the source alone.
const seed = 1

// judged is the check of one model.
type judged struct {
	catalogue.Result
	fault string // empty if the result is the manifest's
}

// checkModels checks each model as its entry says. One core for each model is faster than all
// cores for one, since a small model spends much of its time being compiled.
func checkModels(ctx context.Context, specs fs.FS, entries []*catalogue.Entry, keepGoing bool, progress func(string)) ([]judged, error) {
	results := make([]judged, len(entries))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	var failed atomic.Bool
	for i, entry := range entries {
		progress(entry.Name)
		group.Go(func() (err error) {
			if failed.Load() && !keepGoing {
				return nil
			}
			results[i], err = checkModel(ctx, specs, entry, seed)
			if results[i].fault != "" {
				failed.Store(true)
			}
			return err
		})
	}
	return results, group.Wait()
}

func checkModel(ctx context.Context, specs fs.FS, entry *catalogue.Entry, seed uint64) (judged, error) {
	m, err := entry.Load(specs)
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return judged{}, err
	}
	opts := entry.Options(seed)
	opts.Workers = 1
	result, err := m.Run(ctx, opts)
	if err != nil {
		return judged{}, err
	}
	command := "tidemark check " + entry.Name
	if opts.Sampled() {
		command += fmt.Sprintf(" --simulate --seed %d", seed)
	}
	if fault := m.Judge(result); fault != nil {
		return judged{result, fmt.Sprintf("%s: %v", command, fault)}, nil
	}
	return judged{Result: result}, nil
}

// tally adds up checks of models.
type tally struct {
	passing, failing int
	states, steps    int64
	faults           []string
}

func tallyOf(results []judged) (t tally) {
	for _, result := range results {
		switch {
		case result.fault != "":
			t.faults = append(t.faults, result.fault)
		case result.Verdict == catalogue.OK:
			t.passing, t.states, t.steps = t.passing+1, t.states+result.States, t.steps+result.Steps
		case result.Verdict != "":
			t.failing++
		}
	}
	return t
}

func quickModels(specs fs.FS, keepGoing bool) runFunc {
	return func(ctx context.Context, progress func(string)) (Finding, error) {
		entries, err := entriesOf(specs, catalogue.Quick, "")
		if err != nil {
			return Finding{}, err
		}
		results, err := checkModels(ctx, specs, entries, keepGoing, progress)
		t := tallyOf(results)
		return Finding{fmt.Sprintf("%d hold (%d states), %d fail as they should", t.passing, t.states, t.failing), t.faults}, err
	}
}

// walks takes random walks through one protocol's models of the tier free.
func walks(specs fs.FS, protocol string, keepGoing bool) runFunc {
	return func(ctx context.Context, progress func(string)) (Finding, error) {
		entries, err := entriesOf(specs, catalogue.Free, protocol)
		if err != nil {
			return Finding{}, err
		}
		// The longest go first, so that the cores finish together.
		slices.SortStableFunc(entries, func(a, b *catalogue.Entry) int { return cmp.Compare(b.Steps, a.Steps) })
		results, err := checkModels(ctx, specs, entries, keepGoing, progress)
		t := tallyOf(results)
		return Finding{fmt.Sprintf("%d steps through %d models with no schedule", t.steps, t.passing), t.faults}, err
	}
}

// entriesOf returns the models of a tier that lie in a protocol's folder, or in any if protocol is empty.
func entriesOf(specs fs.FS, tier catalogue.Tier, protocol string) ([]*catalogue.Entry, error) {
	entries, err := catalogue.Entries(specs, tier)
	entries = slices.DeleteFunc(entries, func(e *catalogue.Entry) bool { return protocol != "" && e.Dir != protocol })
	if err == nil && len(entries) == 0 {
		err = fmt.Errorf("the %s tier has no models of %s", tier, cmp.Or(protocol, "any protocol"))
	}
	return entries, err
}
