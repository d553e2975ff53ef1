// Package synchro holds no code. It is the folder of Synchro, a log with a leader and a
// quorum, which a new node can join without stopping writes. spec/synchro has its rules, and
// tla/synchro its specification. Its parts have the same names as those of impl/convergence:
//
//	replica     the state machine, with one method for each TLA+ action
//	scheduler   which steps to take, and when: timers, flow control, finding and replacing the leader
//	store       the keys and values that the log replicates
//	datadir     a node's files: its identity, log and snapshots
//	host        a real node, with a disk, sockets and an HTTP API
//	sim         whole clusters in simulated time, for our design and the nine that it is compared with
//
// internal/policy holds all in which those ten designs differ.
package synchro
