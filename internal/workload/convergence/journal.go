package convergence

import (
	"sync"

	"github.com/tidemark-project/tidemark/linearizability"
)

// journal collects a history. Its times come from a counter, so they are exact and distinct.
type journal struct {
	mu      sync.Mutex
	clock   int64
	history linearizability.History
}

func (j *journal) now() *int64 {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.clock++
	return new(j.clock)
}

func (j *journal) add(ops ...linearizability.Op) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.history = append(j.history, ops...)
}

func (j *journal) take() linearizability.History {
	j.mu.Lock()
	defer j.mu.Unlock()
	history := j.history
	j.history = nil
	return history
}
