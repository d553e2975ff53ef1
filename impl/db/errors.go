package db

import (
	"errors"

	"github.com/tidemark-project/tidemark/impl/consistency"
	"github.com/tidemark-project/tidemark/impl/convergence/cell"
	"github.com/tidemark-project/tidemark/impl/convergence/datadir"
	"github.com/tidemark-project/tidemark/impl/convergence/scheduler"
	"github.com/tidemark-project/tidemark/impl/platform/transport"
)

// Errors of any call. Test for them with errors.Is.
var (
	ErrClosed = errors.New("database is closed")
	// ErrStorage comes with its cause, such as syscall.ENOSPC. The database
	// keeps trying its disk, and takes writes again when that works.
	ErrStorage = errors.New("storage has failed")
	// ErrInDoubt comes with another error, and says that the write or leave had
	// been issued by then: it may yet take effect. Any other failed write has none.
	ErrInDoubt = errors.New("the write may or may not take effect")
	// ErrNotReplicated comes with the cause when a wait for replication ends early. The write
	// is not undone, and goes on spreading, so it must not be repeated.
	ErrNotReplicated = consistency.ErrNotReplicated
	// ErrBehind says that this member did not catch up with the call's session in time. The call had no effect.
	ErrBehind = consistency.ErrBehind
	// ErrNotReady says that a member is still catching up after its start.
	ErrNotReady = scheduler.ErrNotReady
	// ErrTwin says that an older process runs under this member's name, so this one
	// has stopped. Open returns it, unless the other could not be reached then.
	ErrTwin = transport.ErrTwin
	// ErrOvertaken ends the streaming of a value whose moment the database can no longer show. What has
	// been read is right, but incomplete. A new read can go on from there, at a later moment.
	ErrOvertaken = errors.New("the read was overtaken")
	// ErrNotFound is returned by a read of a register, or of one element or field, that has no value.
	ErrNotFound = errors.New("there is no value")
)

// Errors that refuse a request, and change nothing.
var (
	ErrTooLarge  = cell.ErrTooLarge
	ErrOverflow  = cell.ErrOverflow
	ErrMisfit    = cell.ErrMisfit
	ErrBadToken  = consistency.ErrBadToken
	ErrBadName   = scheduler.ErrBadName
	ErrTableType = scheduler.ErrTableType
	ErrNoMember  = scheduler.ErrNoMember
	ErrBadCopies = errors.New("the number of copies must be at least 1")
	// ErrTooFewMembers refuses more copies than there are members to hold them.
	ErrTooFewMembers = scheduler.ErrTooFewMembers
	ErrInMemory      = errors.New("database is in memory")
	// ErrRemoved is returned by writes, and by the waits for replication, at a member that knows it has
	// left the cluster. Reads still work. The member rejoins when it is opened again.
	ErrRemoved = scheduler.ErrRemoved
)

// Errors that refuse a directory, and leave it as it was.
var (
	ErrLocked   = datadir.ErrLocked
	ErrDamaged  = datadir.ErrDamaged
	ErrFormat   = datadir.ErrFormat
	ErrMismatch = datadir.ErrMismatch
)
