// Package policy holds everything in which the designs of a bootstrap differ,
// as tla/synchro/SynchroPolicy.tla does.
//
// The zero Policy is the design that the model supports: learners, with every
// guard on. Only the simulator calls New, and a test keeps it so.
package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidemark-project/tidemark/impl/platform/switches"
)

// Variant is one design.
type Variant uint8

// The designs, which docs/bootstrap-findings.md describes.
const (
	Learner Variant = iota
	Join
	FetchRegister
	MemoryCheckpoint
	Drain
	DrainQuorumFreeze
	CatchUpForever
	CatchUpError
	CatchUpBackground
	CatchUpRegister
)

var variantNames = []string{
	"learner", "join", "fetch-register", "memory-checkpoint", "drain", "drain-quorum-freeze",
	"catchup-forever", "catchup-error", "catchup-background", "catchup-register",
}

func (v Variant) String() string { return variantNames[v] }

// Guard is a rule that can be switched off, to show what it is for.
type Guard uint8

// The guards. Guards in tla/synchro/SynchroPolicy.tla says what each one does.
const (
	Resume Guard = iota
	Ballot
	Rejoin
	OneChange
	VoterAcks
	VoterVotes
	AlwaysVote
	SubscribeAcks
	KeepUnconfirmed
	SameHistory
)

var guards = switches.Registry[Guard]{
	Resume:          "resume",
	Ballot:          "ballot",
	Rejoin:          "rejoin",
	OneChange:       "one-change",
	VoterAcks:       "voter-acks",
	VoterVotes:      "voter-votes",
	AlwaysVote:      "always-vote",
	SubscribeAcks:   "subscribe-acks",
	KeepUnconfirmed: "keep-unconfirmed",
	SameHistory:     "same-history",
}

func (g Guard) String() string { return guards[g] }

// Variants lists the designs' names, ours last.
func Variants() []string { return slices.Concat(variantNames[1:], variantNames[:1]) }

// Guards lists the guards' names.
func Guards() []string { return guards.Names() }

// Policy is a variant, the guards that are off, and the nodes of an older
// version, which take every member for a voter.
type Policy struct {
	switches.Set[Guard]
	variant Variant
	legacy  []string
}

// New returns the named variant with the named guards off.
func New(variant string, off, legacy []string) (Policy, error) {
	v := slices.Index(variantNames, variant)
	if v < 0 {
		return Policy{}, fmt.Errorf("unknown variant %q; the variants are %s", variant, strings.Join(Variants(), ", "))
	}
	set, err := guards.Without(off...)
	if err != nil {
		return Policy{}, err
	}
	return Policy{Set: set, variant: Variant(v), legacy: legacy}, nil
}

// Variant returns the design.
func (p Policy) Variant() Variant { return p.variant }

// Legacy lists the nodes that know no learners.
func (p Policy) Legacy() []string { return p.legacy }

// Drains is true if the leader empties its limbo before it ends a registration.
func (p Policy) Drains() bool { return p.variant == Drain || p.FreezesQuorum() }

// FreezesQuorum is true if the leader keeps its old quorum during a registration.
func (p Policy) FreezesQuorum() bool { return p.variant == DrainQuorumFreeze }

// ShipsLimbo is true if the last rows of a JOIN come with their outcome.
func (p Policy) ShipsLimbo() bool { return p.variant == MemoryCheckpoint }

// UsesJoin is true if a replica registers before its initial checkpoint.
func (p Policy) UsesJoin() bool { return p.variant == Join || p.Drains() || p.ShipsLimbo() }

// HasLearners is true if a new member starts outside the quorum.
func (p Policy) HasLearners() bool { return p.variant == Learner }

// CatchesUp is true if a replica follows anonymously before it registers.
func (p Policy) CatchesUp() bool { return p.variant >= CatchUpForever }

// Request is what an applier can be told to ask for.
type Request string

// The requests. Anonymous and Named are the two forms of SUBSCRIBE.
const (
	RequestJoin      Request = "join"
	RequestFetch     Request = "fetch"
	RequestRegister  Request = "register"
	RequestAnonymous Request = "anonymous"
	RequestNamed     Request = "named"
)

// Situation is all that the choice of a request depends on.
type Situation struct {
	Empty    bool // the replica has no data
	Stale    bool // the leader no longer has the rows that it needs
	Known    bool // its own configuration or the leader's ballot lists it
	CaughtUp bool // its anonymous phase is over
}

// NextRequest is the whole decision of when to register (rule J10).
func (p Policy) NextRequest(s Situation) Request {
	switch {
	case s.Empty && p.UsesJoin():
		return RequestJoin
	case s.Empty || s.Stale:
		return RequestFetch
	case s.Known:
		return RequestNamed
	case p.CatchesUp() && !s.CaughtUp:
		return RequestAnonymous
	default:
		return RequestRegister
	}
}
