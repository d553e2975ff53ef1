package verify

import (
	"context"
	"fmt"
	"io/fs"

	"golang.org/x/sync/errgroup"

	"github.com/tidemark-project/tidemark/check"
	"github.com/tidemark-project/tidemark/internal/catalogue"
	"github.com/tidemark-project/tidemark/internal/replay/convergence"
	"github.com/tidemark-project/tidemark/internal/replay/synchro"
)

// follower takes a free model's walks on the Go code.
type follower func(context.Context, fs.FS, *catalogue.Entry, check.Options) (check.Result, error)

func followConvergence(ctx context.Context, specs fs.FS, entry *catalogue.Entry, opts check.Options) (check.Result, error) {
	walked, err := convergence.Walk(ctx, specs, entry, opts)
	return walked.Result, err
}

func followSynchro(ctx context.Context, specs fs.FS, entry *catalogue.Entry, opts check.Options) (check.Result, error) {
	m, err := entry.Load(specs)
	if err != nil {
		return check.Result{}, err
	}
	design, err := synchro.DesignOf(m.Model)
	if err != nil {
		return check.Result{}, err
	}
	return m.Drive(ctx, func(check.Value) (check.Program, error) { return synchro.StartFree(design) }, opts)
}

// replay is some steps of one model's walks.
type replay struct {
	model  string
	steps  int64
	follow follower
}

func (r replay) run(ctx context.Context, specs fs.FS) (check.Result, error) {
	entry, err := catalogue.ReadEntry(specs, r.model)
	if err != nil {
		return check.Result{}, err
	}
	return r.follow(ctx, specs, entry, check.Options{Steps: r.steps, Depth: entry.Depth, Seed: seed})
}

// replays fails unless the Go code takes each step of the walks, with the model's result.
func replays(specs fs.FS, list ...replay) runFunc {
	return func(ctx context.Context, progress func(string)) (finding Finding, err error) {
		results, failures := make([]check.Result, len(list)), make([]*check.Failure, len(list))
		group, ctx := errgroup.WithContext(ctx)
		for i, r := range list {
			progress(r.model)
			group.Go(func() (err error) {
				results[i], err = r.run(ctx, specs)
				failures[i] = check.AsFailure(err)
				if failures[i] == nil {
					return err
				}
				return nil // a finding, so the other replays go on
			})
		}
		err = group.Wait()
		var steps int64
		for i, r := range list {
			steps += results[i].Transitions
			if failures[i] != nil {
				finding.Faults = append(finding.Faults, fmt.Sprintf("replaying walks of %s: %v", r.model, failures[i]))
			}
		}
		finding.Covered = fmt.Sprintf("%d steps of both protocols taken by the Go code, comparing states", steps)
		return finding, err
	}
}
