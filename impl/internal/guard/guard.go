// Package guard names the protocol's mechanisms that can be switched off, to
// show what each one is for. The names are those of Guards in tla/Shard.tla.
//
// The zero Set has every guard on. Only the simulator and tests make another.
package guard

import (
	"fmt"
	"slices"
	"strings"
)

// Guard is one mechanism.
type Guard uint8

// The guards.
const (
	PrefixBound Guard = iota
	Hold
	ContextHold
	TableHold
	Door
	AllWitnesses
	DurableWitness
	NoMembers
	Cap
	Pin
	WholeTree
	SweepAbort
	Drain
	TwoStrikes
	NoAdoption
	FullClaim
	Refold
	RefoldMark
	ServeExclusion
	SourceCheck
	RebuildCover
	FreshOrigin
	MergeInstall
	CellCheck
	RepairWait
)

var names = [...]string{
	PrefixBound:    "prefix-bound",
	Hold:           "hold",
	ContextHold:    "context-hold",
	TableHold:      "table-hold",
	Door:           "door",
	AllWitnesses:   "all-witnesses",
	DurableWitness: "durable-witness",
	NoMembers:      "no-members",
	Cap:            "cap",
	Pin:            "pin",
	WholeTree:      "whole-tree",
	SweepAbort:     "sweep-abort",
	Drain:          "drain",
	TwoStrikes:     "two-strikes",
	NoAdoption:     "no-adoption",
	FullClaim:      "full-claim",
	Refold:         "refold",
	RefoldMark:     "refold-mark",
	ServeExclusion: "serve-exclusion",
	SourceCheck:    "source-check",
	RebuildCover:   "rebuild-cover",
	FreshOrigin:    "fresh-origin",
	MergeInstall:   "merge-install",
	CellCheck:      "cell-check",
	RepairWait:     "repair-wait",
}

// Names lists every guard.
func Names() []string { return slices.Clone(names[:]) }

// Set says which guards are on.
type Set struct{ off uint64 }

// Without returns the Set in which the named guards are off.
func Without(off ...string) (Set, error) {
	var set Set
	for _, name := range off {
		guard := slices.Index(names[:], name)
		if guard < 0 {
			return Set{}, fmt.Errorf("unknown guard %q; the guards are %s", name, strings.Join(names[:], ", "))
		}
		set.off |= 1 << guard
	}
	return set, nil
}

// On reports whether g is on.
func (s Set) On(g Guard) bool { return s.off&(1<<g) == 0 }

// Off lists the names of the guards that are off.
func (s Set) Off() []string {
	var off []string
	for guard, name := range names {
		if !s.On(Guard(guard)) {
			off = append(off, name)
		}
	}
	return off
}
