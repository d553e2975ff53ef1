// Package consistency lets a call ask for more than one member's present state: that the member
// first catch up with what the caller has seen elsewhere, or that a write reach several members.
//
// The demands travel in the call's context, so they apply alike to every read and write of
// package db and of package client:
//
//	var session consistency.Session
//	ctx = consistency.WithSession(ctx, &session)
//	groupsAtA.Get(ctx, "admins")
//	groupsAtB.Remove(ctx, "admins", "ada") // takes away at least what was read at a
package consistency

import (
	"context"
	"errors"
	"time"
)

// DefaultWait is how long a call waits for other members, unless WithWait says otherwise.
const DefaultWait = 5 * time.Second

// The errors of a call whose demands were not met.
var (
	// ErrBadToken refuses a text that is no token, or a token of a cluster with other shards.
	ErrBadToken = errors.New("bad token")
	// ErrBehind says that the member did not catch up with the session in time. The call had no effect.
	ErrBehind = errors.New("this member has not seen all that the token has")
	// ErrNotReplicated comes with the cause when a wait for replication ends early. The write
	// is not undone, and goes on spreading, so it must not be repeated.
	ErrNotReplicated = errors.New("the write has taken effect, but not all the copies that were waited for are confirmed")
)

// Demands are what a context asks of the calls that are made with it.
type Demands struct {
	Session  *Session      // nil for none
	Replicas int           // the copies that a write waits for; 0 if that was not asked
	Wait     time.Duration // the limit on a call's waits for other members, taken together
}

type contextKey struct{}

// Of returns a context's demands.
func Of(ctx context.Context) Demands {
	if demands, found := ctx.Value(contextKey{}).(*Demands); found {
		return *demands
	}
	return Demands{Wait: DefaultWait}
}

// With returns a context that makes exactly these demands.
func With(ctx context.Context, demands Demands) context.Context {
	return context.WithValue(ctx, contextKey{}, &demands)
}

// WithSession makes each call wait until its member has all that the session has seen of the key's
// shard, and then adds to the session what the call has read or written.
func WithSession(ctx context.Context, session *Session) context.Context {
	demands := Of(ctx)
	demands.Session = session
	return With(ctx, demands)
}

// WithReplicas makes each write wait until n members, its own included, have it durably.
func WithReplicas(ctx context.Context, n int) context.Context {
	demands := Of(ctx)
	demands.Replicas = n
	return With(ctx, demands)
}

// WithWait limits how long each call waits for other members. There is always a limit, since a
// write that a session has seen can be lost with the only disk that had it.
func WithWait(ctx context.Context, limit time.Duration) context.Context {
	demands := Of(ctx)
	demands.Wait = limit
	return With(ctx, demands)
}
