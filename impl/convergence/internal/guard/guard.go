// Package guard names the protocol's mechanisms that can be switched off, to
// show what each one is for. The names are those of Guards in tla/convergence/Shard.tla.
//
// The zero Set has every guard on. Only the simulator and tests make another.
package guard

import "github.com/tidemark-project/tidemark/impl/platform/switches"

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
	DurableWrite
	SharedLog
	DurableTruncation
	CappedRound
	HeldIsNoGap
	RefusalSnapshot
	CheckpointExclusion
	SpoolExclusion
	SourceTables
	DurableInstall
	InstallPredecessors
	InstallClock
	BootMark
	BootPredecessors
	BootClock
	RebuildWitnesses
	RepairRefold
	RefoldTables

	// ReplaceInstall has a switch and guards nothing: with it off, every install is a merge (rule B13).
	ReplaceInstall
)

var registry = switches.Registry[Guard]{
	PrefixBound:         "prefix-bound",
	Hold:                "hold",
	ContextHold:         "context-hold",
	TableHold:           "table-hold",
	Door:                "door",
	AllWitnesses:        "all-witnesses",
	DurableWitness:      "durable-witness",
	NoMembers:           "no-members",
	Cap:                 "cap",
	Pin:                 "pin",
	WholeTree:           "whole-tree",
	SweepAbort:          "sweep-abort",
	Drain:               "drain",
	TwoStrikes:          "two-strikes",
	NoAdoption:          "no-adoption",
	FullClaim:           "full-claim",
	Refold:              "refold",
	RefoldMark:          "refold-mark",
	ServeExclusion:      "serve-exclusion",
	SourceCheck:         "source-check",
	RebuildCover:        "rebuild-cover",
	FreshOrigin:         "fresh-origin",
	MergeInstall:        "merge-install",
	CellCheck:           "cell-check",
	RepairWait:          "repair-wait",
	DurableWrite:        "durable-write",
	SharedLog:           "shared-log",
	DurableTruncation:   "durable-truncation",
	CappedRound:         "capped-round",
	HeldIsNoGap:         "held-is-no-gap",
	RefusalSnapshot:     "refusal-snapshot",
	CheckpointExclusion: "checkpoint-exclusion",
	SpoolExclusion:      "spool-exclusion",
	SourceTables:        "source-tables",
	DurableInstall:      "durable-install",
	InstallPredecessors: "install-predecessors",
	InstallClock:        "install-clock",
	BootMark:            "boot-mark",
	BootPredecessors:    "boot-predecessors",
	BootClock:           "boot-clock",
	RebuildWitnesses:    "rebuild-witnesses",
	RepairRefold:        "repair-refold",
	RefoldTables:        "refold-tables",
	ReplaceInstall:      "replace-install",
}

func (g Guard) String() string { return registry[g] }

// Names lists every guard.
func Names() []string { return registry[:ReplaceInstall].Names() }

// Set says which guards are on.
type Set = switches.Set[Guard]

// Without returns the Set in which the named guards are off.
func Without(off ...string) (Set, error) { return registry.Without(off...) }
