---------------------------- MODULE Rebootstrap ----------------------------
(***************************************************************************)
(* When syncing cannot help, because the peer has truncated what a replica *)
(* lacks: how the replica notices, and how it takes the peer's snapshot    *)
(* without losing anything of its own.                                     *)
(***************************************************************************)
EXTENDS SyncRound

\* An operation that is held in the tree is no gap: it has arrived.
Gap(me, frontier) ==
    \E dot \in Beyond(frontier, me.frontier) :
        IF On("held-is-no-gap") THEN ~Known(me, dot) ELSE ~Applied(me, dot)

\* Schedules a re-bootstrap (a state transfer) from p.
Owe(me, p) == [me EXCEPT !.owed = @ \cup {p}, !.peer[p].strikes = 0, !.peer[p].refusals = 0]

(***************************************************************************)
(* Taken by the puller r to end a complete round with its verdict          *)
(* (rule B2). A gap is a strike against p, and a second strike calls for   *)
(* p's snapshot. p's frontier is compared and never adopted: it says       *)
(* nothing about what r has folded.                                        *)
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

(***************************************************************************)
(* Taken by the puller r when the source reports a damaged tree, from      *)
(* which nothing can be pulled (rule B4). The third such refusal in a row  *)
(* calls for the source's snapshot, if the source is ahead.                *)
(***************************************************************************)
ReceiveRefusal(r, m) ==
    LET p     == m.from
        me    == [Witness(replica[r], p, m.frontier) EXCEPT !.peer[p].round = NoRound]
        third == me.peer[p].refusals = 2
    IN
    /\ Arrives(m, "report", r) /\ ~m.servable
    /\ Stage(r, p) = "asked"
    /\ Become(r, IF ~third THEN [me EXCEPT !.peer[p].refusals = @ + 1]
                 ELSE IF On("refusal-snapshot") /\ Gap(me, m.frontier) THEN Owe(me, p) ELSE me)
    /\ UNCHANGED <<disk, ghost>>
    /\ Take(m)

(***************************************************************************)
(* Taken by the puller r when the source has swept a page that it asked    *)
(* for (rule B3). The round ends. If the source has also truncated         *)
(* something that r lacks, r needs its snapshot; otherwise a new round     *)
(* will do.                                                                *)
(***************************************************************************)
ReceiveMiss(r, m) ==
    LET me == [replica[r] EXCEPT !.peer[m.from].round = NoRound] IN
    /\ Arrives(m, "miss", r)
    /\ Stage(r, m.from) = "pulling"
    /\ Become(r, IF \E dot \in m.gone : ~Known(me, dot) THEN Owe(me, m.from) ELSE me)
    /\ UNCHANGED <<disk, ghost>>
    /\ Take(m)

(***************************************************************************)
(* Taken by r when the last strike against p, or refusal from p, is too    *)
(* old to count towards a snapshot (rule B2).                              *)
(***************************************************************************)
ExpireStrikes(r, p) ==
    /\ p \in Members(replica[r])
    /\ replica[r].peer[p].strikes + replica[r].peer[p].refusals > 0
    /\ Become(r, [replica[r] EXCEPT !.peer[p].strikes = 0, !.peer[p].refusals = 0])
    /\ UNCHANGED <<disk, net, ghost>>

(***************************************************************************)
(* Taken by r to ask p for the snapshot that it needs, as often as it      *)
(* takes to install one (rule B5).                                         *)
(***************************************************************************)
RequestSnapshot(r, p) ==
    /\ p \in replica[r].owed
    /\ Send({[type |-> "fetch", from |-> r, to |-> p]})
    /\ UNCHANGED <<replica, disk, ghost>>

(***************************************************************************)
(* Taken by the source r when a member asks for its snapshot, which is its *)
(* last checkpoint (rule B6). It notes that checkpoint's frontier now, and *)
(* copies the cells a few at a time, while writes go on in memory.         *)
(***************************************************************************)
BeginSnapshot(r, m) ==
    LET me == replica[r] IN
    /\ Arrives(m, "fetch", r)
    /\ Open(me) /\ me.serving = None
    /\ On("spool-exclusion") => ~me.saving
    /\ Become(r, [me EXCEPT !.serving =
          {[to |-> m.from, frontier |-> me.durable, news |-> disk[r].saved.news,
            tables |-> me.tables, clock |-> me.clock]}])
    /\ UNCHANGED <<disk, ghost>>
    /\ Take(m)

(***************************************************************************)
(* Taken by the source r when it has copied all the stored cells           *)
(* (rule B6). No checkpoint has changed them since BeginSnapshot, so they  *)
(* match the frontier that it noted.                                       *)
(***************************************************************************)
SendSnapshot(r) ==
    LET head == The(replica[r].serving) IN
    /\ replica[r].serving # None
    /\ Become(r, [replica[r] EXCEPT !.serving = None])
    /\ Send({[type |-> "snapshot", from |-> r, to |-> head.to,
              frontier |-> head.frontier, news |-> head.news,
              tables |-> head.tables, clock |-> head.clock, cells |-> disk[r].saved.cells]})
    /\ UNCHANGED <<disk, ghost>>

----------------------------------------------------------------------------
\* A snapshot that r needs has arrived, and r is free to take it. An install closes
\* r until its next checkpoint, which would have to wait for a spool (rule B7).
Offered(r, m) ==
    LET me == replica[r] IN
    /\ Arrives(m, "snapshot", r)
    /\ m.from \in me.owed
    /\ Open(me)
    /\ On("serve-exclusion") => me.serving = None

\* Both sides have every table that holds data on either.
TablesMatch(me, m) ==
    /\ On("full-claim") => \A entry \in m.cells : entry.table \in me.tables
    /\ On("source-tables") => \A entry \in me.cells : entry.table \in m.tables

\* Something applied here is in neither the snapshot nor the tree.
SourceIsBehind(me, m) ==
    On("source-check") /\ \E dot \in Beyond(me.frontier, m.frontier) : ~InTree(me, dot)

MustMerge(me, m) == SourceIsBehind(me, m) \/ ~On("replace-install")

Shipped(me, m) == {entry \in m.cells : entry.table \in me.tables}

InSnapshot(m) == {op \in Written : Covers(m.frontier, DotOf(op))}

NoteInstall(r, folded) ==
    [ghost EXCEPT !.folded[r] = folded, !.undone[r] = ghost.folded[r] \ folded, !.needless = @ \/ ghost.healthy]

\* A head that one side lacks although its frontier covers it is followed by another there.
JoinNews(a, b) ==
    {dot[1] : dot \in {head \in Heads(a) : head \in Heads(b) \/ ~Covers(b.frontier, head)}
                          \cup {head \in Heads(b) : ~Covers(a.frontier, head)}}

\* Cells, frontier and heads change in one step, and the mark closes the replica until Resume.
Swap(me, m, cells, frontier, news) ==
    [me EXCEPT !.cells = cells, !.frontier = frontier, !.pending = {},
               !.news  = IF On("install-predecessors") THEN news ELSE {},
               !.clock = IF On("install-clock") THEN Larger(@, m.clock) ELSE @,
               !.owed  = {},
               !.mark  = {frontier}]

(***************************************************************************)
(* Taken by r when the snapshot that it needs has arrived, to replace its  *)
(* cells and frontier with the snapshot's (rule B10). What r had applied   *)
(* beyond the snapshot is unapplied again, and Fold restores it from the   *)
(* tree: that is the re-fold.                                              *)
(***************************************************************************)
Install(r, m) ==
    LET me == replica[r] IN
    /\ Offered(r, m) /\ TablesMatch(me, m) /\ ~MustMerge(me, m)
    /\ Become(r, Swap(me, m, Shipped(me, m),
                      IF On("refold") THEN m.frontier ELSE Highest(me.frontier, m.frontier), m.news))
    /\ ghost' = NoteInstall(r, InSnapshot(m))
    /\ UNCHANGED disk
    /\ Take(m)

(***************************************************************************)
(* Taken by r in place of Install when it has truncated something that the *)
(* snapshot lacks, so that replacing would lose it (rule B12). Under       *)
(* prefix closure, cells and frontier form a state-based CRDT, and their   *)
(* join loses nothing.                                                     *)
(***************************************************************************)
MergeInstall(r, m) ==
    LET me == replica[r] IN
    /\ On("merge-install")
    /\ Offered(r, m) /\ TablesMatch(me, m) /\ MustMerge(me, m)
    /\ Become(r, Swap(me, m, JoinCells(me.cells, me.frontier, Shipped(me, m), m.frontier),
                      Highest(me.frontier, m.frontier), JoinNews(me, m)))
    /\ ghost' = NoteInstall(r, ghost.folded[r] \cup InSnapshot(m))
    /\ UNCHANGED disk
    /\ Take(m)

(***************************************************************************)
(* Taken by r to throw a snapshot away when a table has data on one side   *)
(* and is unknown on the other (rule B8), or when it could only merge and  *)
(* may not. Nothing is written, and the install stays owed.                *)
(***************************************************************************)
RefuseInstall(r, m) ==
    LET me == replica[r] IN
    /\ Offered(r, m)
    /\ ~TablesMatch(me, m) \/ (MustMerge(me, m) /\ ~On("merge-install"))
    /\ UNCHANGED <<replica, disk, ghost>>
    /\ Take(m)

\* Nothing is left to fold, not even behind a table that is yet to be registered.
Refolded(me) ==
    ~\E op \in me.tree : IF On("refold-tables") THEN Deliverable(me, op) ELSE Ready(me, op)

(***************************************************************************)
(* Taken by r to open after an install or a boot, once all that is ready   *)
(* has folded (rule B11). What a snapshot brought is not in r's log, so a  *)
(* checkpoint must hold it before a new write may depend on it.            *)
(***************************************************************************)
Resume(r) ==
    LET me    == replica[r]
        guard == IF me.mark = {EmptyFrontier} THEN "boot-mark" ELSE "refold-mark"
    IN
    /\ ~Open(me)
    /\ On(guard) => Refolded(me)
    /\ On("durable-install") => CoversAll(me.durable, The(me.mark))
    /\ Become(r, [me EXCEPT !.mark = None])
    /\ UNCHANGED <<disk, net, ghost>>

----------------------------------------------------------------------------
(***************************************************************************)
(* A snapshot repairs many faults, and so hides them. A cluster is healthy *)
(* while no replica has lost stored data, truncated by retention, or       *)
(* truncated while some replica was missing from its member list. Crashes  *)
(* and load leave a cluster healthy.                                       *)
(***************************************************************************)
HealthyNeedsNoSnapshot == ghost.healthy => \A r \in Replica : replica[r].owed = {}

HealthyHasNoGaps ==
    ghost.healthy => \A r \in Replica : \A p \in Members(replica[r]) : replica[r].peer[p].strikes = 0

InstallsLoseNothing ==
    [][NoBoot => \A r \in Replica :
          ghost.folded[r] \ ghost'.folded[r] \subseteq replica'[r].tree]_vars

\* The time for which an install closes a replica never includes the copying of a snapshot.
ClosedNeverWaitsForSpool == \A r \in Replica : replica[r].serving # None => Open(replica[r])

SnapshotsAreOneMoment ==
    \A m \in net : m.type = "snapshot" => m.cells = AddWinsValue(InSnapshot(m), ghost.saw)

=============================================================================
