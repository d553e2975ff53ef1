--------------------------- MODULE SynchroPolicy ---------------------------
(***************************************************************************)
(* Everything in which the ten designs of a bootstrap differ.              *)
(***************************************************************************)
EXTENDS SynchroLog

CONSTANTS
    Variant, \* one of Variants
    Off      \* the Guards that are switched off

Variants ==
    {"join", "fetch-register", "memory-checkpoint", "drain", "drain-quorum-freeze",
     "catchup-forever", "catchup-error", "catchup-background", "catchup-register",
     "learner"}

Guards ==
    {"resume",           \* a node that restarts with data but no id goes on to register
     "ballot",           \* a node that the ballot lists subscribes and does not register
     "rejoin",           \* any disagreement on a registration leads to a fresh ballot
     "one-change",       \* the limbo holds at most one membership row
     "voter-acks",       \* only a voter's acknowledgement counts
     "voter-votes",      \* the candidate counts only those it knows as voters
     "always-vote",      \* a node takes part in elections even if it thinks itself a learner
     "subscribe-acks",   \* acknowledgements start with SUBSCRIBE
     "same-history",     \* a leader that lacks a node's committed rows stops that node
     "keep-unconfirmed"} \* a timeout writes no ROLLBACK

ASSUME Variant \in Variants /\ Off \subseteq Guards

On(guard) == guard \notin Off

RollsBack == ~On("keep-unconfirmed")

Drains        == Variant \in {"drain", "drain-quorum-freeze"}
FreezesQuorum == Variant = "drain-quorum-freeze"
ShipsLimbo    == Variant = "memory-checkpoint"
UsesJoin      == Variant = "join" \/ Drains \/ ShipsLimbo
HasLearners   == Variant = "learner"
CatchesUp     == Variant \in {"catchup-forever", "catchup-error",
                              "catchup-background", "catchup-register"}

\* What node n, in state s, asks for once it has read a ballot.  This is the
\* whole decision of when to register; the applier only carries it out.
NextRequest(n, s) ==
    IF      s.data = "none"                 THEN (IF UsesJoin THEN "join" ELSE "fetch")
    ELSE IF s.stale                         THEN "fetch"
    ELSE IF n \in Registered(s) \/ s.listed THEN "named"
    ELSE IF CatchesUp /\ ~s.caughtUp        THEN "anonymous"
    ELSE                                         "register"

\* Checks of JOIN and REGISTER that depend on things outside this model.  They
\* are late because a joiner meets them only after it has fetched the data.
LateErrors == {"ER_READONLY", "ER_ACCESS_DENIED", "ER_INSTANCE_NAME_DUPLICATE"}

Retriable(code) ==
    \/ code \in {"ER_XLOG_GAP", "ER_UNKNOWN_REPLICA"}
    \/ code \in {"ER_PROTOCOL", "ER_REPLICA_NOT_ANON"} /\ On("rejoin")
=============================================================================
