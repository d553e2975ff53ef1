package host

import (
	"context"
	"errors"
	"slices"
)

// watcher is a call that waits for a condition, which the loop tests after each
// batch and which must take no step.
type watcher struct {
	ctx   context.Context
	check func() (done bool, err error)
	done  chan error
}

func (n *Node) await(ctx context.Context, check func() (done bool, err error)) error {
	w := &watcher{ctx, check, make(chan error, 1)}
	n.post(func() { n.watchers = append(n.watchers, w) })
	select {
	case err := <-w.done:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-n.life.Done():
		return ErrStopped
	}
}

// awaitChange is await for a check that sets a change going. The change outlives
// the wait, so a wait that is cut short says nothing of its outcome.
func (n *Node) awaitChange(ctx context.Context, check func() (done bool, err error)) error {
	if n.life.Err() != nil {
		return ErrStopped
	}
	err := n.await(ctx, check)
	if errors.Is(err, ErrStopped) || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return errors.Join(ErrUnknown, err)
	}
	return err
}

func (n *Node) answerWatchers() {
	n.watchers = slices.DeleteFunc(n.watchers, func(w *watcher) bool {
		if w.ctx.Err() != nil {
			return true
		}
		done, err := w.check()
		if done = done || err != nil; done {
			w.done <- err
		}
		return done
	})
}
