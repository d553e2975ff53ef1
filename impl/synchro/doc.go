// Package synchro is a log with one leader and a quorum, and the bootstrap by
// which a replica joins it under write load. spec/synchro/README.md has the rules.
//
// A [Machine] has one method for each action of tla/synchro/Synchro.tla, of the same
// name. A method takes its step and returns true if the action is enabled, and
// otherwise changes nothing. A [Driver] decides which steps to take and when.
// Neither does I/O, starts a goroutine or reads a clock.
//
// A host calls the driver, stores [Machine.Unsaved], and only then sends
// [Machine.Outbox]. Package sim is such a host in simulated time, and package
// node is one with a disk and sockets.
//
// To read the source, start with log.go and machine.go. The machine's steps are
// in limbo.go, election.go, applier.go, admission.go and membership.go. The
// driver is in driver.go, relay.go and succession.go, with one file for each
// further duty: removal.go, expulsion.go, addresses.go, audit.go and readiness.go.
package synchro
