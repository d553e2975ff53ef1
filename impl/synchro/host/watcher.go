package host

import (
	"context"
	"errors"
	"slices"
)

// watcher is a call that waits for a condition. The loop runs the check after each batch
// has been stored, so the check must take no step.
type watcher struct {
	ctx   context.Context
	check func() (done bool, err error)
	done  chan error
}

// await returns once check is done or fails, ctx ends, or the node stops.
func (n *Node) await(ctx context.Context, check func() (done bool, err error)) error {
	w := &watcher{ctx, check, make(chan error, 1)}
	n.post(func() { n.watchers = append(n.watchers, w) })
	select {
	case err := <-w.done:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-n.ctx.Done():
		return ErrStopped
	}
}

// awaitChange is await for a check that starts a change. The change goes on if the wait
// is cut short, so the result is then ErrUnknown.
func (n *Node) awaitChange(ctx context.Context, check func() (done bool, err error)) error {
	if n.ctx.Err() != nil {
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
		if !done && err == nil {
			return false
		}
		w.done <- err
		return true
	})
}
