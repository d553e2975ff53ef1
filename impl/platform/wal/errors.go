package wal

import (
	"errors"
	"fmt"
)

var (
	// ErrPoisoned is returned, wrapped together with its cause, by the first write
	// or sync that fails and by every later call. Reopen the log to learn what it holds.
	ErrPoisoned = errors.New("log is unusable until it is reopened")
	// ErrClosed is returned by a closed log.
	ErrClosed = errors.New("log is closed")
	// ErrTooLarge refuses an append of more than MaxAppend bytes.
	ErrTooLarge = errors.New("append is too large")
	// ErrReleased refuses a replay of records that the log no longer holds.
	ErrReleased = errors.New("records were released from the log")
)

// CorruptError reports damage to data that had been synced.
type CorruptError struct {
	File   string
	Offset int64
	Reason string
}

func (e *CorruptError) Error() string {
	return fmt.Sprintf("log file %s is damaged at byte %d: %s", e.File, e.Offset, e.Reason)
}

// VersionError reports a segment in a format that this program cannot read.
type VersionError struct {
	File    string
	Version uint32
}

func (e *VersionError) Error() string {
	return fmt.Sprintf("log file %s has format version %d, and this program reads version %d: use a newer release",
		e.File, e.Version, FormatVersion)
}
