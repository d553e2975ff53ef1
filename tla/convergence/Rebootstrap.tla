---------------------------- MODULE Rebootstrap ----------------------------
(***************************************************************************)
(* When syncing cannot help, because the peer has truncated what a replica *)
(* lacks: how the replica notices, and how it takes the peer's snapshot    *)
(* without losing anything of its own.                                     *)
(***************************************************************************)
EXTENDS SyncRound

\* An operation that is held in the tree is no gap: it has arrived.
Gap(me, frontier) == \E dot \in Beyond(frontier, me.frontier) : ~Known(me, dot)

Owe(me, p) == [me EXCEPT !.owed = @ \cup {p}, !.peer[p].strikes = 0, !.peer[p].refusals = 0]

(***************************************************************************)
(* A complete round ends with a verdict. The peer's frontier is compared   *)
(* and never adopted: it says nothing about what has been folded here.     *)
(***************************************************************************)
Settle(r, p) ==
    LET theirs == Round(r, p).frontier
        me     == [replica[r] EXCEPT
                      !.peer[p].round = NoRound,
                      !.frontier = IF On("no-adoption") THEN @ ELSE Highest(@, theirs)]
    IN
    /\ Stage(r, p) = "settling"
    /\ Become(r, CASE ~Gap(me, theirs) ->
                        [me EXCEPT !.peer[p].strikes = 0, !.owed = @ \ {p}]
                   [] Gap(me, theirs) /\ On("two-strikes") /\ me.peer[p].strikes = 0 ->
                        [me EXCEPT !.peer[p].strikes = 1]
                   [] OTHER -> Owe(me, p))
    /\ UNCHANGED <<disk, net, ghost>>

\* The peer's tree is damaged. The third refusal in a row counts, if the peer is ahead.
ReceiveRefusal(r, m) ==
    LET p     == m.from
        me    == [Witness(replica[r], p, m.frontier) EXCEPT !.peer[p].round = NoRound]
        third == me.peer[p].refusals = 2
    IN
    /\ Arrives(m, "report", r) /\ ~m.servable
    /\ Stage(r, p) = "asked"
    /\ Become(r, IF ~third THEN [me EXCEPT !.peer[p].refusals = @ + 1]
                 ELSE IF Gap(me, m.frontier) THEN Owe(me, p) ELSE me)
    /\ UNCHANGED <<disk, ghost>>
    /\ Take(m)

\* A peer that has only moved on is asked again; one that dropped what r needs is not.
ReceiveMiss(r, m) ==
    LET me == [replica[r] EXCEPT !.peer[m.from].round = NoRound] IN
    /\ Arrives(m, "miss", r)
    /\ Stage(r, m.from) = "pulling"
    /\ Become(r, IF \E dot \in m.gone : ~Known(me, dot) THEN Owe(me, m.from) ELSE me)
    /\ UNCHANGED <<disk, ghost>>
    /\ Take(m)

\* Too long has passed since the last strike or refusal.
ExpireStrikes(r, p) ==
    /\ p \in Members(replica[r])
    /\ replica[r].peer[p].strikes + replica[r].peer[p].refusals > 0
    /\ Become(r, [replica[r] EXCEPT !.peer[p].strikes = 0, !.peer[p].refusals = 0])
    /\ UNCHANGED <<disk, net, ghost>>

RequestSnapshot(r, p) ==
    /\ p \in replica[r].owed
    /\ Send({[type |-> "fetch", from |-> r, to |-> p]})
    /\ UNCHANGED <<replica, disk, ghost>>

(***************************************************************************)
(* A snapshot is the source's last checkpoint. It notes the frontier now   *)
(* and copies the cells bit by bit, while writes go on in memory.          *)
(***************************************************************************)
BeginSnapshot(r, m) ==
    LET me == replica[r] IN
    /\ Arrives(m, "fetch", r)
    /\ Open(me) /\ ~me.saving /\ me.serving = None
    /\ Become(r, [me EXCEPT !.serving =
          {[to |-> m.from, frontier |-> me.durable, tables |-> me.tables, clock |-> me.clock]}])
    /\ UNCHANGED <<disk, ghost>>
    /\ Take(m)

SendSnapshot(r) ==
    LET head == The(replica[r].serving) IN
    /\ replica[r].serving # None
    /\ Become(r, [replica[r] EXCEPT !.serving = None])
    /\ Send({[type |-> "snapshot", from |-> r, to |-> head.to, frontier |-> head.frontier,
              tables |-> head.tables, clock |-> head.clock, cells |-> disk[r].saved.cells]})
    /\ UNCHANGED <<disk, ghost>>

----------------------------------------------------------------------------
Offered(r, m) ==
    LET me == replica[r] IN
    /\ Arrives(m, "snapshot", r)
    /\ m.from \in me.owed
    /\ Open(me)
    /\ On("serve-exclusion") => me.serving = None

\* Both sides have every table that holds data on either.
TablesMatch(me, m) ==
    /\ On("full-claim") => \A entry \in m.cells : entry.table \in me.tables
    /\ \A entry \in me.cells : entry.table \in m.tables

\* Something applied here is in neither the snapshot nor the tree.
SourceIsBehind(me, m) ==
    On("source-check") /\ \E dot \in Beyond(me.frontier, m.frontier) : ~InTree(me, dot)

Shipped(me, m) == {entry \in m.cells : entry.table \in me.tables}

InSnapshot(m) == {op \in Written : Covers(m.frontier, DotOf(op))}

\* Cells and frontier change in one step, and the mark closes the replica until Resume.
Swap(me, m, cells, frontier) ==
    [me EXCEPT !.cells = cells, !.frontier = frontier, !.pending = {},
               !.news  = DOMAIN frontier \ {me.origin},
               !.clock = Larger(@, m.clock),
               !.owed  = {},
               !.mark  = IF On("refold-mark") THEN {frontier} ELSE None]

(***************************************************************************)
(* r replaces its cells and frontier with the snapshot's. What it had      *)
(* applied beyond the snapshot is unapplied again, and Fold restores it    *)
(* from the tree: that is the re-fold.                                     *)
(***************************************************************************)
Install(r, m) ==
    LET me == replica[r] IN
    /\ Offered(r, m) /\ TablesMatch(me, m) /\ ~SourceIsBehind(me, m)
    /\ Become(r, Swap(me, m, Shipped(me, m),
                      IF On("refold") THEN m.frontier ELSE Highest(me.frontier, m.frontier)))
    /\ ghost' = [ghost EXCEPT !.folded[r] = InSnapshot(m)]
    /\ UNCHANGED disk
    /\ Take(m)

(***************************************************************************)
(* Each side has truncated what the other lacks, so neither may replace.   *)
(* Under prefix closure cells and frontier form a state-based CRDT, and    *)
(* their join loses nothing.                                               *)
(***************************************************************************)
MergeInstall(r, m) ==
    LET me == replica[r] IN
    /\ On("merge-install")
    /\ Offered(r, m) /\ TablesMatch(me, m) /\ SourceIsBehind(me, m)
    /\ Become(r, Swap(me, m, JoinCells(me.cells, me.frontier, Shipped(me, m), m.frontier),
                      Highest(me.frontier, m.frontier)))
    /\ ghost' = [ghost EXCEPT !.folded[r] = @ \cup InSnapshot(m)]
    /\ UNCHANGED disk
    /\ Take(m)

\* Nothing is written, and the install stays owed.
RefuseInstall(r, m) ==
    LET me == replica[r] IN
    /\ Offered(r, m)
    /\ ~TablesMatch(me, m) \/ (SourceIsBehind(me, m) /\ ~On("merge-install"))
    /\ UNCHANGED <<replica, disk, ghost>>
    /\ Take(m)

(***************************************************************************)
(* r opens after an install or a boot. What it adopted is not in its log,  *)
(* so a checkpoint must hold it before a new write may depend on it.       *)
(***************************************************************************)
Resume(r) ==
    LET me == replica[r] IN
    /\ ~Open(me)
    /\ ~\E op \in me.tree : Ready(me, op)
    /\ CoversAll(me.durable, The(me.mark))
    /\ Become(r, [me EXCEPT !.mark = None])
    /\ UNCHANGED <<disk, net, ghost>>

----------------------------------------------------------------------------
(***************************************************************************)
(* A snapshot repairs many faults, and so hides them. A cluster is healthy *)
(* while nobody has lost stored data, or truncated by retention or with a  *)
(* replica missing from its member list. Crashes and load are healthy.     *)
(***************************************************************************)
HealthyNeedsNoSnapshot == ghost.healthy => \A r \in Replica : replica[r].owed = {}

HealthyHasNoGaps ==
    ghost.healthy => \A r \in Replica : \A p \in Members(replica[r]) : replica[r].peer[p].strikes = 0

InstallsLoseNothing ==
    [][NoBoot => \A r \in Replica :
          ghost.folded[r] \ ghost'.folded[r] \subseteq replica'[r].tree]_vars

SnapshotsAreOneMoment ==
    \A m \in net : m.type = "snapshot" => m.cells = AddWinsValue(InSnapshot(m), ghost.saw)

=============================================================================
