package tracecheck

import (
	"slices"

	"github.com/tidemark-project/tidemark/check/internal/value"
)

// merge interleaves the files' steps, keeping each file's order and sending
// every message before it is received. Sending only ever enables more steps,
// so the greedy order succeeds whenever any order does.
func merge(queues [][]step) []step {
	if len(queues) == 1 {
		return queues[0]
	}
	sent := map[uint64]bool{} // true once sent; present if any step sends it
	total := 0
	for _, queue := range queues {
		total += len(queue)
		for i := range queue {
			for _, message := range queue[i].send {
				sent[message.Hash()] = false
			}
		}
	}
	merged := make([]step, 0, total)
	take := func(file int) {
		for _, message := range queues[file][0].send {
			sent[message.Hash()] = true
		}
		merged, queues[file] = append(merged, queues[file][0]), queues[file][1:]
	}
	for len(merged) < total {
		before := len(merged)
		for file, queue := range queues {
			if len(queue) > 0 && (queue[0].recv.IsZero() || sent[queue[0].recv.Hash()]) {
				take(file)
			}
		}
		if len(merged) == before {
			take(blockedFile(queues, sent))
		}
	}
	return merged
}

// blockedFile picks the file whose next step will be reported as refused, when every file waits for
// a message. It prefers one that waits for a message that no step sends, since the other files may
// be stuck only because of that one.
func blockedFile(queues [][]step, sent map[uint64]bool) int {
	for file, queue := range queues {
		if len(queue) > 0 {
			if _, ever := sent[queue[0].recv.Hash()]; !ever {
				return file
			}
		}
	}
	return slices.IndexFunc(queues, func(queue []step) bool { return len(queue) > 0 })
}

// markConsumers lets the last receipt of each message take it out of the network.
func markConsumers(steps []step) {
	receivedLater := map[uint64]bool{}
	for i := len(steps) - 1; i >= 0; i-- {
		if s := &steps[i]; !s.recv.IsZero() {
			if !receivedLater[s.recv.Hash()] {
				s.consumed = []value.Value{s.recv}
			}
			receivedLater[s.recv.Hash()] = true
		}
	}
}
