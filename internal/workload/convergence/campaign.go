// Package convergence records histories of the real database while it is
// partitioned, restarted and re-bootstrapped, and has package linearizability
// judge them. A seed picks the operations and the faults, but not their timing.
package convergence

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/tidemark-project/tidemark/impl/consistency"
	"github.com/tidemark-project/tidemark/linearizability"
)

// Options describe a campaign.
type Options struct {
	Seed, Runs uint64 // the seeds count up
	// Binary is tidemark. With it the histories come from processes, and without it from the library.
	Binary string
	// Sessions makes each client a session that roams among the replicas. Its histories are black boxes.
	Sessions bool
	// DropTokens has those clients forget their tokens, which the check must notice.
	DropTokens bool
}

// Outcome is one history and its judgement.
type Outcome struct {
	Seed uint64 `json:"seed"`
	linearizability.Report
	Disruptions
	// Failure is a fault that needs no model: a call that failed for no reason,
	// frontiers that never met, or events that make no history.
	Failure string `json:"failure,omitempty"`
	// History is the recorded history, to which the line numbers in the report refer.
	History linearizability.History `json:"-"`
}

// Run records and checks histories, and reports each, one at a time. Every
// history that passes has calls that overlap.
func Run(ctx context.Context, options Options, report func(Outcome) error) error {
	// Most of a run is spent waiting for timers and disks.
	workers := uint64(4)
	if options.Binary != "" {
		workers = 2
	}
	var reporting sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	for first := range min(workers, options.Runs) {
		group.Go(func() (err error) {
			source := source{Options: options}
			defer func() { err = errors.Join(err, source.close()) }()
			for run := first; run < options.Runs; run += workers {
				outcome, err := source.overlapping(ctx, options.Seed+run)
				reporting.Lock()
				err = cmp.Or(ctx.Err(), err)
				if err == nil {
					err = report(outcome)
				}
				reporting.Unlock()
				if err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// source makes one history after another. A cluster of real processes is reused for the next
// history, which writes to new keys.
type source struct {
	Options
	made    int
	dir     string
	journal *journal
	cluster cluster
	stop    func() error
}

func (s *source) open(ctx context.Context, seed uint64) (err error) {
	s.dir, err = os.MkdirTemp("", "tidemark-cluster-")
	if err != nil {
		return err
	}
	s.journal = &journal{}
	if s.Binary != "" {
		// Without live push a replica is usually behind, so that sessions have to wait.
		nodes, err := startProcesses(ctx, s.dir, s.Binary, !s.Sessions, s.journal)
		if err == nil {
			s.cluster, s.stop = nodes, nodes.Close
		}
		return err
	}
	databases, err := openLibrary(ctx, s.dir, libraryConfig(seed), s.journal)
	if err == nil {
		s.cluster, s.stop = databases, databases.close
	}
	return err
}

func (s *source) close() (err error) {
	if s.cluster != nil {
		err = s.stop()
	}
	err = errors.Join(err, os.RemoveAll(s.dir))
	s.cluster, s.dir = nil, ""
	return err
}

// overlapping records a seed's history, and records it again if by chance no two of its calls overlapped.
func (s *source) overlapping(ctx context.Context, seed uint64) (Outcome, error) {
	const attempts = 10
	for attempt := range uint64(attempts) {
		outcome, err := s.next(ctx, seed, attempt)
		if err != nil || outcome.Verdict != linearizability.OK || outcome.Overlapping > 0 {
			return outcome, err
		}
	}
	return Outcome{}, fmt.Errorf("seed %d: no calls overlapped in %d attempts, so the histories prove little", seed, attempts)
}

func (s *source) next(ctx context.Context, seed, attempt uint64) (Outcome, error) {
	if s.cluster == nil {
		if err := s.open(ctx, seed); err != nil {
			return Outcome{}, err
		}
	}
	s.made++
	r := recording{cluster: s.cluster, journal: s.journal, plan: longPlan(), random: rand.New(rand.NewPCG(seed, attempt))}
	r.sessions = make([]*consistency.Session, clients)
	small := s.Binary != "" || s.Sessions || seed%5 == 0
	if key := fmt.Sprint("k", s.made); s.Sessions {
		r.plan = roamingPlan(key)
	} else if small {
		r.plan = smallPlan(key)
	}
	for i := range r.sessions {
		if s.Sessions && !s.DropTokens {
			r.sessions[i] = &consistency.Session{}
		}
	}
	failure := r.record(ctx)
	if s.Binary == "" || failure != nil {
		// Close before reading the history, so that no call is left with only some of its events recorded.
		failure = errors.Join(failure, s.close())
	}
	outcome := Outcome{Seed: seed, Disruptions: r.disruptions, History: r.take()}
	outcome.Behind = int(r.behind.Load())
	if s.Sessions {
		outcome.History = outcome.History.BlackBox()
	}
	outcome.judge(ctx, small, failure)
	return outcome, nil
}

// judge checks a small history of the library twice: with its deliveries, and as a black box.
func (o *Outcome) judge(ctx context.Context, small bool, failure error) {
	ctx, cancel := context.WithTimeout(ctx, 2*timeout)
	defer cancel()
	slices.SortFunc(o.History, func(a, b linearizability.Op) int { return cmp.Compare(*cmp.Or(a.Call, a.At), *cmp.Or(b.Call, b.At)) })
	lastAt := map[string]string{} // by session
	for _, op := range o.History {
		if op.Call != nil && op.Return == nil {
			o.InDoubt++
		} else if op.Session != "" {
			if cmp.Or(lastAt[op.Session], op.Replica) != op.Replica {
				o.Hops++
			}
			lastAt[op.Session] = op.Replica
		}
	}
	var err error
	o.Report, err = linearizability.Check(ctx, o.History)
	if o.Verdict == linearizability.OK && small && o.History.Observed() {
		passed := o.Checks
		o.History = o.History.BlackBox()
		o.Report, err = linearizability.Check(ctx, o.History)
		o.Checks = slices.Concat(passed, []string{linearizability.CheckCluster})
	}
	err = cmp.Or(failure, err)
	if err != nil {
		o.Verdict, o.Failure = linearizability.Violated, err.Error()
	}
}
