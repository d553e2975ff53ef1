package convergence

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tidemark-project/tidemark/impl/consistency"
	"github.com/tidemark-project/tidemark/internal/testcluster"
	"github.com/tidemark-project/tidemark/linearizability"
)

const (
	timeout      = 30 * time.Second       // for a call, and for a healed cluster to converge
	sessionWait  = 150 * time.Millisecond // for a replica to catch up, which one that is cut off never does
	pollInterval = 2 * time.Millisecond
)

// Disruptions counts what a cluster went through.
type Disruptions struct {
	Partitions int `json:"partitions"`
	Restarts   int `json:"restarts"`
	Wipes      int `json:"wipes"` // to an empty directory or an old copy
	Installs   int `json:"installs"`
	InDoubt    int `json:"in_doubt"` // writes that never returned
	// Hops counts the calls that a session made at another replica than its last, and that succeeded.
	Hops int `json:"hops,omitempty"`
	// Behind counts the calls that were refused, since their replica did not catch up with the session.
	Behind int `json:"behind,omitempty"`
}

// recording is the making of one history.
type recording struct {
	cluster
	*journal
	plan        plan
	random      *rand.Rand
	disruptions Disruptions
	// sessions has the session of each client that carries its token. Others have nil.
	sessions []*consistency.Session
	behind   atomic.Int64
}

// record runs the plan on a cluster that has converged, and leaves it converged.
func (r *recording) record(ctx context.Context) error {
	if err := r.countInstalls(ctx, -1, testcluster.Names...); err != nil {
		return err
	}
	for round := range r.plan.rounds {
		if err := r.round(ctx, round); err != nil {
			return err
		}
	}
	if err := r.readFinally(ctx); err != nil {
		return err
	}
	return r.countInstalls(ctx, 1, testcluster.Names...)
}

// countInstalls adds or subtracts what these replicas have installed since they started.
func (r *recording) countInstalls(ctx context.Context, sign int, names ...string) error {
	s, err := r.survey(ctx)
	for i, installs := range s.installs {
		if slices.Contains(names, testcluster.Names[i]) {
			r.disruptions.Installs += sign * installs
		}
	}
	return err
}

// round runs two clients at each replica, and injects a fault while they work.
func (r *recording) round(ctx context.Context, round int) error {
	victim, inject := pick(r.random, testcluster.Names), func() error { return nil }
	switch r.random.IntN(8) {
	case 0:
		r.heal()
	case 1, 2, 3:
		r.disruptions.Partitions++
		r.heal()
		inject = func() error { r.isolate(victim); return nil }
	case 4:
		inject = func() error { return r.restart(ctx, victim) }
	case 5: // under whatever partition there is, so that writes can be lost for good
		inject = func() error { return r.wipe(ctx, victim) }
	default: // once the others have truncated, only a snapshot can repair the victim
		r.heal()
		if _, err := r.await(ctx, r.plan.truncation, func(s survey) bool { return s.converged() && s.retained == 0 }); err != nil {
			return err
		}
		inject = func() error { return r.wipe(ctx, victim) }
	}
	var running errgroup.Group
	hot := pick(r.random, r.plan.cells)
	for i, script := range r.plan.scripts(r.random, round, hot) {
		running.Go(func() error { return r.runClient(ctx, r.sessions[i], script) })
	}
	if r.plan.watched {
		defer r.watch(ctx, pick(r.random, testcluster.Names), hot)()
	}
	time.Sleep(time.Duration(r.random.Int64N(int64(4 * time.Millisecond))))
	return errors.Join(inject(), running.Wait())
}

// watch reads a cell without a pause, so that reads race with every operation
// applied to it. It records only the reads that show a change: leaving reads out
// can hide a fault, but never make one.
func (r *recording) watch(ctx context.Context, replica string, c cell) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for last := ""; ctx.Err() == nil; runtime.Gosched() {
			op, err := r.call(ctx, replica, request{cell: c, op: linearizability.Op{Kind: linearizability.Read}})
			if err != nil {
				time.Sleep(pollInterval) // its replica is down; the other clients report any other error
			} else if shown := op.String(); shown != last {
				last = shown
				r.add(op)
			}
		}
	})
	return func() {
		cancel()
		watcher.Wait()
	}
}

func (r *recording) oldCopy(name string) string { return r.dataDir(name) + ".old" }

// restart restarts a replica, and keeps a copy of its directory for a later wipe to restore.
func (r *recording) restart(ctx context.Context, name string) error {
	r.disruptions.Restarts++
	return r.stopAndStart(ctx, name, linearizability.Restart, func() error {
		return errors.Join(os.RemoveAll(r.oldCopy(name)), os.CopyFS(r.oldCopy(name), os.DirFS(r.dataDir(name))))
	})
}

func (r *recording) wipe(ctx context.Context, name string) error {
	r.disruptions.Wipes++
	return r.stopAndStart(ctx, name, linearizability.Wipe, func() error {
		if err := os.RemoveAll(r.dataDir(name)); err != nil {
			return err
		}
		if err := os.Rename(r.oldCopy(name), r.dataDir(name)); !errors.Is(err, os.ErrNotExist) {
			return err
		}
		return nil
	})
}

func (r *recording) stopAndStart(ctx context.Context, name string, kind linearizability.Kind, meanwhile func() error) error {
	if err := errors.Join(r.countInstalls(ctx, 1, name), r.stop(name)); err != nil {
		return err
	}
	if err := meanwhile(); err != nil {
		return err
	}
	return r.start(ctx, name, kind)
}

func (r *recording) runClient(ctx context.Context, session *consistency.Session, script []request) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	ctx = consistency.WithSession(consistency.WithWait(ctx, sessionWait), session)
	for _, request := range script {
		replica := request.replica
		time.Sleep(request.pause)
		op, err := r.call(ctx, replica, request)
		for errors.Is(err, errDown) && ctx.Err() == nil {
			time.Sleep(pollInterval)
			op, err = r.call(ctx, replica, request)
		}
		if errors.Is(err, consistency.ErrBehind) { // it had no effect
			r.behind.Add(1)
			continue
		}
		if errors.Is(err, errInDoubt) {
			op.Return = nil
		} else if err != nil {
			return fmt.Errorf("%s %s at %s: %w", op.Kind, op.Key, replica, err)
		}
		r.add(op)
	}
	return nil
}

func (r *recording) call(ctx context.Context, replica string, request request) (linearizability.Op, error) {
	op := request.op
	op.Replica, op.Key = replica, request.cell.table.Name+"/"+request.cell.key
	op.Call = r.now()
	err := r.do(ctx, request.cell, &op)
	op.Return = r.now()
	if op.Kind == linearizability.Read && errors.Is(err, errInDoubt) {
		err = errDown
	}
	return op, err
}

// await returns the first survey that is good, or else the last.
func (r *recording) await(ctx context.Context, limit time.Duration, good func(survey) bool) (survey, error) {
	for deadline := time.Now().Add(limit); ; time.Sleep(3 * pollInterval) {
		s, err := r.survey(ctx)
		err = errors.Join(err, ctx.Err())
		if err != nil || good(s) || time.Now().After(deadline) {
			return s, err
		}
	}
}

// readFinally reads every cell on every replica, once nothing moves. A cluster
// that never converges is read all the same, so that the checks say what it lacks.
func (r *recording) readFinally(ctx context.Context) error {
	r.heal()
	for deadline := time.Now().Add(timeout); ; {
		before, err := r.await(ctx, time.Until(deadline), survey.converged)
		if err != nil {
			return err
		}
		reads, err := r.readAll(ctx)
		if err != nil {
			return err
		}
		// Frontiers can also be equal for a moment while a replica folds its history again.
		after, err := r.survey(ctx)
		if err == nil && (!before.converged() || !slices.Equal(before.frontiers, after.frontiers)) {
			if time.Now().Before(deadline) {
				continue
			}
			err = fmt.Errorf("the frontiers still differ %s after the links were healed", timeout)
		}
		r.add(reads...)
		return err
	}
}

func (r *recording) readAll(ctx context.Context) (reads []linearizability.Op, err error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for _, cell := range slices.Compact(slices.Clone(r.plan.cells)) {
		for _, name := range testcluster.Names {
			op, err := r.call(ctx, name, request{cell: cell, op: linearizability.Op{Kind: linearizability.Read, Final: true}})
			if err != nil {
				return nil, fmt.Errorf("the final read of %s at %s: %w", op.Key, name, err)
			}
			reads = append(reads, op)
		}
	}
	return reads, nil
}
