package search

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidemark-project/tidemark/check/internal/eval"
)

// The size of a simulation, unless Walks says otherwise.
const (
	DefaultWalks = 1000
	DefaultDepth = 100
)

// walksAhead is how many finished walks a worker may have waiting to be counted.
const walksAhead = 8

// Walks describe a simulation. The zero value is ready to use.
type Walks struct {
	Seed  uint64
	Count int   // 0 means DefaultWalks, or as many as Steps needs
	Steps int64 // if positive, no walk starts once this many steps have been taken in all
	Depth int   // the most steps in one walk; 0 means DefaultDepth

	Unshrunk bool // leaves a counterexample as it was found, for a caller that only wants the verdict

	// Each, if set, receives every walk that violates nothing, in order and never
	// concurrently. It may keep the walk. Its error ends the simulation.
	Each func(walk []Step) error
}

// WithDefaults fills in the count and the depth.
func (w Walks) WithDefaults() Walks {
	if w.Steps > 0 {
		w.Count = cmp.Or(w.Count, int(min(w.Steps, math.MaxInt32))) // ends even if no walk takes a step
	}
	w.Count, w.Depth = cmp.Or(w.Count, DefaultWalks), cmp.Or(w.Depth, DefaultDepth)
	return w
}

// Simulate takes random walks through the model, and checks its invariants, its
// action properties and for deadlock on the way. So the verdict OK speaks of a
// sample only. A counterexample comes shrunk. Errors are as for Check.
//
// The result depends on the seed, and not on the number of workers. Generated
// counts the steps taken, and Distinct is zero, because no states are kept.
func Simulate(ctx context.Context, model *eval.Model, opts Options, walks Walks) (*Result, error) {
	if walks.Count < 0 || walks.Depth < 0 || walks.Steps < 0 {
		return nil, errors.New("the number of walks, their depth and their steps must not be negative")
	}
	s := &simulation{model: model, opts: opts, walks: walks.WithDefaults(), started: time.Now()}
	if err := validate(model, opts); err != nil {
		return nil, err
	}
	// Walks that are still under way when the result is known get cancelled.
	walking, stop := context.WithCancel(ctx)
	defer stop()
	machine, err := model.NewMachineContext(ctx, opts.Constants)
	if err != nil {
		return notStarted(err)
	}
	machine.SetStats(func() eval.Stats { return s.snapshot().forTLCGet(true) })
	unchecked, err := livenessNames(machine)
	if err != nil {
		return notStarted(err)
	}
	first := newStepper(model, machine)
	actions := first.labeller.Actions()
	s.coverage, s.reached = newCoverage(actions), newCoverage(nil)
	s.targets, err = findTargets(model, opts.Sometimes, actions)
	if err != nil {
		return nil, err
	}
	first.lookFor(s.targets, opts.Coverage)

	stopProgress := reportProgress(opts.Progress, s.snapshot)
	failure := s.findInitialStates(ctx, first)
	if failure == nil {
		failure = s.run(walking, stop, machine)
	}
	stopProgress()

	result := &Result{Stats: s.snapshot(), Verdict: OK, Actions: s.coverage.counts, Narrowed: s.narrowed.names(model), Unchecked: unchecked}
	if failure == nil {
		failure = &walk{found: postconditionViolation(model, machine)}
	}
	err = result.conclude(model, failure.found)
	result.requireReached(opts, s.coverage, s.reached)
	if failure.found.isFault() && failure.steps != nil && !walks.Unshrunk {
		result.Trace = first.shrinkCounterexample(ctx, failure.steps, failure.found)
		result.Elapsed = time.Since(s.started)
	} else if err != nil || failure.found.isFault() {
		result.Trace = failure.steps
	}
	return result, err
}

type simulation struct {
	model   *eval.Model
	opts    Options
	walks   Walks
	started time.Time
	initial []eval.State // those within the constraints

	targets  []target
	coverage *coverage
	reached  *coverage // counts the targets
	ballast  []byte    // see ballastSize
	narrowed constraintSet

	mu    sync.Mutex // guards stats
	stats Stats
}

// findInitialStates checks every initial state, and keeps those where a walk may start.
func (s *simulation) findInitialStates(ctx context.Context, st *stepper) (failure *walk) {
	err := initialStates(st.generator, s.opts, func(state eval.State) bool {
		if found := cancelled(ctx); found != nil {
			failure = &walk{found: found}
			return false
		}
		excluding, err := st.excludedBy(nil, state)
		found := cmp.Or(failed(err), st.violation(nil, state))
		if found == nil && excluding == nil {
			reached, err := st.reached(nil, nil, state)
			s.reached.add(reached...)
			found = failed(err)
		}
		if found != nil {
			failure = &walk{steps: []Step{{State: slices.Clone(state)}}, found: found}
			return false
		}
		if excluding == nil {
			s.initial = append(s.initial, slices.Clone(state))
		} else {
			s.narrowed.add(excluding)
		}
		return true
	})
	if failure == nil && err == nil && len(s.initial) == 0 {
		err = NoInitialState(s.model.Config.File)
	}
	if failure == nil && err != nil {
		return &walk{found: failed(err)}
	}
	return failure
}

// run returns the first walk that fails, or nil. Of n workers, each takes every
// n-th walk, and their walks are counted in turn.
func (s *simulation) run(ctx context.Context, stop func(), machine *eval.Machine) *walk {
	var workers sync.WaitGroup
	var anyFault atomic.Pointer[walk]
	finished := make([]chan *walk, min(s.opts.workers(s.model), s.walks.Count))
	for i := range finished {
		finished[i] = make(chan *walk, walksAhead)
		w := newWalker(s, machine)
		workers.Go(func() {
			defer close(finished[i])
			for number := i; number < s.walks.Count; number += len(finished) {
				taken := w.walk(ctx, number)
				if taken.found.isFault() {
					anyFault.CompareAndSwap(nil, taken)
				}
				select {
				case finished[i] <- taken:
				case <-ctx.Done():
					return
				}
				if taken.found != nil {
					return
				}
			}
		})
	}
	failure := s.collect(ctx, finished)
	interrupted := ctx.Err() != nil
	stop()
	workers.Wait()
	if interrupted && failure != nil && !failure.found.isFault() {
		// The interruption cut this walk short, but a later walk may already have found a fault.
		return cmp.Or(anyFault.Load(), failure)
	}
	return failure
}

func (s *simulation) collect(ctx context.Context, finished []chan *walk) *walk {
	for number := range s.walks.Count {
		if s.walks.Steps > 0 && s.snapshot().Generated >= s.walks.Steps {
			break
		}
		w, ok := <-finished[number%len(finished)]
		if !ok {
			return &walk{found: cancelled(ctx)}
		}
		s.count(w)
		if w.found != nil {
			return w
		}
		if s.walks.Each == nil {
			continue
		}
		if err := s.walks.Each(w.steps); err != nil {
			return &walk{steps: w.steps, found: &finding{verdict: Incomplete, err: err}}
		}
	}
	return nil
}

func (s *simulation) count(w *walk) {
	for _, step := range w.steps[1:] {
		s.coverage.add(step.Action.Name)
	}
	s.narrowed.add(w.narrowed...)
	s.reached.add(w.reached...)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stats.Walks++
	s.stats.Generated += int64(len(w.steps) - 1)
	s.stats.Depth = max(s.stats.Depth, len(w.steps))
	if s.ballast == nil && s.stats.Generated > longSearch {
		s.ballast = make([]byte, ballastSize)
	}
}

func (s *simulation) snapshot() Stats {
	s.mu.Lock()
	defer s.mu.Unlock()
	stats := s.stats
	stats.Elapsed = time.Since(s.started)
	return stats
}
