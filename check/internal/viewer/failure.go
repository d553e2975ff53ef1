package viewer

import (
	"github.com/tidemark-project/tidemark/internal/tla/blame"
	"github.com/tidemark-project/tidemark/internal/tla/value"
)

// violations says in words what it means for a property to be false.
var violations = map[string]string{
	"AddWins":                       "A replica's cells are not what the operations that it folded should leave.",
	"CausallyClosed":                "A replica has folded an operation without one that its writer had seen.",
	"CompleteRoundsDeliver":         "A sync round finished, and the replica still lacks an operation of the peer's tree.",
	"DamageNeverSpreads":            "A replica destroyed pages that the fault had left intact.",
	"DotsAreUnique":                 "Two different operations have the same origin and sequence number.",
	"EqualFrontiersAgree":           "Two replicas have the same frontier and different contents.",
	"EventuallyConverged":           "The replicas never come to agree for good, although every step is taken fairly.",
	"EventuallyTreesAreEmpty":       "Some history is never truncated for good, although every step is taken fairly.",
	"FrontierIsHonest":              "A replica's frontier does not describe the operations that it folded.",
	"HealthyHasNoGaps":              "A replica reported a gap in a cluster where nothing went wrong.",
	"HealthyNeedsNoSnapshot":        "A replica needs a snapshot in a cluster where nothing went wrong.",
	"InstallsLoseNothing":           "A replica lost a folded operation that its tree cannot bring back.",
	"LackedIsRetained":              "A replica lacks an operation that is no longer in any tree.",
	"NothingPending":                "A replica folded an operation before an earlier one of the same origin.",
	"NothingUnappliedIsTruncated":   "A replica truncated an operation that it had not folded.",
	"NothingUnconfirmedIsTruncated": "A replica truncated an operation that is not known to be on every member's disk.",
	"OwnWritesAreNeverHeld":         "A replica's own write is held, and nothing in its tree can be folded.",
	"PrefixClosed":                  "A replica has folded an operation without the one before it from the same origin.",
	"ReadsOwnWrites":                "A replica serves reads without a write that it acknowledged.",
	"SnapshotsAreOneMoment":         "A snapshot's cells are not those of its frontier.",

	"CommitsAgree":      "A node takes for committed a row that was not.",
	"CommitsAreDurable": "A row was confirmed before it was on the disks of a quorum.",
	"Finishes":          "The bootstrap never finishes for good, although every step is taken fairly.",
	"NoDeadlock":        "The bootstrap is unfinished, and only a timeout can move it on.",
	"RestartFinishes":   "After a crash or a late check, the bootstrap can no longer finish.",
	"StartsWithId":      "A start-up fails, never returns, or returns without an id.",
	"WritesAvailable":   "A transaction waits for a step of a bootstrap.",
	"NoCommitLost":      "A leader lacks a committed row.",
	"KeepsFetchedData":  "A node fetches its data a second time.",
	"OneLeaderPerTerm":  "Two nodes have led in the same term.",
	"RollbackIsFinal":   "A transaction that was reported as rolled back has committed.",
}

// Two sets with more members than this are shown by how they differ.
const comparableByEye = 4

func violation(step int, property string, definition *blame.Definition, facts []blame.Fact, spell *speller) *Failure {
	if n := len(facts); n >= 2 {
		a, b := facts[n-2], facts[n-1]
		if a.Value.Kind() == value.KindSet && b.Value.Kind() == value.KindSet && max(a.Value.Len(), b.Value.Len()) > comparableByEye {
			facts = append(facts[:n-2:n-2],
				blame.Fact{Expression: "only in " + a.Expression, Value: value.Difference(a.Value, b.Value)},
				blame.Fact{Expression: "only in " + b.Expression, Value: value.Difference(b.Value, a.Value)})
		}
	}
	failure := &Failure{Step: step, Headline: property + " is violated", Reason: violations[property], Definition: definition}
	for _, fact := range facts {
		failure.Facts = append(failure.Facts, Fact{fact.Expression, spell.value(lastField(fact.Expression), fact.Value)})
	}
	return failure
}

func (s *Shard) fail(failure *Failure) { s.Failure, s.Steps[failure.Step].Quiet = failure, false }
