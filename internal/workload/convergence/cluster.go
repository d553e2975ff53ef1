package convergence

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/tidemark-project/tidemark/internal/proxy"
	"github.com/tidemark-project/tidemark/linearizability"
)

// How a call can fail without anything being wrong.
var (
	errDown    = errors.New("the replica is down")
	errInDoubt = errors.New("the replica stopped before it answered")
)

// cluster is three replicas, named as in package testcluster. Only do is called concurrently.
type cluster interface {
	// do carries out a client's operation, and fills in what only the replica knows.
	do(ctx context.Context, cell cell, op *linearizability.Op) error
	isolate(name string)
	heal()
	stop(name string) error
	// start starts a replica, and records in the history whether it is a Restart or a Wipe.
	start(ctx context.Context, name string, kind linearizability.Kind) error
	dataDir(name string) string
	survey(ctx context.Context) (survey, error)
}

// survey is the replicas' reported status. It tells a run when to go on, and has no part in the verdict.
type survey struct {
	frontiers []string
	retained  int
	installs  []int // by replica, since it started
}

func (s survey) converged() bool { return len(slices.Compact(slices.Clone(s.frontiers))) == 1 }

// links has a proxy for each direction between replicas, named as in "a-b".
type links proxy.Board

func (l links) isolate(name string) {
	for ends, link := range l {
		if slices.Contains(strings.Split(ends, "-"), name) {
			link.Cut()
		}
	}
}

func (l links) heal() {
	for _, link := range l {
		link.Heal()
	}
}
