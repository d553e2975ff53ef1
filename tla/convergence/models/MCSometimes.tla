---------------------------- MODULE MCSometimes ----------------------------
(***************************************************************************)
(* States and steps that a model should reach. One that never does has not *)
(* tested the mechanism that they call for. The manifest names, for each   *)
(* model, those that it must reach.                                        *)
(***************************************************************************)
EXTENDS MCMoves

Somewhere(Holds(_)) == \E r \in Replica : Holds(replica[r])

Waiting(me) == {op \in me.tree : ~Applied(me, DotOf(op))}

HeldAtAHole == Somewhere(LAMBDA me : \E op \in Waiting(me) : op.seq > Bound(me.frontier, op.origin) + 1)

HeldForAPredecessor == Somewhere(LAMBDA me : \E op \in Waiting(me) : \E dot \in op.after : ~Known(me, dot))

HeldForATable == Somewhere(LAMBDA me : \E op \in Waiting(me) : op.table \notin me.tables)

Removals == {op \in Written : op.puts = {}}

AddBeatsConcurrentRemove ==
    \E r \in Replica : \E remove \in Removals \cap ghost.folded[r], entry \in replica[r].cells :
        Touches(remove, entry) /\ \E add \in Written : DotOf(add) = DotOf(entry) /\ remove \notin ghost.saw[add]

RemoveSeesAnotherOrigin == \E remove \in Removals : remove.context # {}

TwoTablesHoldData == Somewhere(LAMBDA me : \E a, b \in me.cells : a.table # b.table)

EqualTimestamps == \E a, b \in Written : a # b /\ a.hlc = b.hlc

----------------------------------------------------------------------------
NewBelowWatermark == Somewhere(LAMBDA me : \E op \in Waiting(me) : BelowWatermark(me, op))

TruncationWaitsForAMember ==
    Somewhere(LAMBDA me : \E op \in me.tree : Covers(me.durable, DotOf(op)) /\ ~ConfirmedBy(me, Members(me), op))

TruncationSparesAnOrphan ==
    NoBoot /\ \E r \in Replica :
        Truncated(r) # {} /\ \E op \in replica'[r].tree : \E gone \in Truncated(r) : AtOrBelow(KeyOf(op), KeyOf(gone))

WitnessFalls ==
    NoBoot /\ \E r \in Replica : \E p \in Members(replica[r]) \cap Members(replica'[r]) :
        ~CoversAll(replica'[r].peer[p].witness, replica[r].peer[p].witness)

MemberLeaves == NoBoot /\ \E r \in Replica : ~(Members(replica[r]) \subseteq Members(replica'[r]))

PushBringsAnOperation ==
    \E m \in net \ net' : m.type = "push" /\ replica'[m.to].tree # replica[m.to].tree

----------------------------------------------------------------------------
RoundsOverlap == RoundsInFlight > 1

PullOfThreePages == Somewhere(LAMBDA me : \E p \in Members(me) : Cardinality(me.peer[p].round.got) > 2)

PulledPageIsSwept == Somewhere(LAMBDA me : \E p \in Members(me) : ~(me.peer[p].round.got \subseteq me.pages))

ThirdRefusalCallsForSnapshot ==
    NoBoot /\ \E r \in Replica : \E p \in replica'[r].owed \ replica[r].owed : Stage(r, p) = "asked"

----------------------------------------------------------------------------
SourceMovesOnWhileSpooling ==
    NoBoot /\ \E r \in Replica : replica[r].serving # None /\ replica'[r].cells # replica[r].cells

InstallCallsForRefold == NoBoot /\ \E r \in Replica : ~(ghost.folded[r] \subseteq ghost'.folded[r])

\* Only a snapshot makes a replica apply an operation that it has neither kept nor truncated.
Installed(me) == {op \in WrittenWithin(me) \ me.tree : ~BelowWatermark(me, op)}

WriteFollowsSnapshot ==
    \E r \in Replica : replica'[r].seq > replica[r].seq /\ \E op \in Installed(replica[r]) : DotOf(op) \in Heads(replica[r])

----------------------------------------------------------------------------
CrashLosesQueuedWrite == ~NoBoot /\ \E r \in Replica : replica[r].queue # <<>> /\ replica'[r].queue = <<>> /\ disk'[r] = disk[r]

CrashUndoesInstall ==
    ~NoBoot /\ \E r \in Replica : \E mark \in replica[r].mark : ~CoversAll(replica'[r].frontier, mark)

StartKeepsAWitness ==
    ~NoBoot /\ \E r \in Replica :
        replica'[r] # replica[r] /\ \E p \in Members(replica'[r]) : replica'[r].peer[p].witness # EmptyFrontier

CellsAndPagesAreLost == Somewhere(LAMBDA me : me.damage # None /\ me.lost # None)

\* The cluster has come all the way: it agrees on some data, and keeps no history.
AllIsSettled == Somewhere(LAMBDA me : me.cells # {}) /\ Converged /\ TreesAreEmpty

=============================================================================
